"""Looking after a brain: counts, `check`, `reindex`, `export` and `import`."""

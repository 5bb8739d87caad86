"""What many agents need in order to share one brain: keys, claims, gaps and undo. All of it is Store documents."""

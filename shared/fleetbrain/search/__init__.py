"""Asking the brain: search, the verdict of `search_first`, claims and gaps."""

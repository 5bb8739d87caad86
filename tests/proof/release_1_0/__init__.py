"""Release 1.0.0 itself, installed from git history, and what it stored."""

"""Bytes to notes, for each kind of file. No reader knows where its notes go."""

"""Adapters: the two homes, and the client of a brain that runs elsewhere."""

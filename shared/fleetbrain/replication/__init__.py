"""Replicas: a local copy of a brain elsewhere, which answers reads and works offline."""

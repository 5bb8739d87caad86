"""Readers of files and services. Each yields records, and none knows where they go."""

"""Directus as a source."""

"""Mirroring sources into a brain: local folders, the drop zone and Directus."""

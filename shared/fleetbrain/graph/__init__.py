"""How notes connect. The graph is built from the index whenever it is asked for, so it is never older than that."""

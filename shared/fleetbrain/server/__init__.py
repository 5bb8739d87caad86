"""The front doors of a running brain: HTTP, MCP, the console, and the queue."""

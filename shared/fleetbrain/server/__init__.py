"""The HTTP and MCP front doors. `api` knows no framework, so `serve` and the Lambda functions answer alike."""

"""What the Lambda handlers in `functions/` share. Each part imports only what its function needs to start."""

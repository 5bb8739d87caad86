"""The brain as its own OAuth server, for MCP clients that cannot send a key. The SDK speaks the protocol."""

# The SDK's modules import each other, which fails if two threads enter them at once. This way the second one waits.
import fleetbrain.server.mcp  # noqa: F401

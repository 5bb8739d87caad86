"""The use cases. They are written once, against the ports, and serve both homes."""

"""Real services on loopback for the cloud tests, with no AWS account and no Docker."""

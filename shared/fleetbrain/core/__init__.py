"""The entry model, its rules and the ports. Imports nothing else of ours, and nothing heavy."""

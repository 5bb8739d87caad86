"""What agents and people say of entries, and the list of what needs a person. `core/votes.py` stores it."""

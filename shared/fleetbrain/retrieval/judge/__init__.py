"""Whether an entry answers a question. Ranking only says which entry is closest."""

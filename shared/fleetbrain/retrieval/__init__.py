"""From text to terms, chunks and vectors, and from candidates to ranked excerpts. Both homes share all of it."""

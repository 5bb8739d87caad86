"""From text to terms and vectors, and from candidates to ranked excerpts. It does no I/O but loading the model."""

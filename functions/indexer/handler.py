"""The queue's consumer: `sources/` to entries, and `entries/` to the index."""

from fleetbrain.server.lambdas.indexer import index_batch
from fleetbrain.server.lambdas.runtime import observed

handler = observed(index_batch)

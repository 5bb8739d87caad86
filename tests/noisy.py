"""`python -m tests.noisy`: the `fleetbrain` command, with verbose logging and a model that prints."""

import logging

from fleetbrain import wiring
from fleetbrain.cli.main import main
from tests.fakes import FakeEmbedder


class NoisyEmbedder(FakeEmbedder):
    def embed_query(self, text):
        print("loading")
        return super().embed_query(text)


if __name__ == "__main__":
    logging.basicConfig(level=logging.DEBUG)
    embedder = NoisyEmbedder()
    wiring.load_embedder = lambda name, cache_dir: embedder
    main()

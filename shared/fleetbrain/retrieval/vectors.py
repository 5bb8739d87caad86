"""Unit vectors as they are stored: 16-bit fixed point, which moves a cosine by less than 0.0001."""

import numpy as np

from fleetbrain.core.ports import Floats

STORED = np.dtype("<i2")
SCALE = 32767


def pack(vectors: Floats) -> bytes:
    return np.rint(vectors * SCALE).astype(STORED).tobytes()


def unpack(data: bytes, rows: int = 1) -> Floats:
    return np.frombuffer(data, STORED).reshape(rows, -1).astype(np.float32) / np.float32(SCALE)


def unit(vectors: Floats) -> Floats:
    """Each row at length 1; a row of zeros stays."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    scaled: Floats = vectors / np.maximum(lengths, np.float32(1e-12))
    return scaled


def centroid(vectors: Floats | list[Floats]) -> Floats:
    return unit(np.sum(vectors, axis=0))

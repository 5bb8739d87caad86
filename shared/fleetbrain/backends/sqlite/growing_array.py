"""An array that grows at its end."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


class GrowingArray:
    """Room is doubled when it runs out. Spare room is never touched, so it takes no memory."""

    def __init__(self, dtype: DTypeLike, *shape: int) -> None:
        self._room: NDArray[Any] = np.empty((0, *shape), dtype)
        self.values = self._room

    def __len__(self) -> int:
        return len(self.values)

    def reserve(self, more: int) -> None:
        size = len(self.values)
        if size + more > len(self._room):
            self._room = np.empty((2 * (size + more), *self._room.shape[1:]), self._room.dtype)
            self._room[:size] = self.values
            self.values = self._room[:size]

    def extend(self, items: ArrayLike) -> None:
        new, size = np.asarray(items), len(self.values)
        self.reserve(len(new))
        self._room[size : size + len(new)] = new
        self.values = self._room[: size + len(new)]

"""From each item's label to each label's items."""

from collections.abc import Iterator

import numpy as np

from validtree.runtime.arrays import Array, Ints
from validtree.runtime.jit import kernel


class Members:
    """The items with each label from 0 to the largest, in ascending order."""

    def __init__(self, label: Ints, size: Array | None = None) -> None:
        size = np.bincount(label) if size is None else size
        self._bounds = np.concatenate([[0], size.cumsum(dtype=np.intp)])
        self._items = np.empty(len(label), np.intp)
        _deal(label, self._bounds.copy(), self._items)

    def __getitem__(self, label: int) -> Ints:
        return self._items[self._bounds[label] : self._bounds[label + 1]]

    def __iter__(self) -> Iterator[Ints]:
        return (self[label] for label in range(len(self._bounds) - 1))


@kernel
def _deal(label: Ints, free: Ints, items: Ints) -> None:
    for item in range(len(label)):
        items[free[label[item]]] = item
        free[label[item]] += 1

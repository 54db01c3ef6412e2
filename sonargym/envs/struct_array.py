"""A list of named tuples that a kernel can index.

Numba's own lists need reference counts, and stacked arrays can't hold worlds of different sizes.
A struct array keeps each tuple as compiled code sees it: pointers into the very arrays and records
that Python holds, so a kernel and Python work on one state.
"""

import math
from collections.abc import Sequence
from operator import is_
from typing import Any, Generic, TypeVar

import numpy as np

from sonargym.compiled import Ints, kernel
from sonargym.numba_internals import store_struct, struct_size

Item = TypeVar("Item", bound=tuple[Any, ...])


class StructArray(Generic[Item]):
    """Items of one Numba type. A kernel reads one by `load_struct(slots[index], sample)`."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.sample = items[0]
        self._items = list(items)  # keeps alive what the slots point to
        self.slots = np.zeros((len(items), math.ceil(struct_size(self.sample) / 8)), np.int64)
        for slot, item in zip(self.slots, items, strict=True):
            _store(slot, self.sample, item)

    def __setitem__(self, index: int, item: Item) -> None:
        if not all(map(is_, item, self._items[index])):
            _store(self.slots[index], self.sample, item)
            self._items[index] = item

    def __reduce__(self) -> tuple[type, tuple[list[Item]]]:
        return StructArray, (self._items,)  # a copy must point to its own arrays


@kernel
def _store(slot: Ints, sample: Item, item: Item) -> None:
    store_struct(slot, sample, item)

"""A list of named tuples that a kernel can index.

Numba's own lists need reference counts, and stacked arrays can't hold worlds of different sizes.
A shelf keeps each tuple as compiled code sees it: pointers into the very arrays and records that
Python holds, so a kernel and Python work on one state.
"""

from collections.abc import Callable, Sequence
from operator import is_
from typing import Any, Generic, TypeVar

import numba
import numpy as np
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from sonargym.compiled import Ints

Item = TypeVar("Item", bound=tuple[Any, ...])


class Shelf(Generic[Item]):
    """Items of one Numba type. A kernel that is given `slots` and `sample` reads them with `take`.

    `store` is a kernel that calls `put`. It belongs beside the items' class: its cached code names that
    class, so must go stale when the class changes.
    """

    def __init__(self, items: Sequence[Item], store: Callable[[Ints, Item, Item], None]) -> None:
        self.sample, self._store = items[0], store
        self._items = list(items)  # keeps alive what the slots point to
        target, kind = cpu_target.target_context, numba.typeof(self.sample)
        size = target.get_abi_sizeof(target.get_value_type(kind))
        self.slots = np.zeros((len(items), -(-size // 8)), np.int64)
        for slot, item in zip(self.slots, items, strict=True):
            store(slot, self.sample, item)

    def __setitem__(self, index: int, item: Item) -> None:
        if not all(map(is_, item, self._items[index])):
            self._store(self.slots[index], self.sample, item)
            self._items[index] = item

    def __reduce__(self) -> tuple[Any, ...]:
        return Shelf, (self._items, self._store)  # a copy must point to its own arrays


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """For a call on (slot, sample): the slot's memory, as a pointer to the sample's type."""
    slot = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(slot.data, context.get_value_type(signature.args[1]).as_pointer())


def _load(_: Any, slot: Any, sample: Any) -> Any:
    return sample(slot, sample), lambda context, builder, *call: builder.load(_address(context, builder, *call))


def _store(_: Any, slot: Any, sample: Any, item: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments))

    return (numba.void(slot, sample, item), generate) if item == sample else None


take: Callable[[Ints, Item], Item] = intrinsic(_load)  # in a kernel: take(slots[index], sample)
put: Callable[[Ints, Any, Any], None] = intrinsic(_store)  # in a kernel: put(slot, sample, item)

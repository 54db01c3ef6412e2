"""All that depends on Numba's private interfaces or on LLVM. pyproject.toml bounds the version."""

import pickle
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.serialize import dumps
from numba.extending import intrinsic, is_jitted, overload_method
from numpy.typing import NDArray

from sonargym.kernel_cache import CacheEntry, is_ours

Item = TypeVar("Item")

# Kernels allocate nothing, so they can do without reference counting (the runtime, `_nrt`).
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_serial_numbers = count()


def jit(function: Callable[..., Any], fastmath: bool | set[str], inline: bool = False) -> Any:
    """Compile a function on first use, and keep the machine code in our own disk cache.

    Users' functions are not cached, and their indices are checked.

    Args:
        fastmath: LLVM's flags, or False for exact arithmetic.
        inline: Whether callers include its code.
    """
    options = _OPTIONS | {"boundscheck": not is_ours(function)}
    dispatcher = numba.njit(function, fastmath=fastmath, forceinline=inline, nogil=True, **options)
    dispatcher._cache = _Cache(function)
    return dispatcher


def allow_methods(kind: type) -> None:
    """Let kernels call those methods of a named tuple class that are kernels themselves."""
    if not is_ours(kind):  # Numba tells named tuples apart only by their names and fields
        kind.__name__ += f"_{next(_serial_numbers)}"
    for name, member in vars(kind).items():
        if is_jitted(member):
            _allow_method(name)


@cache
def _allow_method(name: str) -> None:
    def resolve(self: Any, *arguments: Any) -> Any:
        method = getattr(self.instance_class, name)

        def call(self: Any, *arguments: Any) -> Any:
            return method(self, *arguments)

        return call

    options = _OPTIONS | {"fastmath": False, "forceinline": True}
    overload_method(numba.types.BaseNamedTuple, name, jit_options=options)(resolve)


class _Cache(NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        payload = self._entry(signature, context).read()
        return payload and CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        entry = self._entry(signature, compiled.target_context)
        if entry.path:
            entry.write(dumps(compiled._reduce()))

    def _entry(self, signature: Any, context: Any) -> CacheEntry:
        key = repr((signature, numba.__version__, context.codegen().magic_tuple()))
        return CacheEntry(self._function, list(_classes_in(signature)), key)


def _classes_in(kinds: Any) -> Iterator[type]:
    """The named tuple classes within some Numba types, at any depth."""
    for kind in kinds:
        if isinstance(kind, numba.types.BaseNamedTuple):
            yield kind.instance_class
        if isinstance(kind, numba.types.BaseTuple):
            yield from _classes_in(kind)


def struct_size(item: object) -> int:
    """The bytes that a value takes in compiled code."""
    context = cpu_target.target_context
    return context.get_abi_sizeof(context.get_value_type(numba.typeof(item)))


def _data(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A pointer to the memory of an intrinsic's first argument, which is an array."""
    return context.make_array(signature.args[0])(context, builder, arguments[0]).data


def _struct(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The same memory, as a pointer to the type of the second argument."""
    pointer = context.get_value_type(signature.args[1]).as_pointer()
    return builder.bitcast(_data(context, builder, signature, arguments), pointer)


def _fetch_and_add(_: Any, counter: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _data(context, builder, signature, arguments)
        return builder.atomic_rmw("add", address, arguments[1], "monotonic")

    return numba.int64(counter, numba.int64), generate


def _load_struct(_: Any, memory: Any, sample: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_struct(context, builder, signature, arguments))

    return sample(memory, sample), generate


def _store_struct(_: Any, memory: Any, sample: Any, item: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _struct(context, builder, signature, arguments))

    return (numba.void(memory, sample, item), generate) if item == sample else None


_Memory = NDArray[np.integer[Any]]

# In a kernel: `fetch_and_add(counter, amount)` returns `counter[0]`, and raises it atomically.
fetch_and_add: Callable[[_Memory, int], int] = intrinsic(_fetch_and_add)
# In a kernel: `load_struct(memory, sample)` reads a value of the sample's type from an array,
load_struct: Callable[[_Memory, Item], Item] = intrinsic(_load_struct)
# and `store_struct(memory, sample, item)` writes one to it.
store_struct: Callable[[_Memory, Any, Any], None] = intrinsic(_store_struct)

"""Typed records: the mutable state that kernels and Python share.

A subclass of `Record` declares fields, as a dataclass does. Its instances are NumPy's structured
scalars, so a kernel says `body.x`, and plain Python says `body["x"]`.
"""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar, get_args, get_origin, overload

import numpy as np
from numpy.typing import NDArray

from sonargym.compiled import Floats, Ints, Points

_ELEMENTS: dict[object, type] = {Floats: float, Ints: int, Points: complex}


class Record:
    """A field is a number, a bool, a record, or an array with its shape: `Annotated[Floats, 8]`."""

    dtype: ClassVar[np.dtype[np.void]]

    def __init_subclass__(cls) -> None:
        inherited = [(name, cls.dtype[name]) for name in getattr(cls, "dtype", _EMPTY).names or ()]
        declared = [(name, _dtype(kind)) for name, kind in cls.__annotations__.items()]
        cls.dtype = np.dtype(inherited + declared, align=True)

    @classmethod
    def new(cls, **values: object) -> Self:
        """A record that is zero in every field but those given."""
        record = cls.array(1)[0]
        for name, value in values.items():
            record[name] = value
        return record

    @classmethod
    def array(cls, shape: int | tuple[int, ...]) -> "Records[Self]":
        """An array of records that are zero in every field."""
        return np.zeros(shape, cls.dtype)  # type: ignore[return-value]

    # What NumPy's structured scalars offer, declared for type checkers.
    def __getitem__(self, field: str) -> Any: ...
    def __setitem__(self, field: str, value: object) -> None: ...
    def copy(self) -> Self: ...  # type: ignore[empty-body]
    def item(self) -> Any: ...


Row = TypeVar("Row", bound=Record)


class Records(np.ndarray[Any, np.dtype[np.void]], Generic[Row]):
    """The type of an array of records, for annotations. A field's name selects its column."""

    @overload  # type: ignore[override]
    def __getitem__(self, index: int | tuple[int, int]) -> Row: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, index: str) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, index: slice | tuple[int | slice, ...] | NDArray[Any]) -> Self: ...
    def __getitem__(self, index: Any) -> Any: ...
    def __iter__(self) -> Iterator[Row]: ...  # type: ignore[override,empty-body]


_EMPTY = np.dtype([])


def _dtype(kind: Any) -> np.dtype[Any]:
    if get_origin(kind) is Annotated:
        array, shape = get_args(kind)
        return np.dtype((_dtype(_ELEMENTS.get(array) or get_args(array)[0]), shape))
    return kind.dtype if issubclass(kind, Record) else np.dtype(kind)

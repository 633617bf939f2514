"""Tables of typed rows, which native code and Python read alike: `warps[number].pc`.

A row type is a class with annotated fields, so mypy checks every use. At run time a table is a
numpy structured array, and a row is a view of one element: assigning to a field changes the table.
"""

import math
import mmap
from collections.abc import Iterable, Iterator
from inspect import get_annotations
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Generic,
    Self,
    TypeVar,
    cast,
    dataclass_transform,
    get_origin,
    overload,
)

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Bytes = NDArray[np.uint8]

# A field is one of these, or `float`, `bool`, or 64 bits for an `int`, an IntEnum or a Hook.
Int32 = Annotated[int, np.int32]
Index = Annotated[int, np.uint32]  # Unsigned, which spares each use the test for a negative index

# The C library would clear a table of such a size at once, of which a small launch uses a page.
_SMALLEST_TO_MAP = 1 << 17
# Two threads slow each other if their tables share a line of the CPU's cache.
_MARGIN = 64
_INTEGER = np.dtype(np.int64)
_STORED_AS = {float: np.float64, bool: np.bool_}

if TYPE_CHECKING:
    _Element = object  # Hides numpy's attributes, such as `size` and `flags`, from mypy.
else:
    _Element = np.void


class _Field:
    def __init__(self, name: str, annotation: Any) -> None:
        self.name, self.offset = name, 0
        if get_origin(annotation) is Annotated:
            self.read_as, (self.stored_as,) = annotation.__origin__, annotation.__metadata__
        else:
            self.read_as = get_origin(annotation) or annotation
            self.stored_as = _STORED_AS.get(annotation, np.int64)
        if not issubclass(self.read_as, int | float):
            raise TypeError(f"the field '{name}' is not a number")

    def __get__(self, row: Any, owner: type) -> Any:
        return self if row is None else self.read_as(row[self.name])

    def __set__(self, row: Any, value: float) -> None:
        row[self.name] = value


@dataclass_transform(kw_only_default=True, eq_default=False)
class Row(_Element):
    """The base of row types. A field starts at its default, or else at zero."""

    DTYPE: ClassVar[np.dtype[np.void]]
    DEFAULTS: ClassVar[dict[str, float]] = {}

    def __init_subclass__(cls, size: int = 0) -> None:
        """`size` pads a row to that many bytes."""
        own = get_annotations(cls, eval_str=True)
        cls.DEFAULTS = cls.DEFAULTS | {name: vars(cls).get(name, 0) for name in own}
        for name, annotation in own.items():
            setattr(cls, name, _Field(name, annotation))
        fields = [(name, getattr(cls, name).stored_as) for name in cls.DEFAULTS]
        layout = np.dtype(fields, align=True)
        if size:
            names, formats = zip(*fields, strict=True)
            layout = np.dtype({"names": names, "formats": formats, "itemsize": size}, align=True)
        cls.DTYPE = np.dtype((cls, layout))
        for name, (_, offset, *_) in (cls.DTYPE.fields or {}).items():
            getattr(cls, name).offset = offset

    def __new__(cls, **fields: float) -> Self:
        if unknown := fields.keys() - cls.DEFAULTS.keys():
            raise TypeError(f"{cls.__name__} has no field '{min(unknown)}'")
        return cast(Self, np.array([tuple((cls.DEFAULTS | fields).values())], cls.DTYPE)[0])


R = TypeVar("R", bound=Row)
_Place = int | np.integer[Any] | tuple[int, ...]


class Table(Generic[R]):
    """What mypy knows of a structured array. For a part of a grid, write `ways[cache, set, :]`."""

    if TYPE_CHECKING:
        size: int
        shape: tuple[int, ...]
        strides: tuple[int, ...]

        @overload
        def __getitem__(self, index: _Place) -> R: ...  # type: ignore[overload-overlap]
        @overload
        def __getitem__(self, index: slice | NDArray[Any] | tuple[int | slice, ...]) -> Self: ...
        def __getitem__(self, index: Any) -> Any: ...
        def __setitem__(self, index: Any, rows: R | Self) -> None: ...
        def __iter__(self) -> Iterator[R]: ...
        def __len__(self) -> int: ...


def _zeros(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    size = int(math.prod(shape)) * dtype.itemsize
    if size >= _SMALLEST_TO_MAP:
        return np.ndarray(shape, dtype, mmap.mmap(-1, size, access=mmap.ACCESS_COPY))
    return np.ndarray(shape, dtype, np.zeros(size + 2 * _MARGIN, np.uint8), _MARGIN)


def new_integers(*shape: int) -> Integers:
    """Zeros."""
    return _zeros(shape, _INTEGER)


def new_table(row_type: type[R], *shape: int) -> Table[R]:
    """Every row has its fields' defaults."""
    table = _zeros(shape, row_type.DTYPE)
    for name, default in row_type.DEFAULTS.items():
        if default:
            table[name] = default
    return cast("Table[R]", table)


def table_of(row_type: type[R], rows: Iterable[R]) -> Table[R]:
    """A table with copies of these rows."""
    content = bytearray().join(cast("Iterable[bytes]", rows))
    return cast("Table[R]", np.frombuffer(content, row_type.DTYPE))


def view_as(row_type: type[R], table: Table[Any]) -> Table[R]:
    """The same memory, as rows of another type and the same size."""
    return cast("Table[R]", as_array(table).view(row_type.DTYPE))


def column(table: Table[R], field: float) -> NDArray[Any]:
    """For Python only: a view of one field of every row, as in `column(warps, Warp.pc)`."""
    return as_array(table)[cast(_Field, field).name]


def field_offset(field: float) -> int:
    """For generated code: where a field, such as `Warp.pc`, lies in its row."""
    return cast(_Field, field).offset


def as_array(table: Table[R]) -> NDArray[Any]:
    """For Python only: the same object, for numpy's functions."""
    return cast("NDArray[Any]", table)

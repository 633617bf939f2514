"""From machine words to typed arguments, and from exceptions to error codes.

An entry point is a plain function, whose annotations say how to take its C arguments:

    int               a pointer, size_t or bitfield
    UInt, Int         a cl_uint (or cl_bool, or an enumeration) and a cl_int
    a ClObject class  a handle, which is checked; with `| None`, it may be NULL
    a Group class     several arguments that always go together

One that returns None gives the host its error code. One that returns anything else has a further
argument in C, `errcode_ret`. An object that it returns is retained for the host.
"""

import struct
import traceback
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Annotated, Any, ClassVar, NamedTuple, NewType, NoReturn, Self, TypeVar

from simtlab.base.errors import Error
from simtlab.driver.channel import WORD_SIZE, HostGoneError, HostMemoryError, host
from simtlab.driver.opencl.errors import AbsentError, ClError, Code, require
from simtlab.driver.opencl.handles import ClObject, Device, Object, handles
from simtlab.driver.opencl.queries import QUERY_NAMES
from simtlab.driver.session import caller

UInt = Annotated[int, "cl_uint"]
Int = Annotated[int, "cl_int"]
Plain = NewType("Plain", int)  # A result that comes without an error code
Words = Iterator[int]
Function = TypeVar("Function", bound=Callable[..., object])

ENTRY_POINTS: dict[str, Callable[..., object]] = {}
_EXTENSIONS_QUERIES = (
    range(0x106A, 0x106F),
    range(0x1073, 0x1080),
    range(0x1155, 0x1158),
    range(0x2000, 0x11000),
)
_LONGEST_LIST = 1 << 20


def entry(*names: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        ENTRY_POINTS.update(dict.fromkeys(names, function))
        return function

    return register


def reference_counted(kind: type[ClObject], noun: str) -> None:
    """Define clRetain<noun> and clRelease<noun>."""

    def retain(handle: int) -> None:
        handles().retain(handles().find(handle, kind, "the object"))

    def release(handle: int) -> None:
        handles().release(handle, kind)

    ENTRY_POINTS.update({f"clRetain{noun}": retain, f"clRelease{noun}": release})


def uint32(word: int) -> int:
    return word & 0xFFFFFFFF


def as_uint(*values: int) -> bytes:
    """Also for a cl_int, a cl_bool or an enumeration."""
    return struct.pack(f"{len(values)}I", *map(uint32, values))


def as_size(*values: int) -> bytes:
    """Also for a cl_ulong, a bitfield or a pointer."""
    return struct.pack(f"{len(values)}Q", *values)


def as_versions(versions: Iterable[tuple[str, str]]) -> bytes:
    """An array of cl_name_version, from names and versions such as "1.2"."""
    return b"".join(as_version(text) + name.encode().ljust(64, b"\0") for name, text in versions)


def as_version(text: str) -> bytes:
    major, minor = map(int, text.split("."))
    return as_uint(major << 22 | minor << 12)


def as_properties(properties: list[tuple[int, int]], address: int) -> bytes:
    """The list that was read from `address`, as a query gives it back."""
    return as_size(*(word for pair in properties for word in pair), 0) * bool(address)


def as_handle(target: ClObject | None) -> bytes:
    return as_size(target.handle if target else 0)


def as_text(text: str) -> bytes:
    return text.encode(errors="surrogateescape") + b"\0"


def read_list(count: int, address: int, name: str, code: Code) -> tuple[int, ...]:
    require(address or not count, code, f"{name} is NULL, but its length is given as {count}")
    require(count or not address, code, f"{name} is not NULL, but its length is given as 0")
    require(count <= _LONGEST_LIST, code, f"the length of {name} is given as {count:,}")
    return host().read_words(address, count) if count else ()


def read_objects(
    count: int, address: int, kind: type[Object], name: str, code: Code | None = None
) -> list[Object]:
    """`code` replaces the usual errors for a bad list and for a bad handle in it."""
    listed = read_list(count, address, name, code or Code.INVALID_VALUE)
    find = handles().find
    return [find(handle, kind, f"{name}[{index}]", code) for index, handle in enumerate(listed)]


def read_properties(address: int) -> list[tuple[int, int]]:
    """A list of names and values that ends with 0."""
    properties = []
    while address and (name := host().read_words(address, 1)[0]):
        properties.append((name, host().read_words(address, 2)[1]))
        address += len(as_size(name, 0))
    return properties


class Group:
    """Arguments that always go together. The constructor takes `width` of them from its Words."""

    width: ClassVar[int]


class Query(Group):
    """The end of every clGet...Info: param_name, param_value_size, param_value and its size."""

    width = 4

    def __init__(self, words: Words) -> None:
        self._number = uint32(next(words))
        self.name = QUERY_NAMES.get(self._number, hex(self._number))
        self.room, self.address, self._size_address = next(words), next(words), next(words)

    def answer(self, answers: Mapping[str, bytes]) -> None:
        if self.name not in answers and any(self._number in each for each in _EXTENSIONS_QUERIES):
            raise AbsentError(
                Code.INVALID_VALUE, "this query is of an extension that simtlab lacks"
            )
        require(
            self.name in answers,
            Code.INVALID_VALUE,
            f"{self.name} is not something that can be asked of this object",
        )
        value = answers[self.name]
        require(
            not self.address or self.room >= len(value),
            Code.INVALID_VALUE,
            f"{self.name} takes {len(value)} bytes, but param_value_size is {self.room}",
        )
        if len(value) == WORD_SIZE:
            handles().lend(int.from_bytes(value, "little"))
        host().write_if_asked(self.address, value)
        host().write_if_asked(self._size_address, as_size(len(value)))


class Listing(Group):
    """Where a list goes: num_entries, the array, and the address for the list's length."""

    width = 3

    def __init__(self, words: Words) -> None:
        self.room, self.address, self.count_address = uint32(next(words)), next(words), next(words)

    def check(self) -> Self:
        require(self.room or not self.address, Code.INVALID_VALUE, "the list has room for nothing")
        return self

    def answer(self, items: list[bytes]) -> None:
        host().write_if_asked(self.address, b"".join(items[: self.room]))
        host().write_if_asked(self.count_address, as_uint(len(items)))


class Devices(Group):
    """num_devices and device_list."""

    width = 2

    def __init__(self, words: Words) -> None:
        self.count = len(read_objects(uint32(next(words)), next(words), Device, "device_list"))


class Notify(Group):
    """pfn_notify and user_data."""

    width = 2

    def __init__(self, words: Words) -> None:
        self.function, self.user_data = next(words), next(words)
        require(
            self.function or not self.user_data,
            Code.INVALID_VALUE,
            "user_data is given without a function to pass it to",
        )

    def schedule(self, subject: ClObject, *arguments: int) -> None:
        """Have the host call the function, if there is one, before the present call returns."""
        if self.function:  # The closure keeps the subject's handle valid until then.
            subject.is_borrowed = True
            handles().callbacks.append(
                lambda host: host.call(self.function, subject.handle, *arguments, self.user_data)
            )


def serve(name: str, words: list[int]) -> int:
    """Run a call, and give the word that it returns. Only HostGoneError comes out."""
    function = ENTRY_POINTS[name]
    takers, returns, width = signature_of(function)
    supply = iter(words)
    arguments: list[object] = []
    try:
        arguments.extend(take(supply) for take in takers)
        result, code = function(*arguments), Code.SUCCESS
    except HostGoneError:
        raise
    except (Exception, KeyboardInterrupt) as error:
        result = error.result if isinstance(error, ClError) else None
        code = report(name, error, arguments[0] if arguments else None)
    if returns in (None, NoReturn):
        return code
    if returns is not Plain:
        host().write_if_asked(words[width], as_uint(code))
    if isinstance(result, ClObject):
        return handles().retain(result)
    return result if isinstance(result, int) else 0


def report(call: str, error: BaseException, subject: object) -> Code:
    """Tell the user of a failure, and also the callback of the subject's context."""
    journal, words = caller().journal, str(error)
    if isinstance(error, AbsentError):
        return error.code
    if isinstance(error, ClError):
        code = error.code
    elif isinstance(error, HostMemoryError):
        code = Code.INVALID_VALUE
    elif isinstance(error, MemoryError):
        code, words = Code.OUT_OF_HOST_MEMORY, words or "simtlab has run out of memory"
    else:
        code = Code.OUT_OF_RESOURCES
        journal.is_incomplete = True
        if isinstance(error, KeyboardInterrupt):
            words = words or "interrupted"
        elif not isinstance(error, Error):
            words = f"this is a bug in simtlab\n{''.join(traceback.format_exception(error))}"
    journal.failed(call, f"CL_{code.name}", words.rstrip())
    if context := getattr(subject, "context", None):
        context.tell(f"{call}: {words}")
    return code


Taker = Callable[[Words], object]


class Signature(NamedTuple):
    takers: list[Taker]  # One for each of the function's parameters
    returns: object
    width: int  # The words that they take


@cache
def signature_of(function: Callable[..., object]) -> Signature:
    annotations = dict(function.__annotations__)
    returns = annotations.pop("return")
    takers = [_taker(name, annotation) for name, annotation in annotations.items()]
    width = sum(getattr(each, "width", 1) for each in annotations.values())
    return Signature(takers, returns, width)


def _taker(name: str, annotation: Any) -> Taker:
    if annotation is int:
        return next
    if annotation == UInt:
        return lambda words: uint32(next(words))
    if annotation == Int:
        return lambda words: struct.unpack("i", as_uint(next(words)))[0]
    kind, *may_be_null = typing.get_args(annotation) or [annotation]
    if issubclass(kind, Group):
        return typing.cast(Taker, kind)

    def take_object(words: Words) -> ClObject | None:
        handle = next(words)
        return None if may_be_null and not handle else handles().find(handle, kind, name)

    return take_object

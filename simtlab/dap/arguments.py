"""The arguments of requests, as far as the adapter uses them."""

from typing import Annotated, Literal

import msgspec

Count = Annotated[int, msgspec.Meta(ge=0)]


class Arguments(msgspec.Struct, rename="camel", frozen=True):
    pass


class Initialize(Arguments, frozen=True):
    lines_start_at1: bool = True
    columns_start_at1: bool = True
    path_format: Literal["path"] = "path"


class Launch(Arguments, frozen=True):
    target: str | None = None
    host: list[str] | None = None
    args: list[str] = msgspec.field(default_factory=list)  # Options of `simtlab debug` or `exec`
    cwd: str | None = None
    stop_on_entry: bool = False
    no_debug: bool = False


class Source(Arguments, frozen=True):
    path: str | None = None
    name: str | None = None
    source_reference: int = 0


class Wanted(Arguments, frozen=True):
    """A breakpoint on a `line`, on the function of a `name`, or on the data of a `data_id`."""

    line: int | None = None
    name: str | None = None
    data_id: str | None = None
    access_type: Literal["read", "write", "readWrite"] = "write"
    condition: str | None = None
    hit_condition: str | None = None
    log_message: str | None = None


class SetBreakpoints(Arguments, frozen=True):
    source: Source = Source()
    breakpoints: tuple[Wanted, ...] = ()


class Filters(Arguments, frozen=True):
    filters: list[str]


class DataBreakpointInfo(Arguments, frozen=True):
    name: str
    variables_reference: int = 0
    frame_id: int | None = None


class Thread(Arguments, frozen=True):
    thread_id: int = 0
    granularity: str = "line"
    start_frame: Count = 0
    levels: Count = 0


class Frame(Arguments, frozen=True):
    frame_id: int


class Format(Arguments, frozen=True):
    hex: bool = False


class Variables(Arguments, frozen=True):
    variables_reference: int
    filter: Literal["indexed", "named"] | None = None
    start: Count = 0
    count: Count = 0
    format: Format = Format()


class Evaluate(Arguments, frozen=True):
    expression: str
    frame_id: int | None = None
    context: str = "repl"
    format: Format = Format()


class Completions(Arguments, frozen=True):
    text: str
    column: Count


class SourceText(Arguments, frozen=True):
    source_reference: int

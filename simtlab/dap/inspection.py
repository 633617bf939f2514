"""Threads, stack frames and variables, under the numbers that the editor knows them by."""

import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.dap.wire import Body
from simtlab.debugger.session import Session
from simtlab.debugger.values import Formatter, component_names, parts_of
from simtlab.debugger.view import Focus, LaneState, is_own
from simtlab.ir import types
from simtlab.simulator.stepping.probe import Value

T = TypeVar("T")

BRIEF_ELEMENTS = 16
MOST_CHILDREN = 1024  # In one answer. An editor asks for a longer array in parts.


class Entry(NamedTuple):
    """One row among the variables."""

    name: str
    value: Value
    expression: str | None  # What names it, for the work-item in `focus`
    focus: Focus


class Lanes(NamedTuple):
    """A row for one variable in every lane of a warp."""

    name: str
    entries: list[Entry]


class Children(NamedTuple):
    from_index: Callable[[int], Iterator[Entry | Lanes]]
    length: int | None = None  # For an array


class Inspection:
    """Numbers hold until the session next moves. A warp's thread has its number plus one."""

    def __init__(self, session: Session, origin: tuple[int, int]) -> None:
        """`origin` is how the editor counts the first line and the first column."""
        self._session, self._origin = session, origin
        self._frames: list[Focus] = []
        self._children: list[Children] = []
        self._entries: dict[tuple[int, str], Entry] = {}

    def forget(self) -> None:
        for table in (self._frames, self._children, self._entries):
            table.clear()

    @property
    def thread_in_focus(self) -> int:
        return self._session.focus.item // self._session.view.engine.lanes + 1

    def threads(self) -> list[Body]:
        view, threads = self._session.view, []
        for warp in range(view.warp_count):
            item = self._session.focus_in_warp(warp).item
            state = view.state_of(item)
            note = f" ({state})" * (state is not LaneState.ACTIVE)
            threads.append(
                {"id": warp + 1, "name": f"warp {warp}: {view.describe_item(item)}{note}"}
            )
        return threads

    def stack(self, thread: int) -> list[Body]:
        innermost = self._session.focus_in_warp(thread - 1)
        locations = self._session.view.frames(innermost.item)
        frames = []
        for depth in range(innermost.depth, -1, -1):
            span, frame, *_ = locations[depth]
            self._frames.append(innermost._replace(depth=depth))
            frames.append({
                "id": len(self._frames),
                "name": frame.function,
                "source": self.source(span.file),
                "line": span.line - 1 + self._origin[0],
                "column": span.column - 1 + self._origin[1],
            })  # fmt: skip
        return frames

    def source(self, file: str) -> Body:
        if not file.startswith("<") and Path(file).is_file():
            return {"name": Path(file).name, "path": str(Path(file).absolute())}
        return {"name": file, "sourceReference": self._files().index(file) + 1}

    def file_numbered(self, reference: int) -> str:
        return _numbered(self._files(), reference, "source")

    def _files(self) -> list[str]:
        return list(dict.fromkeys([*self._session.view.sources, *self._session.places.sources]))

    def focus_of(self, frame: int | None) -> Focus:
        return self._session.focus if frame is None else _numbered(self._frames, frame, "frame")

    def scopes(self, frame: int) -> list[Body]:
        view, focus = self._session.view, self.focus_of(frame)
        # A name means its innermost variable.
        variables = list({each.name: each for each in view.variables(focus)}.values())

        def read(variable: ir.Variable, item: int = focus.item) -> Entry:
            return Entry(
                variable.name, view.read(variable, item), variable.name, focus._replace(item=item)
            )

        def across_lanes(variable: ir.Variable) -> Lanes:
            items = view.items_of(focus.item // view.engine.lanes)
            return Lanes(
                variable.name,
                [read(variable, item)._replace(name=self._lane(item)) for item in items],
            )

        def scope(
            name: str, row: Callable[[ir.Variable], Entry | Lanes], shown: list[ir.Variable]
        ) -> Body:
            reference = self._number(Children(lambda start: map(row, shown[start:])))
            hints = {"presentationHint": name.lower()} if name in ("Locals", "Arguments") else {}
            return {"name": name, "variablesReference": reference, "expensive": False, **hints}

        own = [each for each in variables if is_own(each)]
        scopes = [
            scope("Locals", read, [each for each in own if not each.is_parameter]),
            scope("Arguments", read, [each for each in own if each.is_parameter]),
            scope("Lanes", across_lanes, [each for each in own if _is_private(each)]),
        ]
        if program_scope := [each for each in variables if not is_own(each)]:
            scopes.append(scope("Program", read, program_scope))
        return scopes

    def _lane(self, item: int) -> str:
        state = self._session.view.state_of(item)
        return self._session.view.describe_item(item) + f" ({state})" * (
            state is not LaneState.ACTIVE
        )

    def variables(
        self, reference: int, only: str | None, start: int, count: int, style: str
    ) -> list[Body]:
        children = _numbered(self._children, reference, "variable")
        if only == ("indexed" if children.length is None else "named"):
            return []
        rows = []
        for row in itertools.islice(
            children.from_index(start), min(count or MOST_CHILDREN, MOST_CHILDREN)
        ):
            if isinstance(row, Entry):
                self._entries[reference, row.name] = row
            rows.append({"name": row.name, **self.describe(row, style)})
        return rows

    def entry_named(self, reference: int, name: str) -> Entry | None:
        return self._entries.get((reference, name))

    def describe(self, row: Entry | Lanes, style: str) -> Body:
        view = self._session.view
        if isinstance(row, Lanes):
            texts = (
                Formatter(view, style=style, room=BRIEF_ELEMENTS).format(each.value)
                for each in row.entries
            )
            reference = self._number(Children(lambda start: iter(row.entries[start:])))
            return {"value": " | ".join(texts), "variablesReference": reference}
        children = self._children_of(row)
        body = {
            "value": Formatter(view, style=style, room=BRIEF_ELEMENTS).format(row.value),
            "type": str(row.value.ctype),
            "variablesReference": self._number(children) if children else 0,
            "indexedVariables": children and children.length,
            # The editor would evaluate it for the work-item in focus.
            "evaluateName": row.expression if row.focus.item == self._session.focus.item else None,
        }
        return {key: value for key, value in body.items() if value is not None}

    def _children_of(self, entry: Entry) -> Children | None:
        view, (_, value, expression, focus) = self._session.view, entry
        ctype, whole = value.ctype, value
        if isinstance(ctype, types.PointerType):
            if (elements := view.elements_at(value, focus.item)) is None:
                return None
            whole = elements
        elif not isinstance(ctype, types.ArrayType | types.VectorType | types.StructType):
            return None
        owner = expression if expression is None or _is_postfix(expression) else f"({expression})"
        is_array = isinstance(whole.ctype, types.ArrayType)

        def from_index(start: int) -> Iterator[Entry]:
            for index, (member, part) in enumerate(parts_of(whole, start), start):
                name = (
                    component_names(ctype)[index] if isinstance(ctype, types.VectorType) else member
                )
                suffix = f"[{index}]" if is_array else f".{name}" if name else ""
                yield Entry(
                    suffix.removeprefix(".") or "(unnamed)", part, owner and owner + suffix, focus
                )

        return Children(
            from_index, whole.ctype.length if isinstance(whole.ctype, types.ArrayType) else None
        )

    def _number(self, children: Children) -> int:
        self._children.append(children)
        return len(self._children)


def _is_private(variable: ir.Variable) -> bool:
    """Whether work-items can differ in it."""
    is_argument = variable.is_parameter and variable.frame and not variable.frame.call_site
    storage = variable.storage
    is_shared = (
        isinstance(storage, ir.Allocation) and storage.space is not types.AddressSpace.PRIVATE
    )
    return not is_argument and not is_shared


def _is_postfix(expression: str) -> bool:
    return re.fullmatch(r"\w+(\.\w+|\[\w+\])*", expression) is not None


def _numbered(items: list[T], number: int, what: str) -> T:
    if not 1 <= number <= len(items):
        raise LaunchError(f"there is no {what} {number} at this stop")
    return items[number - 1]

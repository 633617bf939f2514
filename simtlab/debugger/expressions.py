"""C expressions with gdb's additions: `@`, the history in `$1`, and the messages of `dprintf`."""

import re
from collections.abc import Callable

from simtlab.base.errors import LaunchError
from simtlab.base.spelling import split_list
from simtlab.debugger.session import Session
from simtlab.debugger.values import Formatter, component_names, copy_of, parts_of, to_python
from simtlab.debugger.view import Focus, View
from simtlab.ir import types
from simtlab.simulator.printf import Argument, Pointer, format_call
from simtlab.simulator.stepping.probe import Value

MOST_LENGTH = 10**12
_HISTORY = re.compile(r"(?<![\w$])\$(\$|[0-9]{1,9})?((?:\[[0-9]{1,9}\]|\.\w+)*)(?![\w$])")
_SELECTOR = re.compile(r"\[([0-9]+)\]|\.(\w+)")
_FORMAT = re.compile(r'\s*"((?:\\.|[^"\\])*)"\s*(?:,(.*))?', re.DOTALL)


class Expressions:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._history: list[tuple[Value, View]] = []

    def evaluate(self, text: str, focus: Focus | None = None) -> Value:
        view, focus = self._session.view, focus or self._session.focus
        if whole := _HISTORY.fullmatch(text.strip()):
            value, _, rest = self._recall(whole)
            if not rest:
                return value
        first, at, length = self.expand(text).rpartition("@")
        if not at:
            return view.evaluate(length, focus)
        probe = view.probe_at(first, focus)
        if not probe.expression.is_in_memory:
            raise LaunchError("@ needs an element in memory on its left, as in buffer[0]@8")
        count = view.evaluate(length, focus)
        if not types.is_integer(count.ctype) or not 0 < (to_python(count) or 0) < MOST_LENGTH:
            raise LaunchError(f"@ needs a whole number from 1 up on its right, not '{length}'")
        elements = types.ArrayType(probe.expression.ctype, to_python(count))
        return view.read_memory(probe.address(focus.group, focus.item), elements, focus.item)

    def remember(self, value: Value) -> int:
        """Add it to the history, and give its number there."""
        self._history.append((copy_of(value), self._session.view))
        return len(self._history)

    def expand(self, text: str) -> str:
        """`text`, with C in place of each value from the history."""

        def replace(match: re.Match[str]) -> str:
            value, view, rest = self._recall(match)
            if not value.defined.all() or types.is_aggregate(value.ctype):
                raise LaunchError(f"{match[0]} is undefined, or is a whole array or struct")
            return _literal(value, view) + rest

        return _HISTORY.sub(replace, text)

    def _recall(self, match: re.Match[str]) -> tuple[Value, View, str]:
        """The value or the part of it that is selected, its launch, and the selectors left over."""
        size, rest = len(self._history), match[2]
        number = (
            {None: size, "$": size - 1}.get(match[1]) if match[1] in (None, "$") else int(match[1])
        )
        if not number or not 0 < number <= size:
            raise LaunchError(f"the history has no value ${match[1] or ''}; `print` adds to it")
        value, view = self._history[number - 1]
        while types.is_aggregate(value.ctype) and (selector := _SELECTOR.match(rest)):
            parts = {name or str(index): part for index, (name, part) in enumerate(parts_of(value))}
            if (key := selector[1] or selector[2]) not in parts:
                raise LaunchError(f"a {value.ctype} has no {selector[0]}")
            value, rest = parts[key], rest[selector.end() :]
        return value, view, rest

    def type_of(self, text: str) -> types.CType:
        """Of an expression, which is not evaluated, or of a type's name."""
        view, focus = self._session.view, self._session.focus
        if _HISTORY.fullmatch(text):
            return self.evaluate(text).ctype
        try:
            return view.probe_at(self.expand(text), focus).expression.ctype
        except LaunchError as error:
            try:
                pointer = view.probe_at(f"({text} *)0", focus).expression.ctype
            except LaunchError:
                raise error from None
        assert isinstance(pointer, types.PointerType)
        return pointer.pointee

    def pointer(self, text: str) -> tuple[int, types.CType]:
        """The value of an expression that is a pointer or an array, and what it points to."""
        view, focus = self._session.view, self._session.focus
        probe = view.probe(self.expand(text), view.pc_of(focus.item), focus.depth, as_value=True)
        if not isinstance(ctype := probe.expression.ctype, types.PointerType):
            raise LaunchError(f"`{text}` is a {ctype}, not an address; try &{text}")
        return probe.address(focus.group, focus.item), ctype.pointee

    def completions(self, text: str) -> list[str]:
        """The names that could finish the last word of `text`: variables, or members."""
        match = re.search(r"((?:\w|\.|->|\[[^\[\]]*\])+?)(\.|->)(\w*)$|(\w*)$", text)
        assert match
        if not match[1]:
            names = [each.name for each in self._session.view.variables(self._session.focus)]
            return sorted({name for name in names if name.startswith(match[4])})
        try:
            owner = self.type_of(f"*({match[1]})" if match[2] == "->" else match[1])
        except LaunchError:
            return []
        members = [each.name for each in getattr(owner, "members", None) or ()]
        if isinstance(owner, types.VectorType):
            members = component_names(owner)
        return [name for name in members if name and name.startswith(match[3])]


def _literal(value: Value, view: View) -> str:
    ctype = value.ctype
    if isinstance(ctype, types.PointerType):
        return f"(({ctype}){Formatter(view).format(value)})"
    element = types.element_of(ctype)
    if element is None:
        raise LaunchError(f"a {ctype} from the history cannot be part of an expression")
    name = next(
        (str(each) for each in (*types.INTEGERS, *types.FLOATS) if each == element), "uchar"
    )
    bits = types.integer_type(element.bits, signed=False)
    words = value.content.view(bits.dtype)[: types.width_of(ctype)].tolist()
    numbers = ", ".join(f"as_{name}(({bits}){word}ul)" for word in words)
    return f"(({name}{len(words)})({numbers}))" if len(words) > 1 else numbers


def printf_message(arguments: str) -> tuple[Callable[[View, Focus], str], list[str]]:
    """From `"FORMAT", EXPR, ...`: what makes the message, and the expressions that it needs."""
    match = _FORMAT.fullmatch(arguments)
    if not match:
        raise LaunchError('expected a format in quotes, and its arguments, as in "i=%d\\n", i')
    template = _unescape(match[1])
    texts = split_list(match[2] or "")

    def message(view: View, focus: Focus) -> str:
        values = [view.evaluate(text, focus) for text in texts]
        if unknown := [
            t for t, value in zip(texts, values, strict=True) if not value.defined.all()
        ]:
            raise LaunchError(f"{unknown[0]} is undefined")
        numbers = [_printf_argument(value) for value in values]
        return format_call(template, [value.ctype for value in values], numbers).decode(
            errors="replace"
        )

    return message, texts


def _unescape(text: str) -> bytes:
    escapes = {"n": "\n", "t": "\t", "r": "\r"}
    return re.sub(r"\\(.)", lambda match: escapes.get(match[1], match[1]), text).encode(
        errors="replace"
    )


def _printf_argument(value: Value) -> Argument:
    if element := types.element_of(value.ctype):
        return value.content.view(element.dtype)[: types.width_of(value.ctype)]
    return Pointer(int.from_bytes(value.content[:8].tobytes(), "little"), lambda: None)

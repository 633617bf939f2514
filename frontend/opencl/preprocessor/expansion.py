"""Finding the uses of macros, and rescanning what they produce (C99 6.10.3.4).

A macro is hidden while its own replacement is being read. Instead of a hide set on every token
there is one, of the macros now being read, and a name met while hidden is marked for good.
"""

from collections.abc import Callable, Generator, Iterable

from simtlab.frontend.opencl.preprocessor.lexer import Line
from simtlab.frontend.opencl.preprocessor.limits import MAX_ARGUMENT_DEPTH
from simtlab.frontend.opencl.preprocessor.macros import Macro, Substituter, quote, with_space
from simtlab.frontend.opencl.tokens import Token, TokenKind
from simtlab.frontend.sources import Sources
from simtlab.ir.spans import Span

# A scan yields each argument that it needs expanded and is sent the result, so that nested uses
# of macros do not recurse in Python.
_Scan = Generator[Line, Line, Line]

COMPUTED_MACROS = {
    "__LINE__": Macro(computed=True),
    "__FILE__": Macro(computed=True),
    "__COUNTER__": Macro(computed=True),
    "_Pragma": Macro(parameters=("string",), computed=True),
    "__has_include": Macro(computed=True),
    "defined": Macro(computed=True),
}


class _Hidden(Token):
    """The name of a macro, never to be expanded."""

    __slots__ = ()


class _Input:
    """Tokens yet to be read: replacements, on top of the rest of a line, then further lines.

    An empty line stands for a directive or the end of a file.
    """

    def __init__(self, lines: Iterable[Line], hidden: set[str]) -> None:
        self.stack: Line = []  # The next token is the last.
        self._lines = iter(lines)
        self._hidden = hidden
        self._replacements: list[tuple[int, str]] = []  # The stack's height below each, its macro.

    def next_line(self) -> bool:
        """Refill the empty stack, or return False at the end."""
        while self._replacements:
            self._hidden.discard(self._replacements.pop()[1])
        line = next(self._lines, None)
        if line is None:
            return False
        self.stack.extend(reversed(line))
        return True

    def push(self, name: str, replacement: Line) -> None:
        self._replacements.append((len(self.stack), name))
        self._hidden.add(name)
        self.stack.extend(reversed(replacement))

    def mark(self, token: Token) -> Token:
        """The token just taken off the stack, marked if it names a hidden macro."""
        while self._replacements and self._replacements[-1][0] > len(self.stack):
            self._hidden.discard(self._replacements.pop()[1])
        return _Hidden(*token) if token.text in self._hidden else token

    def at_parenthesis(self) -> bool:
        if not self.stack:
            self.next_line()
        return bool(self.stack) and self.stack[-1].text == "("


class Expander:
    def __init__(
        self, macros: dict[str, Macro], sources: Sources, pragma: Callable[[Token, Span], Line]
    ) -> None:
        """`pragma` obeys `_Pragma`, given its string and place."""
        self._macros = macros
        self._sources = sources
        self._pragma = pragma
        self._hidden: set[str] = set()
        self._counter = 0
        self.substituter = Substituter(sources)

    def expand_text(self, lines: Iterable[Line]) -> Line:
        """Expand a program. Taking the next of `lines` may change the macros."""
        return self._run(self._scan(lines, operators=("_Pragma",)))

    def expand_condition(self, tokens: Line) -> Line:
        """Expand all but the operands of `defined` and `__has_include`."""
        return self._run(self._scan([tokens], operators=("defined", "__has_include")))

    def expand(self, tokens: Line) -> Line:
        return self._run(self._scan([tokens]))

    def _run(self, outermost: _Scan) -> Line:
        scans = [outermost]
        result: Line | None = None
        while True:
            try:
                argument = next(scans[-1]) if result is None else scans[-1].send(result)
            except StopIteration as finished:
                scans.pop()
                result = list(finished.value)
                if not scans:
                    return result
                continue
            if len(scans) > MAX_ARGUMENT_DEPTH:
                limit = f"macro arguments nest deeper than the limit of {MAX_ARGUMENT_DEPTH}"
                raise self._sources.error(argument[0].span, limit)
            scans.append(self._scan([argument]))
            result = None

    def _scan(self, lines: Iterable[Line], operators: tuple[str, ...] = ()) -> _Scan:
        """Expand `lines`. Operators that are not among `operators` wait for a later scan."""
        macros = self._macros
        unread = _Input(lines, self._hidden)
        stack = unread.stack
        output: Line = []
        while stack or unread.next_line():
            while stack:
                token = stack.pop()
                if token.text not in macros or token.kind is not TokenKind.NAME:
                    output.append(token)
                    continue
                macro = macros[token.text]
                token = unread.mark(token)
                if isinstance(token, _Hidden):
                    output.append(token)
                elif macro.computed:
                    if token.text in operators:
                        output += yield from self._apply_operator(token, macro, unread)
                    else:
                        output.append(self._compute(token))
                elif macro.parameters is None:
                    self._replace(
                        token, self.substituter.substitute(macro, (), {}, token.span), unread
                    )
                elif unread.at_parenthesis():
                    self._replace(token, (yield from self._call(token, macro, unread)), unread)
                else:
                    output.append(token)
        return output

    def _replace(self, name: Token, replacement: Line, unread: _Input) -> None:
        if replacement:
            replacement[0] = with_space(replacement[0], name.space_before)
            unread.push(name.text, replacement)
        elif name.space_before and unread.stack:
            unread.stack[-1] = with_space(unread.stack[-1], True)

    def _call(self, name: Token, macro: Macro, unread: _Input) -> _Scan:
        arguments, use = self._read_arguments(name, macro, unread)
        expanded: dict[int, Line] = {}
        for piece in macro.body:
            index = piece.parameter
            if index is None or not piece.expanded or index in expanded or index == len(arguments):
                continue
            argument = arguments[index]
            has_macros = any(token.text in self._macros for token in argument)
            expanded[index] = (yield argument) if has_macros else argument
        return self.substituter.substitute(macro, arguments, expanded, use)

    def _read_arguments(self, name: Token, macro: Macro, unread: _Input) -> tuple[list[Line], Span]:
        """Read from `(` to `)`. Returns the arguments and the span of the whole use."""
        expected = len(macro.parameters or ())
        stack = unread.stack
        stack.pop()
        arguments: list[Line] = [[]]
        depth = 0
        while True:
            while not stack:
                if not unread.next_line():
                    cause = f"missing ')' after the arguments of macro '{name.text}'"
                    raise self._sources.error(name.span, cause)
            token = stack.pop()
            text = token.text
            if text in self._hidden:
                token = unread.mark(token)
            elif text == "(":
                depth += 1
            elif text == ")":
                if depth == 0:
                    break
                depth -= 1
            elif text == "," and depth == 0 and not (macro.variadic and len(arguments) == expected):
                arguments.append([])
                continue
            arguments[-1].append(token)
        unread.mark(token)  # Macros whose replacements ended before the `)` are no longer hidden.
        use = _cover(name.span, token.span)
        self.substituter.count_tokens(sum(map(len, arguments)), use)
        if arguments == [[]] and expected == macro.variadic:
            arguments = []
        if not expected - macro.variadic <= len(arguments) <= expected:
            wanted = f"at least {expected - 1}" if macro.variadic else expected
            plural = "" if expected - macro.variadic == 1 else "s"
            cause = f"macro '{name.text}' takes {wanted} argument{plural}, not {len(arguments)}"
            notes = [(macro.span, "it is defined here")] if macro.span else []
            raise self._sources.error(use, cause, notes)
        return arguments, use

    def _apply_operator(self, name: Token, macro: Macro, unread: _Input) -> _Scan:
        if name.text != "_Pragma":
            return [name, *_take_operand(unread.stack, any_name=name.text == "defined")]
        if unread.at_parenthesis():
            [argument], use = self._read_arguments(name, macro, unread)
            operand = (yield argument) if argument else []
            if len(operand) == 1 and operand[0].kind is TokenKind.STRING:
                self.substituter.count_characters(operand, use)
                return self._pragma(operand[0], use)
        raise self._sources.error(name.span, "_Pragma takes a string literal in parentheses")

    def _compute(self, name: Token) -> Token:
        if name.text == "__COUNTER__":
            self._counter += 1
            return name._replace(kind=TokenKind.NUMBER, text=str(self._counter - 1))
        file, line = self._sources.presumed_place(name.span)
        if name.text == "__LINE__":
            return name._replace(kind=TokenKind.NUMBER, text=str(line))
        if name.text == "__FILE__":
            name = name._replace(kind=TokenKind.STRING, text=quote(file))
            self.substituter.count_characters([name], name.span)
        return name


def _take_operand(stack: Line, any_name: bool) -> Line:
    """Take what must not be expanded: `(` and a name for `defined`, or else `(<file>`."""
    taken = [stack.pop()] if stack and stack[-1].text == "(" else []
    if stack and any_name:
        taken.append(stack.pop())
    elif stack and stack[-1].text == "<":
        while stack and stack[-1].text != ")":
            taken.append(stack.pop())
    return taken


def _cover(first: Span, last: Span) -> Span:
    """The span of both if they share a line, else the first."""
    if first is last or first.line != last.line or first.file != last.file:
        return first
    start = min(first.column, last.column)
    end = max(first.column + first.length, last.column + last.length)
    return Span(first.file, first.line, start, end - start)

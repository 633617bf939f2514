"""Finds each definition in the text, and splits its line into tokens."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from simtlab.base.errors import CompileError

MAX_NESTING = 200  # Of types, constants and metadata within one another

_NAME = r'(?:"[^"]*"|[-\w$.]+)'
_TOKEN = re.compile(rf'[%@]{_NAME}|[c!]?"[^"]*"|[!#]?[-+\w$.]+|<\{{|\}}>|\S')
_DEFINITION = re.compile(
    rf"^(?:(?P<name>[%@!]{_NAME})|attributes (?P<group>#\d+)) = (?P<value>.*)"
    rf"|^(?P<heading>(?:define|declare) [^@\n]*(?P<function>@{_NAME}).*)"
    r"(?P<body>(?:\n(?:[ \d].*)?)*\n\})?",
    re.MULTILINE | re.ASCII,
)
_ESCAPE = re.compile(rb"\\(\\|[0-9A-Fa-f]{2})")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">", "<{": "}>"}

Item = TypeVar("Item")


class UnsupportedError(Exception):
    """Sound code that cannot be run. It is an error only if a kernel reaches it."""


class FunctionText(NamedTuple):
    heading: str
    body: str | None


class Listing:
    def __init__(self, text: str, file: str) -> None:
        self.text = text
        self.file = file
        self.definitions: dict[str, str] = {}  # Of %types, @variables, !metadata and #attributes
        self.functions: dict[str, FunctionText] = {}
        self._depth = 0
        for match in _DEFINITION.finditer(text):
            if match["function"]:
                self.functions[match["function"]] = FunctionText(match["heading"], match["body"])
            else:
                self.definitions[match["name"] or match["group"]] = match["value"]

    def error(self, cause: str) -> CompileError:
        return CompileError(f"cannot read its LLVM IR: {cause[:300]!a}", self.file, 1, 1)

    def tokens(self, name: str) -> "Tokens":
        if name not in self.definitions:
            raise self.error(f"{name} is not defined")
        return Tokens(self.definitions[name], self)

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self._depth >= MAX_NESTING:
            raise self.error(f"something is nested more than {MAX_NESTING} deep")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1


class Tokens:
    """A cursor over one line. At its end, `next` is empty."""

    def __init__(self, line: str, listing: Listing) -> None:
        self.listing = listing
        self._line = line
        self._rest = iter(_TOKEN.findall(line))
        self.next: str = next(self._rest, "")

    def error(self, expected: str) -> CompileError:
        found = self.next[:40] or "the end"
        return self.listing.error(f"expected {expected} before {found}, in {self._line.strip()}")

    def take(self) -> str:
        if not (token := self.next):
            raise self.error("more")
        self.next = next(self._rest, "")
        return token

    def accept(self, token: str) -> bool:
        return self.next == token and bool(self.take())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.error(token)

    def integer(self) -> int:
        if not re.fullmatch(r"-?[0-9]{1,40}", self.next):
            raise self.error("a number")
        return int(self.take())

    def items(self, opener: str, read: Callable[[], Item]) -> list[Item]:
        """A list in brackets."""
        self.expect(opener)
        items: list[Item] = []
        while not self.accept(_CLOSERS[opener]):
            if items:
                self.expect(",")
            items.append(read())
        return items

    def skip_parentheses(self) -> None:
        depth = int(self.accept("("))
        while depth:
            token = self.take()
            depth += (token == "(") - (token == ")")

    def alignment(self) -> int | None:
        """Looks through the rest of the line."""
        while self.next:
            if self.take() == "align":
                return self.power_of_two()
        return None

    def power_of_two(self) -> int:
        number = self.integer()
        if not 0 < number <= 1 << 30 or number & (number - 1):
            raise self.error("a power of two")
        return number


def string_bytes(token: str) -> bytes:
    content = token[token.find('"') + 1 : -1].encode(errors="replace")
    return _ESCAPE.sub(lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1], 16)]), content)


def symbol_of(token: str) -> str:
    """The name after an @ or %."""
    return string_bytes(token).decode(errors="replace") if token.endswith('"') else token[1:]

"""The values of a launch file, each knowing where it stands, so that every refusal can say."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

from simtlab.base.errors import LaunchError
from simtlab.base.text import printable
from simtlab.simulator.machine.formulas import evaluate
from simtlab.simulator.machine.kinds import did_you_mean

T = TypeVar("T")

# JSON has no way to write these but as text.
SPECIAL_NUMBERS = {"inf": math.inf, "-inf": -math.inf, "nan": math.nan}


class Document:
    """What the values of one file share: its name, its folder and its parameters."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.folder = folder
        self.parameters: dict[str, float] = {}
        self.is_capture = False  # Then its buffers are bytes, as they were for the host.
        self.files: list[Path] = []  # Those that it has named so far

    def look_up(self, name: str) -> float:
        if name in self.parameters:
            return self.parameters[name]
        hint = did_you_mean(name, self.parameters) or "; define it in 'parameters'"
        raise ValueError(f"there is no parameter '{name}'{hint}")


class Node:
    """A value and the keys that lead to it, such as `args[2].count`."""

    def __init__(self, value: Any, document: Document, key: str = "") -> None:
        self.value = value
        self.document = document
        self.key = key

    @property
    def place(self) -> str:
        return f"{self.document.name}: {self.key}" if self.key else self.document.name

    def error(self, cause: str) -> LaunchError:
        return LaunchError(printable(f"{self.place}: {cause}"))

    def must_be(self, what: str) -> LaunchError:
        return self.error(f"must be {what}, not {describe(self.value)}")

    def __contains__(self, key: str) -> bool:
        return key in self.table()

    def __getitem__(self, key: str) -> Node:
        if key not in self:
            raise self.error(f"the key '{key}' is missing")
        return self.get(key, None)

    def get(self, key: str, default: object) -> Node:
        value = self.table().get(key, default)
        return Node(value, self.document, f"{self.key}.{key}" if self.key else key)

    def optional(self, key: str) -> Node | None:
        """None for a key that is absent, or null in JSON."""
        return None if self.table().get(key) is None else self[key]

    def table(self) -> Mapping[str, Any]:
        if not isinstance(self.value, Mapping):
            raise self.must_be("a table of keys and values")
        return self.value

    def allow(self, keys: Collection[str], owner: str) -> None:
        """Refuse all other keys. `owner` is what has them, as in "an argument"."""
        for key in self.table():
            if key not in keys:
                hint = did_you_mean(str(key), keys) or f"; its keys are {', '.join(keys)}"
                raise self.error(f"{owner} has no key '{key}'{hint}")

    def items(self) -> list[Node]:
        if not isinstance(self.value, list | tuple):
            raise self.must_be("a list")
        return [
            Node(item, self.document, f"{self.key}[{index}]")
            for index, item in enumerate(self.value)
        ]

    def one_or_more(self) -> list[Node]:
        return self.items() if isinstance(self.value, list | tuple) else [self]

    def flag(self) -> bool:
        if not isinstance(self.value, bool):
            raise self.must_be("true or false")
        return self.value

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self.must_be("text in quotes")
        return self.value

    def choice(self, choices: Collection[str]) -> str:
        if self.text() not in choices:
            hint = did_you_mean(self.value, choices)
            raise self.error(f"must be one of {', '.join(choices)}, not {self.value!r:.60}{hint}")
        return self.text()

    def template(self) -> str:
        """Text in which `${formula}` stands for its value, and `$${` for `${`."""

        def replace(match: re.Match[str]) -> str:
            return "${" if match[1] is None else str(self._evaluate(match[1]))

        return re.sub(r"\$\$\{|\$\{([^{}]*)\}", replace, self.text())

    def path(self) -> Path:
        path = self.document.folder / self.template()
        # Windows writes backslashes between folders.
        for each in (path, self.document.folder / self.template().replace("\\", "/")):
            if _is_file(each):
                self.document.files.append(each)
                return each
        hint = "" if self.document.folder == Path() else "; a name is relative to the launch file"
        raise self.error(f"there is no file '{path}'{hint}")

    def number(self) -> float:
        """A number, or the value of a formula."""
        if isinstance(self.value, str):
            special = SPECIAL_NUMBERS.get(self.value.strip().lower())
            return self._evaluate(self.value) if special is None else special
        if isinstance(self.value, bool) or not isinstance(self.value, int | float):
            raise self.must_be("a number or a formula")
        return self.value

    def integer(self, least: int = 0, most: int = 2**63 - 1) -> int:
        number = self.number()
        if not least <= number <= most or number != int(number):
            worked_out = f", which is {describe(number)}" if isinstance(self.value, str) else ""
            upper = f"to {most:,}" if number > most else "up"
            raise self.error(
                f"must be a whole number from {least} {upper}, "
                f"not {describe(self.value)}{worked_out}"
            )
        return int(number)

    def attempt(self, action: Callable[[], T]) -> T:
        """What `action` returns. Its refusal is given this place."""
        try:
            return action()
        except LaunchError as error:
            raise self.error(str(error)) from None

    def _evaluate(self, formula: str) -> float:
        try:
            number = evaluate(formula, self.document.look_up)
        except ValueError as error:
            raise self.error(f"cannot work out {formula!r:.60}: {error}") from None
        # So that `N / 4` can be a size, or a macro's integer value.
        is_whole_quotient = "/" in formula and "." not in formula and number % 1 == 0
        return int(number) if is_whole_quotient else number


def describe(value: object) -> str:
    if isinstance(value, Mapping):
        return "a table"
    if isinstance(value, list | tuple):
        return "a list"
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "null"}[value]
    if isinstance(value, int) and value.bit_length() > 128:
        return f"a {value.bit_length()}-bit number"
    return f"{value!r:.60}"


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # A name that is too long, or a folder that may not be entered
        return False

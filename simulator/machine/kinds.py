"""What a key of a profile may hold, and how a profile's entries become checked values."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from simtlab.base.errors import LaunchError
from simtlab.base.spelling import suggest
from simtlab.simulator.machine.formulas import evaluate

Value = bool | int | float | str


class Entry(NamedTuple):
    """A key as a profile gives it: a value or a formula, and where it comes from."""

    value: Value
    source: str = "assumed"


class Setting(NamedTuple):
    """What a key means and may hold. Its type is that of its default."""

    default: Value
    unit: str
    meaning: str
    least: float = 0
    most: float = 0
    choices: tuple[Value, ...] = ()

    def describe_range(self) -> str:
        if isinstance(self.default, bool):
            return "true or false"
        if self.choices:
            return "one of " + ", ".join(map(str, sorted(self.choices)))
        kind = "a whole number" if isinstance(self.default, int) else "a number"
        return f"{kind} from {self.least:,} to {self.most:,}"

    def accept(self, value: Value) -> Value | None:
        """`value` in this key's type, or None if it is not allowed."""
        if isinstance(self.default, bool):
            return {"true": True, "false": False}.get(str(value).lower())
        if isinstance(self.default, str):
            return value if value in self.choices else None
        if isinstance(value, bool | str):
            return None
        if not (value in self.choices if self.choices else self.least <= value <= self.most):
            return None
        if isinstance(self.default, float):
            return float(value)
        return int(value) if value == int(value) else None


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    closest = suggest(name, candidates)
    return f"; did you mean {closest!r}?" if closest else ""


def resolve(
    settings: Mapping[str, Setting], entries: Mapping[str, Entry], where: str
) -> dict[str, Value]:
    """The value of every key, with formulas worked out and defaults filled in."""
    values: dict[str, Value] = {}
    pending: list[str] = []

    def number_of(key: str) -> float:
        if key not in settings:
            raise ValueError(f"there is no key {key!r}{did_you_mean(key, settings)}")
        if key in pending:
            raise ValueError(f"{key} depends on itself")
        value = value_of(key)
        if isinstance(value, str):
            raise ValueError(f"{key} is not a number")
        return value

    def value_of(key: str) -> Value:
        if key in values:
            return values[key]
        setting = settings[key]
        given = value = entries[key].value if key in entries else setting.default
        refusal = f"{where}: {key} must be {setting.describe_range()}, not {given!r}"
        if isinstance(given, str) and not isinstance(setting.default, bool | str):
            pending.append(key)
            try:
                value = evaluate(given, number_of)
            except ValueError as error:
                raise LaunchError(f"{refusal}: {error}") from None
            pending.pop()
            refusal += "" if str(value) == given else f", which is {value}"
        accepted = setting.accept(value)
        if accepted is None:
            raise LaunchError(refusal)
        values[key] = accepted
        return accepted

    return {key: value_of(key) for key in settings}

"""The axes of a sweep, and the points that they span."""

import itertools
import math
import numbers
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from simtlab.base.errors import LaunchError
from simtlab.launches.building import Overrides, quote
from simtlab.simulator.machine import SETTINGS, Machine, load_machine
from simtlab.simulator.machine.kinds import Value, did_you_mean

MOST_POINTS = 100_000

# A value for each axis, by the axis's name
Choice = dict[str, Value]


class Knob(Enum):
    MACHINE = auto()
    SETTING = auto()
    MACRO = auto()
    PARAMETER = auto()


class Axis(NamedTuple):
    knob: Knob
    name: str
    values: tuple[Value, ...]


def make_axis(knob: Knob, name: str, given: object) -> Axis:
    """`given` is one value or several."""
    if knob is Knob.SETTING and name not in SETTINGS:
        hint = did_you_mean(str(name), SETTINGS) or "; `simtlab machines NAME` lists the keys"
        raise LaunchError(f"a machine has no key '{name}'{hint}")
    values = [_plain(name, each) for each in itertools.islice(_each(given), MOST_POINTS + 1)]
    if not values:
        raise LaunchError(f"'{name}' has no values to sweep")
    # By spelling, since 1 and 1.0 are equal numbers but different macros.
    return Axis(knob, name, tuple({repr(value): value for value in values}.values()))


def _each(given: object) -> Iterable[object]:
    return given if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _plain(name: str, value: object) -> Value:
    if isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real) and math.isfinite(value):
        return float(value)
    raise LaunchError(f"a value of '{name}' is a finite number or text, not {value!r:.60}")


def name_machines(given: object) -> dict[str, Machine]:
    """Each of one or more machines, under a name that tells it from the others."""
    named: dict[str, Machine] = {}
    for each in _each(given):
        machine = load_machine(each)  # type: ignore[arg-type]
        name = os.fspath(each) if isinstance(each, str | os.PathLike) else machine.name
        named[name if named.get(name, machine) == machine else f"{name} #{len(named) + 1}"] = (
            machine
        )
    return named


class Grid:
    def __init__(self, axes: Sequence[Axis], machines: Mapping[str, Machine], options: str) -> None:
        """`options` are the build options that all points share."""
        self._machines = machines
        self._options = options
        self.axes = list(axes)
        if len(machines) > 1:
            self.axes.insert(0, Axis(Knob.MACHINE, "machine", tuple(machines)))
        names = [axis.name for axis in self.axes]
        for name in names:
            if names.count(name) > 1:
                raise LaunchError(f"'{name}' is given twice; list all its values in one place")
        self.size = math.prod(len(axis.values) for axis in self.axes)
        if self.size > MOST_POINTS:
            raise LaunchError(f"the grid has {self.size:,} points, and the most is {MOST_POINTS:,}")

    def __iter__(self) -> Iterator[Choice]:
        """The last axis varies fastest."""
        for values in itertools.product(*(axis.values for axis in self.axes)):
            yield {axis.name: value for axis, value in zip(self.axes, values, strict=True)}

    def overrides(self, choice: Choice) -> Overrides:
        def chosen(knob: Knob) -> Choice:
            return {axis.name: choice[axis.name] for axis in self.axes if axis.knob is knob}

        machine = next(iter(chosen(Knob.MACHINE).values() or self._machines), None)
        macros = [
            quote(f"-D{name}={int(value) if isinstance(value, bool) else value}")
            for name, value in chosen(Knob.MACRO).items()
        ]
        return Overrides(
            None if machine is None else self._machines[str(machine)],
            chosen(Knob.SETTING),
            " ".join([self._options, *macros]).strip(),
            chosen(Knob.PARAMETER),
        )

"""Every key of a machine profile, with its unit, meaning and range.

A default stands for "this mechanism is absent", so that a profile written before a key existed
keeps its meaning.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, NoReturn

from simtlab.frontend.target import Target
from simtlab.simulator.machine.kinds import Entry, Setting, Value, resolve

FORMAT = 1


def _number(default: float, unit: str, meaning: str, least: float, most: float) -> Any:
    return Setting(default, unit, meaning, least, most)


def _choice(unit: str, meaning: str, *choices: Value) -> Any:
    return Setting(choices[0], unit, meaning, choices=choices)


def _flag(meaning: str) -> Any:
    return Setting(False, "", meaning)


class Row(NamedTuple):
    """One key of a machine, for people to read."""

    key: str
    value: Value
    unit: str
    meaning: str
    source: str  # It starts with "assumed" if there is none
    formula: str | None


class Machine:
    """An immutable machine profile. Each key of the profile is an attribute."""

    name: str
    about: str
    caveat: str  # What to keep in mind when reading this machine's cycles
    entries: Mapping[str, Entry]

    # Shape
    cores: int = _number(1, "cores", "Cores, each running whole groups", 1, 1024)
    warps: int = _number(1, "warps", "Warps resident on a core", 1, 1024)
    lanes: int = _number(1, "lanes", "Work-items in a warp", 1, 64)
    address_bits: int = _choice("bits", "Width of a pointer and of size_t", 64, 32)
    max_group_size: int = _number(1, "work-items", "Largest work-group", 1, 65536)
    local_memory_bytes: int = _number(16384, "bytes", "Local memory of a core", 0, 1 << 30)
    local_memory_holds_private: bool = _flag("Private memory is part of local memory")
    allows_misaligned: bool = _flag("A misaligned access is legal")
    has_dma: bool = _flag("Copies run on DMA engines, and the DMA built-ins exist")
    has_shave_builtins: bool = _flag("The __builtin_shave functions exist")

    def __init__(
        self, name: str, about: str, caveat: str, entries: Mapping[str, Entry], file: str = ""
    ) -> None:
        vars(self).update(resolve(SETTINGS, entries, file or f"machine {name}"))
        vars(self).update(name=name, about=about, caveat=caveat)
        vars(self).update(entries=MappingProxyType(dict(entries)))

    def __setattr__(self, key: str, value: object) -> NoReturn:
        raise AttributeError(f"a Machine is immutable; use load_machine(machine, {key}=...)")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Machine) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return f"<Machine {self.name}: {self.cores} x {self.warps} warps x {self.lanes} lanes>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets `copy` and worker processes rebuild a machine."""
        return Machine, (self.name, self.about, self.caveat, dict(self.entries))

    def _identity(self) -> tuple[Value, ...]:
        return self.name, *(getattr(self, key) for key in SETTINGS)

    @property
    def target(self) -> Target:
        return Target(self.address_bits, self.has_dma, self.has_shave_builtins)

    def rows(self) -> list[Row]:
        """Every key with its value, unit, meaning and source."""
        rows = []
        for key, setting in SETTINGS.items():
            given, source = self.entries.get(key, Entry(setting.default, "default"))
            value = getattr(self, key)
            follows = isinstance(given, str) and given.lower() != str(value).lower()
            formula = str(given) if follows else None
            rows.append(Row(key, value, setting.unit, setting.meaning, source, formula))
        return rows

    def to_data(self) -> dict[str, Any]:
        """The profile as plain JSON data, which `load_machine` takes back."""
        header = {"format": FORMAT, "name": self.name, "about": self.about, "caveat": self.caveat}
        return header | {key: entry._asdict() for key, entry in self.entries.items()}


SETTINGS: Mapping[str, Setting] = {
    key: setting for key, setting in vars(Machine).items() if isinstance(setting, Setting)
}

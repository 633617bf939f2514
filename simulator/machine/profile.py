"""Reading profiles: the bundled ones, users' files and plain data, with overrides on top."""

import numbers
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from simtlab.base.documents import read_toml
from simtlab.base.errors import LaunchError
from simtlab.simulator.machine.kinds import Entry, Value, did_you_mean
from simtlab.simulator.machine.settings import FORMAT, OVERRIDDEN, SETTINGS, Machine

_BUNDLED = Path(__file__).parent.parent / "profiles"
_KEYS_NAMED = 4
_TEXTS = ("name", "about", "caveat", "base")


def machine_names() -> list[str]:
    """The names of the bundled profiles."""
    return sorted(path.stem for path in _BUNDLED.glob("*.toml"))


def profile_text(name: str) -> str:
    """A bundled profile's TOML, to copy and edit."""
    return _bundled_path(name).read_text(encoding="utf-8")


def load_machine(
    name_or_path: str | os.PathLike[str] | Machine | Mapping[str, Any], **overrides: Value
) -> Machine:
    """A machine, from a bundled profile's name, a TOML file, a `Machine` or its `to_data()`.

    Each override replaces a key, and values derived from that key follow it. An override may be
    text, as in `lanes="16"` or `banks="2 * lanes"`.
    """
    return configure_machine(name_or_path, overrides)


def configure_machine(name_or_path: object, overrides: Mapping[str, Value]) -> Machine:
    """`load_machine`, for keys that a user typed, which may be any text."""
    machine = _load(name_or_path)
    if not overrides:
        return machine
    where = f"machine {machine.name}"
    changed = {key: _entry(key, value, where, OVERRIDDEN) for key, value in overrides.items()}
    return Machine(machine.name, machine.about, machine.caveat, {**machine.entries, **changed})


def _load(what: object) -> Machine:
    if isinstance(what, Machine):
        return what
    if isinstance(what, Mapping):
        return _from_data(what, "machine profile", "custom")
    if not isinstance(what, str | os.PathLike):
        raise LaunchError(f"a machine is a profile's name or path, not {what!r}")
    path = Path(what)
    if isinstance(what, str) and not path.suffix and len(path.parts) <= 1:
        return _bundled(what)
    data = read_toml(path)
    if not data:
        raise LaunchError(f"{path}: the profile is empty")
    return _own_up_to_changes(_from_data(data, str(path), path.stem))


def _own_up_to_changes(machine: Machine) -> Machine:
    """An edited profile must not pass for the validated one whose caveat it has kept."""
    for original in map(_bundled, machine_names()):
        changed = [key for key in SETTINGS if getattr(machine, key) != getattr(original, key)]
        if machine.caveat == original.caveat and changed:
            keys = ", ".join(changed[:_KEYS_NAMED]) + " and more" * (len(changed) > _KEYS_NAMED)
            caveat = f"Differs from {original.name} in {keys}. Of that one: {original.caveat}"
            return Machine(machine.name, machine.about, caveat, machine.entries)
    return machine


def _bundled_path(name: str) -> Path:
    names = machine_names()
    if name not in names:
        raise LaunchError(
            f"there is no machine {name!r}{did_you_mean(name, names)} "
            f"(the machines are {', '.join(names)}; a profile of your own is a .toml file)"
        )
    return _BUNDLED / f"{name}.toml"


@cache
def _bundled(name: str) -> Machine:
    return _from_data(read_toml(_bundled_path(name)), name, name)


def _from_data(data: Mapping[str, Any], where: str, default_name: str) -> Machine:
    version = data.get("format", FORMAT)
    if version != FORMAT:
        raise LaunchError(
            f"{where}: format is {version!r}, but this simtlab reads profiles of format {FORMAT}"
        )
    for key in _TEXTS:
        if not isinstance(data.get(key, ""), str):
            raise LaunchError(f"{where}: {key} must be text, not {data[key]!r}")
    try:
        base = _bundled(data["base"]) if "base" in data else Machine("", "", "", {})
    except LaunchError as error:
        raise LaunchError(f"{where}: base: {error}") from None
    entries = dict(base.entries)
    for key, given in data.items():
        if key != "format" and key not in _TEXTS:
            entries[key] = _entry(key, given, where, "assumed")
    about, caveat = data.get("about", base.about), data.get("caveat", base.caveat)
    return Machine(data.get("name", default_name), about, caveat, entries, where)


def _entry(key: str, given: object, where: str, source: object) -> Entry:
    if key not in SETTINGS:
        hint = did_you_mean(str(key), SETTINGS) or "; `simtlab machines NAME` lists the keys"
        raise LaunchError(f"{where}: there is no key {key!r}{hint}")
    if isinstance(given, Mapping) and "value" in given and set(given) <= {"value", "source"}:
        given, source = given["value"], given.get("source", source)
    if isinstance(given, numbers.Real) and not isinstance(given, bool):  # numpy's numbers too
        given = int(given) if isinstance(given, numbers.Integral) else float(given)
    if not isinstance(given, Value) or not isinstance(source, str):
        raise LaunchError(
            f"{where}: {key} must be {SETTINGS[key].describe_range()}, alone or as "
            f'{{ value = ..., source = "..." }}, not {given!r}'
        )
    return Entry(given, source)

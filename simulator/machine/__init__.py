"""Machines: hardware as data, read from TOML profiles. docs/machines.md describes the format."""

from simtlab.simulator.machine.profile import (
    configure_machine,
    load_machine,
    machine_names,
    profile_text,
)
from simtlab.simulator.machine.settings import SETTINGS, Machine

__all__ = [
    "SETTINGS",
    "Machine",
    "configure_machine",
    "load_machine",
    "machine_names",
    "profile_text",
]

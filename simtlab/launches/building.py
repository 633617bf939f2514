"""Compiling a launch file's sources, with what the user changed from outside the file."""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from simtlab.base.files import FilePath
from simtlab.frontend.opencl.options import parse_options
from simtlab.program import CompiledProgram, compile_path
from simtlab.simulator.machine import Machine, configure_machine
from simtlab.simulator.machine.kinds import Value


class Overrides(NamedTuple):
    """What --machine, --set, -D, -I and --param change."""

    machine: Machine | FilePath | None = None
    settings: Mapping[str, Value] = MappingProxyType({})
    options: str = ""  # They follow the file's own, so a later -D wins.
    parameters: Mapping[str, float | str] = MappingProxyType({})


NO_OVERRIDES = Overrides()


def quote(word: str) -> str:
    """`word` as one build option."""
    return "'" + word.replace("'", "'\\''") + "'"


def build(
    source: Path, options: str, machine: Machine | None, overrides: Overrides, folder: Path
) -> CompiledProgram:
    """`machine` is the file's own choice, and `folder` is where its relative -I paths start."""
    includes = [quote(f"-I{folder / path}") for path in parse_options(options).include_paths]
    options = " ".join(filter(None, [*includes, options, overrides.options]))
    if chosen := overrides.machine or machine:
        return compile_path(source, options, configure_machine(chosen, overrides.settings))
    program = compile_path(source, options)  # The source chooses the machine.
    changed = configure_machine(program.machine, overrides.settings)
    if changed.target == program.machine.target:
        return CompiledProgram(program.module, changed)
    return compile_path(source, options, changed)

"""Compiling a launch file's sources, with what the user changed from outside the file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from simtlab.base.files import FilePath
from simtlab.frontend.languages import language_of
from simtlab.frontend.opencl.options import split_options
from simtlab.ir import Recipe
from simtlab.program import CompiledProgram, compile_path, compile_text, link_paths
from simtlab.simulator.machine import Machine, configure_machine
from simtlab.simulator.machine.kinds import Value


class Overrides(NamedTuple):
    """What --machine, --set, -D, -I and --param change."""

    machine: Machine | FilePath | None = None
    settings: Mapping[str, Value] = MappingProxyType({})
    options: str = ""  # They follow the file's own, so a later -D wins.
    parameters: Mapping[str, float | str] = MappingProxyType({})
    text: str | None = None  # Compiled in place of the file's source, as a notebook's cell is


NO_OVERRIDES = Overrides()


def quote(word: str) -> str:
    """`word` as one build option."""
    return "'" + word.replace("'", "'\\''") + "'"


def macros_in(options: str) -> dict[str, str]:
    """Those that -D and -U leave defined. Every language spells these two alike."""
    macros = {}
    for flag, operand, _ in split_options(options):
        name, equals, value = operand.partition("=")
        if flag == "-D":
            macros[name] = value if equals else "1"
        elif flag == "-U":
            macros.pop(name, None)
    return macros


def build(
    source: Path, options: str, machine: Machine | None, overrides: Overrides, folder: Path
) -> CompiledProgram:
    """`machine` is the file's own choice, and `folder` is where its relative -I paths start."""
    options = " ".join(filter(None, [_from_folder(options, folder), overrides.options]))
    overrides = overrides._replace(machine=overrides.machine or machine, options=options)
    if overrides.text is None:
        return _build(partial(compile_path, source), overrides)
    with_headers = overrides._replace(options=f"{quote(f'-I{source.parent}')} {options}")
    return build_text(overrides.text, language_of(source).name, with_headers)


def link(
    units: Sequence[tuple[Path, str]], machine: Machine | None, overrides: Overrides, folder: Path
) -> CompiledProgram:
    """Like `build`, for several sources with options of their own."""
    recipes = [Recipe(str(source), _from_folder(options, folder)) for source, options in units]
    overrides = overrides._replace(machine=overrides.machine or machine)
    return _build(partial(link_paths, recipes), overrides)


def _from_folder(options: str, folder: Path) -> str:
    includes = [
        quote(f"-I{folder / path}") for flag, path, _ in split_options(options) if flag == "-I"
    ]
    return " ".join(filter(None, [*includes, options]))


def build_text(text: str, language: str, overrides: Overrides) -> CompiledProgram:
    return _build(partial(compile_text, text, language=language), overrides)


def _build(
    compile: Callable[[str, Machine | None], CompiledProgram], overrides: Overrides
) -> CompiledProgram:
    if overrides.machine:
        return compile(overrides.options, configure_machine(overrides.machine, overrides.settings))
    program = compile(overrides.options, None)  # The source chooses the machine.
    changed = configure_machine(program.machine, overrides.settings)
    if changed.target == program.machine.target:
        return replace(program, machine=changed)
    return compile(overrides.options, changed)

"""`simtlab nvcc`. Its flags are nvcc's, which the usual parser cannot read."""

import sys
from collections.abc import Sequence
from pathlib import Path

from simtlab.base.version import VERSION
from simtlab.cli import CLEAN, main
from simtlab.driver.cuda.building import build
from simtlab.frontend.cuda.options import Options, parse_arguments, split_words
from simtlab.terminal.progress import showing_progress


def execute_words(words: Sequence[str]) -> int:
    options = parse_arguments(words)
    if options.shows_version:
        print(f"simtlab nvcc {VERSION}, in place of CUDA's compiler, release 13.0")
        return CLEAN
    _build(options)
    if options.runs and options.links:
        return main(["exec", "--", str(Path(options.output or "a.out").absolute())])
    return CLEAN


def build_source(file: str, flags: str, folder: Path) -> str:
    """For `simtlab exec`. The flags may name further files."""
    options = parse_arguments(split_words(flags))
    options.inputs.insert(0, file)
    options.links, options.output = True, str(folder / "program")
    _build(options)
    return options.output


def _build(options: Options) -> None:
    with showing_progress():
        build(options, _show_warnings)


def _show_warnings(text: str) -> None:
    if text:
        print(text, file=sys.stderr)

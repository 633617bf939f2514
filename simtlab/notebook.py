"""The `%%simtlab` cell magic, which `%load_ext simtlab` adds to IPython and Jupyter."""

import argparse
import keyword
import shlex
import sys
from functools import partial
from typing import Any, NoReturn

from simtlab import api
from simtlab.base.errors import LaunchError
from simtlab.base.text import printable
from simtlab.cli.targets import add_machine_arguments
from simtlab.frontend.languages import LANGUAGES
from simtlab.launches.building import Overrides, build_text
from simtlab.launches.file import warnings_of
from simtlab.launches.reader import find_launch, read_launch


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise LaunchError(f"{message}\n{self.format_usage().strip()}")


def add_magic(shell: Any) -> None:
    def simtlab(line: str, cell: str) -> None:
        """%%simtlab NAME [--machine M] [--set KEY=VALUE] [--language L] [--launch FILE] [OPTIONS]

        Compiles the cell to a Program called NAME. OPTIONS are build options, such as -D N=4.
        With --launch, NAME is that launch file or example, with the cell as its source.
        """
        arguments, options = _parse(line)
        # Were it kept, an older build would run in place of one that failed.
        shell.user_ns.pop(arguments.name, None)
        shell.user_ns[arguments.name] = _compile(cell, arguments, options)

    shell.register_magic_function(simtlab, magic_kind="cell")


def _parse(line: str) -> tuple[argparse.Namespace, str]:
    usage = "%%%%simtlab NAME [--machine M] [--set KEY=VALUE] [--language L] [--launch FILE] ..."
    parser = _Parser(usage=usage, add_help=False, allow_abbrev=False)
    add_machine_arguments(parser.add_argument)
    parser.add_argument("--language", choices=list(LANGUAGES), default="opencl")
    parser.add_argument("--launch")
    try:
        name, *words = shlex.split(line) or [""]
    except ValueError as error:
        parser.error(f"cannot read the first line: {error}")
    if not name.isidentifier() or keyword.iskeyword(name):
        parser.error(f"the first word must name a Python variable, unlike {name!r}")
    arguments, options = parser.parse_known_args(words, argparse.Namespace(name=name))
    return arguments, shlex.join(options)


def _compile(
    cell: str, arguments: argparse.Namespace, options: str
) -> api.Program | api.LaunchFile:
    # The magic is the cell's first line, so this makes messages agree with the editor's numbers.
    text = "\n" + cell
    overrides = Overrides(arguments.machine, dict(arguments.set), options, text=text)
    made: api.Program | api.LaunchFile
    if arguments.launch:
        read = partial(read_launch, find_launch(arguments.launch), overrides)
        made = api.LaunchFile(**vars(read()), reread=read)
        warnings = warnings_of(made)
    else:
        made = api.Program(**vars(build_text(text, arguments.language, overrides)))
        warnings = made.warnings
    for warning in dict.fromkeys(warnings):
        print(printable(warning), file=sys.stderr)
    return made

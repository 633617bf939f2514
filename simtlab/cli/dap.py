"""`simtlab dap`."""

import argparse
import logging
from collections.abc import Sequence
from typing import NoReturn

from simtlab.base.errors import Error
from simtlab.cli import CLEAN, debug
from simtlab.dap.adapter import Adapter, Launcher
from simtlab.dap.wire import Wire, take_standard_streams
from simtlab.debugger.hosts import HostDebugger
from simtlab.debugger.points import Points
from simtlab.debugger.session import Session


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "An editor starts this command. docs/editors.md says how to set one up."


def execute(arguments: argparse.Namespace) -> int:
    wire = take_standard_streams()
    logging.getLogger("simtlab").addHandler(_ToEditor(wire))
    Adapter(wire, Launcher(_open_session, _run_host)).serve()
    return CLEAN


def _open_session(words: Sequence[str], points: Points) -> Session:
    debug.add_arguments(parser := _Parser(add_help=False, allow_abbrev=False))
    return debug.open_session(parser.parse_args(words), points)


def _run_host(words: Sequence[str], debugger: HostDebugger) -> int:
    from simtlab.cli import exec as exec_command

    exec_command.add_arguments(parser := _Parser(add_help=False, allow_abbrev=False))
    return exec_command.execute(parser.parse_args(words), debugger)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Error(f'in "args": {message}')


class _ToEditor(logging.Handler):
    """For word of slow work, such as the first compile of the engine."""

    def __init__(self, wire: Wire) -> None:
        super().__init__()
        self._wire = wire

    def emit(self, record: logging.LogRecord) -> None:
        self._wire.output(f"{record.getMessage()}\n")

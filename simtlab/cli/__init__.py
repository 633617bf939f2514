"""The command line.

A command is the module of its name, with `add_arguments(parser)` and `execute(arguments)`, which
returns the exit status. Only the one that is asked for is imported.
"""

import argparse
import atexit
import gc
import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence

from simtlab.base.errors import CompileError, Error
from simtlab.base.text import printable
from simtlab.base.version import VERSION

COMMANDS = {
    "run": "run a launch and show its results, bugs and modelled cycles",
    "debug": "step through a launch, forwards and backwards",
    "dap": "serve the debugger to an editor, over the Debug Adapter Protocol",
    "view": "show a trace: in the terminal, as a page or for Perfetto",
    "compare": "set two traces side by side, line by line",
    "ir": "print a kernel's IR beside its source",
    "exec": "run a host program with simtlab as its OpenCL or CUDA device",
    "nvcc": "build a CUDA program for `simtlab exec`, with nvcc's common flags",
    "sweep": "run a grid of machines, macros and parameters, and rank the points",
    "examples": "list the bundled examples, or copy one to edit",
    "machines": "list the machine profiles, or show one",
}

CLEAN = 0
FAILED = 1  # Findings, or an unmet expectation
BAD_INPUT = 2
INTERNAL_ERROR = 3
# As a shell reports death by SIGINT and SIGPIPE
INTERRUPTED = 130
PIPE_CLOSED = 141

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        _configure_process()
    try:
        try:
            return _dispatch(list(sys.argv[1:] if argv is None else argv))
        finally:
            sys.stdout.flush()
    except Error as error:
        _complain(str(error) if isinstance(error, CompileError) else f"simtlab: error: {error}")
        return BAD_INPUT
    except KeyboardInterrupt as interruption:
        _complain(f"simtlab: {str(interruption) or 'interrupted'}")
        return INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return PIPE_CLOSED
    except MemoryError:
        _complain("simtlab: error: this computer ran out of memory; try smaller buffers")
        return BAD_INPUT
    except OSError as error:
        _discard_output()
        _complain(f"simtlab: error: {error.filename or 'output'}: {error.strerror or error}")
        return BAD_INPUT
    except Exception:
        import traceback

        _complain(traceback.format_exc())
        _complain(
            "simtlab: internal error: this is a fault in simtlab, and no verdict on the kernel"
        )
        return INTERNAL_ERROR


def _configure_process() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"simtlab: warning: {message}\n"
    # Searching the imported modules for garbage, as they load and again at exit, would take a
    # tenth of a short run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def _dispatch(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="simtlab",
        description="Simulate GPU kernels: results, bugs and cycles on your source lines.",
        epilog="Start with `simtlab examples`. `simtlab COMMAND --help` lists a command's options.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"simtlab {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    if not words or words[0] not in COMMANDS:
        for name, summary in COMMANDS.items():
            commands.add_parser(name, help=summary)
        parser.parse_args(words)
        parser.print_help(sys.stderr)
        return BAD_INPUT
    name, summary = words[0], COMMANDS[words[0]]
    command = importlib.import_module(f"{__name__}.{name}")
    if name == "nvcc":
        return int(command.execute_words(words[1:]))
    description = f"{summary[0].upper()}{summary[1:]}."
    parser = commands.add_parser(name, description=description, allow_abbrev=False)
    command.add_arguments(parser)
    return int(command.execute(parser.parse_args(words[1:])))


def _complain(message: str) -> None:
    print(printable(message), file=sys.stderr)


def _discard_output() -> None:
    """Python flushes standard output as it exits, and would complain again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

"""The Python interface. It stands above the terminal, in whose words a Debugger answers."""

from __future__ import annotations

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from simtlab.base.errors import LaunchError
from simtlab.base.files import FilePath
from simtlab.launches.building import Overrides
from simtlab.launches.file import LaunchPlan, StepLimit
from simtlab.launches.reader import find_launch, read_launch
from simtlab.program import (
    DEFAULT_MAX_STEPS,
    CompiledProgram,
    compile_path,
    compile_text,
    make_switches,
    prepare_launch,
)
from simtlab.simulator.arguments import Arguments, Binding
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.launch import Launch, Triple
from simtlab.simulator.machine import Machine
from simtlab.simulator.run import Switches
from simtlab.simulator.sizes import Sizes
from simtlab.simulator.variables import Symbols

if TYPE_CHECKING:
    from simtlab.debugger.debuggee import Debuggee


class Program(CompiledProgram):
    """Compiled kernels, for one machine. `compile` and `compile_file` make one."""

    def debug(
        self,
        kernel: str,
        global_size: Sizes,
        local_size: Sizes | None,
        args: Arguments,
        *,
        check: bool | CheckOptions = True,
        max_steps: int | None = DEFAULT_MAX_STEPS,
        global_offset: Sizes | None = None,
        seed: int | None = None,
        shared_bytes: int = 0,
        symbols: Symbols | None = None,
    ) -> Debugger:
        """Like `run`, but stopped before the first instruction."""
        from simtlab.debugger.debuggee import program_debuggee

        def prepare(program: CompiledProgram) -> tuple[Launch, Binding]:
            return prepare_launch(
                program,
                kernel,
                global_size,
                local_size,
                args,
                max_steps,
                global_offset,
                shared_bytes,
                symbols,
            )

        return Debugger(program_debuggee(self, kernel, prepare), make_switches(check, False, seed))


def compile(
    source: str,
    options: str = "",
    machine: Machine | FilePath | None = None,
    *,
    language: str = "opencl",
) -> Program:
    """Compile OpenCL C with `clBuildProgram`'s options, or CUDA with nvcc's.

    `machine=None` means `hopper` for CUDA, `myriad` for a source that uses VPU intrinsics, and
    else `vortex`.
    """
    return Program(**vars(compile_text(source, options, machine, language)))


def compile_file(
    path: FilePath, options: str = "", machine: Machine | FilePath | None = None
) -> Program:
    """Like `compile`, with includes found beside the file. Its suffix may choose CUDA or SPIR-V."""
    return Program(**vars(compile_path(path, options, machine)))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LaunchFile(LaunchPlan):
    """Launches with their data and expected results, ready to run. `load_launch` makes one."""

    reread: Callable[[], LaunchPlan]  # For the debugger, after an edit

    def debug(
        self,
        *,
        check: bool | CheckOptions = True,
        max_steps: StepLimit = ...,
        seed: int | None = None,
    ) -> Debugger:
        """Like `run`, but stopped before the first instruction."""
        from simtlab.debugger.debuggee import plan_debuggee

        return Debugger(
            plan_debuggee(self, max_steps, self.reread), make_switches(check, False, seed)
        )


def load_launch(
    path: FilePath,
    *,
    machine: Machine | FilePath | None = None,
    options: str = "",
    parameters: Mapping[str, float] | None = None,
) -> LaunchFile:
    """Read and compile a launch file (.toml, .json or Oclgrind's .sim) or a bundled example.

    `machine` replaces the file's, `options` follow the file's, and `parameters` replace the values
    that the file gives them.
    """
    if not isinstance(options, str) or not isinstance(parameters, Mapping | None):
        raise LaunchError("options must be a str, and parameters a dict of names and numbers")
    overrides = Overrides(machine, {}, options, parameters or {})
    read = partial(read_launch, find_launch(path), overrides)
    return LaunchFile(**vars(read()), reread=read)


class Debugger:
    """A launch under the debugger. `Program.debug` and `LaunchFile.debug` make one."""

    def __init__(self, debuggee: Debuggee, switches: Switches) -> None:
        from simtlab.debugger.session import Session
        from simtlab.terminal.debugger.commands import Commands
        from simtlab.terminal.screen import Screen

        self._session = Session(debuggee, switches)
        self._shown = io.StringIO()
        self._commands = Commands(self._session, Screen(self._shown))

    def execute(self, commands: str) -> str:
        """Carry out one command for each line, and give what they show.

        One that cannot be carried out raises LaunchError.
        """
        self._shown.seek(0)
        self._shown.truncate()
        for line in commands.splitlines():
            self._commands.execute(line)
        return self._shown.getvalue()

    def evaluate(self, expression: str) -> Any:
        """As `print`, but giving numbers, lists and dicts, with None for what is undefined."""
        from simtlab.debugger.values import to_python

        return to_python(self._commands.display.expressions.evaluate(expression))

    @property
    def line(self) -> int:
        return self._session.location.span.line

    @property
    def work_item(self) -> Triple:
        """The global id of the work-item in focus."""
        group, item, _ = self._session.focus
        return self._session.view.launch.ndrange.global_id(group, item)

    @property
    def has_ended(self) -> bool:
        return self._session.has_ended

"""The debugger as Python programs use it."""

import io
from collections.abc import Iterator
from typing import Any

from simtlab.cli.screen import Screen
from simtlab.debugger.commands import Commands
from simtlab.debugger.session import Session
from simtlab.debugger.values import to_python
from simtlab.frontend.pipeline import without_passes
from simtlab.launches.file import LaunchFile, StepLimit, launches_of
from simtlab.program import Program, find_kernel
from simtlab.simulator.arguments import Binding
from simtlab.simulator.launch import Launch, Triple
from simtlab.simulator.run import Switches
from simtlab.simulator.sizes import check_memory


class Debugger:
    """A launch under the debugger. `Program.debug` and `LaunchFile.debug` make one."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._shown = io.StringIO()
        self._commands = Commands(session, Screen(self._shown))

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
        return to_python(self._commands.evaluate(expression))

    @property
    def line(self) -> int:
        return self._commands.display.location().span.line

    @property
    def work_item(self) -> Triple:
        """The global id of the work-item in focus."""
        group, item, _ = self._session.focus
        return self._session.view.launch.ndrange.global_id(group, item)

    @property
    def has_ended(self) -> bool:
        return self._session.has_ended


def unoptimised(program: Program) -> Program:
    return Program(without_passes(program._module), program.machine)


def launch_session(
    program: Program, launch: Launch, binding: Binding, switches: Switches
) -> Session:
    def launches() -> Iterator[Launch]:
        yield launch
        binding.write_back()

    check_memory(launch)
    return Session([(launch.kernel, program._module)], launches(), switches.checks, switches.seed)


def file_session(file: LaunchFile, switches: Switches, max_steps: StepLimit) -> Session:
    plain = {program: unoptimised(program) for program in {step.program for step in file._steps}}
    steps = [step._replace(program=plain[step.program]) for step in file._steps]
    kernels = [(find_kernel(step.program, step.kernel), step.program._module) for step in steps]
    copy = LaunchFile(file.name, steps, file._buffers, file._expected)
    return Session(kernels, launches_of(copy, None, max_steps), switches.checks, switches.seed)

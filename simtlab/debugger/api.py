"""The debugger as Python programs use it."""

import io
from collections.abc import Callable, Iterator
from typing import Any

from simtlab.debugger.session import Session
from simtlab.debugger.values import to_python
from simtlab.frontend.opencl.inspection import DebugBuild
from simtlab.launches.file import LaunchFile, StepLimit, launches_of
from simtlab.program import Program
from simtlab.simulator.arguments import Binding
from simtlab.simulator.launch import Launch, Triple
from simtlab.simulator.run import Switches
from simtlab.simulator.sizes import check_memory
from simtlab.terminal.debugger.commands import Commands
from simtlab.terminal.screen import Screen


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


def launch_session(
    program: Program, prepare: Callable[[Program], tuple[Launch, Binding]], switches: Switches
) -> Session:
    build = DebugBuild(program._module)
    launch, binding = prepare(Program(build.module, program.machine))
    check_memory(launch)

    def launches() -> Iterator[Launch]:
        yield launch
        binding.write_back()

    return Session([(launch.kernel, build)], launches(), switches.checks, switches.seed)


def file_session(file: LaunchFile, switches: Switches, max_steps: StepLimit) -> Session:
    builds = {program: DebugBuild(program._module) for program in {s.program for s in file._steps}}
    steps, kernels = [], []
    for step in file._steps:
        build = builds[step.program]
        steps.append(step._replace(program=Program(build.module, step.program.machine)))
        kernels.append((build.module.kernels[step.kernel], build))
    copy = LaunchFile(file.name, steps, file._buffers, file._expected)
    return Session(kernels, launches_of(copy, None, max_steps), switches.checks, switches.seed)

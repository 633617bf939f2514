"""A launch file once it is read and compiled, and how it runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import EllipsisType
from typing import NamedTuple

from simtlab.base.errors import LaunchError
from simtlab.base.files import FilePath
from simtlab.launches.arguments import BufferUse, NamedBuffer
from simtlab.launches.expectations import Expected
from simtlab.launches.memory import Memory
from simtlab.launches.numbers import Array
from simtlab.program import (
    DEFAULT_MAX_STEPS,
    CompiledProgram,
    TimingChoice,
    find_kernel,
    make_switches,
    prepare_launch,
)
from simtlab.result import Result, Runner
from simtlab.simulator.arguments import Binding
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.launch import Launch
from simtlab.simulator.machine import Machine
from simtlab.simulator.run import Switches
from simtlab.simulator.sizes import check_memory
from simtlab.simulator.timing.records import Window
from simtlab.traces.file import check_destination
from simtlab.traces.windows import choose_window

# `...` leaves each launch the limit that its file gives it.
StepLimit = int | None | EllipsisType


class Step(NamedTuple):
    """One launch of a file."""

    place: str  # For messages
    program: CompiledProgram
    kernel: str
    global_size: Sequence[int]
    local_size: Sequence[int] | None
    args: Mapping[str, object]
    offset: Sequence[int] | None = None
    max_steps: int | None = DEFAULT_MAX_STEPS
    options: str = ""  # The file's own, with which the program was built
    shared_bytes: int = 0


class Dump(NamedTuple):
    """A buffer that a .sim file wants printed."""

    name: str
    is_hex: bool


@dataclass(frozen=True, eq=False)
class LaunchPlan:
    """Launches with their data and expected results, ready to run."""

    name: str
    steps: Sequence[Step]
    buffers: Mapping[str, NamedBuffer]
    expected: Expected
    about: str = ""
    parameters: Mapping[str, float] = field(default_factory=dict)
    files: Sequence[Path] = ()  # Those that it names; includes are in the programs' sources
    dumps: Sequence[Dump] = ()

    def __repr__(self) -> str:
        return f"<LaunchFile {self.name}: {', '.join(step.kernel for step in self.steps)}>"

    @property
    def machine(self) -> Machine:
        return self.steps[0].program.machine

    def inputs(self) -> dict[str, Array]:
        """Each buffer as it is before a run, from which to compute the expected results."""
        return Memory(self.buffers).arrays

    def run(
        self,
        *,
        check: bool | CheckOptions = True,
        timing: TimingChoice = True,
        trace: FilePath | None = None,
        max_steps: StepLimit = ...,
        max_cycles: int | None = None,
        seed: int | None = None,
        window: Window | None = None,
        threads: int | None = None,
    ) -> Result:
        """Run every launch in turn, on fresh buffers. The switches are those of `Program.run`."""
        window = choose_window(window, trace is not None)
        switches = make_switches(check, timing, seed, window, threads, max_cycles)
        check_destination(trace, (self.name, *files_of(self)))
        result = run_file(self, switches, max_steps)
        if trace is not None:
            result.save(trace)
        return result


def run_file(file: LaunchPlan, switches: Switches, max_steps: StepLimit = ...) -> Result:
    memory = Memory(file.buffers)
    runner = Runner(switches, len(file.steps))
    for launch in launches_of(file, memory, max_steps):
        runner.run(launch)
    verdicts = file.expected.judge(memory.arrays, runner.records)
    return Result(runner.records, verdicts, memory.arrays)


def launches_of(
    file: LaunchPlan, memory: Memory | None = None, max_steps: StepLimit = ...
) -> Iterator[Launch]:
    """Each launch in turn. Run one before asking for the next, which takes over its buffers."""
    memory = memory or Memory(file.buffers)
    # A fault in the last launch should not wait until the others have run.
    for step in file.steps[1:]:
        _prepare(step, memory, max_steps)
    for step in file.steps:
        launch, binding = _prepare(step, memory, max_steps)
        yield launch
        binding.write_back()


def _prepare(step: Step, memory: Memory, max_steps: StepLimit) -> tuple[Launch, Binding]:
    args = dict(step.args)
    for parameter in find_kernel(step.program, step.kernel).parameters:
        if isinstance(use := args[parameter.name], BufferUse):
            args[parameter.name] = memory.argument(use, parameter.ctype)
    limit = step.max_steps if max_steps is ... else max_steps
    try:
        launch, binding = prepare_launch(
            step.program, step.kernel, step.global_size, step.local_size, args, limit, step.offset
        )
        heap = memory.heap(step.program.module, launch.kernel)
        launch = replace(launch, heap=heap, dynamic_local_bytes=step.shared_bytes)
        check_memory(launch)
    except LaunchError as error:
        raise LaunchError(f"{step.place}: {error}") from None
    return launch, binding


def files_of(file: LaunchPlan) -> list[Path]:
    """All that it read, but for itself: sources, includes, data and profiles."""
    programs = dict.fromkeys(step.program for step in file.steps)
    return [*file.files, *(path for program in programs for path in program.files)]


def warnings_of(file: LaunchPlan) -> list[str]:
    return list(dict.fromkeys(each for step in file.steps for each in step.program.warnings))

"""Runs one launch: the engine, with the checker and the timing model if they are wanted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from simtlab.simulator import progress
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.endless import Scout
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import LogLevel, WarpStatus
from simtlab.simulator.faults import engine_findings
from simtlab.simulator.findings import merge_findings
from simtlab.simulator.launch import Buffer, Launch
from simtlab.simulator.output import Output
from simtlab.simulator.results import Finding
from simtlab.simulator.sizes import check_memory

if TYPE_CHECKING:
    from simtlab.simulator.checks.checker import Checker
    from simtlab.simulator.timing.records import Timing, Window

# Python looks up after about this many instructions, for Ctrl-C and progress.
SLICE = 1 << 17


class Switches(NamedTuple):
    checks: CheckOptions | None = CheckOptions()
    timing: bool = True
    window: Window | None = None  # The part of the run for which timing keeps every event
    # Chooses another legal schedule, in which work-items run one by one. It is not timed.
    seed: int | None = None


class Outcome(NamedTuple):
    launch: Launch
    findings: list[Finding]
    output: str
    timing: Timing | None
    was_checked: bool


class LaunchInterrupted(KeyboardInterrupt):
    """Ctrl-C during a launch. The message says where the warps were."""


def simulate(launch: Launch, switches: Switches) -> Outcome:
    check_memory(launch)
    is_timed = switches.timing and switches.seed is None
    engine = _make_engine(launch, switches, is_timed)
    checker = timer = None
    if switches.checks:
        from simtlab.simulator.checks.checker import Checker

        checker = Checker(engine, switches.checks)
    if is_timed:
        from simtlab.simulator.timing.model import Timer

        timer = Timer(engine, switches.window)

    output = Output(engine)
    try:
        _run_to_end(engine, timer.advance if timer else engine.advance, output)
    except KeyboardInterrupt:
        raise LaunchInterrupted(describe_position(engine)) from None
    record_written_bytes(launch, checker)
    findings = all_findings(engine, checker)
    return Outcome(launch, findings, output.text, timer.report() if timer else None, bool(checker))


def all_findings(engine: Engine, checker: Checker | None) -> list[Finding]:
    return merge_findings(checker.findings() if checker else engine_findings(engine))


def _make_engine(launch: Launch, switches: Switches, is_timed: bool) -> Engine:
    level = LogLevel.CHECKS if switches.checks else LogLevel.TIMING if is_timed else LogLevel.OFF
    if is_timed:
        from simtlab.simulator.timing.occupancy import resident_groups

        return Engine(launch, resident_groups(launch), level)
    return Engine(launch, log_level=level, seed=switches.seed)


def _run_to_end(engine: Engine, advance: Callable[[int], bool], output: Output) -> None:
    launch, control = engine.launch, engine.control
    listener = progress.listener.get()

    def report_progress() -> None:
        done, steps = int(control["groups_finished"]), int(control["steps"])
        listener.running(launch.kernel.name, done, launch.ndrange.group_count, steps)

    scout = Scout(engine, report_progress)
    is_worth_scouting = launch.max_steps is not None and control["log_level"] != LogLevel.OFF
    while not advance(SLICE) and control["exhausted_warp"] < 0:
        output.serve()
        report_progress()
        if is_worth_scouting:
            scout.look_ahead_if_stuck()
    output.serve()


def record_written_bytes(launch: Launch, checker: Checker | None) -> None:
    if checker:
        checker.finish()
        return
    # Nobody watched, so a later launch must assume the best.
    for argument in launch.arguments:
        if isinstance(argument, Buffer) and argument.written is not None:
            argument.written[:] = 1


def describe_position(engine: Engine) -> str:
    launch, warps = engine.launch, engine.state.warps
    places: Counter[str] = Counter()
    for number in engine.unfinished_warps():
        span = engine.code.instructions[warps[number]["pc"]].location.span
        is_waiting = warps[number]["status"] == WarpStatus.AT_BARRIER
        places[
            f"{'waiting at a barrier' if is_waiting else 'running'} at {span.file}:{span.line}"
        ] += 1
    heading = (
        f"interrupted kernel '{launch.kernel.name}' with {engine.control['groups_finished']:,} of "
        f"{launch.ndrange.group_count:,} groups done"
    )
    lines = [
        f"  {count:,} warp{'s' * (count > 1)} {place}" for place, count in places.most_common(8)
    ]
    return "\n".join([heading, *lines])

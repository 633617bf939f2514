"""Runs one launch: the engine, with the checker and the timing model if they are wanted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from simtlab.simulator import progress
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.endless.lookahead import LookAhead
from simtlab.simulator.endless.slicing import may_wait_for_other_groups
from simtlab.simulator.engine.fusion.tiering import fuse_hot_blocks
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import LogLevel, WarpStatus
from simtlab.simulator.findings.verdict import finish_checks, judge
from simtlab.simulator.launch import Buffer, Launch
from simtlab.simulator.output import Sink, serve_printf
from simtlab.simulator.results import Finding
from simtlab.simulator.sizes import check_memory

if TYPE_CHECKING:
    from simtlab.simulator.checks.checker import Checker
    from simtlab.simulator.threads import Team
    from simtlab.simulator.timing.records import Timing, Window

# Python looks up after about this many instructions, for Ctrl-C and progress.
SLICE = 1 << 17


class Switches(NamedTuple):
    checks: CheckOptions | None = CheckOptions()
    timing: bool = True
    window: Window | None = None  # The part of the run for which timing keeps every event
    # Chooses another legal schedule, in which work-items run one by one. It is not timed.
    seed: int | None = None
    threads: int = 1  # More only when nothing above is wanted
    print_to: Sink | None = None  # Takes printf's bytes as they come, instead of the Outcome.
    max_cycles: int | None = None  # A timed launch that takes longer ends with a finding.


class Outcome(NamedTuple):
    launch: Launch
    findings: list[Finding]
    warnings: list[Finding]
    silenced: list[Finding]  # The findings and warnings that comments hid
    is_strict: bool  # A warning fails the run.
    output: bytes
    timing: Timing | None
    was_checked: bool


class LaunchInterrupted(KeyboardInterrupt):
    """Ctrl-C during a launch. The message says where the warps were."""


def simulate(launch: Launch, switches: Switches) -> Outcome:
    check_memory(launch)
    if switches.threads > 1:
        from simtlab.simulator.threads import Team, groups_are_independent

        if groups_are_independent(launch.kernel):
            return _simulate_on_threads(launch, Team(launch, switches.threads))
    is_timed = switches.timing and switches.seed is None
    engine = _make_engine(launch, switches, is_timed)
    checker = reruns = timer = None
    if switches.checks:
        from simtlab.simulator.checks.checker import Checker
        from simtlab.simulator.checks.reruns import Reruns

        checker = Checker(engine, switches.checks)
        reruns = Reruns(checker)
    if is_timed:
        from simtlab.simulator.timing.model import Timer

        timer = Timer(engine, switches.window, switches.max_cycles)

    output = bytearray()
    try:
        _run_to_end(
            engine, timer.advance if timer else engine.advance, switches.print_to or output.extend
        )
    except KeyboardInterrupt:
        raise LaunchInterrupted(describe_position(engine)) from None
    if reruns:
        reruns.settle()
    record_written_bytes(launch, checker)
    verdict = judge(engine, checker)
    verdict.findings.extend(timer.findings() if timer else ())
    return Outcome(
        launch, *verdict, bytes(output), timer.report() if timer else None, bool(checker)
    )


def _simulate_on_threads(launch: Launch, team: Team) -> Outcome:
    try:
        engine = team.run(lambda: _between_slices(*team.engines))
    except KeyboardInterrupt:
        raise LaunchInterrupted(describe_position(*team.engines)) from None
    record_written_bytes(launch, None)
    return Outcome(launch, *judge(engine, None), b"", None, False)


def _make_engine(launch: Launch, switches: Switches, is_timed: bool) -> Engine:
    level = LogLevel.CHECKS if switches.checks else LogLevel.TIMING if is_timed else LogLevel.OFF
    if is_timed:
        from simtlab.simulator.timing.occupancy import resident_groups

        return Engine(launch, resident_groups(launch), level)
    if launch.ndrange.group_count > 1 and may_wait_for_other_groups(launch.kernel):
        return _engine_with_all_slots(launch, level, switches.seed)
    return Engine(launch, log_level=level, seed=switches.seed)


def _engine_with_all_slots(launch: Launch, level: LogLevel, seed: int | None) -> Engine:
    """The groups that can be resident together are those of a timed run."""
    from simtlab.simulator.timing.occupancy import resident_groups, static_groups

    engine = Engine(launch, resident_groups(launch), level, seed)
    if launch.machine.dispatch == "static" and seed is None:
        engine.dispatch_statically(static_groups(launch))
    return engine


def _run_to_end(engine: Engine, advance: Callable[[int], bool], print_to: Sink) -> None:
    look_ahead = LookAhead(engine, lambda: _between_slices(engine))
    while not engine.control.stop and not advance(SLICE):
        serve_printf(engine, print_to)
        _between_slices(engine)
        if engine.launch.max_steps is not None and not engine.control.stop:
            look_ahead.stop_if_endless()
    fuse_hot_blocks(engine.code, [engine.state])
    serve_printf(engine, print_to)


def _between_slices(*engines: Engine) -> None:
    fuse_hot_blocks(engines[0].code, [engine.state for engine in engines])
    launch = engines[0].launch
    done = sum(engine.control.groups_finished for engine in engines)
    steps = sum(engine.control.steps for engine in engines)
    progress.listener.get().running(launch.kernel.name, done, launch.ndrange.group_count, steps)


def record_written_bytes(launch: Launch, checker: Checker | None) -> None:
    if checker:
        finish_checks(checker)
        return
    # Nobody watched, so a later launch must assume the best.
    for argument in (*launch.arguments, *(each.buffer for each in launch.heap)):
        if isinstance(argument, Buffer) and argument.written is not None:
            argument.written[:] = 1


def describe_position(*engines: Engine) -> str:
    launch, done = engines[0].launch, sum(engine.control.groups_finished for engine in engines)
    places = Counter(place for engine in engines for place in _places_of_warps(engine))
    heading = (
        f"interrupted kernel '{launch.kernel.name}' with {done:,} of "
        f"{launch.ndrange.group_count:,} groups done"
    )
    lines = [
        f"  {count:,} warp{'s' * (count > 1)} {place}" for place, count in places.most_common(8)
    ]
    return "\n".join([heading, *lines])


def _places_of_warps(engine: Engine) -> Iterator[str]:
    for number in engine.unfinished_warps():
        warp = engine.state.warps[number]
        span = engine.code.instructions[warp.pc].location.span
        doing = "waiting at a barrier" if warp.status == WarpStatus.AT_BARRIER else "running"
        yield f"{doing} at {span.file}:{span.line}"

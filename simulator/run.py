"""Runs one launch: the engine, with the checker and the timing model if they are wanted."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.endless.slicing import may_wait_for_other_groups
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import LogLevel
from simtlab.simulator.findings.verdict import finish_checks, judge
from simtlab.simulator.launch import Buffer, Launch
from simtlab.simulator.output import Sink
from simtlab.simulator.results import Finding
from simtlab.simulator.sizes import check_memory
from simtlab.simulator.slices import (
    LaunchInterrupted,
    between_slices,
    between_slices_of_sample,
    describe_position,
    run_to_end,
)

if TYPE_CHECKING:
    from simtlab.simulator.checks.checker import Checker
    from simtlab.simulator.sampling.sampler import Sampler
    from simtlab.simulator.threads import Team
    from simtlab.simulator.timing.records import Timing, Window

_NOT_SAMPLED = "Every group was timed, as a sample would not give a sure estimate sooner."


class Switches(NamedTuple):
    checks: CheckOptions | None = CheckOptions()
    timing: bool = True
    window: Window | None = None  # The part of the run for which timing keeps every event
    # Chooses another legal schedule, in which work-items run one by one. It is not timed.
    seed: int | None = None
    threads: int | None = None  # The most to use. None takes those that can change no result.
    print_to: Sink | None = None  # Takes printf's bytes as they come, instead of the Outcome.
    max_cycles: int | None = None  # A timed launch that takes longer ends with a finding.
    is_sampled: bool = False  # Timing is of some groups, and scaled up.


class Outcome(NamedTuple):
    launch: Launch
    findings: list[Finding]
    warnings: list[Finding]
    silenced: list[Finding]  # The findings and warnings that comments hid
    is_strict: bool  # A warning fails the run.
    output: bytes
    timing: Timing | None
    was_checked: bool


def simulate(launch: Launch, switches: Switches) -> Outcome:
    check_memory(launch)
    is_timed = switches.timing and switches.seed is None
    is_plain = not (switches.checks or is_timed) and switches.seed is None
    if is_plain and switches.threads and switches.threads > 1:
        from simtlab.simulator.threads import Team, groups_are_independent

        if groups_are_independent(launch.kernel):
            return _simulate_on_threads(launch, Team(launch, switches.threads))
    engine, sampler = _prepare_sampling(launch, switches) if is_timed else (None, None)
    engine = engine or _make_engine(launch, switches, is_timed)
    checker = reruns = timer = None
    if switches.checks:
        from simtlab.simulator.checks.checker import Checker
        from simtlab.simulator.checks.reruns import Reruns

        checker = Checker(engine, switches.checks)
        reruns = Reruns(checker)
    if is_timed and not sampler:
        from simtlab.simulator.timing.model import Timer

        timer = Timer(engine, switches.window, switches.max_cycles, switches.threads != 1)

    output = bytearray()
    run_to_end(engine, timer, switches.print_to or output.extend, not switches.is_sampled)
    if reruns:
        reruns.settle()
    record_written_bytes(launch, checker)
    verdict = judge(engine, checker)
    verdict.findings.extend(timer.findings() if timer else ())
    timing = _time_sample(sampler) if sampler else timer.report() if timer else None
    if timing and switches.is_sampled and not timing.timed_groups:
        timing.caveats.insert(0, _NOT_SAMPLED)
    return Outcome(launch, *verdict, bytes(output), timing, bool(checker))


def _prepare_sampling(launch: Launch, switches: Switches) -> tuple[Engine | None, Sampler | None]:
    """The engine for the untimed run, and what times a sample after it."""
    if switches.is_sampled:
        from simtlab.simulator.sampling.sampler import Sampler, groups_run_alone, is_worth_sampling

        if is_worth_sampling(launch):
            level = LogLevel.CHECKS if switches.checks else LogLevel.OFF
            engine = Engine(launch, log_level=level, weighs_groups=True)
            if groups_run_alone(engine):
                return engine, Sampler(
                    engine, switches.window, switches.threads != 1, between_slices_of_sample
                )
    return None, None


def _time_sample(sampler: Sampler) -> Timing:
    if timing := sampler.estimate():
        return timing
    timer = sampler.timer_for(None)
    run_to_end(timer.engine, timer, lambda _: None, may_suggest_sampling=False)
    return timer.report()


def _simulate_on_threads(launch: Launch, team: Team) -> Outcome:
    try:
        engine = team.run(lambda: between_slices(*team.engines))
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


def record_written_bytes(launch: Launch, checker: Checker | None) -> None:
    if checker:
        finish_checks(checker)
        return
    # Nobody watched, so a later launch must assume the best.
    for argument in (*launch.arguments, *(each.buffer for each in launch.heap)):
        if isinstance(argument, Buffer) and argument.written is not None:
            argument.written[:] = 1

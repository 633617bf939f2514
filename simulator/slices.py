"""Runs an engine a slice at a time. In between, Python prints, fuses code and shows progress."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from simtlab.simulator import progress
from simtlab.simulator.endless.lookahead import LookAhead, PlainSchedule, Schedule
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import WarpStatus
from simtlab.simulator.output import Sink, serve_printf

if TYPE_CHECKING:
    from simtlab.simulator.timing.model import Timer

# Python looks up after about this many instructions, for Ctrl-C and progress.
SLICE = 1 << 17
UNTIMED_SLICE = 1 << 19
SLICES_OF_A_LONG_RUN = 64


class LaunchInterrupted(KeyboardInterrupt):
    """Ctrl-C during a launch. The message says where the warps were."""


def run_to_end(
    engine: Engine, timer: Timer | None, print_to: Sink, may_suggest_sampling: bool
) -> None:
    schedule: Schedule = timer or PlainSchedule(engine)
    could_sample = False
    look_ahead = LookAhead(engine, schedule, lambda: between_slices(engine))
    try:
        for slices in itertools.count(1):
            if schedule.advance(SLICE if timer else UNTIMED_SLICE):
                break
            if slices == SLICES_OF_A_LONG_RUN and timer and may_suggest_sampling:
                from simtlab.simulator.sampling.sampler import groups_run_alone, is_worth_sampling

                could_sample = is_worth_sampling(engine.launch) and groups_run_alone(engine)
            serve_printf(engine, print_to)
            between_slices(engine, could_sample=could_sample)
            if engine.launch.max_steps is not None:
                look_ahead.stop_if_endless()
        schedule.settle()
    except KeyboardInterrupt:
        raise LaunchInterrupted(describe_position(engine)) from None
    finally:
        if timer:
            timer.dismiss_helper()
    engine.fuse_hot_blocks()
    serve_printf(engine, print_to)


def between_slices(*engines: Engine, could_sample: bool = False) -> None:
    for engine in engines:
        engine.fuse_hot_blocks()
    status = _status(engines, engines[0].launch.ndrange.group_count)
    progress.listener.get().running(status._replace(could_sample=could_sample))


def _status(engines: Sequence[Engine], groups: int) -> progress.Status:
    controls = [engine.control for engine in engines]
    done = sum(each.groups_finished for each in controls)
    steps = sum(each.steps for each in controls)
    # The resident groups count for their steps so far, as if they were like those that are done.
    started = done + sum(engine.state.slots.size for engine in engines)
    worth = done * steps / max(1, sum(each.finished_steps for each in controls))
    fraction = min(worth, started, groups) / groups
    return progress.Status(engines[0].launch.kernel.name, done, groups, steps, fraction)


def between_slices_of_sample(timer: Timer) -> None:
    engine = timer.engine
    engine.fuse_hot_blocks()
    name, groups = f"timing a sample of {engine.launch.kernel.name}", timer.model.sample.size
    progress.listener.get().running(_status([engine], groups)._replace(kernel=name))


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

"""Chooses how to sample a launch, and how much of it."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from simtlab.simulator.endless.slicing import control_slice
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import LogLevel
from simtlab.simulator.launch import Launch
from simtlab.simulator.native import Integers
from simtlab.simulator.sampling.choosing import (
    choose_for_cores,
    choose_for_slot,
    choose_waves,
    slice_of,
)
from simtlab.simulator.sampling.estimates import (
    Estimate,
    drift_of,
    memory_share,
    scale_slots,
    scale_waves,
    whole_accounts,
    without_jumps,
)
from simtlab.simulator.sampling.scratch import Scratch
from simtlab.simulator.sampling.trials import PARTS, Trial, block_weights, run_trial, runs_by_pc
from simtlab.simulator.timing.encoding import machine_code
from simtlab.simulator.timing.model import Timer
from simtlab.simulator.timing.occupancy import find_occupancy, resident_groups, static_groups
from simtlab.simulator.timing.records import Counter, Timing, Window
from simtlab.simulator.timing.setup import Sample

WAVES = 4  # Of the middle, in the first sample under dynamic dispatch
# Under static dispatch it has so many runs for each slot, or more if the work is uneven.
RUNS, RUN_GROUPS = 2, 4
LONG_RUN_GROUPS = 12  # Where the slots are to keep in step
LARGEST_LUMP = 0.05  # Of a slot's sample: by how much one group may exceed the mean
IN_STEP = 0.35  # Slots are, if they drift by less than this of a group in the whole sample.
APART = 0.2  # They soon are, if they drift by this much for each group.
LITTLE_MEMORY, SOME_MEMORY = 0.04, 0.15  # Of the cycles
GROWTH = 3
FEWEST_WAVES = 24  # In a launch that is worth sampling
MOST_DOUBT = 0.01
# So many cores can stand for at least four times as many, if all groups have about equal work.
FEW_CORES, EVEN_WORK = 4, 1.05
MOST_SPREAD = 0.03  # Between two estimates that agree


def is_worth_sampling(launch: Launch) -> bool:
    has_waves = launch.ndrange.group_count >= FEWEST_WAVES * resident_groups(launch)
    return has_waves or _has_many_cores(launch)


def _has_many_cores(launch: Launch) -> bool:
    machine = launch.machine
    are_alike = machine.dispatch == "dynamic" and machine.cores_per_socket == 1
    has_enough = launch.ndrange.group_count >= max(machine.cores, 4 * FEW_CORES * WAVES)
    return are_alike and has_enough and machine.l2_bytes > 0 and machine.cores >= 4 * FEW_CORES


def groups_run_alone(engine: Engine) -> bool:
    """Whether how long a group runs owes nothing to the others' atomics."""
    return not control_slice(engine, 0).polls_global_memory


def _agree(one: Estimate, other: Estimate) -> bool:
    return abs(one.cycles / other.cycles - 1) <= MOST_SPREAD


class Sampler:
    def __init__(
        self,
        engine: Engine,
        window: Window | None,
        may_use_thread: bool,
        on_slice: Callable[[Timer], None],
    ) -> None:
        """Make it before `engine` runs the launch, weighing its groups."""
        self._engine, self._launch, self._scratch = engine, engine.launch, Scratch(engine)
        self._window, self._may_use_thread, self._on_slice = window, may_use_thread, on_slice
        self._occupancy = find_occupancy(engine.launch)
        engine.state.weights[:] = block_weights(machine_code(engine.launch), engine)

    def estimate(self) -> Timing | None:
        """None if only timing all of the groups would do."""
        launch = self._launch
        if self._engine.control.stop:
            return None
        launcher = PARTS * launch.warps_per_group * launch.machine.launcher_instructions
        self._runs = runs_by_pc(self._engine) * 1.0
        self._work = np.diff(self._engine.state.work_at_ends, prepend=0) + float(launcher)
        is_even = self._work.max() <= EVEN_WORK * self._work.mean()
        if launch.machine.dispatch == "static":
            estimate = self._by_slots(is_even)
            return estimate and self._report(estimate, estimate.cycles)
        timing = self._on_few_cores() if is_even and _has_many_cores(launch) else None
        return timing or self._on_all_cores()

    def timer_for(self, sample: Sample | None) -> Timer:
        """On scratch buffers. None stands for the whole launch."""
        slots = resident_groups(self._launch)
        if sample:
            slots = min(slots, self._occupancy.groups_per_core * sample.cores, sample.groups.size)
        # The launch's own level shares its fused code.
        engine = Engine(self._launch, slots, max(self._engine.control.log_level, LogLevel.TIMING))
        engine.control.prints, engine.state.weights[:] = 0, self._engine.state.weights
        self._scratch.lend_to(engine)
        return Timer(engine, self._window, None, self._may_use_thread, sample)

    def _grow(self, attempt: Callable[[int], Estimate | None], count: int) -> Estimate | None:
        while (estimate := attempt(count)) and estimate.doubt > MOST_DOUBT:
            count *= GROWTH
        return estimate

    def _runs_for_uneven_work(self) -> int:
        """So many that no one group makes much difference to when the busiest slot ends."""
        mean = max(self._work[slice_of(own)].mean() for own in static_groups(self._launch))
        return max(2 * RUNS, math.ceil((self._work.max() / mean - 1) / LARGEST_LUMP / RUN_GROUPS))

    def _by_slots(self, is_even: bool) -> Estimate | None:
        """Neighbouring groups share cache lines and DRAM's rows while their slots keep in step.

        A sample cannot foresee a slow drift, so then that must not matter.
        """
        runs = RUNS if is_even else self._runs_for_uneven_work()
        staggered = self._grow(lambda count: self._try_slots(count, RUN_GROUPS, True), runs)
        if not staggered or memory_share(staggered.trial) < LITTLE_MEMORY:
            return staggered
        # Where work is uneven, that decides which groups are chosen, and staggering shows little.
        if is_even and memory_share(staggered.trial) < SOME_MEMORY:
            brief = self._try_slots(RUNS, RUN_GROUPS)
            if brief and abs(brief.cycles / staggered.cycles - 1) <= MOST_DOUBT:
                return staggered
        if not (aligned := self._grow(self._try_slots, RUNS)):
            return None
        drift = drift_of(aligned.trial)
        if drift * aligned.trial.timer.model.sample.size / resident_groups(self._launch) < IN_STEP:
            return aligned
        witnesses = [staggered] if drift >= APART else [staggered, aligned]
        longer = (
            self._try_slots(4 * RUNS, RUN_GROUPS, True)
            if _agree(staggered, witnesses[-1])
            else None
        )
        return longer if longer and all(_agree(longer, each) for each in witnesses) else None

    def _try_slots(
        self, runs: int, length: int = LONG_RUN_GROUPS, is_staggered: bool = False
    ) -> Estimate | None:
        slots = static_groups(self._launch)
        if min(map(len, slots)) < GROWTH * runs * length:
            return None
        groups = [
            choose_for_slot(self._work, own, runs, length, is_staggered * number / len(slots))
            for number, own in enumerate(slots)
        ]
        trial = self._time(Sample(np.concatenate(groups), self._occupancy.cores_used), ())
        if not trial:
            return None
        estimate = scale_slots(trial, self._runs, self._work, slots)
        return estimate if length == RUN_GROUPS else without_jumps(estimate, self._work, length)

    def _try_waves(
        self, among: Integers, cores: int, is_ideal: bool, count: int
    ) -> Estimate | None:
        chosen, marks = choose_waves(
            self._work[among], self._occupancy.groups_per_core * cores, count
        )
        if chosen.size == self._work.size or (count > WAVES and not marks):
            return None
        trial = self._time(Sample(among[chosen], cores, is_ideal), marks)
        return trial and scale_waves(trial, self._runs * among.size / self._work.size)

    def _by_waves(self, among: Integers, cores: int, is_ideal: bool = False) -> Estimate | None:
        return self._grow(lambda count: self._try_waves(among, cores, is_ideal, count), WAVES)

    def _on_few_cores(self) -> Timing | None:
        """They miss what the others would have left in the L2, so that must not matter."""
        resident = self._occupancy.groups_per_core * FEW_CORES
        among = choose_for_cores(self._work.size, resident, FEW_CORES / self._occupancy.cores_used)
        if not (cold := self._by_waves(among, FEW_CORES)):
            return None
        if abs(self._dram_bytes(cold) / max(1, self._scratch.traffic) - 1) <= MOST_DOUBT:
            return self._report(cold, cold.cycles)
        ideal = self._by_waves(among, FEW_CORES, is_ideal=True)
        if not (ideal and _agree(cold, ideal)):
            return None
        return self._report(ideal, self._between(ideal, cold))

    def _on_all_cores(self) -> Timing | None:
        """What the first waves bring into the L2 must not be fetched again for every later one."""
        among, cores, count = np.arange(self._work.size), self._occupancy.cores_used, WAVES
        while cold := self._try_waves(among, cores, False, count):
            if cold.doubt <= MOST_DOUBT and self._cold_share(cold) >= 1 - MOST_SPREAD:
                return self._report(cold, cold.cycles)
            ideal = cold.doubt <= MOST_DOUBT and self._try_waves(among, cores, True, count)
            if ideal and cold.cycles / ideal.cycles <= 1 + 2 * MOST_SPREAD:
                return self._report(ideal, self._between(ideal, cold))
            count *= GROWTH
        return None

    def _between(self, ideal: Estimate, cold: Estimate) -> float:
        return ideal.cycles + self._cold_share(cold) * (cold.cycles - ideal.cycles)

    def _cold_share(self, estimate: Estimate) -> float:
        """Of the traffic that it foresees. Data that fits the L2 comes from DRAM only once."""
        if self._scratch.traffic > self._launch.machine.l2_bytes:
            return 1.0
        return min(1.0, self._scratch.traffic / max(1, self._dram_bytes(estimate)))

    def _dram_bytes(self, estimate: Estimate) -> int:
        accounts = whole_accounts(estimate, self._runs, round(estimate.cycles), 1)
        return int(accounts.pc_counters[:, Counter.DRAM_BYTES].sum())

    def _time(self, sample: Sample, marks: Iterable[int]) -> Trial | None:
        timer = self.timer_for(sample)
        most_work = 2 * int(self._work[sample.groups].sum())
        return run_trial(timer, marks, most_work, lambda: self._on_slice(timer))

    def _report(self, estimate: Estimate, cycles: float) -> Timing:
        accounts = whole_accounts(estimate, self._runs, round(cycles), self._occupancy.cores_used)
        cold_share = self._cold_share(estimate)
        for counter in (Counter.DRAM_BYTES, Counter.L2_MISSES):
            own = accounts.pc_counters[:, counter]
            own[:] = np.rint(own * cold_share)
        return estimate.trial.timer.report(accounts)

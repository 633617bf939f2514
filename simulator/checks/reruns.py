"""Runs a launch again from its start, where one run cannot settle whether it has a race.

- An atomic may have ordered two accesses only because of the order in which groups or work-items
  happened to run. A real lock orders them in any schedule, so others are tried.
- A racing read is harmless if its value is never used, or was used up before a barrier that only
  lacks a flag. One run learns what each work-item does with such reads, and the next looks for
  races without the reads that this excuses.

The buffers end as the first run left them.
"""

import math
from collections.abc import Callable, Collection, Iterable

from simtlab import ir
from simtlab.simulator.checks.checker import Checker
from simtlab.simulator.checks.pages import lazy_zeros
from simtlab.simulator.checks.planner import plan_checks
from simtlab.simulator.checks.race_shadows import possible_kinds
from simtlab.simulator.checks.records import CAPACITY, RACES, Record, adopt
from simtlab.simulator.checks.state import Watch
from simtlab.simulator.checks.steps import WRITING, AccessKind
from simtlab.simulator.checks.undefined import is_used_up
from simtlab.simulator.checks.zones import list_zones
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import LogLevel

# A rerun that takes longer than this is waiting for a group that has not run, and is given up.
STEPS_PER_FIRST_STEP = 2
SPARE_STEPS = 1 << 19
SLICE = 1 << 15
# A few groups take such short turns that they reach a lock together.
GROUPS_SIDE_BY_SIDE, TURN, STEPS_SIDE_BY_SIDE = 4, 2, 1 << 16
# Harmless races stay findings if the start of a small launch would take this long to save.
MOST_SAVED_BYTES = 1 << 24
MOST_SAVED_BYTES_PER_ITEM = 1 << 14


class Reruns:
    def __init__(self, checker: Checker) -> None:
        """Make it before the first run."""
        self._first, self._launch = checker, checker.engine.launch
        inputs = []
        kinds = possible_kinds(checker.engine, plan_checks(checker.engine, checker.options))
        buffers = [region.buffer for region in checker.engine.regions]
        for zone in list_zones(checker.engine):
            own = set().union(*(kinds[number] for number in zone.offsets))
            arrays = [
                each.data
                for n in zone.offsets
                if (each := buffers[n]) and each.data.flags.writeable
            ]
            if any(1 << kind & WRITING for kind in own) and own != {AccessKind.WRITE}:
                inputs += arrays
        ndrange = self._launch.ndrange
        affordable = max(
            MOST_SAVED_BYTES, MOST_SAVED_BYTES_PER_ITEM * ndrange.group_count * ndrange.group_size
        )
        is_saved = (
            checker.state.races.order.spaces or sum(each.size for each in inputs) <= affordable
        )
        self._inputs = [(each, each.copy()) for each in inputs] if is_saved else None

    def settle(self) -> None:
        """After the first run: add to its records, and mark those that are harmless."""
        reliance = self._first.state.races.order.reliance[0]
        is_in_doubt = reliance.on_group_order or reliance.on_item_order
        if self._inputs is None or self._first.engine.control.stop:
            return
        suspects = [row for row in _races(self._first) if self._read_of(row)]
        if not (is_in_doubt or suspects):
            return
        buffers = [region.buffer.data for region in self._first.engine.regions if region.buffer]
        results = [(each, each.copy()) for each in buffers if each.flags.writeable]
        try:
            if suspects:
                self._excuse(suspects)
            if reliance.on_group_order:
                self._try_schedule(None)
                self._try_side_by_side()
            if reliance.on_item_order:
                self._try_schedule(1)
        finally:
            for array, content in results:
                array[...] = content

    def _start(
        self, seed: int | None = None, watch: Watch | None = None, slots: int = 0
    ) -> Checker:
        for array, content in self._inputs or ():
            array[...] = content
        usual = self._first.engine.state.slots.size if self._first.state.races.order.spaces else 1
        engine = Engine(self._launch, slots or usual, LogLevel.CHECKS, seed)
        engine.control.prints = 0
        return Checker(engine, self._first.options, watch)

    def _run(self, checker: Checker, is_settled: Callable[[], bool] = lambda: False) -> bool:
        """Gives whether it came to the end of the launch."""
        control, first_steps = checker.engine.control, self._first.engine.control.steps
        while control.steps < STEPS_PER_FIRST_STEP * first_steps + SPARE_STEPS:
            if checker.engine.advance(SLICE):
                return True
            if control.stop or is_settled():
                break
        return False

    def _try_schedule(self, seed: int | None) -> None:
        """The groups in reverse, so that each pair has run in both orders."""
        checker, last = self._start(seed), self._launch.ndrange.group_count - 1
        checker.engine.schedule_groups(range(last, -1, -1))
        self._run(checker)
        self._adopt_races(checker)

    def _try_side_by_side(self) -> None:
        """A lock that is not really waited for still orders groups that run one after another."""
        count = self._launch.ndrange.group_count
        running = list(range(min(count, GROUPS_SIDE_BY_SIDE)))
        checker = self._start(slots=len(running))
        engine, usual_steps = (
            checker.engine,
            self._first.engine.control.steps * len(running) // count,
        )
        for group in running:
            engine.start_group(group, group)
        for _ in range(
            min(STEPS_PER_FIRST_STEP * usual_steps, STEPS_SIDE_BY_SIDE) // TURN // len(running)
        ):
            running = [slot for slot in running if not engine.finish_group(slot, TURN)]
        self._adopt_races(checker)

    def _adopt_races(self, checker: Checker) -> None:
        known = {frozenset((row.pc, row.partner)) for row in _races(self._first)}
        for row in _races(checker):
            if frozenset((row.pc, row.partner)) not in known:
                row.is_from_rerun = True
                adopt(self._first.state.records, row)

    def _read_of(self, race: Record) -> tuple[int, int, int] | None:
        """The pc, group and work-item of the plain read in a race, if it has one."""
        sides = (race.pc, race.group, race.item), (race.partner, race.other_group, race.other_item)
        code = self._first.engine.code.instructions
        return next((side for side in sides if isinstance(code[side[0]], ir.Load)), None)

    def _racing_reads(self, races: Iterable[Record]) -> set[int]:
        return {read[0] for row in races if (read := self._read_of(row))}

    def _excuse(self, suspects: Collection[Record]) -> None:
        ndrange = self._launch.ndrange
        shape = ndrange.group_count, self._launch.warps_per_group * self._launch.machine.lanes
        uses = lazy_zeros(math.prod(shape), is_sparse=True).reshape(shape)

        def candidates() -> set[int]:
            """Most races are real, which their own examples soon show."""
            guilty = set()
            for row in suspects:
                pc, group, item = self._read_of(row) or (0, 0, 0)
                ticks = row.number if row.barrier >= 0 and row.writes else 0
                if not is_used_up(uses[group, item], ticks):
                    guilty.add(pc)
            return pcs - guilty

        pcs = self._racing_reads(suspects)
        learner = self._start(watch=Watch(pcs, uses, is_learning=True))
        if not self._run(learner, lambda: not candidates()):
            return
        # Only a race that this schedule shows too can be excused by it.
        pcs = candidates() & self._racing_reads(_races(learner))
        if pcs:
            judge = self._start(watch=Watch(pcs, uses, is_learning=False))
            has_ended = self._run(judge, lambda: pcs <= self._racing_reads(_races(judge)))
            if has_ended and judge.state.records.used[0] < CAPACITY - 1:
                harmless = pcs - self._racing_reads(_races(judge))
                for row in suspects:
                    row.is_harmless = not harmless.isdisjoint((row.pc, row.partner))


def _races(checker: Checker) -> list[Record]:
    records = checker.state.records
    return [row for row in records.rows[1 : records.used[0] + 1] if row.problem in RACES]

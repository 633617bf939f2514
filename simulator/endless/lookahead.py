"""Runs a group ahead of its launch, unobserved, and then turns the clock back.

The step limit is for each warp, and barriers and the timing model keep many warps abreast. So when
no group has finished for a while, these are tried on the group that has run longest, in turn:

1. If the state on which its loops depend repeats, it is endless.
2. If that state is each warp's own, one warp runs to its end or to the limit, past all barriers.
3. If the launch is slowed by observers or by printing, the whole group does so.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from simtlab import ir
from simtlab.ir.types import AddressSpace
from simtlab.simulator.endless.slicing import ControlSlice, control_slice, polls_global_memory
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import (
    BYTES_PER_WORK,
    LogLevel,
    Observer,
    Slot,
    Stop,
    Warp,
    WarpStatus,
)
from simtlab.simulator.native import Table, column, table_of

WORK_BEFORE_LOOKING = 1 << 20
SLICE = 1 << 19
FEWEST_TRIPS, MOST_TRIPS = 8, 1100  # In the search for a repeat. An 8-bit counter takes 512.
FEWEST_WARPS_TO_RUN_ONE = 4  # With fewer, a kernel that does end would lose too much time.


class Schedule(Protocol):
    """What drives the engine."""

    def advance(self, work: int) -> bool:
        """Go on for about so much work, and say whether the launch is over."""

    def progress(self) -> tuple[int, int]:
        """Groups finished, and work done."""

    def settle(self) -> None:
        """Bring the engine to rest."""


class PlainSchedule:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._control = engine, engine.control

    def advance(self, work: int) -> bool:
        return self._engine.advance(work) or bool(self._control.stop)

    def progress(self) -> tuple[int, int]:
        return self._control.groups_finished, self._control.work

    def settle(self) -> None:
        """Between slices it always is."""


class LookAhead:
    def __init__(self, engine: Engine, schedule: Schedule, on_slice: Callable[[], None]) -> None:
        self.engine, self.schedule = engine, schedule
        self.on_slice = on_slice
        self.patience = WORK_BEFORE_LOOKING
        self.last_seen_finished = self.work_when_one_finished = 0
        self.groups_finished = 0  # As the present look began

    def stop_if_endless(self) -> None:
        """Stops the engine now if it is heading for its step limit. Else nothing changes."""
        engine, control = self.engine, self.engine.control
        finished, work = self.schedule.progress()
        if finished != self.last_seen_finished:
            self.last_seen_finished, self.work_when_one_finished = finished, work
        waited = work - self.work_when_one_finished
        if waited < self.patience:
            return
        instructions = engine.code.instructions
        if engine.can_start_group() and any(map(polls_global_memory, instructions)):
            return
        # Saving the state must cost little beside the work so far.
        if waited < sum(array.nbytes for array in engine.changing_arrays()) // BYTES_PER_WORK:
            return
        self.patience *= 8
        self.schedule.settle()
        self.groups_finished = control.groups_finished
        if control.stop or (longest := self._longest_running(self._resident_slots())) is None:
            return
        is_slow = control.log_level != LogLevel.OFF
        is_slow |= any(isinstance(each, ir.Print) for each in instructions)
        with self._unobserved():
            self._look(engine.state.warps[longest].slot, is_slow)

    @contextlib.contextmanager
    def _unobserved(self) -> Iterator[None]:
        """Afterwards all is as it was, but for the place of a warp that can never finish."""
        engine, control = self.engine, self.engine.control
        saved = [(array, array.copy()) for array in engine.changing_arrays()]
        control.log_level, control.prints = LogLevel.OFF, 0
        control.current_warp = -1
        engine.observe(Observer())
        yield
        stop, number = control.stop, control.stopped_warp
        stopped = table_of(Warp, [engine.state.warps[number]])
        for array, content in saved:
            array[...] = content
        if stop in (Stop.STEP_LIMIT, Stop.ENDLESS):
            control.stop, control.stopped_warp = stop, number
            engine.state.warps[number] = stopped[0]

    def _look(self, slot: int, is_slow: bool) -> None:
        engine, control = self.engine, self.engine.control
        if engine.finish_group(slot, SLICE) or control.stop:
            return
        slots = [slot]
        deciding = control_slice(engine, self._earliest_pc(slots))
        if deciding.polls_global_memory:
            slots = self._resident_slots()
            deciding = control_slice(engine, self._earliest_pc(slots))
        if self._repeats(slots, deciding):
            control.stop, control.stopped_warp = Stop.ENDLESS, self._longest_running(slots) or 0
        if control.stop or control.groups_finished != self.groups_finished:
            return
        unfinished = np.count_nonzero(column(self._warps(slot), Warp.status) != WarpStatus.DONE)
        spaces = {engine.regions[number].space for number in deciding.regions}
        if spaces <= {AddressSpace.PRIVATE} and unfinished >= FEWEST_WARPS_TO_RUN_ONE:
            self._run_one_warp(slot)
        elif is_slow:
            self._run_group(slot)

    def _repeats(self, slots: Sequence[int], deciding: ControlSlice) -> bool:
        """Brent's search for a cycle, while every warp makes one trip of its loop at a time."""
        engine, control = self.engine, self.engine.control
        memory = [engine.read_region_of_all(number) for number in deciding.regions]
        last_work = control.work + 4 * SLICE
        saved: list[NDArray[Any]] = []
        for trip in range(1, MOST_TRIPS):
            for slot in slots:
                engine.run_trips(slot)
            if control.stop or control.groups_finished != self.groups_finished:
                break
            state = [*self._warp_state(slots, deciding), *memory]
            for array, earlier in zip(state, saved, strict=False):
                control.work += array.nbytes // BYTES_PER_WORK
                if not np.array_equal(array, earlier):
                    break
            else:
                if saved:
                    return True
            if control.work > last_work and trip > FEWEST_TRIPS:
                break
            if trip.bit_count() == 1:
                saved = [array.copy() for array in state]
        return False

    def _warp_state(self, slots: Sequence[int], deciding: ControlSlice) -> Iterator[NDArray[Any]]:
        engine, numbers = self.engine, self._warp_numbers(slots)
        warps = engine.state.warps[numbers]
        for field in (Warp.status, Warp.pc, Warp.active, Warp.parked, Warp.sleeping, Warp.spins):
            yield column(warps, field)
        yield engine.pcs_of_lanes(numbers)
        for register in deciding.registers - engine.code.temporaries:
            if engine.code.places[register] >= 0:
                yield engine.read_register_of_all(register)[numbers]

    def _run_one_warp(self, slot: int) -> None:
        engine = self.engine
        number = self._longest_running([slot], WarpStatus.READY)
        engine.control.skips_barriers = True
        while number is not None and engine.run_warp(number, SLICE) and not engine.control.stop:
            self.on_slice()

    def _run_group(self, slot: int) -> None:
        """A group that polls may be waiting for another, so then the others run too."""
        while not (self._run(slot, SLICE) or (self._polls(slot) and self._run_others(slot))):
            if self.engine.control.stop:
                return
            self.on_slice()

    def _run_others(self, slot: int) -> bool:
        """Gives whether one of them ends. Those that poll share a slice, to keep this quick."""
        resident = self._resident_slots()
        share = SLICE // len(resident) + 1
        return any(
            self._run(other, share) or (not self._polls(other) and self._run(other, SLICE))
            for other in resident
            if other != slot
        )

    def _run(self, slot: int, steps: int) -> bool:
        """Gives whether the group has ended."""
        column(self._warps(slot), Warp.has_polled)[:] = 0
        return bool(self.engine.finish_group(slot, steps))

    def _polls(self, slot: int) -> bool:
        return bool(column(self._warps(slot), Warp.has_polled).any())

    def _resident_slots(self) -> list[int]:
        return list(map(int, np.flatnonzero(column(self.engine.state.slots, Slot.group) >= 0)))

    def _warps(self, slot: int) -> Table[Warp]:
        count = self.engine.warps_per_group
        return self.engine.state.warps[slot * count : (slot + 1) * count]

    def _warp_numbers(self, slots: Sequence[int]) -> NDArray[np.int64]:
        count = self.engine.warps_per_group
        return (np.array(slots, np.int64)[:, None] * count + np.arange(count)).reshape(-1)

    def _longest_running(self, slots: Sequence[int], *statuses: WarpStatus) -> int | None:
        numbers, warps = self._warp_numbers(slots), self.engine.state.warps
        wanted = statuses or (WarpStatus.READY, WarpStatus.AT_BARRIER)
        numbers = numbers[np.isin(column(warps, Warp.status)[numbers], wanted)]
        return int(numbers[column(warps, Warp.steps)[numbers].argmax()]) if numbers.size else None

    def _earliest_pc(self, slots: Sequence[int]) -> int:
        """Of any lane that has not returned."""
        engine, numbers = self.engine, self._warp_numbers(slots)
        warps = engine.state.warps[numbers]
        has_item = column(warps, Warp.lanes)[:, None] >> np.arange(engine.lanes) & 1
        pcs = np.where(has_item, engine.pcs_of_lanes(numbers), column(warps, Warp.pc)[:, None])
        return int(pcs.min())

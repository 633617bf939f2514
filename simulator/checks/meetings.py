"""Work-items that reach one barrier must do so in the same trip of each loop, with the same flags.

The engine sees only that they wait at the same pc.
"""

from typing import NamedTuple

from simtlab.simulator.checks.pages import clear_part, lazy_integers
from simtlab.simulator.checks.records import Problem, Records, record
from simtlab.simulator.checks.registers import ShadowOperand, ShadowWarp, record_lane, value_of
from simtlab.simulator.checks.steps import Plan, Step
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import Integers, Row, Table, native, new_table
from simtlab.simulator.native.primitives import has_lane, lane_bit, lowest_lane


class Meeting(Row):
    """The barrier at which a group is gathering."""

    pc: int  # These three describe the first to arrive.
    item: int  # -1 until then
    flags: int
    straggler: int  # The lowest work-item that came in another trip, or -1
    loop: int  # Of which
    is_out_of_step: bool  # From then on nothing is compared.


class Meetings(NamedTuple):
    slots: Table[Meeting]
    trips: Integers  # [slot, loop, item]
    outer_loops: Integers  # [loop], as in the Plan


def track_meetings(engine: Engine, plan: Plan) -> Meetings:
    slots, items = engine.state.slots.size, engine.warps_per_group * engine.lanes
    trips = lazy_integers(slots, plan.outer_loops.size, items)
    return Meetings(new_table(Meeting, slots), trips, plan.outer_loops)


@native
def start_meetings(meetings: Meetings, slot: int) -> None:
    meeting = meetings.slots[slot]
    meeting.item = meeting.straggler = -1
    meeting.is_out_of_step = False
    clear_part(meetings.trips, slot)


@native
def count_trips(meetings: Meetings, warp: ShadowWarp, edge: int, lanes: int) -> None:
    """These lanes take an edge: see `Step.edge`."""
    if edge:
        trips = meetings.trips[warp.slot, abs(edge), warp.first_item :]
        for lane in range(warp.lanes):
            counted = trips[lane] + 1 if edge > 0 else 0
            trips[lane] = counted if has_lane(lanes, lane) else trips[lane]


@native
def arrive(meetings: Meetings, warp: ShadowWarp, step: Step, event: Event, flags: int) -> None:
    meeting = meetings.slots[warp.slot]
    if meeting.item < 0:
        meeting.pc, meeting.flags = event.pc, flags
        meeting.item = warp.first_item + lowest_lane(event.mask)
    loop = step.loop if meeting.pc == event.pc else 0
    while loop:
        trips, differing = meetings.trips[warp.slot, loop], 0
        for lane in range(warp.lanes):
            differing |= (
                lane_bit(lane) if trips[warp.first_item + lane] != trips[meeting.item] else 0
            )
        if differing & event.mask:
            item = warp.first_item + lowest_lane(differing & event.mask)
            if meeting.straggler < 0 or item <= meeting.straggler:
                meeting.straggler, meeting.loop = item, loop
        loop = meetings.outer_loops[loop]


@native
def compare_flags(
    meetings: Meetings, records: Records, warp: ShadowWarp, event: Event, flags: ShadowOperand
) -> bool:
    """Gives whether any lane's differ from those of the first to arrive."""
    meeting, differ = meetings.slots[warp.slot], False
    for lane in range(warp.lanes * (meeting.pc == event.pc and not meeting.is_out_of_step)):
        if has_lane(event.mask, lane) and value_of(warp, event, flags, lane, 0) != meeting.flags:
            row = record_lane(records, Problem.DIFFERENT_FLAGS, event.pc, event.pc, warp, lane)
            row.other_group, row.other_item, differ = warp.group, meeting.item, True
    return differ


@native
def end_meeting(
    meetings: Meetings, records: Records, slot: int, group: int, is_divergent: bool
) -> None:
    meeting = meetings.slots[slot]
    if meeting.straggler >= 0 and not (is_divergent or meeting.is_out_of_step):
        low, high = min(meeting.item, meeting.straggler), max(meeting.item, meeting.straggler)
        row = record(records, Problem.DIFFERENT_TRIPS, meeting.pc, meeting.pc, group, low)
        row.other_group, row.other_item = group, high
        row.number = meetings.trips[slot, meeting.loop, low]
        row.other_number = meetings.trips[slot, meeting.loop, high]
    meeting.is_out_of_step |= is_divergent or meeting.straggler >= 0
    meeting.item = meeting.straggler = -1

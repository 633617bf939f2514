"""Bytes that are reached in two ways which a compiler may assume never meet (C99 6.5p7, 6.7.3.1).

One is through two parameters, of which one is `restrict`. The other is a store that is read back
through an incompatible type. The plan and the arguments rule both out for nearly every array, and
only the rest get a shadow.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from simtlab.ir.points_to import Target
from simtlab.ir.types import AddressSpace
from simtlab.simulator.checks.pages import lazy_table
from simtlab.simulator.checks.race_shadows import Races
from simtlab.simulator.checks.records import Problem
from simtlab.simulator.checks.registers import ShadowWarp, WarpAccess, offset_in, record_lane
from simtlab.simulator.checks.steps import KnownUse, Plan, Step
from simtlab.simulator.checks.witnesses import make_witness, pc_of
from simtlab.simulator.checks.zones import Zone
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.pointers import make_pointer
from simtlab.simulator.engine.registers import round_up
from simtlab.simulator.native import Int32, Row, Table, native, new_table, unpack
from simtlab.simulator.native.primitives import first_lanes, lowest_lane, without_lowest_lane


class AliasCell(Row):
    write: int  # The latest, as a witness
    read: Int32  # The pcs, plus one, of reads through two different parameters
    other_read: Int32


class AliasArea(Row):
    """One for each allocation. Those of one zone share their cells."""

    has_cells: bool
    first_cell: int
    shift: int  # A cell has 2 ** this bytes.
    offset: int  # These three are in bytes.
    slot_stride: int
    item_stride: int


class Aliases(NamedTuple):
    areas: Table[AliasArea]
    cells: Table[AliasCell]


def watch_aliases(
    engine: Engine, plan: Plan, zones: list[Zone], numbers: Mapping[Target, int]
) -> Aliases:
    """`numbers` has the allocation of each target."""
    uses: dict[int, set[KnownUse]] = defaultdict(set)
    for use in plan.known_uses:
        uses[numbers.get(use.target, 0)].add(use)
    private = [
        Zone(False, region.size, {number: 0})
        for number, region in enumerate(engine.regions)
        if region.space is AddressSpace.PRIVATE and number in uses
    ]
    areas, count = new_table(AliasArea, len(engine.regions)), 0
    slots, items = engine.state.slots.size, engine.launch.ndrange.group_size
    for zone in zones + private:
        own = [use for number in zone.offsets for use in uses.get(number, ())]
        if not _may_clash(own):
            continue
        shift = lowest_lane(math.gcd(*(use.element_size for use in own), *zone.offsets.values()))
        room = round_up(zone.size, 1 << shift)
        item_stride = room * (zone in private)
        slot_stride = item_stride * items or room * zone.is_local
        for number, offset in zone.offsets.items():
            areas[number] = AliasArea(
                has_cells=True,
                first_cell=count,
                shift=shift,
                offset=offset,
                slot_stride=slot_stride,
                item_stride=item_stride,
            )
        count += (slot_stride * slots or room) >> shift
    return Aliases(areas, lazy_table(AliasCell, count))


def _may_clash(uses: Sequence[KnownUse]) -> bool:
    return any(
        (write.target is not use.target and (write.is_restrict or use.is_restrict))
        or (write.scalar and use.scalar and write.scalar != use.scalar and not use.writes)
        for write in uses
        if write.writes
        for use in uses
    )


@native
def check_aliases(
    aliases: Aliases, races: Races, warp: ShadowWarp, step: Step, access: WarpAccess
) -> None:
    area, layout = aliases.areas[access.allocation], races.order.layout
    clock, remaining = races.order.clocks[warp.slot], access.mask
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        item, offset = warp.first_item + lane, offset_in(access, lane)
        start = area.offset + warp.slot * area.slot_stride + item * area.item_stride + offset
        present = make_witness(layout, clock.group, clock.time, item, access.pc)
        since = make_witness(layout, clock.group, max(clock.last_barrier, clock.last_wait), 0, 0)
        problem = other_pc = 0
        for index in range(start >> area.shift, (start + access.size - 1 >> area.shift) + 1):
            cell = aliases.cells[area.first_cell + index]
            writer = pc_of(layout, cell.write)
            for pc in (writer, cell.read - 1, cell.other_read - 1):
                if (
                    pc >= 0
                    and (step.writes or pc == writer)
                    and _breaks_restrict(step, races.steps[pc])
                ):
                    problem, other_pc = Problem.RESTRICT_ALIASED.value, pc
            is_own = (
                since <= cell.write <= present | first_lanes(layout.item.shift)
                and unpack(layout.item, cell.write) == item
            )
            if (
                is_own
                and not step.writes
                and step.scalar
                and races.steps[writer].scalar not in (0, step.scalar)
            ):
                problem, other_pc = Problem.TYPE_PUNNED.value, writer
            if step.writes:
                cell.write = present
            elif step.parameter and (
                cell.read == 0 or races.steps[cell.read - 1].parameter == step.parameter
            ):
                cell.read = access.pc + 1
            elif step.parameter:
                cell.other_read = access.pc + 1
        if problem:
            row = record_lane(races.records, problem, access.pc, other_pc, warp, lane)
            row.pointer = make_pointer(access.allocation, offset)


@native
def _breaks_restrict(step: Step, other: Step) -> bool:
    are_known = step.parameter != 0 and other.parameter != 0
    return (
        are_known and step.parameter != other.parameter and (step.is_restrict or other.is_restrict)
    )

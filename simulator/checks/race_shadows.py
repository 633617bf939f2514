"""Reserves the race detector's memory, for the zones and kinds of access that can have a race."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simtlab.simulator.checks.epochs import GLOBAL_FENCE, LOCAL_FENCE
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.checks.ordering import Ordering, keep_order
from simtlab.simulator.checks.pages import lazy_zeros
from simtlab.simulator.checks.records import Records
from simtlab.simulator.checks.steps import WRITING, AccessKind, Plan, Step
from simtlab.simulator.checks.witnesses import (
    VARIED,
    WIDEST_CELL_SHIFT,
    WITNESS_BYTES,
    Witnesses,
    ZoneShadow,
    witnesses_at,
)
from simtlab.simulator.checks.zones import Zone, target_numbers
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.registers import round_up
from simtlab.simulator.native import Bytes, Index, Integers, Row, Table, column, new_table


class Member(Row):
    """Where an allocation lies. Zone 0 stands for all the memory where no race is possible."""

    zone: Index
    offset: int


class Races(NamedTuple):
    order: Ordering
    records: Records
    steps: Table[Step]
    assumed_flags: int  # With VARIED on every write, even equal values race.
    zones: Table[ZoneShadow]
    members: Table[Member]  # [allocation]
    witnesses: Integers  # [zone, AccessKind]: their address, or 0
    pool: Bytes
    uses: Bytes  # [group, item]: what an earlier run has learnt about the watched reads


def watch_races(
    engine: Engine,
    plan: Plan,
    zones: list[Zone],
    records: Records,
    options: CheckOptions,
    uses: Bytes,
) -> Races:
    table = new_table(ZoneShadow, len(zones) + 1)
    members = new_table(Member, len(engine.regions))
    starts = np.zeros((table.size, len(AccessKind)), np.int64)
    kinds_by_allocation = possible_kinds(engine, plan)
    is_alone = engine.launch.ndrange.group_size == 1
    end = WITNESS_BYTES  # So that no start is 0
    for index, zone in enumerate(zones, start=1):
        kinds = set().union(*(kinds_by_allocation[number] for number in zone.offsets))
        if not any(1 << kind & WRITING for kind in kinds) or (zone.is_local and is_alone):
            continue
        for number, offset in zone.offsets.items():
            members[number] = Member(zone=index, offset=offset)
        row, room = table[index], round_up(zone.size, 1 << WIDEST_CELL_SHIFT)
        row.size = room * engine.state.slots.size if zone.is_local else room
        row.is_global, row.slot_stride = not zone.is_local, room * zone.is_local
        row.cell_shift, row.values = WIDEST_CELL_SHIFT, end
        end += row.size
        for kind in kinds:
            starts[index, kind] = end
            end += len(Witnesses._fields) * row.size * WITNESS_BYTES
    pool = lazy_zeros(end)
    column(table, ZoneShadow.values)[:] += pool.ctypes.data
    witnesses = np.where(starts != 0, starts + pool.ctypes.data, 0)
    flags = VARIED if options.same_value_races else 0
    spaces = sum({GLOBAL_FENCE if row.is_global else LOCAL_FENCE for row in table if row.size})
    order = keep_order(engine, plan.steps, spaces)
    return Races(order, records, plan.steps, flags, table, members, witnesses, pool, uses)


def shadows_in_use(races: Races) -> Iterator[Bytes]:
    """The parts of the pool that may be other than zero."""
    for zone, addresses in zip(races.zones, races.witnesses, strict=True):
        parts, array_bytes = (
            [(zone.values, zone.size)],
            WITNESS_BYTES * zone.size >> zone.cell_shift,
        )
        for kind, address in enumerate(addresses):
            if zone.kinds >> kind & 1:
                parts += [(array, array_bytes) for array in witnesses_at(zone, address)]
        yield from (races.pool[at - races.pool.ctypes.data :][:size] for at, size in parts if size)


def possible_kinds(engine: Engine, plan: Plan) -> list[set[AccessKind]]:
    numbers = target_numbers(engine)
    kinds: list[set[AccessKind]] = [set() for _ in engine.regions]
    for target, kind in plan.uses:
        for each in kinds if target is None else [kinds[numbers.get(target, 0)]]:
            each.add(kind)
    return kinds

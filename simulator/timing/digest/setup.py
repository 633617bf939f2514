"""Builds the digester's state for one launch."""

import numpy as np

from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.pointers import make_pointer
from simtlab.simulator.engine.state import Allocation
from simtlab.simulator.native import Table, column, new_integers, new_table, view_as
from simtlab.simulator.timing.banks import make_lanes
from simtlab.simulator.timing.channel import (
    PAGE_ENTRIES,
    Channel,
    Copy,
    Item,
    Line,
    Link,
    Order,
    Receipt,
    Run,
)
from simtlab.simulator.timing.digest import state
from simtlab.simulator.timing.digest.state import Digester, Limits
from simtlab.simulator.timing.encoding import MachineCode
from simtlab.simulator.timing.recorder import make_recorder
from simtlab.simulator.timing.records import Counter, Occupancy, Window
from simtlab.simulator.timing.state import Hardware, Tally
from simtlab.simulator.timing.tables import Operation, Section

# The instructions in a chunk, and in one for every warp
LONGEST_CHUNK, SHORTEST_CHUNK, QUEUED_INSTRUCTIONS = 256, 128, 1 << 14
# Of these, only those that are used take memory.
SHARED_PAGES, MOST_PAGES = 1 << 16, 1 << 22
PATTERNS = 1 << 10
HOST_CACHE_BYTES, MOST_PREFETCHED_BYTES = 1 << 21, 1 << 13
BLOCKS_IN_LEAST_CHUNK = 4


def make_digester(
    engine: Engine,
    code: MachineCode,
    machine: Table[Hardware],
    occupancy: Occupancy,
    window: Window | None,
) -> Digester:
    launch, lanes, tables = engine.launch, engine.lanes, code.tables
    warps, slots = engine.state.warps.size, engine.state.slots.size
    contexts = occupancy.cores_used * occupancy.warps_per_core
    widest = int(column(tables.operations, Operation.size).max())
    lines = lanes * (widest // launch.machine.line_bytes + 2)
    chunk = min(LONGEST_CHUNK, max(SHORTEST_CHUNK, QUEUED_INSTRUCTIONS // contexts))

    # A chunk of one instruction can still pass through a few blocks that have none.
    items = column(tables.sections, Section.end_item) - column(tables.sections, Section.first_item)
    block_entries = 1 + int(items.max()) + code.lined_accesses * lines
    block_pages = 1 + BLOCKS_IN_LEAST_CHUNK * block_entries // (PAGE_ENTRIES - 1)
    shared_pages = min(SHARED_PAGES, 2 * contexts * chunk * (1 + lines) // PAGE_ENTRIES)
    pages = shared_pages + (2 * contexts + chunk) * block_pages
    queued = 2 * occupancy.warps_per_core * (chunk + code.slots)
    is_cached = warps * engine.code.warp_bytes <= HOST_CACHE_BYTES
    prefetched = 0 if is_cached else min(engine.code.warp_bytes, MOST_PREFETCHED_BYTES)
    positions = column(engine.state.allocations, Allocation.position)
    return Digester(
        engine=engine.state,
        start_group=engine.start_group.hook,
        run_warp=engine.run_warp.hook,
        channel=_make_channel(contexts + slots, min(pages, MOST_PAGES)),
        machine=machine,
        limits=Limits(chunk, shared_pages, 1 + lines, prefetched),
        code=tables,
        desk=new_table(state.Desk, 1),
        is_dismissed=new_integers(1),
        cursors=new_table(state.Cursor, warps),
        lane_stretches=np.zeros((warps, lanes), np.int32),
        parked=new_table(Order, warps),
        groups=new_integers(slots),
        parked_counts=new_integers(slots),
        woken=new_integers(warps),
        holdings=new_table(state.Holding, contexts),
        next_pages=np.empty(min(pages, MOST_PAGES), np.int32),
        held=new_table(state.Held, code.slots + 1),
        held_items=new_table(Item, code.slots + 1),
        held_lines=new_table(Line, (code.lined_accesses + 1) * lines),
        origins=positions - make_pointer(np.arange(positions.size), 0),  # type: ignore[arg-type]
        patterns=new_table(state.Pattern, PATTERNS + 1),
        pattern_offsets=new_integers(PATTERNS, lanes),
        pattern_lines=new_table(Line, PATTERNS + 1, lines),
        spill_places=new_integers(lanes),
        lanes=make_lanes(launch.machine, widest),
        counters=new_integers(len(engine.code.instructions) + 1, len(Counter)),
        walked=new_table(Tally, tables.stretches.size),
        recorder=make_recorder(
            window, launch.ndrange.group_count, occupancy.cores_used, lanes, code.sites, queued
        ),
    )


def _make_channel(most_orders: int, pages: int) -> Channel:
    size = 1 << most_orders.bit_length()
    links = new_table(Link, pages * PAGE_ENTRIES)
    return Channel(
        orders=new_table(Order, size),
        receipts=new_table(Receipt, size),
        ordered=new_integers(1),
        delivered=new_integers(1),
        is_halted=new_integers(1),
        links=links,
        runs=view_as(Run, links),
        items=view_as(Item, links),
        lines=view_as(Line, links),
        copies=view_as(Copy, links),
    )

"""Builds the model's state for one launch."""

import numpy as np

from simtlab.ir.types import AddressSpace
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.memory import footprint
from simtlab.simulator.engine.pointers import make_pointer
from simtlab.simulator.engine.registers import round_up
from simtlab.simulator.engine.state import Allocation
from simtlab.simulator.native import Integers, Table, column, new_table, table_of
from simtlab.simulator.timing import state
from simtlab.simulator.timing.banks import make_lanes
from simtlab.simulator.timing.encoding import MachineCode
from simtlab.simulator.timing.occupancy import local_bytes_of_group, static_groups
from simtlab.simulator.timing.plan.code import Unit
from simtlab.simulator.timing.recorder import make_recorder
from simtlab.simulator.timing.records import Cause, Counter, Occupancy, Window
from simtlab.simulator.timing.stamps import NEVER, cycle_of
from simtlab.simulator.timing.state import (
    Cache,
    Context,
    Hardware,
    Hierarchy,
    Ledger,
    Model,
    Scheduler,
    Slot,
)
from simtlab.simulator.timing.tables import Operation, Section

# The most instructions that a warp runs ahead of its timing, and that all warps do together
LONGEST_CHUNK, SHORTEST_CHUNK, QUEUED_INSTRUCTIONS = 256, 128, 1 << 14
SHARED_LINES = 1 << 21
ATOMIC_UNITS = 32
QUANTA_IN_DRAM_LATENCY = 4


def make_model(
    engine: Engine, code: MachineCode, occupancy: Occupancy, window: Window | None
) -> Model:
    launch, table = engine.launch, _machine_table(engine, code, occupancy)
    machine, cores = table[0], occupancy.cores_used
    schedulers, contexts, leaves = _schedulers_and_contexts(machine, occupancy)
    slots = _slots(engine, machine, occupancy, contexts)
    queued = contexts.size * machine.queue_accesses
    pcs, warps = machine.launch_pc + 1, engine.state.warps.size
    positions = column(engine.state.allocations, Allocation.position)
    lanes, groups = launch.machine.lanes, launch.ndrange.group_count
    room = make_lanes(launch.machine, _widest(code))
    return Model(
        engine=engine.state,
        start_group=engine.start_group.hook,
        run_warp=engine.run_warp.hook,
        machine=table,
        clock=new_table(state.Clock, 1),
        code=code.tables,
        schedulers=schedulers,
        trees=np.full((schedulers.size, 2 * leaves), NEVER, np.int64),
        units=_zeros(schedulers.size, len(Unit)),
        contexts=contexts,
        cursors=new_table(state.Cursor, warps),
        lane_stretches=np.zeros((warps, lanes), np.int32),
        runs=new_table(state.Run, contexts.size * machine.queue_runs),
        queued=new_table(state.Queued, queued + 1),
        slot_rows=np.zeros((contexts.size, machine.queue_accesses - 2 * machine.chunk), np.int32),
        scoreboards=_zeros(contexts.size, code.entries),
        slots=slots,
        turns=_zeros(warps),
        copies=_zeros(slots.size, state.EVENTS_PER_SLOT),
        origins=positions - make_pointer(np.arange(positions.size), 0),  # type: ignore[arg-type]
        patterns=new_table(state.Pattern, code.patterns),
        pattern_offsets=_zeros(code.patterns, lanes),
        pattern_segments=_zeros(code.patterns, room.segments.size),
        lanes=room,
        hierarchy=_hierarchy(engine, machine, occupancy, contexts.size, pcs),
        ledger=Ledger(
            core_ticks=_zeros(cores, len(Cause)),
            pc_ticks=_zeros(pcs, len(Cause)),
            counters=_zeros(pcs, len(Counter)),
            issued=new_table(state.Tally, code.tables.operations.size),
            walked=new_table(state.Tally, code.tables.stretches.size),
        ),
        recorder=make_recorder(window, groups, cores, lanes, code.sites, queued // cores),
    )


def _widest(code: MachineCode) -> int:
    return int(column(code.tables.operations, Operation.size).max())


def _data_bytes(engine: Engine) -> int:
    return sum(each.size for each in engine.regions if each.space is not AddressSpace.LOCAL)


def _zeros(*shape: int) -> Integers:
    return np.zeros(shape, np.int64)


def _machine_table(engine: Engine, code: MachineCode, occupancy: Occupancy) -> Table[Hardware]:
    launch, machine = engine.launch, engine.launch.machine
    contexts = occupancy.cores_used * occupancy.warps_per_core
    widest = _widest(code)
    lines_per_access = machine.lanes * (widest // machine.line_bytes + 2)
    chunk = min(LONGEST_CHUNK, max(SHORTEST_CHUNK, QUEUED_INSTRUCTIONS // contexts))
    is_one_socket = occupancy.cores_used <= machine.cores_per_socket

    private_bytes = round_up(footprint(launch).private_bytes, 16)
    slots = int(column(code.tables.sections, Section.slots).max())

    def in_segments(size: int) -> int:
        return max(1, min(size, machine.line_bytes) // machine.segment_bytes)

    numbers = {key: getattr(machine, key) for key in state.PROFILE_NUMBERS}
    numbers["schedulers"] = min(machine.schedulers, occupancy.warps_per_core)
    numbers["latency_spread"] *= min(1, _data_bytes(engine) / max(1, machine.spread_bytes))
    hardware = Hardware(
        is_static=machine.dispatch == "static",
        prefers_lowest=machine.issue_policy == "lowest",
        tick_bits=machine.issue_width.bit_length() - 1,
        contexts_per_slot=min(launch.warps_per_group, machine.warps),
        segments_per_line=in_segments(machine.line_bytes),
        segments_per_fill=in_segments(machine.fill_bytes),
        segments_per_burst=in_segments(machine.dram_burst_bytes),
        stack_bytes=round_up(
            private_bytes + occupancy.spilled_bytes, machine.private_interleave_bytes
        ),
        quantum_cycles=4096
        if is_one_socket
        else 1 + machine.dram_latency // QUANTA_IN_DRAM_LATENCY,
        has_lone_warps=occupancy.warps_per_core * machine.cores_per_socket == 1,
        pipeline_cycles=machine.integer_latency - 1,
        chunk=chunk,
        launch_pc=len(engine.code.instructions),
        queue_runs=code.runs_per_event * chunk + code.longest_remainder + 2,
        queue_accesses=2 * chunk + slots,
        spill_offset=private_bytes,
        block_lines=(1 + code.lined_accesses) * lines_per_access,
        lines_per_access=lines_per_access,
        shared_lines=min(SHARED_LINES, contexts * chunk * lines_per_access),
        **numbers,
    )
    return table_of(Hardware, [hardware])


def _schedulers_and_contexts(
    machine: Hardware, occupancy: Occupancy
) -> tuple[Table[Scheduler], Table[Context], int]:
    """Also the leaves of a scheduler's tree. A core's contexts go round its schedulers."""
    per_core, count = occupancy.warps_per_core, machine.schedulers
    leaves = 1 << (-(-per_core // count) - 1).bit_length()

    schedulers = new_table(state.Scheduler, occupancy.cores_used * count)
    core, index = np.divmod(np.arange(schedulers.size), count)
    column(schedulers, Scheduler.next_cycle)[:] = cycle_of(NEVER)
    column(schedulers, Scheduler.first_context)[:] = core * per_core + index
    column(schedulers, Scheduler.core)[:], column(schedulers, Scheduler.socket)[:] = (
        core,
        core // machine.cores_per_socket,
    )

    contexts = new_table(state.Context, occupancy.cores_used * per_core)
    column(contexts, Context.number)[:] = np.arange(contexts.size)
    core, index = np.divmod(column(contexts, Context.number), per_core)
    column(contexts, Context.core)[:], column(contexts, Context.index_in_core)[:] = core, index
    column(contexts, Context.scheduler)[:], column(contexts, Context.leaf)[:] = (
        core * count + index % count,
        leaves + index // count,
    )
    return schedulers, contexts, leaves


def _slots(
    engine: Engine, machine: Hardware, occupancy: Occupancy, contexts: Table[Context]
) -> Table[Slot]:
    """Slots go round the cores, as the first groups do under dynamic dispatch."""
    slots = new_table(state.Slot, engine.state.slots.size)
    index, core = np.divmod(np.arange(slots.size), occupancy.cores_used)
    column(slots, Slot.core)[:] = core
    column(slots, Slot.first_context)[:] = (
        core * occupancy.warps_per_core + index * machine.contexts_per_slot
    )
    place = column(contexts, Context.index_in_core) // machine.contexts_per_slot
    column(contexts, Context.slot)[:] = place * occupancy.cores_used + column(
        contexts, Context.core
    )

    if machine.is_static:
        groups = static_groups(engine.launch)
        column(slots, Slot.next_group)[:] = [each.start for each in groups]
        column(slots, Slot.end_group)[:] = [each.stop for each in groups]
    column(slots, Slot.group_step)[:] = occupancy.groups_per_core
    return slots


def _hierarchy(
    engine: Engine, machine: Hardware, occupancy: Occupancy, contexts: int, pcs: int
) -> Hierarchy:
    cores = occupancy.cores_used
    sockets = -(-cores // machine.cores_per_socket)
    first_level_bytes = machine.cache_bytes
    if machine.cache_holds_local_memory:
        first_level_bytes -= occupancy.groups_per_core * local_bytes_of_group(engine.launch)

    # A hashed cache that is several times larger than the data acts like any larger one.
    data_bytes = _data_bytes(engine) + contexts * machine.lanes * machine.stack_bytes
    enough = 4 * data_bytes + (1 << 16)

    def cache(count: int, size: int, ways: int) -> Cache:
        size = min(size, enough) if machine.hashes_sets else size
        ways = min(ways, max(1, size // machine.line_bytes))
        sets = max(1, size // (machine.line_bytes * ways))
        return Cache(new_table(state.Way, count, sets, ways), machine.hashes_sets)

    def resources(count: int) -> Table[state.Resource]:
        return new_table(state.Resource, count)

    return Hierarchy(
        request=new_table(state.Request, 1),
        cores=new_table(state.Core, cores),
        sockets=new_table(state.Socket, sockets),
        load_store_units=resources(cores),
        constant_caches=resources(cores),
        loads_in_flight=_zeros(cores, machine.outstanding_loads),
        cache_ports=resources(sockets),
        misses_in_flight=_zeros(sockets, machine.miss_registers),
        links=resources(sockets),
        shared=resources(len(state.Shared)),
        atomic_units=resources(ATOMIC_UNITS),
        dram_banks=resources(machine.dram_banks),
        open_rows=np.full(machine.dram_banks, -1, np.int64),
        dma_engines=_zeros(machine.dma_engines),
        first_level=cache(sockets, first_level_bytes, machine.cache_ways),
        second_level=cache(1, machine.l2_bytes, machine.l2_ways),
        lines=new_table(state.Line, machine.shared_lines + contexts * machine.block_lines),
        shares=np.zeros(pcs),
    )

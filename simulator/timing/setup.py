"""Builds the model's state for one launch."""

import numpy as np

from simtlab.ir.types import AddressSpace
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.memory import footprint
from simtlab.simulator.engine.pointers import make_pointer
from simtlab.simulator.engine.registers import round_up
from simtlab.simulator.engine.state import Integers, Row, Table
from simtlab.simulator.machine import SETTINGS
from simtlab.simulator.timing import state
from simtlab.simulator.timing.banks import make_lanes
from simtlab.simulator.timing.occupancy import local_bytes_of_group
from simtlab.simulator.timing.pricing import Prices
from simtlab.simulator.timing.recorder import make_recorder
from simtlab.simulator.timing.records import Cause, Counter, Occupancy, Window
from simtlab.simulator.timing.stamps import NEVER, cycle_of
from simtlab.simulator.timing.state import Cache, Hierarchy, Ledger, Model

# The most instructions that a warp runs ahead of its timing, and that all warps do together
LONGEST_CHUNK, SHORTEST_CHUNK, QUEUED_INSTRUCTIONS = 256, 48, 1 << 14
SHARED_LINES = 1 << 21
ATOMIC_UNITS = 32
EPOCHS_IN_DRAM_LATENCY = 4


def make_model(
    engine: Engine, prices: Prices, occupancy: Occupancy, window: Window | None
) -> Model:
    launch, table = engine.launch, _machine_table(engine, prices, occupancy)
    machine, cores = table[0], occupancy.cores_used
    schedulers, contexts, leaves = _schedulers_and_contexts(machine, occupancy)
    slots = _slots(engine, machine, occupancy, contexts)
    clock = np.zeros(1, state.CLOCK)
    clock["free_line"] = -1
    queued = contexts.size * (machine["chunk"] + state.LAUNCHER_PCS)
    positions = engine.state.allocations["position"]
    lanes, groups = launch.machine.lanes, launch.ndrange.group_count
    room = make_lanes(launch.machine, int(engine.state.instructions["size"].max()))
    return Model(
        engine=engine.state,
        hook=engine.entry.hook,
        machine=table,
        clock=clock,
        prices=prices.table,
        schedulers=schedulers,
        trees=np.full((schedulers.size, 2 * leaves), NEVER, np.int64),
        units=_zeros(schedulers.size, len(state.Unit)),
        contexts=contexts,
        queues=np.empty(queued, state.ENTRY),
        scoreboards=_zeros(contexts.size, prices.registers),
        trips=_zeros(contexts.size, prices.trip_counters),
        slots=slots,
        turns=_zeros(engine.state.warps.size),
        events=_zeros(slots.size, state.EVENTS_PER_SLOT),
        origins=positions - make_pointer(np.arange(positions.size), 0),  # type: ignore[arg-type]
        patterns=np.zeros(prices.accesses, state.PATTERN),
        pattern_offsets=_zeros(prices.accesses, lanes),
        pattern_segments=_zeros(prices.accesses, room.segments.size),
        lanes=room,
        hierarchy=_hierarchy(engine, machine, occupancy, contexts.size, prices.table.size),
        ledger=Ledger(
            core_ticks=_zeros(cores, len(Cause)),
            pc_ticks=_zeros(prices.table.size, len(Cause)),
            counters=_zeros(prices.table.size, len(Counter)),
        ),
        recorder=make_recorder(window, groups, cores, lanes, prices.accesses, queued // cores),
    )


def _zeros(*shape: int) -> Integers:
    return np.zeros(shape, np.int64)


def _machine_table(engine: Engine, prices: Prices, occupancy: Occupancy) -> Table:
    launch, machine = engine.launch, engine.launch.machine
    contexts = occupancy.cores_used * occupancy.warps_per_core
    widest = int(engine.state.instructions["size"].max())
    lines_per_access = machine.lanes * (widest // machine.line_bytes + 2)
    chunk = min(LONGEST_CHUNK, max(SHORTEST_CHUNK, QUEUED_INSTRUCTIONS // contexts))
    is_one_socket = occupancy.cores_used <= machine.cores_per_socket

    def in_segments(size: int) -> int:
        return max(1, min(size, machine.line_bytes) // machine.segment_bytes)

    values = {key: getattr(machine, key) for key in SETTINGS} | {
        "is_static": machine.dispatch == "static",
        "prefers_lowest": machine.issue_policy == "lowest",
        "tick_bits": machine.issue_width.bit_length() - 1,
        "schedulers": min(machine.schedulers, occupancy.warps_per_core),
        "contexts_per_slot": min(launch.warps_per_group, machine.warps),
        "segments_per_line": in_segments(machine.line_bytes),
        "segments_per_fill": in_segments(machine.fill_bytes),
        "segments_per_burst": in_segments(machine.dram_burst_bytes),
        "stack_bytes": round_up(footprint(launch).private_bytes, machine.private_interleave_bytes),
        "epoch_cycles": 4096
        if is_one_socket
        else 1 + machine.dram_latency // EPOCHS_IN_DRAM_LATENCY,
        "has_lone_warps": occupancy.warps_per_core * machine.cores_per_socket == 1,
        # The part of a load's latency that lies before and after the unit, as for any instruction
        "pipeline_cycles": machine.integer_latency - 1,
        "chunk": chunk,
        "lines_per_access": lines_per_access,
        "shared_lines": min(SHARED_LINES, contexts * chunk * lines_per_access),
    }
    numbers = {key: value for key, value in values.items() if not isinstance(value, str)}
    fields = [(key, "f8" if isinstance(value, float) else "i8") for key, value in numbers.items()]
    return np.array([tuple(numbers.values())], np.dtype(fields, align=True))


def _schedulers_and_contexts(machine: Row, occupancy: Occupancy) -> tuple[Table, Table, int]:
    """Also the leaves of a scheduler's tree. A core's contexts go round its schedulers."""
    per_core, count = occupancy.warps_per_core, int(machine["schedulers"])
    leaves = 1 << (-(-per_core // count) - 1).bit_length()

    schedulers = np.zeros(occupancy.cores_used * count, state.SCHEDULER)
    core, index = np.divmod(np.arange(schedulers.size), count)
    schedulers["next_cycle"] = cycle_of(NEVER)
    schedulers["first_context"] = core * per_core + index
    schedulers["core"], schedulers["socket"] = core, core // machine["cores_per_socket"]

    contexts = np.zeros(occupancy.cores_used * per_core, state.CONTEXT)
    contexts["number"] = np.arange(contexts.size)
    core, index = np.divmod(contexts["number"], per_core)
    contexts["core"], contexts["index_in_core"] = core, index
    contexts["scheduler"], contexts["leaf"] = core * count + index % count, leaves + index // count
    return schedulers, contexts, leaves


def _slots(engine: Engine, machine: Row, occupancy: Occupancy, contexts: Table) -> Table:
    """Slots go round the cores, as the first groups do under dynamic dispatch."""
    slots = np.zeros(engine.state.slots.size, state.SLOT)
    index, core = np.divmod(np.arange(slots.size), occupancy.cores_used)
    slots["core"] = core
    slots["first_context"] = core * occupancy.warps_per_core + index * machine["contexts_per_slot"]
    place = contexts["index_in_core"] // machine["contexts_per_slot"]
    contexts["slot"] = place * occupancy.cores_used + contexts["core"]

    # Under static dispatch each core has a contiguous range, which goes round its slots.
    share, extra = divmod(engine.launch.ndrange.group_count, occupancy.cores_used)
    first = core * share + np.minimum(core, extra)
    slots["next_group"], slots["end_group"] = first + index, first + share + (core < extra)
    slots["group_step"] = occupancy.groups_per_core
    return slots


def _hierarchy(
    engine: Engine, machine: Row, occupancy: Occupancy, contexts: int, pcs: int
) -> Hierarchy:
    cores = occupancy.cores_used
    sockets = -(-cores // int(machine["cores_per_socket"]))
    first_level_bytes = int(machine["cache_bytes"])
    if machine["cache_holds_local_memory"]:
        first_level_bytes -= occupancy.groups_per_core * local_bytes_of_group(engine.launch)

    # A hashed cache that is several times larger than the data acts like any larger one.
    data_bytes = sum(each.size for each in engine.regions if each.space is not AddressSpace.LOCAL)
    data_bytes += contexts * machine["lanes"] * machine["stack_bytes"]
    enough = 4 * data_bytes + (1 << 16)

    def cache(count: int, size: int, ways: int) -> Cache:
        size = min(size, enough) if machine["hashes_sets"] else size
        ways = min(ways, max(1, size // machine["line_bytes"]))
        sets = max(1, size // (machine["line_bytes"] * ways))
        return Cache(np.zeros((count, sets, ways), state.WAY), int(machine["hashes_sets"]))

    def resources(count: int) -> Table:
        return np.zeros(count, state.RESOURCE)

    return Hierarchy(
        request=np.zeros(1, state.REQUEST),
        cores=np.zeros(cores, state.CORE),
        sockets=np.zeros(sockets, state.SOCKET),
        load_store_units=resources(cores),
        loads_in_flight=_zeros(cores, machine["outstanding_loads"]),
        cache_ports=resources(sockets),
        misses_in_flight=_zeros(sockets, machine["miss_registers"]),
        links=resources(sockets),
        shared=resources(len(state.Shared)),
        atomic_units=resources(ATOMIC_UNITS),
        dram_banks=resources(machine["dram_banks"]),
        open_rows=np.full(machine["dram_banks"], -1, np.int64),
        dma_engines=_zeros(machine["dma_engines"]),
        first_level=cache(sockets, first_level_bytes, machine["cache_ways"]),
        second_level=cache(1, machine["l2_bytes"], machine["l2_ways"]),
        lines=np.empty(
            machine["shared_lines"] + contexts * machine["lines_per_access"], state.LINE
        ),
        shares=np.zeros(pcs),
    )

"""Builds the model's state for one launch."""

import math
from typing import NamedTuple

import numpy as np

from simtlab.ir.types import AddressSpace
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.memory import footprint
from simtlab.simulator.engine.registers import round_up
from simtlab.simulator.machine import Machine
from simtlab.simulator.native import Hook, Integers, Table, column, new_integers, new_table
from simtlab.simulator.native.primitives import address_of
from simtlab.simulator.timing import state
from simtlab.simulator.timing.channel import EVENTS_PER_SLOT
from simtlab.simulator.timing.digest.state import Digester
from simtlab.simulator.timing.encoding import MachineCode
from simtlab.simulator.timing.occupancy import find_occupancy, local_bytes_of_group, static_groups
from simtlab.simulator.timing.plan.code import Unit
from simtlab.simulator.timing.records import Counter, Occupancy
from simtlab.simulator.timing.stamps import CAUSE, NEVER, cycle_of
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

ATOMIC_UNITS = 32
QUANTA_IN_DRAM_LATENCY = 4


class Sample(NamedTuple):
    """A part of a launch, to be timed as if it were the whole."""

    groups: Integers  # In order of dispatch. If that is static, equally many for each slot in turn.
    cores: int  # With fewer than the launch has, they get their share of all that cores share,
    is_ideal: bool = False  # or else all of that, and a DRAM that is as quick as the L2.


def make_model(
    engine: Engine,
    code: MachineCode,
    occupancy: Occupancy,
    digester: Digester,
    serve: Hook[[int, int]],
    sample: Sample | None,
) -> Model:
    machine, cores, ndrange = digester.machine[0], occupancy.cores_used, engine.launch.ndrange
    schedulers, contexts = _schedulers_and_contexts(machine, occupancy)
    slots = _slots(engine, machine, occupancy, contexts)
    scoreboards = new_integers(contexts.size, code.entries)
    column(contexts, Context.scoreboard)[:] = _row_addresses(scoreboards)
    pcs = machine.launch_pc + 1
    return Model(
        geometry=engine.state.geometry,
        global_size=np.array(ndrange.global_size, np.int64),
        local_size=np.array(ndrange.local_size, np.int64),
        sample=sample.groups if sample else new_integers(0),
        sample_starts=new_integers(sample.groups.size if sample else 0),
        channel=digester.channel,
        serve=serve,
        machine=digester.machine,
        clock=new_table(state.Clock, 1),
        operations=code.tables.operations,
        schedulers=schedulers,
        waiting=_waiting_rooms(machine, schedulers),
        units=new_integers(schedulers.size * len(Unit)),
        contexts=contexts,
        scoreboards=scoreboards,
        slots=slots,
        turns=new_integers(engine.state.warps.size),
        copies=new_integers(slots.size, EVENTS_PER_SLOT),
        hierarchy=_hierarchy(engine, machine, occupancy, contexts.size, pcs),
        ledger=Ledger(
            pc_waits=new_integers(pcs * CAUSE.limit),
            core_waits=new_integers(cores * CAUSE.limit),
            counters=new_integers(pcs, len(Counter)),
            issued=new_table(state.Tally, code.tables.operations.size),
        ),
        recorder=digester.recorder,
    )


def _waiting_rooms(machine: Hardware, schedulers: Table[Scheduler]) -> Integers:
    leaves = machine.leaves
    rooms = new_integers(schedulers.size, 3 * leaves + machine.wheel_cycles)
    rooms[:, : 3 * leaves] = NEVER
    starts = (Scheduler.stamps, 0), (Scheduler.tree, leaves), (Scheduler.wheel, 3 * leaves)
    for field, start in starts:
        column(schedulers, field)[:] = _row_addresses(rooms[:, start:])
    return rooms


def _row_addresses(array: Integers) -> Integers:
    return address_of(array) + np.arange(len(array), dtype=np.int64) * array.strides[0]


def data_bytes_of(engine: Engine) -> int:
    return sum(each.size for each in engine.regions if each.space is not AddressSpace.LOCAL)


def machine_table(
    engine: Engine, code: MachineCode, occupancy: Occupancy, sample: Sample | None
) -> Table[Hardware]:
    launch, machine = engine.launch, engine.launch.machine
    is_one_socket = occupancy.cores_used <= machine.cores_per_socket

    private_bytes = round_up(footprint(launch).private_bytes, 16)

    def in_segments(size: int) -> int:
        return max(1, min(size, machine.line_bytes) // machine.segment_bytes)

    numbers = {key: getattr(machine, key) for key in state.PROFILE_NUMBERS}
    numbers["schedulers"] = min(machine.schedulers, occupancy.warps_per_core)
    numbers["latency_spread"] *= min(1, data_bytes_of(engine) / max(1, machine.spread_bytes))
    leaves = 1 << (-(-occupancy.warps_per_core // numbers["schedulers"]) - 1).bit_length()
    if sample:
        numbers |= _shared_parts(machine, sample, find_occupancy(launch).cores_used)
    table = new_table(Hardware, 1)
    table[0] = Hardware(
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
        leaves=leaves,
        wheel_cycles=state.WHEEL_CYCLES * (machine.issue_policy == "lowest" and 1 < leaves <= 64),
        takes_turns=launch.warps_per_group > machine.warps,
        group_count=sample.groups.size if sample else launch.ndrange.group_count,
        launch_pc=len(engine.code.instructions),
        launcher_end=code.tables.sections[0].end,
        spill_offset=private_bytes,
        **numbers,
    )
    return table


def _shared_parts(machine: Machine, sample: Sample, cores: int) -> dict[str, float]:
    if sample.is_ideal:
        return {
            "dram_latency": machine.l2_latency,
            "dram_bytes_per_cycle": max(machine.dram_bytes_per_cycle, machine.l2_bytes_per_cycle),
            "dram_row_miss_cycles": 0,
        }
    share = sample.cores / cores
    return {
        "l2_bytes": math.ceil(machine.l2_bytes * share),
        "l2_bytes_per_cycle": machine.l2_bytes_per_cycle * share,
        "dram_bytes_per_cycle": machine.dram_bytes_per_cycle * share,
        "dram_banks": math.ceil(machine.dram_banks * share),
        "dma_engines": math.ceil(machine.dma_engines * share),
        "dispatch_interval": machine.dispatch_interval / share,
        "atomic_cycles": machine.atomic_cycles / share,
    }


def _schedulers_and_contexts(
    machine: Hardware, occupancy: Occupancy
) -> tuple[Table[Scheduler], Table[Context]]:
    """A core's contexts go round its schedulers."""
    per_core, count = occupancy.warps_per_core, machine.schedulers

    schedulers = new_table(state.Scheduler, occupancy.cores_used * count)
    core, index = np.divmod(np.arange(schedulers.size), count)
    column(schedulers, Scheduler.next_cycle)[:] = cycle_of(NEVER)
    column(schedulers, Scheduler.first_unit)[:] = np.arange(schedulers.size) * len(Unit)
    column(schedulers, Scheduler.first_context)[:] = core * per_core + index
    column(schedulers, Scheduler.core)[:], column(schedulers, Scheduler.socket)[:] = (
        core,
        core // machine.cores_per_socket,
    )

    contexts = new_table(state.Context, occupancy.cores_used * per_core)
    column(contexts, Context.number)[:] = np.arange(contexts.size)
    core, index = np.divmod(column(contexts, Context.number), per_core)
    column(contexts, Context.core)[:], column(contexts, Context.index_in_core)[:] = core, index
    column(contexts, Context.scheduler)[:], column(contexts, Context.position)[:] = (
        core * count + index % count,
        index // count,
    )
    return schedulers, contexts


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
        if machine.group_count < engine.launch.ndrange.group_count:
            each = machine.group_count // slots.size
            groups = [range(n * each, (n + 1) * each) for n in range(slots.size)]
        column(slots, Slot.next_group)[:] = [each.start for each in groups]
        column(slots, Slot.end_group)[:] = [each.stop for each in groups]
        column(slots, Slot.group_step)[:] = groups[0].step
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
    data_bytes = data_bytes_of(engine) + contexts * machine.lanes * machine.stack_bytes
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
        loads_in_flight=new_integers(cores, machine.outstanding_loads),
        cache_ports=resources(sockets),
        misses_in_flight=new_integers(sockets, machine.miss_registers),
        links=resources(sockets),
        shared=resources(len(state.Shared)),
        atomic_units=resources(ATOMIC_UNITS),
        dram_banks=resources(machine.dram_banks),
        open_rows=np.full(machine.dram_banks, -1, np.int64),
        dma_engines=new_integers(machine.dma_engines),
        first_level=cache(sockets, first_level_bytes, machine.cache_ways),
        second_level=cache(1, machine.l2_bytes, machine.l2_ways),
        shares=np.zeros(pcs),
    )

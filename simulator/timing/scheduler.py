"""The model's main loop.

Within a socket, events run in exact order of time. Sockets meet only in the second-level cache and
DRAM, so each runs on its own for a *quantum*, a fraction of DRAM's latency, which keeps its data in
the host's cache.
"""

from simtlab.simulator.native import native, native_apart, native_inline
from simtlab.simulator.native.primitives import (
    address_of,
    as_index,
    either,
    prefetch_range,
    read_i64,
)
from simtlab.simulator.timing.channel import ENTRY_BYTES
from simtlab.simulator.timing.dispatch import start_next_group
from simtlab.simulator.timing.issue import run_context
from simtlab.simulator.timing.stamps import NEVER, cycle_of, stamp
from simtlab.simulator.timing.state import Model, Progress
from simtlab.simulator.timing.waiting import choose_context, publish_to

# With more, a socket's data has left the host's cache before its next quantum.
MOST_CACHED_CONTEXTS = 512
MOST_PREFETCHED = 512  # Bytes of a scoreboard


@native
def run_model(model: Model) -> int:
    """Go on until `Clock.work_limit` at the latest, and give the Progress."""
    machine, clock = model.machine[0], model.clock[0]
    clock.quantum = max(clock.quantum, machine.launch_cycles)
    while clock.slots_started < model.slots.size:
        start_next_group(model, clock.slots_started, stamp(machine.launch_cycles, 0))
        clock.slots_started += 1
    while True:
        while clock.socket < model.hierarchy.sockets.size:
            if model.contexts.size > MOST_CACHED_CONTEXTS:
                _prefetch_sockets(model, clock.socket)
            if not _run_socket(model, clock.socket):
                return int(clock.progress)
            clock.socket += 1
        earliest = cycle_of(NEVER)
        for number in range(model.schedulers.size):
            earliest = min(earliest, model.schedulers[number].next_cycle)
        if earliest == cycle_of(NEVER):
            return Progress.COMPLETE.value
        if earliest > clock.last_cycle:
            return Progress.OUT_OF_CYCLES.value
        clock.socket, clock.quantum = 0, earliest


@native_apart
def _prefetch_sockets(model: Model, socket: int) -> None:
    """The contexts that will run in the next socket, and what those of this one point to."""
    machine = model.machine[0]
    horizon = stamp(model.clock[0].quantum + machine.quantum_cycles, 0)
    per_socket, size = machine.cores_per_socket * machine.schedulers, model.contexts.strides[0]
    for number in range(socket * per_socket, min((socket + 2) * per_socket, model.schedulers.size)):
        scheduler = model.schedulers[as_index(number)]
        for position in range(machine.leaves):
            if read_i64(scheduler.stamps, position) >= horizon:
                continue
            index = as_index(scheduler.first_context + position * machine.schedulers)
            if scheduler.socket != socket:
                prefetch_range(address_of(model.contexts) + index * size, size)
                continue
            context = model.contexts[index]
            prefetch_range(context.scoreboard, min(model.scoreboards.strides[0], MOST_PREFETCHED))
            prefetch_range(
                address_of(model.channel.links) + context.entry * ENTRY_BYTES, 4 * ENTRY_BYTES
            )
        if scheduler.socket != socket:
            prefetch_range(scheduler.tree, 8 * (2 * machine.leaves + machine.wheel_cycles))


@native_inline
def _run_socket(model: Model, socket: int) -> bool:
    """To the end of the quantum. Gives False if Python must look up first."""
    machine, schedulers = model.machine[0], model.schedulers
    horizon = model.clock[0].quantum + machine.quantum_cycles
    per_socket = machine.cores_per_socket * machine.schedulers
    first = as_index(socket * per_socket)
    end = min(first + per_socket, schedulers.size)
    while True:
        number, now = first, schedulers[first].next_cycle
        for other in range(first + 1, end):
            cycle = schedulers[as_index(other)].next_cycle
            number, now = either(cycle < now, other, number), either(cycle < now, cycle, now)
        if now >= horizon:
            return True
        scheduler = schedulers[as_index(number)]
        chosen, scheduler.resumed = scheduler.resumed, -1
        context = model.contexts[
            as_index(chosen if chosen >= 0 else choose_context(machine, scheduler))
        ]
        if not run_context(model, scheduler, context, horizon):
            scheduler.resumed = context.number
            return False
        publish_to(machine, scheduler, context)

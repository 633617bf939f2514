"""Groups and their warps: dispatch, turns on the contexts, barriers and the end."""

from simtlab.simulator.native import native, native_apart
from simtlab.simulator.native.primitives import first_lanes
from simtlab.simulator.timing.chunks import order_chunk, order_group
from simtlab.simulator.timing.recorder import is_watched, record_barrier
from simtlab.simulator.timing.records import Cause, Counter
from simtlab.simulator.timing.resources import book
from simtlab.simulator.timing.stamps import NEVER, blame, cycle_of, stamp
from simtlab.simulator.timing.state import Context, Model, Shared, Slot, Turn
from simtlab.simulator.timing.waiting import publish


@native_apart
def start_next_group(model: Model, number: int, free: int) -> None:
    """Slot `number` is free from the stamp `free` on."""
    machine, clock, slot = model.machine[0], model.clock[0], model.slots[number]
    if machine.is_static:
        group, end = slot.next_group, slot.end_group
        slot.next_group += slot.group_step
    else:
        group, end = clock.next_group, machine.group_count
        if group == clock.pause_at_group:
            clock.work_limit = 0
        clock.next_group += 1
    if group >= end:
        return
    if model.sample.size:
        model.sample_starts[group], group = cycle_of(free), model.sample[group]
    order_group(model, number, group)
    slot.group, slot.loaded_earlier = group, slot.loaded
    per_group = model.geometry.warps_per_group
    slot.items = _count_items(model, group)
    slot.waiting = -(-slot.items // model.geometry.lanes)
    for warp in range(number * per_group, number * per_group + slot.waiting):
        model.turns[warp] = Turn.NEW.value

    cycle = cycle_of(free)
    if machine.dispatch_interval > 0:
        dispatcher = model.hierarchy.shared[Shared.DISPATCHER.value]
        cycle = book(dispatcher, clock.quantum, cycle, machine.dispatch_interval, 0)
    cycle += machine.group_start_cycles
    reason = blame(machine.launch_pc, Cause.DISPATCH)
    _fill_contexts(model, slot, stamp(cycle, reason))


@native
def _count_items(model: Model, group: int) -> int:
    """A group at the far edges of an uneven range has fewer."""
    items = 1
    for dimension in range(3):
        whole, size = model.global_size[dimension], model.local_size[dimension]
        groups = -(-whole // size)
        items *= min(size, whole - group % groups * size)
        group //= groups
    return items


@native
def _fill_contexts(model: Model, slot: Slot, ready: int) -> None:
    slot.next_warp, slot.arrived, slot.first_arrival = 0, 0, cycle_of(NEVER)
    watched = is_watched(model.recorder, slot.core, slot.group, cycle_of(ready))
    model.recorder.watch[0].has_missed |= not watched
    for index in range(min(slot.waiting, model.machine[0].contexts_per_slot)):
        context = model.contexts[slot.first_context + index]
        context.ready, context.is_watched = ready, watched
        _take_turn(model, slot, context)
        publish(model, context)


@native_apart
def _take_turn(model: Model, slot: Slot, context: Context) -> None:
    """Give the context to the slot's next waiting warp."""
    per_group, index = model.geometry.warps_per_group, slot.next_warp
    first = context.slot * per_group
    while model.turns[first + index] != Turn.NEW and model.turns[first + index] != Turn.WAITING:
        index = index + 1 if index + 1 < per_group else 0
    context.warp, context.warp_in_group = first + index, index
    context.is_new = model.turns[first + index] == Turn.NEW
    model.turns[first + index] = Turn.RUNNING.value
    context.is_prepared = False
    if context.is_new:
        lanes = model.geometry.lanes
        context.mask = first_lanes(min(lanes, slot.items - index * lanes))
        context.operation, context.end_operation = 0, model.machine[0].launcher_end
        context.last_instructions = 0
    if not context.has_ordered:
        order_chunk(model, context, False)
    slot.next_warp = index + 1 if index + 1 < per_group else 0
    slot.waiting -= 1
    slot.running += 1


@native_apart
def order_or_yield(model: Model, context: Context) -> None:
    """At the end of a chunk. A warp that polls may be waiting for one that has no context."""
    slot = model.slots[context.slot]
    if context.has_polled and slot.waiting:
        model.turns[context.warp] = Turn.WAITING.value
        slot.waiting += 1
        slot.running -= 1
        _take_turn(model, slot, context)
    else:
        order_chunk(model, context, False)


@native_apart
def stop_warp(model: Model, context: Context, at_barrier: bool) -> None:
    """The context's warp is at a barrier or at its end, from `context.ready` on."""
    slot = model.slots[context.slot]
    slot.arrived = max(slot.arrived, context.ready)
    slot.running -= 1
    model.turns[context.warp] = Turn.AT_BARRIER.value if at_barrier else Turn.DONE.value
    if at_barrier:
        slot.at_barrier += 1
        slot.first_arrival = min(slot.first_arrival, context.issued_until)
    if slot.waiting:
        _take_turn(model, slot, context)
        return
    context.ready = NEVER
    if slot.running:
        return
    if slot.at_barrier:
        _release_barrier(model, slot, context.slot)
    else:
        core = model.hierarchy.cores[slot.core]
        core.finished = max(core.finished, slot.arrived)
        model.clock[0].groups_finished += 1
        start_next_group(model, context.slot, slot.arrived)


@native
def _release_barrier(model: Model, slot: Slot, number: int) -> None:
    pc, per_group = slot.barrier_pc, model.geometry.warps_per_group
    model.ledger.counters[pc, Counter.BARRIERS.value] += slot.counts_barrier
    for warp in range(number * per_group, (number + 1) * per_group):
        if model.turns[warp] == Turn.AT_BARRIER:
            model.turns[warp] = Turn.WAITING.value
    slot.waiting, slot.at_barrier = slot.at_barrier, 0
    if is_watched(model.recorder, slot.core, slot.group, slot.first_arrival):
        record_barrier(model.recorder, slot, cycle_of(slot.arrived))
    _fill_contexts(model, slot, slot.arrived)

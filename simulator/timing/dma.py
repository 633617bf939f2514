"""Transfers: on DMA engines that run beside the cores, or else by the work-items themselves."""

from simtlab.ir.types import AddressSpace
from simtlab.simulator.engine.log import logged_integer
from simtlab.simulator.engine.pointers import allocation_of
from simtlab.simulator.engine.shapes import Side, is_plausible, logged_shape
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import native
from simtlab.simulator.native.primitives import count_lanes, lowest_lane
from simtlab.simulator.timing.memory import begin_request
from simtlab.simulator.timing.recorder import record_transfer
from simtlab.simulator.timing.records import Cause, Counter
from simtlab.simulator.timing.resources import book
from simtlab.simulator.timing.stamps import MOST_CYCLES, blame, cycle_of, stamp
from simtlab.simulator.timing.state import (
    EVENTS_PER_SLOT,
    Context,
    Model,
    Scheduler,
    Shared,
)

# Without DMA, the group copies a word each at a time: a load, a store, two addresses and a branch.
COPY_WORD_BYTES = 4
COPY_INSTRUCTIONS = 5


@native
def digest_transfer(model: Model, context: Context, event: Event) -> int:
    """Gives the instructions that it takes."""
    engine, machine = model.engine, model.machine[0]
    lane = lowest_lane(event.effective if event.effective else event.mask)
    shape = logged_shape(engine, event, lane)
    size = shape.size * shape.planes if is_plausible(shape) else 0
    started = count_lanes(event.effective)
    target = engine.allocations[allocation_of(shape.destination.pointer, engine.allocations.size)]
    writes = target.space == AddressSpace.GLOBAL
    result = engine.operands[engine.instructions[event.pc].result]
    context.transfer_event = logged_integer(event, result, lane)
    context.transfer_bytes = size * started
    context.transfer_writes = writes
    if size:
        far_side = shape.destination if writes else shape.source
        context.transfer_runs = _count_runs(far_side, shape.size, shape.planes) * started

    counters = model.ledger.counters[event.pc]
    counters[Counter.DMA_TRANSFERS.value] += started
    counters[Counter.DMA_BYTES.value] += size * started
    if machine.has_dma:
        return machine.dma_instructions if started else 1
    each_round = COPY_WORD_BYTES * engine.geometry.group_size
    context.transfer_rounds = (size + each_round - 1) // each_round
    return 1 + COPY_INSTRUCTIONS * context.transfer_rounds


@native
def _count_runs(side: Side, size: int, planes: int) -> int:
    """The contiguous stretches of one side."""
    if side.width < size and side.stride != side.width:
        return (size + side.width - 1) // side.width * planes
    return 1 if side.plane_stride == size else planes


@native
def time_transfer(
    model: Model, scheduler: Scheduler, context: Context, pc: int, now: int, start: int
) -> int:
    """`start` is the cycle at which it is described. Gives the stamp at which the warp goes on."""
    machine, hierarchy = model.machine[0], model.hierarchy
    reason = blame(pc, Cause.DMA_WAIT)
    goes_on = now
    if not machine.has_dma and not context.transfer_writes:
        batches = (context.transfer_rounds + machine.unroll - 1) // machine.unroll
        goes_on = start + batches * machine.dram_latency
    size, runs = context.transfer_bytes, context.transfer_runs
    if size == 0:
        return stamp(goes_on, reason)

    number, begin, end = -1, start, goes_on
    if machine.has_dma:
        number = _earliest_engine(model)
        begin = max(start, hierarchy.dma_engines[number])
        busy = int(size / machine.dma_bytes_per_cycle) + runs * machine.dma_row_cycles
        end = hierarchy.dma_engines[number] = begin + busy

    burst = machine.dram_burst_bytes
    moved = runs * (((size + runs - 1) // runs + burst - 1) // burst * burst)
    cycles = moved / machine.dram_bytes_per_cycle
    floor = begin_request(model, scheduler, pc, now).shared_floor
    turn = book(hierarchy.shared[Shared.DRAM.value], floor, begin, cycles, reason)
    end = max(end, turn + int(cycles))
    if machine.has_dma:
        end += machine.dram_latency + machine.dma_latency
    model.ledger.counters[pc, Counter.DRAM_BYTES.value] += moved

    end = min(end, MOST_CYCLES + 1)
    done, clock, slot = stamp(end, reason), model.clock[0], model.slots[context.slot]
    event = context.transfer_event % EVENTS_PER_SLOT
    model.copies[context.slot, event] = max(model.copies[context.slot, event], done)
    clock.drained = max(clock.drained, done)
    if not context.transfer_writes:
        slot.loaded = max(slot.loaded, done)
    if context.is_watched:
        record_transfer(model.recorder, context, slot.group, pc, number, now, begin, end)
    return stamp(goes_on, reason)


@native
def _earliest_engine(model: Model) -> int:
    engines, earliest = model.hierarchy.dma_engines, 0
    for number in range(1, engines.size):
        if engines[number] < engines[earliest]:
            earliest = number
    return earliest


@native
def time_wait(model: Model, context: Context, pc: int, event: int) -> int:
    """The stamp at which a wait ends. It is charged to the wait, where the core really stands."""
    slot = model.slots[context.slot]
    done = model.copies[context.slot, event % EVENTS_PER_SLOT]
    if model.engine.instructions[pc].operand_count == 0:
        # A DMA companion fills a second buffer while the previous group computes. Waiting for that
        # group's transfers instead of this one's gives the same pipeline.
        done = slot.loaded_earlier if slot.loaded_earlier else slot.loaded
    return stamp(cycle_of(done), blame(pc, Cause.DMA_WAIT))

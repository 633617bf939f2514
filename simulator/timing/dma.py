"""Transfers: on DMA engines that run beside the cores, or else by the work-items themselves."""

from simtlab.simulator.native import native, native_apart
from simtlab.simulator.timing.channel import ANY_EVENT
from simtlab.simulator.timing.chunks import take_entry
from simtlab.simulator.timing.memory import begin_request
from simtlab.simulator.timing.recorder import record_transfer
from simtlab.simulator.timing.records import Cause, Counter
from simtlab.simulator.timing.resources import book
from simtlab.simulator.timing.stamps import MOST_CYCLES, blame, cycle_of, stamp
from simtlab.simulator.timing.state import (
    Context,
    Model,
    Scheduler,
    Shared,
)


@native_apart
def time_transfer(
    model: Model, scheduler: Scheduler, context: Context, pc: int, now: int, start: int
) -> int:
    """`start` is the cycle at which it is described. Gives the stamp at which the warp goes on."""
    machine, hierarchy = model.machine[0], model.hierarchy
    copy = model.channel.copies[take_entry(model, context)]
    reason = blame(pc, Cause.DMA_WAIT)
    goes_on = now
    if not machine.has_dma and not copy.writes:
        batches = (copy.rounds + machine.unroll - 1) // machine.unroll
        goes_on = start + batches * machine.dram_latency
    size, runs = copy.size, copy.runs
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
    event = copy.event
    model.copies[context.slot, event] = max(model.copies[context.slot, event], done)
    clock.drained = max(clock.drained, done)
    if not copy.writes:
        slot.loaded = max(slot.loaded, done)
    if context.is_watched:
        record_transfer(model.recorder, context, copy, slot.group, pc, number, now, begin, end)
    return stamp(goes_on, reason)


@native
def _earliest_engine(model: Model) -> int:
    engines, earliest = model.hierarchy.dma_engines, 0
    for number in range(1, engines.size):
        if engines[number] < engines[earliest]:
            earliest = number
    return earliest


@native_apart
def time_wait(model: Model, context: Context, pc: int, event: int) -> int:
    """The stamp at which a wait ends. It is charged to the wait, where the core really stands."""
    slot = model.slots[context.slot]
    if event != ANY_EVENT:
        done = model.copies[context.slot, event]
    else:
        # A DMA companion fills a second buffer while the previous group computes. Waiting for that
        # group's transfers instead of this one's gives the same pipeline.
        done = slot.loaded_earlier if slot.loaded_earlier else slot.loaded
    return stamp(cycle_of(done), blame(pc, Cause.DMA_WAIT))

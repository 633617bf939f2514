"""From a transfer in the log to its Copy, and its counters."""

from simtlab.ir.types import AddressSpace
from simtlab.simulator.engine.log import logged_integer
from simtlab.simulator.engine.pointers import allocation_of
from simtlab.simulator.engine.shapes import Side, is_plausible, logged_shape
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import native, native_apart
from simtlab.simulator.native.primitives import count_lanes, lowest_lane
from simtlab.simulator.timing.channel import EVENTS_PER_SLOT
from simtlab.simulator.timing.digest.state import Digester
from simtlab.simulator.timing.records import Counter

# Without DMA, the group copies a word each at a time: a load, a store, two addresses and a branch.
COPY_WORD_BYTES = 4
COPY_INSTRUCTIONS = 5


@native_apart
def digest_transfer(digester: Digester, event: Event) -> int:
    """Fill in its Copy, and give the instructions that it takes."""
    engine, machine = digester.engine, digester.machine[0]
    lane = lowest_lane(event.effective if event.effective else event.mask)
    shape = logged_shape(engine, event, lane)
    size = shape.size * shape.planes if is_plausible(shape) else 0
    started = count_lanes(event.effective)
    target = engine.allocations[allocation_of(shape.destination.pointer, engine.allocations.size)]
    writes = target.space == AddressSpace.GLOBAL
    result = engine.operands[engine.instructions[event.pc].result]
    copy = digester.channel.copies[digester.desk[0].last_copy]
    copy.event = logged_integer(event, result, lane) % EVENTS_PER_SLOT
    copy.size, copy.writes = size * started, writes
    if size:
        far_side = shape.destination if writes else shape.source
        copy.runs = _count_runs(far_side, shape.size, shape.planes) * started

    counters = digester.counters[event.pc]
    counters[Counter.DMA_TRANSFERS.value] += started
    counters[Counter.DMA_BYTES.value] += size * started
    if machine.has_dma:
        return machine.dma_instructions if started else 1
    each_round = COPY_WORD_BYTES * engine.geometry.group_size
    copy.rounds = (size + each_round - 1) // each_round
    return 1 + COPY_INSTRUCTIONS * copy.rounds


@native
def _count_runs(side: Side, size: int, planes: int) -> int:
    """The contiguous stretches of one side."""
    if side.width < size and side.stride != side.width:
        return (size + side.width - 1) // side.width * planes
    return 1 if side.plane_stride == size else planes

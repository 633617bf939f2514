"""Has the engine run a warp a little ahead, and turns its log into the warp's queue.

All that depends on values is settled here, along with the counters: passes, segments, divergence.
"""

from simtlab.simulator.engine.log import logged_integer
from simtlab.simulator.engine.state import Event
from simtlab.simulator.native import call_hook, native
from simtlab.simulator.native.primitives import (
    count_lanes,
    lowest_lane,
)
from simtlab.simulator.timing.accesses import digest_access
from simtlab.simulator.timing.dma import digest_transfer
from simtlab.simulator.timing.records import Counter
from simtlab.simulator.timing.state import (
    LAUNCHER_PCS,
    Action,
    Context,
    Model,
    Price,
    Queued,
    is_access,
)


@native
def refill(model: Model, context: Context) -> None:
    machine, clock = model.machine[0], model.clock[0]
    tail = context.head = context.number * (machine.chunk + LAUNCHER_PCS)
    if context.is_new:
        context.is_new = 0
        for pc in range(model.prices.size - LAUNCHER_PCS, model.prices.size):
            _enqueue(model.queues[tail], pc, model.engine.warps[context.warp].active)
            model.queues[tail].instructions = model.prices[pc].instructions
            tail += 1

    # Every context has room for the lines of one access. Beyond that, they share.
    spare_lines = max(0, machine.shared_lines - clock.lines_in_use)
    budget = machine.chunk
    if spare_lines < budget * machine.lines_per_access:
        budget = 1 + spare_lines // machine.lines_per_access
    count = call_hook(model.run_warp, context.warp, budget)
    for index in range(count):
        event, queued = model.engine.events[index], model.queues[tail + index]
        price = model.prices[event.pc]
        _enqueue(queued, event.pc, event.mask)
        queued.instructions = price.instructions
        if not price.is_plain:
            _digest(model, context, event, price, queued)
        counters, active = model.ledger.counters[event.pc], count_lanes(event.mask)
        counters[Counter.WARP_INSTRUCTIONS.value] += queued.instructions
        counters[Counter.LANE_INSTRUCTIONS.value] += queued.instructions * active
        counters[Counter.RUNS.value] += 1
        counters[Counter.LANE_RUNS.value] += active
    context.tail = tail + count


@native
def _enqueue(queued: Queued, pc: int, mask: int) -> None:
    queued.pc, queued.mask, queued.record = pc, mask, -1


@native
def _digest(model: Model, context: Context, event: Event, price: Price, queued: Queued) -> None:
    action = price.action
    if price.unroll > 1:
        trips = model.trips[context.number]
        trips[price.trip_counter] += 1
        is_last = action == Action.BRANCH and not _goes_back(model, event)
        if trips[price.trip_counter] < price.unroll and not is_last:
            queued.instructions = 0
        else:
            trips[price.trip_counter] = 0

    if is_access(action):
        digest_access(model, context, event, price, queued)
    elif action == Action.BRANCH:
        if event.effective != 0 and event.effective != event.mask:
            model.ledger.counters[event.pc, Counter.DIVERGENT_BRANCHES.value] += 1
            queued.instructions += price.divergent_instructions
    elif action == Action.TRANSFER:
        digest_transfer(model, context, event, queued)
    elif action == Action.WAIT:
        instruction = model.engine.instructions[event.pc]
        if instruction.operand_count:
            operand = model.engine.operands[instruction.first_operand]
            queued.copy_event = logged_integer(event, operand, lowest_lane(event.mask))
    else:
        queued.warp_status = event.warp_status


@native
def _goes_back(model: Model, event: Event) -> bool:
    if model.engine.instructions[event.pc].target <= event.pc:
        return event.effective != 0
    return event.effective != event.mask

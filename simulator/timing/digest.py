"""Has the engine run a warp a little ahead, and turns its log into the warp's queue.

The log is of the IR, so this follows it through the plan's stretches. All that depends on values is
settled here, along with its counters: passes, segments, divergence.
"""

from simtlab.simulator.engine.log import logged_integer
from simtlab.simulator.engine.state import Event, WarpStatus
from simtlab.simulator.native import call_hook, native
from simtlab.simulator.native.primitives import count_lanes, has_lane, lowest_lane
from simtlab.simulator.timing.accesses import digest_access
from simtlab.simulator.timing.dma import digest_transfer
from simtlab.simulator.timing.records import Counter
from simtlab.simulator.timing.state import Context, Cursor, Model, Queued
from simtlab.simulator.timing.tables import Action, Stretch


@native
def refill(model: Model, context: Context) -> None:
    machine, clock, cursor = model.machine[0], model.clock[0], model.cursors[context.warp]
    _empty_queue(model, context)
    if context.is_new:
        context.is_new, context.open_mask = 0, model.engine.warps[context.warp].active
        cursor.stretch, cursor.is_between, cursor.mask = 0, True, context.open_mask
        _enqueue(model, context, 0, 1)

    # Every context has room for the lines of one block. Beyond that, they share.
    spare_lines = max(0, machine.shared_lines - clock.lines_in_use)
    budget = machine.chunk
    if spare_lines < budget * machine.lines_per_access:
        budget = 1 + spare_lines // machine.lines_per_access
    count, index = call_hook(model.run_warp, context.warp, budget), 0
    while index < count:
        if cursor.is_between:
            _enter_stretch(model, context, cursor, model.engine.events[index])
        index = _follow_stretch(model, context, cursor, index, count)


@native
def _empty_queue(model: Model, context: Context) -> None:
    """All that it keeps are the accesses of a block that is not yet complete."""
    machine = model.machine[0]
    context.head = context.tail = context.number * machine.queue_runs
    first = context.number * machine.queue_accesses
    kept = context.end_access - context.first_access
    for index in range(kept if context.first_access != first else 0):
        model.queued[first + index] = model.queued[context.first_access + index]
    context.first_access, context.end_access = first, first + kept


@native
def _enter_stretch(model: Model, context: Context, cursor: Cursor, event: Event) -> None:
    stretches, number = model.code.stretches, cursor.stretch
    if event.mask != cursor.mask:
        _park(model, context, cursor.mask, number)
        number = model.lane_stretches[context.warp, lowest_lane(event.mask)]
    if number < 0 or stretches[number].first_pc != event.pc:
        number = model.code.stretch_at[event.pc]
    while True:
        stretch = stretches[number]
        if stretch.section != context.open_section or number <= context.last_stretch:
            _close_block(model, context, context.open_section)
            context.open_section, context.open_mask = stretch.section, event.mask
        context.last_stretch = number
        context.open_stretches += 1
        if stretch.slot >= 0:
            _new_row(model, context, stretch.slot, event.mask)
        if stretch.end_pc > stretch.first_pc:
            break
        cursor.first_trips |= stretch.entered_loop
        number = stretch.target if stretch.target >= 0 else model.code.stretch_at[event.pc]
    cursor.stretch, cursor.is_between, cursor.access = number, False, stretch.first_access
    model.ledger.walked[number].warps += 1
    model.ledger.walked[number].lanes += count_lanes(event.mask)


@native
def _follow_stretch(model: Model, context: Context, cursor: Cursor, index: int, count: int) -> int:
    """From event `index` to its end or that of the log. Gives the index of the next event."""
    stretch, events = model.code.stretches[cursor.stretch], model.engine.events
    zero = index - events[index].pc  # Its events are those of consecutive pcs.
    while cursor.access < stretch.end_access:
        operation = model.code.operations[model.code.accesses[cursor.access]]
        at = zero + operation.pc
        if at >= count:
            return count
        cursor.access += 1
        is_due = operation.loop_bit & ~cursor.first_trips == 0
        if is_due and at >= index and events[at].pc == operation.pc:
            queued = _new_row(model, context, operation.slot, events[at].mask)
            digest_access(model, context, events[at], operation, queued)
    last = zero + stretch.end_pc - 1
    if last >= count:
        return count
    _leave_stretch(model, context, cursor, stretch, events[last])
    return max(last, index) + 1


@native
def _leave_stretch(
    model: Model, context: Context, cursor: Cursor, stretch: Stretch, event: Event
) -> None:
    cursor.is_between, cursor.mask, cursor.stretch = True, event.mask, stretch.target
    cursor.first_trips &= ~stretch.repeated_loop
    is_divergent = False
    if stretch.is_branch:
        is_divergent = event.effective != 0 and event.effective != event.mask
        if event.effective == 0:
            cursor.stretch = stretch.other_target
        elif is_divergent:
            model.ledger.counters[event.pc, Counter.DIVERGENT_BRANCHES.value] += 1
            _park(model, context, event.mask & ~event.effective, stretch.other_target)
            cursor.mask = event.effective

    if stretch.ends_block:
        section = model.code.sections[stretch.section]
        _close_block(model, context, stretch.section)
        if section.end > section.first:
            _digest_end(model, context, event, section.end - 1, is_divergent)
    elif stretch.remainder >= 0 and not is_divergent and cursor.stretch != context.last_stretch + 1:
        _close_block(model, context, stretch.remainder)


@native
def _digest_end(
    model: Model, context: Context, event: Event, last: int, is_divergent: bool
) -> None:
    operation, run = model.code.operations[last], model.runs[context.tail - 1]
    if operation.action == Action.TRANSFER:
        run.instructions = digest_transfer(model, context, event) - 1
    elif operation.action == Action.WAIT:
        instruction = model.engine.instructions[event.pc]
        if instruction.operand_count:
            operand = model.engine.operands[instruction.first_operand]
            run.copy_event = logged_integer(event, operand, lowest_lane(event.mask))
    elif is_divergent:
        run.instructions = operation.divergent_instructions
    run.warp_status = event.warp_status


@native
def _park(model: Model, context: Context, mask: int, stretch: int) -> None:
    stretches = model.lane_stretches[context.warp]
    for lane in range(stretches.size):
        stretches[lane] = stretch if has_lane(mask, lane) else stretches[lane]


@native
def _new_row(model: Model, context: Context, slot: int, mask: int) -> Queued:
    queued = model.queued[context.end_access]
    context.end_access += 1
    queued.slot, queued.mask, queued.record = slot, mask, -1
    return queued


@native
def _close_block(model: Model, context: Context, last: int) -> None:
    """Queue the section `last`, after any that come before it."""
    count, number = 0, last
    # Lanes that an overflow has led into the middle of a block have not run all before it.
    while number >= 0 and count < context.open_stretches:
        count, number = count + 1, model.code.sections[number].previous
    _enqueue(model, context, last, count)
    context.open_section, context.open_stretches = -1, 0
    context.first_access = context.end_access


@native
def _enqueue(model: Model, context: Context, last: int, count: int) -> None:
    context.tail += count
    for back in range(count):
        run = model.runs[context.tail - 1 - back]
        run.section, run.mask, run.instructions, run.copy_event = last, context.open_mask, 0, 0
        run.warp_status = WarpStatus.READY  # A block is also closed by lanes that wait within it.
        run.first_access, run.end_access = context.first_access, context.end_access
        last = model.code.sections[last].previous

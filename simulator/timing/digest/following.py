"""Follows the engine's log, which is of the IR, through the plan's stretches."""

from simtlab.simulator.engine.log import logged_integer
from simtlab.simulator.engine.state import Event, Warp, WarpStatus
from simtlab.simulator.native import native, native_apart, native_inline
from simtlab.simulator.native.primitives import count_lanes, has_lane, lowest_lane
from simtlab.simulator.timing.channel import ANY_EVENT, EVENTS_PER_SLOT
from simtlab.simulator.timing.digest.accesses import digest_access, hold
from simtlab.simulator.timing.digest.state import Cursor, Digester
from simtlab.simulator.timing.digest.transfers import digest_transfer
from simtlab.simulator.timing.digest.writing import close_block
from simtlab.simulator.timing.records import Counter
from simtlab.simulator.timing.tables import Action, Operation, Stretch


@native_apart
def follow_log(digester: Digester, count: int) -> None:
    cursor, index = digester.cursors[digester.desk[0].warp], 0
    while index < count:
        if cursor.is_between:
            _enter_stretch(digester, cursor, digester.engine.events[index])
        index = _follow_stretch(digester, cursor, index, count)


@native
def close_if_left(digester: Digester, warp: Warp) -> bool:
    """Close the open block if the warp's next instruction is not part of it. Gives whether so."""
    desk, cursor = digester.desk[0], digester.cursors[digester.desk[0].warp]
    is_stopped = warp.status == WarpStatus.DONE or warp.status == WarpStatus.AT_BARRIER
    if is_stopped or (
        cursor.is_between
        and _is_outside(digester, _next_stretch(digester, cursor, warp.pc, warp.active))
    ):
        close_block(digester, desk.open_section)
    return desk.open_section < 0


@native_inline
def _next_stretch(digester: Digester, cursor: Cursor, pc: int, mask: int) -> int:
    number = cursor.stretch
    if mask != cursor.mask:
        _park(digester, cursor.mask, number)
        number = int(digester.lane_stretches[digester.desk[0].warp, lowest_lane(mask)])
    if number < 0 or digester.code.stretches[number].first_pc != pc:
        return int(digester.code.stretch_at[pc])
    return number


@native
def _is_outside(digester: Digester, number: int) -> bool:
    """Of the open block."""
    desk = digester.desk[0]
    return digester.code.stretches[number].section != desk.open_section or (
        number <= desk.last_stretch
    )


@native_inline
def _enter_stretch(digester: Digester, cursor: Cursor, event: Event) -> None:
    desk, number = digester.desk[0], _next_stretch(digester, cursor, event.pc, event.mask)
    while True:
        stretch = digester.code.stretches[number]
        if _is_outside(digester, number):
            if desk.open_section >= 0:
                close_block(digester, desk.open_section)
            desk.open_section, desk.open_mask = stretch.section, event.mask
        desk.last_stretch = number
        desk.open_stretches += 1
        if stretch.slot >= 0:
            hold(digester, stretch.slot, event.mask)
        if stretch.end_pc > stretch.first_pc:
            break
        cursor.first_trips |= stretch.entered_loop
        number = stretch.target if stretch.target >= 0 else digester.code.stretch_at[event.pc]
    cursor.stretch, cursor.is_between, cursor.access = number, False, stretch.first_access
    digester.walked[number].warps += 1
    digester.walked[number].lanes += count_lanes(event.mask)


@native_inline
def _follow_stretch(digester: Digester, cursor: Cursor, index: int, count: int) -> int:
    """From event `index` to its end or that of the log. Gives the index of the next event."""
    code, events = digester.code, digester.engine.events
    stretch = code.stretches[cursor.stretch]
    zero = index - events[index].pc  # Its events are those of consecutive pcs.
    while cursor.access < stretch.end_access:
        operation = code.operations[code.accesses[cursor.access]]
        at = zero + operation.pc
        if at >= count:
            return count
        cursor.access += 1
        is_due = operation.loop_bit & ~cursor.first_trips == 0
        if is_due and at >= index and events[at].pc == operation.pc:
            digest_access(digester, events[at], operation)
    last = zero + stretch.end_pc - 1
    if last >= count:
        return count
    _leave_stretch(digester, cursor, stretch, events[last])
    return max(last, index) + 1


@native_inline
def _leave_stretch(digester: Digester, cursor: Cursor, stretch: Stretch, event: Event) -> None:
    cursor.is_between, cursor.mask, cursor.stretch = True, event.mask, stretch.target
    cursor.first_trips &= ~stretch.repeated_loop
    is_divergent = False
    if stretch.is_branch:
        is_divergent = event.effective != 0 and event.effective != event.mask
        if event.effective == 0:
            cursor.stretch = stretch.other_target
        elif is_divergent:
            digester.counters[event.pc, Counter.DIVERGENT_BRANCHES.value] += 1
            _park(digester, event.mask & ~event.effective, stretch.other_target)
            cursor.mask = event.effective

    following = digester.desk[0].last_stretch + 1
    if stretch.ends_block:
        section = digester.code.sections[stretch.section]
        close_block(digester, stretch.section)
        if section.end > section.first:
            _digest_end(digester, event, digester.code.operations[section.end - 1], is_divergent)
    elif stretch.remainder >= 0 and not is_divergent and cursor.stretch != following:
        close_block(digester, stretch.remainder)


@native_inline
def _digest_end(digester: Digester, event: Event, last: Operation, is_divergent: bool) -> None:
    run = digester.channel.runs[digester.desk[0].last_run]
    if last.action == Action.BARRIER or last.action == Action.RETURN:
        run.warp_status = event.warp_status
    elif last.action == Action.TRANSFER:
        run.instructions = digest_transfer(digester, event) - 1
    elif last.action == Action.WAIT:
        instruction, run.copy_event = digester.engine.instructions[event.pc], ANY_EVENT
        if instruction.operand_count:
            operand = digester.engine.operands[instruction.first_operand]
            number = logged_integer(event, operand, lowest_lane(event.mask))
            run.copy_event = number % EVENTS_PER_SLOT
    elif is_divergent:
        run.instructions = last.divergent_instructions


@native_apart
def _park(digester: Digester, mask: int, stretch: int) -> None:
    stretches = digester.lane_stretches[digester.desk[0].warp]
    for lane in range(stretches.size):
        stretches[lane] = stretch if has_lane(mask, lane) else stretches[lane]

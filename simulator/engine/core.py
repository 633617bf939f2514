"""The warp loop: fetch an instruction, do what its kind needs, and call its handler."""

from simtlab.simulator.engine.access import count_fault, move_components_inside, resolve
from simtlab.simulator.engine.addresses import addresses_to_pointers, pointers_to_addresses
from simtlab.simulator.engine.collectives import (
    ballot,
    check_attendance,
    meet_at_warp_barrier,
    read_lanes,
    reduce,
)
from simtlab.simulator.engine.fusion.calls import call_run, count_visits, fused_run
from simtlab.simulator.engine.groups import answer_query, release_or_finish, stop_lanes
from simtlab.simulator.engine.log import constants_end, log_operand, operand_address
from simtlab.simulator.engine.paths import branch, share_the_warp
from simtlab.simulator.engine.pointers import allocation_of
from simtlab.simulator.engine.state import (
    LOG_CAPACITY,
    EngineState,
    Event,
    FaultKind,
    Instruction,
    Kind,
    LogLevel,
    Stop,
    Warp,
    WarpStatus,
)
from simtlab.simulator.engine.transfers import start_transfers
from simtlab.simulator.native import call_hook, native, native_apart, native_inline
from simtlab.simulator.native.primitives import (
    address_of,
    as_index,
    call_address,
    lowest_lane,
    read_i64,
    without_lowest_lane,
)


@native
def run_warp(engine: EngineState, number: int, budget: int) -> int:
    """Run at most `budget` instructions of one warp, tell the observer, and give their number."""
    control, warp = engine.control[0], engine.warps[number]
    if warp.status != WarpStatus.READY:
        return 0
    steps = _execute(engine, number, min(budget, engine.geometry.max_steps - warp.steps))
    warp.steps += steps
    control.steps += steps
    control.work += steps
    if engine.observer[0].warp_ran:
        call_hook(engine.observer[0].warp_ran, number, steps)
    if warp.steps == engine.geometry.max_steps and engine.warps[number].status != WarpStatus.DONE:
        _stop(engine, number, Stop.STEP_LIMIT)
    elif engine.slots[warp.slot].running_warps == 0:
        release_or_finish(engine, warp.slot)
    return steps


@native
def _stop(engine: EngineState, number: int, reason: Stop) -> None:
    if engine.control[0].stop == Stop.NONE:
        engine.control[0].stopped_warp, engine.control[0].stop = number, reason


@native
def _execute(engine: EngineState, number: int, budget: int) -> int:
    warp = engine.warps[number]
    logs = engine.control[0].log_level != LogLevel.OFF
    if logs:
        budget = min(budget, LOG_CAPACITY)
    payload = address_of(engine.payloads)
    payloads_end = payload + engine.payloads.size
    pc, steps = as_index(warp.pc), 0

    while steps < budget:
        instruction, mask = engine.instructions[as_index(pc)], warp.active
        first_event = as_index(steps) if logs else 0
        room = payloads_end - payload
        run = (
            fused_run(engine, instruction, mask, budget - steps, room)
            if instruction.run_length
            else 0
        )
        if run:
            pc, trips = _run_fused(engine, warp, run, pc, first_event, budget - steps, payload)
            payload += trips * instruction.run_bytes if logs else 0
            steps += trips * instruction.run_length
            continue

        kind, event = instruction.kind, engine.events[first_event]
        if logs:
            if instruction.logged_bytes > room:
                break
            _log(engine, warp, event, as_index(pc), payload)
            payload += instruction.logged_bytes
        steps += 1

        if kind == Kind.COMPUTE:
            event.out_of_range = mask & _call_handler(engine, warp, instruction, mask)
            more = _compute_on(engine, warp, pc + 1, 0 if logs else budget - steps)
            pc, steps = pc + 1 + more, steps + more
        elif kind == Kind.LOAD or kind == Kind.STORE or kind == Kind.ATOMIC:
            _access(engine, warp, event, as_index(pc))
            pc += 1
        elif kind == Kind.MARKER:
            pc += 1
        elif kind == Kind.BRANCH:
            event.effective = mask & _call_handler(engine, warp, instruction, mask)
            pc = _leave_block(engine, warp, as_index(pc), event.effective)
        elif kind == Kind.JUMP:
            pc = _leave_block(engine, warp, as_index(pc), mask)
        else:
            pc = _execute_rare(engine, number, event, pc)
            # A transfer can take as long as many instructions, so the driver gets to look up.
            if warp.status != WarpStatus.READY or kind == Kind.TRANSFER:
                break
            if engine.control[0].stop != Stop.NONE:
                break

    warp.pc = pc
    return steps


@native_inline
def _run_fused(
    engine: EngineState, warp: Warp, code: int, pc: int, event: int, budget: int, payload: int
) -> tuple[int, int]:
    """Gives the next pc, and the trips: a run that is a whole loop repeats until a lane leaves."""
    first, logs = engine.instructions[as_index(pc)], engine.control[0].log_level != LogLevel.OFF
    length, size = first.run_length, first.run_bytes if logs else 0
    last, payloads_end = (
        as_index(pc + length - 1),
        address_of(engine.payloads) + engine.payloads.size,
    )
    ending, mask, trips = engine.instructions[last], warp.active, 0
    is_loop = ending.kind == Kind.BRANCH and ending.target == pc and not warp.sleeping
    while True:
        taken = call_run(engine, code, warp.number, pc, event, payload)
        event, payload, trips = event + (length if logs else 0), payload + size, trips + 1
        has_room = (trips + 1) * length <= budget and payload + size <= payloads_end
        if not (is_loop and taken == mask and has_room):
            break
    if ending.kind != Kind.BRANCH:
        return last + 1, trips
    count_visits(engine, warp, last, trips - 1)
    engine.events[as_index(event - 1) if logs else 0].effective = taken
    return _leave_block(engine, warp, last, taken), trips


@native
def _compute_on(engine: EngineState, warp: Warp, pc: int, budget: int) -> int:
    """A quicker loop for plain arithmetic that nobody logs. Gives how many instructions it ran."""
    mask, count = warp.active, 0
    while count < budget:
        instruction = engine.instructions[as_index(pc + count)]
        if instruction.kind != Kind.COMPUTE or instruction.run_length:
            break
        _call_handler(engine, warp, instruction, mask)
        count += 1
    return count


@native_inline
def _leave_block(engine: EngineState, warp: Warp, pc: int, taken: int) -> int:
    """By a branch or a jump. Gives the next pc."""
    count_visits(engine, warp, pc, 1)
    following = branch(engine, warp, engine.instructions[pc], taken)
    if engine.geometry.has_independent_lanes:
        return share_the_warp(engine, warp.number, pc, following)
    return following


@native
def _access(engine: EngineState, warp: Warp, event: Event, pc: int) -> None:
    instruction, mask = engine.instructions[pc], warp.active
    pointers = _first_operand_address(engine, warp, instruction)
    event.effective = valid = resolve(engine, warp, pc, mask, pointers)
    if valid != mask and instruction.kind == Kind.LOAD:
        move_components_inside(engine, warp, pc, mask & ~valid, pointers)
    _call_handler(engine, warp, instruction, mask)
    if valid != mask and instruction.kind == Kind.STORE:
        move_components_inside(engine, warp, pc, mask & ~valid, pointers)
    if instruction.polls:
        warp.has_polled = 1
        if instruction.result >= 0:
            log_operand(engine, warp, engine.operands[instruction.result], event.payload)


@native_apart
def _execute_rare(engine: EngineState, number: int, event: Event, pc: int) -> int:
    """Gives the next pc."""
    control, warp, instruction = engine.control[0], engine.warps[number], engine.instructions[pc]
    kind = instruction.kind
    if kind == Kind.RETURN or (kind == Kind.BARRIER and not control.skips_barriers):
        if kind == Kind.RETURN:
            count_visits(engine, warp, pc, 1)
        pc = stop_lanes(engine, number, pc, kind)
        event.warp_status = warp.status
        return pc
    event.warp_status = warp.status
    if kind == Kind.WARP_BARRIER and instruction.excuses_finished:
        return meet_at_warp_barrier(engine, number, event, pc)
    if kind == Kind.ASSERT:
        return pc + 1 if _holds(engine, number, pc) else pc
    if instruction.checks_attendance:
        check_attendance(engine, number, pc)

    if kind == Kind.PRINT and control.prints:
        warp.status = WarpStatus.PRINTING
        control.printing_warps += 1
    elif kind == Kind.WARP_BARRIER:
        event.effective = warp.active
    elif kind == Kind.READ_LANE:
        event.effective = read_lanes(engine, warp, instruction)
    elif kind == Kind.REDUCE:
        reduce(engine, warp, instruction)
    elif instruction.handler:
        _fill_lane_words(engine, warp, event, pc)
        _call_handler(engine, warp, instruction, warp.active)
        log_operand(engine, warp, engine.operands[instruction.result], event.payload)
    return pc + 1


@native
def _fill_lane_words(engine: EngineState, warp: Warp, event: Event, pc: int) -> None:
    """With the results of an instruction whose handler only delivers them."""
    instruction = engine.instructions[pc]
    kind = instruction.kind
    if kind == Kind.QUERY:
        answer_query(engine, warp, instruction)
    elif kind == Kind.BALLOT:
        ballot(engine, warp, instruction)
    elif kind == Kind.TRANSFER:
        if engine.control[0].log_level == LogLevel.OFF:
            _log(engine, warp, event, pc, address_of(engine.payloads))
        event.effective = start_transfers(engine, warp, event)
    elif kind == Kind.POINTER_TO_ADDRESS:
        pointers_to_addresses(engine, _first_operand_address(engine, warp, instruction))
    elif kind == Kind.ADDRESS_TO_POINTER:
        addresses = _first_operand_address(engine, warp, instruction)
        addresses_to_pointers(engine, engine.operands[instruction.first_operand], addresses)
    elif kind == Kind.SPACE_OF:
        pointers = _first_operand_address(engine, warp, instruction)
        for lane in range(engine.geometry.lanes):
            number = allocation_of(read_i64(pointers, lane), engine.allocations.size)
            engine.lane_words[lane] = engine.allocations[number].space


@native
def _holds(engine: EngineState, number: int, pc: int) -> bool:
    """An assertion that fails in any lane ends the launch."""
    warp = engine.warps[number]
    failed = warp.active & ~_call_handler(engine, warp, engine.instructions[pc], warp.active)
    if failed == 0:
        return True
    _stop(engine, number, Stop.ASSERTION)
    fault, group = engine.faults[pc, FaultKind.ASSERTION.value], engine.slots[warp.slot].group
    while failed:
        count_fault(engine, fault, group, warp.first_item + lowest_lane(failed))
        failed = without_lowest_lane(failed)
    return False


@native
def _first_operand_address(engine: EngineState, warp: Warp, instruction: Instruction) -> int:
    return operand_address(engine, warp, engine.operands[instruction.first_operand])


@native
def _call_handler(engine: EngineState, warp: Warp, instruction: Instruction, mask: int) -> int:
    return call_address(
        instruction.handler,
        warp.registers,
        constants_end(engine),
        instruction.handler_arguments,
        mask | instruction.spare_lanes,
        address_of(engine.lane_words),
    )


@native
def _log(engine: EngineState, warp: Warp, event: Event, pc: int, payload: int) -> None:
    instruction = engine.instructions[pc]
    event.pc = pc
    event.mask = warp.active
    event.payload = payload
    if instruction.logged_bytes:
        for position in range(instruction.operand_count):
            operand = engine.operands[instruction.first_operand + position]
            log_operand(engine, warp, operand, payload)

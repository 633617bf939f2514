"""The warp loop: fetch an instruction, do what its kind needs, and call its handler."""

from simtlab.simulator.engine.access import addresses_to_pointers, pointers_to_addresses, resolve
from simtlab.simulator.engine.groups import answer_query, notify, release_or_finish, stop_lanes
from simtlab.simulator.engine.log import constants_end, log_operand, operand_address
from simtlab.simulator.engine.paths import branch, jump
from simtlab.simulator.engine.state import (
    LOG_CAPACITY,
    EngineState,
    Event,
    Instruction,
    Kind,
    LogLevel,
    Notice,
    Warp,
    WarpStatus,
)
from simtlab.simulator.engine.transfers import start_transfers
from simtlab.simulator.native import call_hook, native
from simtlab.simulator.native.primitives import address_of, call_address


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
    notify(engine, Notice.WARP_RAN.value, number, steps)
    if engine.observer[0].warp_ran:
        call_hook(engine.observer[0].warp_ran, number, steps)
    if warp.steps == engine.geometry.max_steps and engine.warps[number].status != WarpStatus.DONE:
        control.exhausted_warp = number
    elif engine.slots[warp.slot].running_warps == 0:
        release_or_finish(engine, warp.slot)
    return steps


@native
def _execute(engine: EngineState, number: int, budget: int) -> int:
    warp = engine.warps[number]
    logs = engine.control[0].log_level != LogLevel.OFF
    if logs:
        budget = min(budget, LOG_CAPACITY)
    payload = address_of(engine.payloads)
    payloads_end = payload + engine.payloads.size
    pc, steps = warp.pc, 0

    while steps < budget:
        instruction, mask = engine.instructions[pc], warp.active
        kind = instruction.kind
        event = engine.events[steps if logs else 0]
        if logs:
            if payload + instruction.logged_bytes > payloads_end:
                break
            _log(engine, warp, event, pc, payload)
            payload += instruction.logged_bytes
        steps += 1

        if kind == Kind.COMPUTE:
            _call_handler(engine, warp, instruction, mask)
            pc += 1
        elif kind == Kind.LOAD or kind == Kind.STORE or kind == Kind.ATOMIC:
            event.detail = event.effective = resolve(engine, warp, pc, mask)
            _call_handler(engine, warp, instruction, mask)
            warp.has_polled |= instruction.polls
            pc += 1
        elif kind == Kind.BRANCH:
            event.detail = event.effective = mask & _call_handler(engine, warp, instruction, mask)
            pc = branch(engine, number, instruction, event.effective)
        elif kind == Kind.JUMP:
            pc = jump(engine, number, instruction.target)
        else:
            pc = _execute_rare(engine, number, event, pc)
            # A transfer can take as long as many instructions, so the driver gets to look up.
            if warp.status != WarpStatus.READY or kind == Kind.TRANSFER:
                break

    warp.pc = pc
    return steps


@native
def _execute_rare(engine: EngineState, number: int, event: Event, pc: int) -> int:
    """Gives the next pc."""
    control, warp, instruction = engine.control[0], engine.warps[number], engine.instructions[pc]
    kind = instruction.kind
    if kind == Kind.BARRIER or kind == Kind.RETURN:
        pc = stop_lanes(engine, number, pc, kind)
        event.detail = event.warp_status = warp.status
        return pc
    if kind == Kind.PRINT and control.prints:
        warp.status = WarpStatus.PRINTING
        control.printing_warps += 1
    elif kind == Kind.QUERY:
        answer_query(engine, warp, instruction)
    elif kind == Kind.TRANSFER:
        if control.log_level == LogLevel.OFF:
            _log(engine, warp, event, pc, address_of(engine.payloads))
        event.detail = event.effective = start_transfers(engine, warp, event)
    elif kind == Kind.POINTER_TO_ADDRESS:
        pointers_to_addresses(engine, _first_operand_address(engine, warp, instruction))
    elif kind == Kind.ADDRESS_TO_POINTER:
        addresses_to_pointers(engine, _first_operand_address(engine, warp, instruction))
    if instruction.handler:
        _call_handler(engine, warp, instruction, warp.active)
    if kind == Kind.TRANSFER:
        log_operand(engine, warp, engine.operands[instruction.result], event.payload)
    return pc + 1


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

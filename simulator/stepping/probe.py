"""Evaluates the debugger's expressions, by running them on a second engine.

That engine sees the launch's memory, read-only, and gets a copy of the registers that the
expression names. So the debugger computes nothing itself, and a whole warp takes one evaluation.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.ir.expression import Expression
from simtlab.ir.types import UCHAR, ArrayType, CType
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.log import logged_integer
from simtlab.simulator.engine.pointers import allocation_of, offset_of
from simtlab.simulator.engine.state import LOG_CAPACITY, Allocation, Event, LogLevel, WarpStatus
from simtlab.simulator.naming import name_element
from simtlab.simulator.native import Bytes, column
from simtlab.simulator.stepping.replay import Replay

MOST_STEPS = 100_000
Flags = NDArray[np.bool_]


class Value(NamedTuple):
    ctype: CType
    content: Bytes
    defined: Flags  # For each byte


def register_value(replay: Replay, register: ir.Register, ctype: CType, item: int) -> Value:
    warp, lane = divmod(item, replay.engine.lanes)
    bits = replay.engine.read_operand(warp, register)[:, lane]
    return _value_of(ctype, bits, _defined_components(replay, register, item))


def memory_value(replay: Replay, pointer: int, ctype: CType, item: int) -> Value:
    engine = replay.engine
    number, offset = allocation_of(pointer, len(engine.regions)), offset_of(pointer)
    region = engine.regions[number]
    if not 0 <= offset <= region.size - ctype.size:
        # Of an array that starts inside, the first element outside is the one to name.
        is_cut = isinstance(ctype, ArrayType) and 0 <= offset < region.size
        raise bad_pointer(engine, pointer + (region.size - offset) * is_cut, ctype.size)
    part = slice(offset, offset + ctype.size)
    defined = np.ones(ctype.size, np.bool_)
    if replay.checker:
        defined = replay.checker.defined_bytes(number, 0, item)[part]
    return Value(ctype, engine.read_region(number, 0, item)[part], defined)


def bad_pointer(engine: Engine, pointer: int, size: int) -> LaunchError:
    if number := allocation_of(pointer, len(engine.regions)):
        region = engine.regions[number]
        element = name_element(region, offset_of(pointer), size)
        return LaunchError(f"{element} is outside {region.name} ({region.ctype})")
    return LaunchError(f"there is no memory at address {pointer % 2**64:#x}")


def _value_of(ctype: CType, bits: NDArray[np.generic], defined: Flags) -> Value:
    return Value(ctype, bits.copy().view(np.uint8), np.repeat(defined, bits.itemsize))


def _defined_components(replay: Replay, register: ir.Register, item: int) -> Flags:
    if replay.checker is None or replay.engine.code.places[register] < 0:  # An argument
        return np.ones(register.type.width, np.bool_)
    return np.array(replay.checker.defined_components(*divmod(item, replay.engine.lanes), register))


class Probe:
    def __init__(self, replay: Replay, expression: Expression) -> None:
        self.replay = replay
        self.expression = expression
        launch = replay.engine.launch
        kernel = replace(launch.kernel, blocks=expression.blocks)
        self._engine = Engine(
            replace(launch, kernel=kernel, max_steps=MOST_STEPS),
            log_level=LogLevel.CHECKS,
            seed=replay.seed,
        )
        allocations = self._engine.state.allocations
        allocations[:] = replay.engine.state.allocations
        column(allocations, Allocation.writable_size)[:] = 0
        column(allocations, Allocation.takes_writes)[:] = False
        self._inputs = [
            operand
            for operand, place in self._engine.code.places.items()
            if isinstance(operand, ir.Register)
            and place >= 0
            and operand in replay.engine.code.places
        ]

    def true_lanes(self, group: int, warp: int, mask: int) -> list[int]:
        """The lanes of `mask` for which a scalar is not zero."""
        self._start(group, warp, mask)
        while self._engine.run_warp(warp, LOG_CAPACITY):
            pass
        (bits,) = self._engine.read_operand(warp, self.expression.result)
        scalar = self.expression.result.type.scalar
        values = bits.view(f"float{scalar.bits}") if scalar.is_float else bits
        return [lane for lane in np.flatnonzero(values).tolist() if mask >> lane & 1]

    def value(self, group: int, item: int) -> Value:
        result = self._result(group, item)
        if not self.expression.is_in_memory:
            return result
        return memory_value(self.replay, self._address(result), self.expression.ctype, item)

    def address(self, group: int, item: int) -> int:
        """The pointer to an expression that is in memory."""
        return self._address(self._result(group, item))

    def _address(self, result: Value) -> int:
        if not result.defined.all():
            raise LaunchError("its address is undefined")
        return int(result.content.view(np.int64)[0])

    def _start(self, group: int, warp: int, mask: int) -> None:
        engine = self._engine
        engine.start_group(0, group)
        engine.state.warps[warp].active = mask
        for register in self._inputs:
            engine.read_operand(warp, register)[:] = self.replay.engine.read_operand(warp, register)

    def _result(self, group: int, item: int) -> Value:
        engine, result = self._engine, self.expression.result
        warp, lane = divmod(item, engine.lanes)
        self._start(group, warp, np.left_shift(1, lane).item())
        defined: dict[ir.Operand, Flags] = {
            each: _defined_components(self.replay, each, item) for each in self._inputs
        }
        is_steered = False  # By an undefined condition
        while count := engine.run_warp(warp, LOG_CAPACITY):
            for event in engine.state.events[:count]:
                instruction = engine.code.instructions[event.pc]
                flags = [
                    defined.get(each, np.ones(each.type.width, np.bool_))
                    for each in instruction.operands
                ]
                is_steered |= isinstance(instruction, ir.Branch) and not flags[0].all()
                if instruction.result:
                    known = self._follow(instruction, event, flags, item)
                    defined[instruction.result] = np.resize(known, instruction.result.type.width)
        if engine.state.warps[warp].status != WarpStatus.DONE:
            raise LaunchError(f"the expression is still running after {MOST_STEPS:,} instructions")
        bits = engine.read_operand(warp, result)[:, lane]
        return _value_of(self.expression.ctype, bits, defined[result] & (not is_steered))

    def _follow(
        self, instruction: ir.Instruction, event: Event, flags: list[Flags], item: int
    ) -> Flags:
        """Which components of an instruction's result are defined, given its operands'."""
        assert instruction.result
        type = instruction.result.type
        match instruction:
            case ir.Load() if flags[0].all():
                pointer = int(self._logged(event, 0, item)[0]) + instruction.offset
                loaded = memory_value(self.replay, pointer, ArrayType(UCHAR, type.size), item)
                return np.array([each.all() for each in np.split(loaded.defined, type.width)])
            case ir.Shuffle(picks=picks):
                return np.concatenate(flags)[list(picks)]
            case ir.Compute(op=ir.Op.SELECT):
                condition = self._logged(event, 0, item)
                is_true = condition != 0 if type.width == 1 else condition < 0
                return np.logical_and(flags[0], np.where(is_true, flags[1], flags[2]))
            case ir.Compute(op=op):
                if (
                    op in ir.INTEGER_DIVISIONS
                    and (flags[1] & (self._logged(event, 1, item) == 0)).any()
                ):
                    raise LaunchError("division by zero")
                return np.array(np.logical_and.reduce(flags))
            case ir.Extract() if flags[1].all():
                (index,) = self._logged(event, 1, item)
                if not 0 <= index < flags[0].size:
                    raise LaunchError(f"the vector has no component {index}")
                return flags[0][[index]]
        is_defined = not isinstance(instruction, ir.Undefine) and all(map(np.all, flags))
        return np.array([is_defined])

    def _logged(self, event: Event, position: int, item: int) -> NDArray[np.int64]:
        """The components of an operand that the log holds, read as signed."""
        state, lanes = self._engine.state, self._engine.lanes
        operand = state.operands[state.instructions[event.pc].first_operand + position]
        indices = range(item % lanes, operand.width * lanes, lanes)
        return np.array([logged_integer(event, operand, index) for index in indices])

"""One copy of a piece of the IR, from its instructions to nodes."""

from collections.abc import Sequence

from simtlab import ir
from simtlab.simulator.timing.plan.code import Copy, Kind, Value, Values
from simtlab.simulator.timing.plan.memory import Memory, State

ENDS: dict[type[ir.Instruction], Kind] = {
    ir.Barrier: Kind.BARRIER,
    ir.Transfer: Kind.TRANSFER,
    ir.Wait: Kind.WAIT,
    ir.Return: Kind.RETURN,
}
_FOR_THE_CHECKER = (ir.CheckIndex, ir.CheckSampler, ir.Lifetime)


class Lowering:
    def __init__(self, memory: Memory) -> None:
        self.memory, self.numbering = memory, memory.numbering
        self.instructions = memory.source.instructions

    def lower(self, copy: Copy, state: State) -> int | None:
        """Gives the one target that it can go to, by its position, or None if it branches."""
        numbering = self.numbering
        numbering.copy = copy
        for pc in copy.pcs:
            instruction, numbering.pc = self.instructions[pc], pc
            operands = [self._read(each, state) for each in instruction.operands]
            result = instruction.result
            if isinstance(instruction, ir.Compute) and result:
                values = numbering.compute(instruction, result.type, operands)
            elif isinstance(instruction, ir.Access):
                values = self.memory.access(instruction, operands, state)
            elif isinstance(instruction, ir.Branch):
                return self._branch(copy, operands[0][0])
            elif isinstance(instruction, (ir.Jump, *_FOR_THE_CHECKER)):
                continue
            else:
                values = self._other(instruction, operands, state)
            if result:
                state.registers[result] = values
        return 0

    def _read(self, operand: ir.Operand, state: State) -> Values:
        if isinstance(operand, ir.Register):
            return state.registers.get(operand) or self.numbering.unknown(operand, operand.type)
        return self.numbering.constant(operand)

    def _branch(self, copy: Copy, condition: Value) -> int | None:
        if condition.node is None:
            return 0 if condition.offset else 1
        self.numbering.add_node(Kind.BRANCH, None, [condition])
        copy.end = copy.nodes.pop()
        return None

    def _other(self, instruction: ir.Instruction, operands: list[Values], state: State) -> Values:
        numbering, flat = self.numbering, tuple(value for each in operands for value in each)
        type = instruction.result.type if instruction.result else None
        if isinstance(instruction, ir.Undefine):
            return numbering.unknown(instruction, type) if type else ()
        if kind := ENDS.get(instruction.__class__):
            node = numbering.add_node(kind, type, flat)
            numbering.copy.end = numbering.copy.nodes.pop()
            self.memory.forget(state)
        elif type is None:
            node = numbering.add_node(Kind.EFFECT, type, flat)
            self.memory.forget(state)
        elif isinstance(instruction, ir.Collective):
            node = numbering.add_node(Kind.COMPUTE, type, flat)
        elif isinstance(instruction, ir.Query) and instruction.quantity is ir.Quantity.WARP_WIDTH:
            return (Value(None, numbering.machine.lanes),)
        elif renamed := self._rename(instruction, type, operands):
            return renamed
        else:
            node = numbering.pure((_identity(instruction), flat), type, flat)
        return numbering.result(node, type) if type else ()

    def _rename(
        self, instruction: ir.Instruction, type: ir.Type, operands: Sequence[Values]
    ) -> Values | None:
        """Components that have a register each need no instruction to be rearranged."""
        types = [type, *(each.type for each in instruction.operands)]
        if any(map(self.numbering.is_packed, types)):
            return None
        match instruction, operands:
            case ir.Shuffle(picks=picks), _:
                flat = [value for each in operands for value in each]
                return tuple(flat[pick] for pick in picks)
            case ir.Bitcast(), [source] if len(source) == type.width:
                return source
            case ir.Extract(), [vector, [Value(None, index)]] if 0 <= index < len(vector):
                return (vector[index],)
            case ir.Insert(), [vector, [Value(None, index)], value] if 0 <= index < len(vector):
                return (*vector[:index], *value, *vector[index + 1 :])
        return None


def _identity(instruction: ir.Instruction) -> object:
    if isinstance(instruction, ir.Query):
        return instruction.quantity, instruction.dimension
    return instruction

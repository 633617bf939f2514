"""What one arithmetic instruction of the IR costs on a machine, taken alone."""

from math import ceil
from typing import NamedTuple

from simtlab import ir
from simtlab.ir import Form, Op
from simtlab.simulator.machine import Machine
from simtlab.simulator.timing.state import Unit


class Cost(NamedTuple):
    instructions: int
    latency: int = 0
    unit: Unit = Unit.INTEGER
    busy: int = 0  # Cycles for which it holds the unit, if more than one for each instruction

    def times(self, count: int) -> "Cost":
        """That many independent copies, as for the components of a vector."""
        busy = max(self.busy, self.instructions)
        latency = self.latency + (count - 1) * busy
        return Cost(self.instructions * count, latency, self.unit, busy * count)


FREE = Cost(0)

_SAME_BITS = {
    Op.TRUNCATE,
    Op.SIGN_EXTEND,
    Op.ZERO_EXTEND,
    Op.POINTER_TO_INTEGER,
    Op.INTEGER_TO_POINTER,
}
_MULTIPLIES = {Op.MUL, Op.SMUL_HI, Op.UMUL_HI}
_LOGIC = {Op.AND, Op.OR, Op.XOR, Op.LSHR, Op.ASHR, Op.ROTATE, Op.SMIN, Op.UMIN, Op.SMAX, Op.UMAX}
_ROUNDINGS = {Op.FLOOR, Op.CEIL, Op.TRUNC, Op.RINT, Op.ROUND}
_FLOAT_DIVISIONS = {Op.FDIV, Op.SQRT, Op.RSQRT}
_FLOAT_ARITHMETIC = {Op.FADD, Op.FSUB, Op.FMUL, Op.FMA}
_FAST_PREFIXES = ("native_", "half_")


def uses_doubles(kernel: ir.Kernel) -> bool:
    """Our float built-ins may work in double to be exact, which a device's library would not."""
    return any(
        operand.type.scalar is ir.Scalar.F64
        for each in kernel.instructions()
        if each.location.builtin is None
        for operand in (*each.operands, each.result)
        if operand
    )


def cost_of(instruction: ir.Instruction, machine: Machine, has_doubles: bool) -> Cost:
    """For anything but an access, a transfer and control flow."""
    move = Cost(1, machine.integer_latency, Unit.MOVE)
    match instruction:
        case ir.Compute(op=op, result=ir.Register() as result):
            widest = max(result.type, instruction.operands[-1].type, key=lambda type: type.size)
            if widest.scalar is ir.Scalar.F64 and not has_doubles:
                if op is Op.FLOAT_TO_FLOAT:
                    return FREE
                widest = widest._replace(scalar=ir.Scalar.F32)
            return _for_type(_scalar_cost(instruction, op, widest.scalar, machine), widest, machine)
        case (
            ir.Extract(operands=[vector, ir.Register(), *_])
            | ir.Insert(operands=[vector, ir.Register(), *_])
        ):
            return move.times(_parts(vector.type, machine))  # A choice among its registers
        case ir.Shuffle() | ir.Extract() | ir.Insert() if instruction.result:
            # Components that have a register each need only be renamed.
            types = instruction.result.type, instruction.operands[0].type
            is_packed = any(_parts(type, machine) < type.width for type in types)
            return move.times(_parts(types[0], machine)) if is_packed else FREE
        case ir.SumComponents():
            return Cost(1, 2 * machine.float_latency, Unit.FLOAT)
        case ir.Query(quantity=quantity):
            count = machine.global_id_instructions if quantity is ir.Quantity.GLOBAL_ID else 1
            return Cost(count, machine.query_latency, Unit.MOVE)
        case ir.Print():
            return Cost(machine.library_instructions, machine.library_latency)
        case ir.Fence():
            return move
    return FREE


def with_reciprocal(division: Cost, machine: Machine) -> Cost:
    """What is left of an integer division once the work on its divisor is hoisted."""
    share = min(1, machine.invariant_divide_instructions / machine.divide_instructions) or 1
    instructions, latency, unit, busy = division
    return Cost(ceil(instructions * share), ceil(latency * share), unit, ceil(busy * share))


def flops_of(instruction: ir.Instruction) -> int:
    """For each work-item. A division or a library function counts as one."""
    match instruction:
        case ir.SumComponents(operands=[vector]):
            return vector.type.width - 1
        case ir.Compute(op=op, result=ir.Register() as result) if (
            op in _FLOAT_ARITHMETIC or op in _FLOAT_DIVISIONS or op.form is Form.LIBRARY
        ):
            return result.type.width * (2 if op is Op.FMA else 1)
    return 0


def _parts(type: ir.Type, machine: Machine) -> int:
    """The registers that a value takes, and so the instructions for an operation on it."""
    packed = max(1, machine.vector_bytes * 8 // type.scalar.bits)
    return -(-type.width // packed)


def _for_type(cost: Cost, type: ir.Type, machine: Machine) -> Cost:
    if not cost.instructions:
        return cost
    if cost.unit is Unit.SPECIAL or cost.instructions > 1:
        return cost.times(type.width)
    parts = _parts(type, machine)
    if parts < type.width and cost.unit is not Unit.MOVE:
        cost = cost._replace(unit=Unit.VECTOR)
    return cost.times(parts)


def _scalar_cost(instruction: ir.Compute, op: Op, scalar: ir.Scalar, machine: Machine) -> Cost:
    if op in _SAME_BITS:
        return FREE
    if op is Op.SELECT:
        return Cost(machine.select_instructions, machine.integer_latency, Unit.MOVE)
    if op in (Op.MOVE, Op.FNEG, Op.FABS):
        return Cost(1, machine.integer_latency, Unit.MOVE)
    if op.form is Form.COMPARE_INTEGER:
        return Cost(1, machine.integer_latency, Unit.MOVE, machine.logic_interval)
    if op.form in (Form.INTEGER, Form.MIXED):
        return _integer_cost(op, scalar, machine)
    cost = _float_cost(instruction, op, machine)
    if scalar is not ir.Scalar.F64:
        return cost
    count = cost.instructions * machine.double_instructions
    latency = cost.latency * machine.double_latency // machine.float_latency
    return Cost(count, latency, Unit.DOUBLE, count * machine.double_interval)


def _integer_cost(op: Op, scalar: ir.Scalar, machine: Machine) -> Cost:
    words = 2 if scalar is ir.Scalar.I64 and machine.address_bits == 32 else 1
    if op in ir.INTEGER_DIVISIONS:
        count = machine.divide_instructions * words**2
        unit = Unit.SPECIAL if count == 1 else Unit.INTEGER
        return Cost(count, machine.divide_latency * words**2, unit)
    if op in _MULTIPLIES:
        return Cost(words**2, machine.multiply_latency * words)
    if op in _LOGIC and machine.logic_interval > 1:  # A narrower unit, beside the adder
        return Cost(
            words, machine.integer_latency * words, Unit.MOVE, words * machine.logic_interval
        )
    return Cost(words, machine.integer_latency * words)


def _float_cost(instruction: ir.Compute, op: Op, machine: Machine) -> Cost:
    is_fast = (instruction.location.builtin or "").startswith(_FAST_PREFIXES)
    native = Cost(
        machine.native_math_instructions,
        machine.native_math_latency,
        Unit.SPECIAL,
        machine.special_interval,
    )
    if op.form is Form.LIBRARY:
        library = Cost(machine.library_instructions, machine.library_latency, Unit.FLOAT)
        return native if is_fast else library
    if op in _FLOAT_DIVISIONS:
        count = machine.float_divide_instructions
        exact = Cost(count, machine.float_divide_latency, Unit.SPECIAL, machine.special_interval)
        return min(exact, native) if is_fast or op is Op.RSQRT else exact
    if op.form is Form.CONVERT or op in _ROUNDINGS:
        if machine.special_interval > 1:
            return Cost(1, machine.convert_latency, Unit.SPECIAL, machine.special_interval)
        return Cost(1, machine.convert_latency, Unit.MOVE)
    return Cost(1, machine.float_latency, Unit.FLOAT if op in _FLOAT_ARITHMETIC else Unit.MOVE)

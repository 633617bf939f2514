"""What one node of arithmetic costs on a machine, taken alone."""

from math import ceil

from simtlab import ir
from simtlab.ir import Form, Op
from simtlab.ir.types import AddressSpace
from simtlab.simulator.machine import Machine
from simtlab.simulator.machine.libraries import function_cost
from simtlab.simulator.timing.plan.code import FREE, Cost, Node, Unit

_SAME_BITS = {
    Op.MOVE,
    Op.TRUNCATE,
    Op.SIGN_EXTEND,
    Op.ZERO_EXTEND,
    Op.POINTER_TO_INTEGER,
    Op.INTEGER_TO_POINTER,
}
_HIGH_PRODUCTS = {Op.SMUL_HI, Op.UMUL_HI}
_ADDITIONS = {Op.ADD, Op.SUB, Op.SHL}
_BIT_COUNTS = {Op.CLZ, Op.POPCOUNT}
_ROUNDINGS = {Op.FLOOR, Op.CEIL, Op.TRUNC, Op.RINT, Op.ROUND}
_FLOAT_DIVISIONS = {Op.FDIV, Op.SQRT, Op.RSQRT}
_FLOAT_ARITHMETIC = {Op.FADD, Op.FSUB, Op.FMUL, Op.FMA}
# The instructions that a product takes when each factor fills two registers: its low half, its high
_LONG_PRODUCT, _LONG_HIGH_PRODUCT = 4, 12


def is_function(op: Op) -> bool:
    """Whether a device needs its math library, or its special unit, for this."""
    return op.form is Form.LIBRARY or op in _FLOAT_DIVISIONS


def flops_of(instruction: ir.Instruction) -> int:
    """For each work-item. A division or a library function counts as one."""
    match instruction:
        case ir.SumComponents(vector=vector):
            return vector.type.width - 1
        case ir.Compute(op=op, result=ir.Register() as result) if (
            op in _FLOAT_ARITHMETIC or is_function(op)
        ):
            return result.type.width * (2 if op is Op.FMA else 1)
    return 0


def words_of(type: ir.Type, machine: Machine) -> int:
    """The registers that a value takes."""
    size = machine.address_bits // 8 if type == ir.PTR else type.size
    return -(-size // max(machine.vector_bytes, word_bytes(machine)))


def word_bytes(machine: Machine) -> int:
    return min(machine.address_bits, machine.register_bits) // 8


def move_cost(machine: Machine) -> Cost:
    return Cost(1, machine.integer_latency, Unit.LOGIC)


def operation_cost(op: Op, type: ir.Type, is_approximate: bool, machine: Machine) -> Cost:
    """`type` is the widest that it works on. A vector here is packed into registers."""
    cost = _scalar_cost(op, type.scalar, is_approximate, machine)
    if type.width == 1 or not cost.instructions:
        return cost
    if cost.unit is Unit.SPECIAL or cost.instructions > 1:
        return cost.times(type.width)
    unit = cost.unit if cost.unit is Unit.LOGIC else Unit.VECTOR
    return cost._replace(unit=unit).times(words_of(type, machine))


def other_cost(node: Node, instruction: ir.Instruction, machine: Machine) -> Cost:
    """For what is no operation of ir.Op."""
    move, words = move_cost(machine), words_of(node.type, machine) if node.type else 1
    shuffle = Cost(1, machine.shuffle_latency, Unit.SHUFFLE, machine.shuffle_interval)
    match instruction:
        case ir.Extract(vector=vector) | ir.Insert(vector=vector) if len(node.sources) > 1:
            return move.times(words_of(vector.type, machine))  # A choice among its registers
        case ir.Shuffle() | ir.Extract() | ir.Insert():
            return move.times(words)
        case ir.SumComponents():
            return Cost(1, 2 * machine.float_latency, Unit.FLOAT)
        case ir.Query(quantity=quantity):
            count = machine.global_id_instructions if quantity is ir.Quantity.GLOBAL_ID else 1
            return Cost(count, machine.query_latency, Unit.LOGIC)
        case ir.Load(space=AddressSpace.CONSTANT):
            return Cost(1, machine.constant_latency, Unit.LOGIC)
        case ir.Print():
            return Cost(machine.library_instructions, machine.library_latency, stalls=True)
        case ir.ReadLane():
            return shuffle.times(words)
        case ir.Ballot():
            return Cost(1, machine.vote_latency, Unit.LOGIC, machine.logic_interval)
        case ir.Reduce(op=op, value=value) if steps := (machine.lanes - 1).bit_length():
            # A tree of shuffles, each followed by the operation
            moving, combining = shuffle.times(words), operation_cost(op, value.type, False, machine)
            count, latency = moving.instructions + combining.instructions, moving.latency
            return Cost(
                steps * count,
                steps * (latency + combining.latency),
                Unit.SHUFFLE,
                steps * moving.busy,
            )
        case ir.Fence(scope=ir.Scope.DEVICE, flags=flags) if _may_be_global(flags):
            return Cost(1, max(machine.fence_latency, move.latency), Unit.LOGIC, stalls=True)
        case ir.Bitcast() | ir.SpaceOf():
            return FREE
    return move


def _may_be_global(flags: ir.Operand) -> bool:
    return not isinstance(flags, ir.Constant) or bool(flags.bits[0] & ir.FenceFlag.GLOBAL)


def with_reciprocal(division: Cost, machine: Machine) -> Cost:
    """What is left of an integer division once the work on its divisor is hoisted."""
    share = min(1, machine.invariant_divide_instructions / machine.divide_instructions) or 1
    count, latency, unit, busy, _ = division
    return Cost(ceil(count * share), ceil(latency * share), unit, ceil(busy * share))


def _scalar_cost(op: Op, scalar: ir.Scalar, is_approximate: bool, machine: Machine) -> Cost:
    if op in _SAME_BITS:
        return FREE
    words = -(-min(scalar.bits, 64) // 8 // word_bytes(machine))
    if scalar is ir.Scalar.PTR:
        words = words_of(ir.PTR, machine)
    latency, logic = machine.integer_latency, machine.logic_interval
    if op is Op.SELECT:
        return Cost(machine.select_instructions, latency, Unit.LOGIC, logic).times(words)
    if op in (Op.FNEG, Op.FABS):
        return move_cost(machine)
    if op.form is Form.COMPARE_INTEGER:
        return Cost(words, latency * words, Unit.LOGIC, logic * words)
    if op.form in (Form.INTEGER, Form.MIXED):
        return _integer_cost(op, words, machine)
    is_double = scalar is ir.Scalar.F64
    is_called = is_function(op) or op is Op.ROUND
    if is_called and (cost := _function_cost(op, is_double, is_approximate, machine)):
        return cost
    cost = _float_cost(op, machine)
    if not is_double or (op.form is Form.CONVERT and machine.special_interval > 1):
        return cost
    count = cost.instructions * machine.double_instructions
    latency = cost.latency * machine.double_latency // machine.float_latency
    return Cost(count, latency, Unit.DOUBLE, count * machine.double_interval)


def _integer_cost(op: Op, words: int, machine: Machine) -> Cost:
    interval = machine.multiply_interval
    if op in ir.INTEGER_DIVISIONS:
        count = machine.divide_instructions * words**2
        if count == 1:
            return Cost(1, machine.divide_latency, Unit.SPECIAL)
        # Most of its instructions multiply or compare.
        busy = count * (1 + 2 * interval) // 3
        return Cost(count, machine.divide_latency * words, Unit.INTEGER, busy, stalls=words > 1)
    if op is Op.MUL:
        count = _LONG_PRODUCT if words > 1 else 1
        return Cost(count, machine.multiply_latency * words, Unit.INTEGER, count * interval)
    if op in _HIGH_PRODUCTS:
        count = _LONG_HIGH_PRODUCT if words > 1 else 1
        # A multiplier that takes turns needs two of them for the high half.
        busy = interval * (count if words > 1 else min(interval, 2))
        return Cost(count, machine.multiply_latency * words**2 + busy - 1, Unit.INTEGER, busy)
    if op in _BIT_COUNTS and machine.special_interval > 1:
        return Cost(1, machine.convert_latency, Unit.SPECIAL, machine.special_interval).times(words)
    latency = machine.integer_latency * words
    if op not in _ADDITIONS and machine.logic_interval > 1:  # A narrower unit, beside the adder
        return Cost(words, latency, Unit.LOGIC, words * machine.logic_interval)
    return Cost(words, latency)


def _function_cost(op: Op, is_double: bool, is_approximate: bool, machine: Machine) -> Cost | None:
    """None if the machine's library has no figures of its own for it."""
    if is_approximate and not is_double:
        count, latency = machine.native_math_instructions, machine.native_math_latency
        busy = machine.special_interval * (2 if op in (Op.POW, Op.TAN) else 1)
        native = Cost(count, latency, Unit.SPECIAL, busy)
        if op in _FLOAT_DIVISIONS:
            return min(_float_cost(op, machine), native._replace(instructions=max(1, count - 1)))
        return native
    return _measured_cost(op.mnemonic, is_double, op in _FLOAT_DIVISIONS, machine)


def reciprocal_cost(type: ir.Type, machine: Machine) -> Cost | None:
    """Dividing a constant."""
    cost = _measured_cost("recip", type.scalar is ir.Scalar.F64, True, machine)
    return cost and cost.times(type.width)


def _measured_cost(name: str, is_double: bool, divides: bool, machine: Machine) -> Cost | None:
    measured = function_cost(machine, name, is_double, divides)
    if measured is None:
        return None
    unit = Unit.DOUBLE if is_double else Unit.SPECIAL
    return Cost(measured.instructions, measured.latency, unit, measured.cycles, measured.branches)


def _float_cost(op: Op, machine: Machine) -> Cost:
    special = machine.special_interval
    if op.form is Form.LIBRARY:
        return Cost(machine.library_instructions, machine.library_latency, Unit.FLOAT)
    if op in _FLOAT_DIVISIONS:
        count = machine.float_divide_instructions
        return Cost(count, machine.float_divide_latency, Unit.SPECIAL, special)
    if op.form is Form.CONVERT or op in _ROUNDINGS:
        if special == 1:
            return Cost(1, machine.convert_latency, Unit.LOGIC)
        if op in (Op.SIGNED_TO_FLOAT, Op.UNSIGNED_TO_FLOAT, Op.FLOAT_TO_FLOAT):
            return Cost(1, 2 * machine.float_latency, Unit.LOGIC, machine.logic_interval)
        return Cost(1, machine.convert_latency, Unit.SPECIAL, special)
    if op in _FLOAT_ARITHMETIC:
        return Cost(1, machine.float_latency, Unit.FLOAT)
    return Cost(1, machine.float_latency, Unit.LOGIC, machine.logic_interval)

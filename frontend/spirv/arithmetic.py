"""Reads the instructions that compute on values: arithmetic, conversions and composites."""

from functools import reduce

from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import MalformedError, Relation, Value
from simtlab.frontend.spirv import operations, work_items
from simtlab.frontend.spirv.binary import Instruction
from simtlab.frontend.spirv.context import Context, Handler, element, splat, unsigned, with_element
from simtlab.ir import Op, types

ROUNDINGS = ("_rte", "_rtz", "_rtp", "_rtn")  # By FPRoundingMode

_UNDEFINED_PICK = 0xFFFFFFFF
_BIT_FIELDS = {
    "BitFieldInsert": "bitfield_insert",
    "BitFieldSExtract": "bitfield_extract_signed",
    "BitFieldUExtract": "bitfield_extract_unsigned",
}
_OPERATIONS = operations.UNARY | operations.BINARY


def _operation(context: Context, instruction: Instruction) -> Value:
    op, operands = _OPERATIONS[instruction.name], context.all_values(instruction.operands)
    never_wraps = "NoSignedWrap" in context.module.decorations(instruction.result)
    return context.make(form.Compute, context.type(instruction), op, operands, never_wraps)


def _negate(context: Context, instruction: Instruction) -> Value:
    [value] = context.all_values(instruction.operands)
    return context.compute(Op.SUB, splat(value.type, 0), value)


def _not(context: Context, instruction: Instruction) -> Value:
    [value] = context.all_values(instruction.operands)
    return context.compute(Op.XOR, value, splat(value.type, -1))


def _modulo(context: Context, instruction: Instruction) -> Value:
    """The remainder with the divisor's sign."""
    left, right = context.all_values(instruction.operands)
    is_float, zero = instruction.name == "FMod", form.Data(left.type)
    rest = context.compute(Op.FMOD if is_float else Op.SREM, left, right)
    less, unequal = (Relation.OLT, Relation.ONE) if is_float else (Relation.SLT, Relation.NE)
    signs = (context.compare(less, each, zero) for each in (rest, right))
    differ = context.compute(Op.XOR, *signs)
    is_off = context.compute(Op.AND, differ, context.compare(unequal, rest, zero))
    moved = context.compute(Op.FADD if is_float else Op.ADD, rest, right)
    return context.compute(Op.SELECT, is_off, moved, rest)


def _extended(context: Context, instruction: Instruction) -> Value:
    """A result and what did not fit in it, as a struct of two."""
    left, right = context.all_values(instruction.operands)
    if instruction.name.endswith("MulExtended"):
        low = context.compute(Op.MUL, left, right)
        high = context.compute(
            Op.SMUL_HI if instruction.name[0] == "S" else Op.UMUL_HI, left, right
        )
    else:
        is_sum = instruction.name == "IAddCarry"
        low = context.compute(Op.ADD if is_sum else Op.SUB, left, right)
        carries = context.compare(Relation.ULT, low if is_sum else left, right)
        high = context.compute(Op.ZERO_EXTEND, carries, type=left.type)
    return context.make(form.Construct, context.type(instruction), (low, high))


def _bit_field(context: Context, instruction: Instruction) -> Value:
    *values, offset, count = context.all_values(instruction.operands)
    name = _BIT_FIELDS[instruction.name]
    given = [*(each.type for each in values), types.UINT, types.UINT]
    return context.call(name, context.type(instruction), *values, offset, count, given=given)


def _integer_dot(context: Context, instruction: Instruction) -> Value:
    name, type = instruction.name, context.type(instruction)
    saturates = name.endswith("AccSat")
    factors = []
    for id, sign in zip(instruction.operands[:2], name.partition("Dot")[0] * 2, strict=False):
        value = context.value(id)
        if isinstance(value.type, types.ScalarType):
            value = context.make(form.Cast, types.VectorType(types.CHAR, 4), value)
        extend = Op.SIGN_EXTEND if sign == "S" else Op.ZERO_EXTEND
        factors.append(context.compute(extend, value, type=with_element(value.type, element(type))))
    products = context.components(context.compute(Op.MUL, *factors))
    total = reduce(lambda a, b: context.compute(Op.ADD, a, b), products)
    if not saturates:
        return total
    add = Op.UADD_SAT if name[0] == "U" else Op.SADD_SAT
    return context.compute(add, total, context.value(instruction.operands[2]))


def _compare(context: Context, instruction: Instruction) -> Value:
    left, right = context.all_values(instruction.operands)
    return context.compare(operations.RELATIONS[instruction.name], left, right)


def _function(context: Context, instruction: Instruction) -> Value:
    arguments = context.all_values(instruction.operands)
    given = [each.type for each in arguments]
    if instruction.name in ("Any", "All"):
        given = [with_element(each, types.INT) for each in given]
    name = operations.FUNCTIONS[instruction.name]
    return context.call(name, context.type(instruction), *arguments, given=given)


def _convert(context: Context, instruction: Instruction) -> Value:
    """With a rounding mode or saturation, it is one of the `convert_` functions."""
    name, type = instruction.name, context.type(instruction)
    [value] = context.all_values(instruction.operands)
    rounding = context.module.decoration(instruction.result, "FPRoundingMode")
    saturates = "SaturatedConversion" in context.module.decorations(instruction.result)
    saturates |= name.startswith("Sat")
    if rounding is None and not saturates:
        return context.compute(operations.CONVERSIONS[name], value, type=type)
    source = unsigned(value.type) if name == "UConvert" or "UTo" in name else value.type
    to = unsigned(type) if name == "UConvert" or name.endswith("ToU") else type
    suffix = "_sat" * saturates + ("" if rounding is None else ROUNDINGS[rounding])
    return context.call(f"convert_{to}{suffix}", type, value, given=[source])


def _select(context: Context, instruction: Instruction) -> Value:
    return context.compute(Op.SELECT, *context.all_values(instruction.operands))


def _scale(context: Context, instruction: Instruction) -> Value:
    vector, scalar = context.all_values(instruction.operands)
    factor = context.join(vector.type, [scalar] * types.width_of(vector.type))
    return context.compute(Op.FMUL, vector, factor)


def _composite(context: Context, instruction: Instruction) -> Value:
    type, operands = context.type(instruction), instruction.operands
    first = context.value(operands[0])
    if "Extract" in instruction.name and (builtin := context.builtin_vectors.get(operands[0])):
        # This is how `get_global_id(3)` arrives, for which OpenCL C defines a result.
        is_literal = instruction.name == "CompositeExtract"
        index = form.Number(types.INT, operands[1]) if is_literal else context.value(operands[1])
        return work_items.component(context, builtin, index)
    match instruction.name:
        case "CompositeConstruct" | "SampledImage":
            return context.make(form.Construct, type, context.all_values(operands))
        case "CompositeExtract":
            return context.make(form.Extract, type, first, operands[1:])
        case "Image":
            return context.make(form.Extract, type, first, (0,))
        case "VectorExtractDynamic":
            return context.make(form.Extract, type, first, (context.value(operands[1]),))
    second = context.value(operands[1])
    match instruction.name:
        case "CompositeInsert":
            return context.make(form.Insert, type, second, operands[2:], first)
        case "VectorInsertDynamic":
            return context.make(form.Insert, type, first, (context.value(operands[2]),), second)
    picks = tuple(None if pick == _UNDEFINED_PICK else pick for pick in operands[2:])
    if len(picks) != types.width_of(type):
        raise MalformedError(f"it picks {len(picks)} components for a '{type}'")
    return context.make(form.Shuffle, type, first, second, picks)


_COMPOSITES = (
    "CompositeConstruct", "CompositeExtract", "CompositeInsert", "VectorExtractDynamic",
    "VectorInsertDynamic", "VectorShuffle", "SampledImage", "Image",
)  # fmt: skip
_DOTS = [f"{signs}Dot{end}" for signs in ("S", "U", "SU") for end in ("", "AccSat")]

HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(_OPERATIONS, _operation),
    **dict.fromkeys(operations.RELATIONS, _compare),
    **dict.fromkeys(operations.FUNCTIONS, _function),
    **dict.fromkeys([*operations.CONVERSIONS, "SatConvertSToU", "SatConvertUToS"], _convert),
    **dict.fromkeys(["IAddCarry", "ISubBorrow", "UMulExtended", "SMulExtended"], _extended),
    **dict.fromkeys(_COMPOSITES, _composite),
    **dict.fromkeys(_DOTS, _integer_dot),
    **dict.fromkeys(_BIT_FIELDS, _bit_field),
    "SNegate": _negate,
    "Not": _not,
    "LogicalNot": _not,
    "SMod": _modulo,
    "FMod": _modulo,
    "Select": _select,
    "VectorTimesScalar": _scale,
    "Undef": lambda context, instruction: form.Undefined(context.type(instruction)),
    "ExpectKHR": lambda context, instruction: context.value(instruction.operands[0]),
}

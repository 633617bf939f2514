"""Appends instructions to a block, for lowering and for the built-ins."""

from simtlab.ir import types
from simtlab.ir.instructions import Compute, Instruction, Shuffle
from simtlab.ir.locations import Location
from simtlab.ir.ops import Op
from simtlab.ir.target import Target
from simtlab.ir.values import Operand, Register, Type, type_of


class Builder:
    def __init__(self, target: Target, location: Location) -> None:
        self.target = target
        self.location = location  # Given to each instruction made here
        self.instructions: list[Instruction] = []

    def emit(self, instruction: Instruction) -> None:
        self.instructions.append(instruction)

    def compute(self, op: Op, *operands: Operand, type: Type | None = None) -> Register:
        """The result has the type of the last operand, unless `type` is given."""
        result = Register(type or operands[-1].type)
        self.emit(Compute(result, operands, self.location, op))
        return result

    def shuffle(self, picks: tuple[int, ...], *operands: Operand) -> Register:
        result = Register(Type(operands[0].type.scalar, len(picks)))
        self.emit(Shuffle(result, operands, self.location, picks))
        return result

    def splat(self, scalar: Operand, width: int) -> Operand:
        return scalar if width == 1 else self.shuffle((0,) * width, scalar)

    def convert(self, value: Operand, source: types.ScalarType, to: types.ScalarType) -> Operand:
        """C's conversion of each component. `to` is not bool, which takes a comparison."""
        result_type = Type(type_of(to).scalar, value.type.width)
        if result_type == value.type:
            return value
        return self.compute(conversion_op(source, to), value, type=result_type)


def conversion_op(source: types.ScalarType, to: types.ScalarType) -> Op:
    """The operation between two C types that differ in the IR."""
    if source.is_float and to.is_float:
        return Op.FLOAT_TO_FLOAT
    if source.is_float:
        return Op.FLOAT_TO_SIGNED if to.is_signed else Op.FLOAT_TO_UNSIGNED
    if to.is_float:
        return Op.SIGNED_TO_FLOAT if source.is_signed else Op.UNSIGNED_TO_FLOAT
    if to.bits < source.bits:
        return Op.TRUNCATE
    return Op.SIGN_EXTEND if source.is_signed else Op.ZERO_EXTEND

"""What an emitter knows of the call that it expands, with shorthands for building IR."""

from simtlab import ir
from simtlab.base.errors import CompileError
from simtlab.frontend.opencl.builtins.generics import Instance
from simtlab.ir import Op, Operand, types

_IMAGE_FENCE = 4


class Call:
    def __init__(self, builder: ir.Builder, instance: Instance, result: types.CType) -> None:
        self.builder = builder
        self.scalar, self.width, self.space = instance
        self.result = result

    @property
    def gentype(self) -> types.ScalarType | types.VectorType:
        return types.vector_of(self.scalar, self.width)

    @property
    def result_type(self) -> ir.Type:
        return ir.type_of(self.result)

    @property
    def location(self) -> ir.Location:
        return self.builder.location

    @property
    def text(self) -> str:
        """The call as the source spells it."""
        return self.location.call.text if self.location.call else ""

    def op(self, op: Op, *operands: Operand | float) -> Operand:
        """A Python number becomes a constant of the other operands' type."""
        return self.builder.compute(op, *_typed(operands))

    def restricted(self, domain: ir.Domain, op: Op, *operands: Operand, type: ir.Type) -> Operand:
        """An operation that OpenCL C defines only for operands in `domain`."""
        result = ir.Register(type)
        self.builder.emit(ir.Compute(result, operands, self.location, op, domain=domain))
        return result

    def by_sign(self, signed: Op, unsigned: Op) -> Op:
        return signed if self.scalar.is_signed else unsigned

    def compare(self, op: Op, left: Operand | float, right: Operand | float) -> Operand:
        """As in C: an int for scalars, and for vectors integers of the components' size."""
        operands = _typed((left, right))
        scalar, width = operands[0].type
        truth = ir.I32 if width == 1 else ir.integer(scalar.bits, width)
        return self.builder.compute(op, *operands, type=truth)

    def select(self, condition: Operand, if_true: Operand | float, if_false: Operand) -> Operand:
        """`condition` comes from `compare`, on components of any size."""
        if condition.type.width > 1:
            wanted = types.integer_type(if_false.type.scalar.bits, signed=True)
            given = types.integer_type(condition.type.scalar.bits, signed=True)
            condition = self.builder.convert(condition, given, wanted)
        return self.builder.compute(Op.SELECT, condition, *_typed((if_true, if_false)))

    def bitcast(self, value: Operand, to: ir.Type) -> Operand:
        if value.type == to:
            return value
        result = ir.Register(to)
        self.builder.emit(ir.Bitcast(result, (value,), self.location))
        return result

    def bits_of(self, value: Operand) -> Operand:
        """Each component as an integer of its own size."""
        return self.bitcast(value, ir.integer(value.type.scalar.bits, value.type.width))

    def components(self, value: Operand) -> list[Operand]:
        if value.type.width == 1:
            return [value]
        return [self.builder.shuffle((index,), value) for index in range(value.type.width)]

    def reduce(self, op: Op, value: Operand) -> Operand:
        """Combine the components from left to right."""
        total, *others = self.components(value)
        for component in others:
            total = self.op(op, total, component)
        return total

    def trailing_zeros(self, value: Operand) -> Operand:
        below_lowest = self.op(Op.AND, self.op(Op.XOR, value, -1), self.op(Op.SUB, value, 1))
        return self.op(Op.POPCOUNT, below_lowest)

    def fence_flags(self, flags: Operand) -> Operand:
        """Images lie in global memory, so CLK_IMAGE_MEM_FENCE counts as the global flag."""
        if isinstance(flags, ir.Constant) and flags.bits[0] & _IMAGE_FENCE:
            return ir.Constant.of(ir.I32, flags.bits[0] & ~_IMAGE_FENCE | ir.FenceFlag.GLOBAL)
        return flags

    def error(self, message: str) -> CompileError:
        span = self.location.span
        return CompileError(message, span.file, span.line, span.column)


def _typed(operands: tuple[Operand | float, ...]) -> list[Operand]:
    like = next(each.type for each in operands if not isinstance(each, (int, float)))
    return [
        ir.Constant.of(like, each) if isinstance(each, (int, float)) else each for each in operands
    ]

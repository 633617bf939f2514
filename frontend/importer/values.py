"""The IR operands that hold a function's values. An array or struct has one for each leaf."""

from simtlab import ir
from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import MalformedError
from simtlab.frontend.importer.layout import is_truth, leaves, register_type
from simtlab.frontend.importer.storage import Storage
from simtlab.ir import Op, Operand, types
from simtlab.ir.folding import fold


class Values:
    def __init__(self, builder: ir.Builder, storage: Storage) -> None:
        self.builder = builder
        self.storage = storage
        self._known: dict[form.Local, tuple[Operand, ...]] = {}

    def define(self, local: form.Local | None, *operands: Operand) -> None:
        if local is None:
            return
        if [each.type for each in operands] != [register_type(t) for _, t in leaves(local.type)]:
            raise MalformedError(f"its result is not a '{local.type}'")
        self._known[local] = operands

    def new_registers(self, type: types.CType) -> tuple[ir.Register, ...]:
        return tuple(ir.Register(register_type(leaf)) for _, leaf in leaves(type))

    def operand(self, value: form.Value) -> Operand:
        if types.is_aggregate(value.type) or value.type == types.VOID:
            raise MalformedError(f"'{value.type}' stands where a single value is needed")
        return self.parts(value)[0]

    def pointer(self, value: form.Value) -> tuple[Operand, types.AddressSpace]:
        if not isinstance(value.type, types.PointerType):
            raise MalformedError(f"'{value.type}' stands where a pointer is needed")
        return self.operand(value), value.type.space

    def parts(self, value: form.Value) -> tuple[Operand, ...]:
        """An optimiser leaves undefined values where they do not matter, so they count as zero."""
        match value:
            case form.Local():
                if value not in self._known:
                    raise MalformedError("it uses a value before the instruction that computes it")
                return self._known[value]
            case form.Number(type, bits):
                return (self._number(register_type(type), bits),)
            case form.Address():
                return (self.storage.address(value),)
            case form.Composite(types.VectorType() as type, parts):
                return (self._vector(type, parts),)
            case form.Composite(type, parts):
                wanted = [register_type(leaf) for _, leaf in leaves(type)]
                found = [
                    leaf for part in parts if part.type.size for leaf in self._part(part, type)
                ]
                if [each.type for each in found] != wanted:
                    raise MalformedError(f"a constant does not fit its type, '{type}'")
                return tuple(found)
        content = value.content if isinstance(value, form.Data) else b""
        return tuple(self._from_bytes(leaf, content[at:]) for at, leaf in leaves(value.type))

    def _part(self, part: form.Value, whole: types.CType) -> tuple[Operand, ...]:
        if part.type.size > whole.size:
            raise MalformedError(f"a constant does not fit its type, '{whole}'")
        return self.parts(part)

    def _number(self, type: ir.Type, bits: int) -> Operand:
        if type == ir.PTR and bits:
            number = ir.Constant.of(self.builder.address_type, bits)
            return self.builder.compute(Op.INTEGER_TO_POINTER, number, type=ir.PTR)
        return ir.Constant(type, (bits % (1 << type.scalar.bits),) * type.width)

    def _vector(self, type: types.VectorType, parts: tuple[form.Value, ...]) -> Operand:
        bits = [part.bits if isinstance(part, form.Number) else 0 for part in parts]
        if len(bits) != type.width:
            raise MalformedError(f"a constant does not fit its type, '{type}'")
        vector = register_type(type)
        numbers = [-each if is_truth(type) else each for each in bits]
        return ir.Constant(vector, tuple(each % (1 << vector.scalar.bits) for each in numbers))

    def _from_bytes(self, type: types.CType, content: bytes) -> Operand:
        size = (types.element_of(type) or type).size
        starts = range(0, size * types.width_of(type), size)
        numbers = [int.from_bytes(content[at : at + size], "little") for at in starts]
        if isinstance(type, types.VectorType):
            return self._vector(type, tuple(form.Number(type.element, each) for each in numbers))
        return self._number(register_type(type), numbers[0])


def resize(builder: ir.Builder, value: Operand, bits: int, *, is_signed: bool) -> Operand:
    """An integer, or a vector of them, at another size."""
    if not value.type.scalar.is_integer:
        raise MalformedError(f"{value.type} stands where an integer is needed")
    type = ir.integer(bits, value.type.width)
    if type == value.type:
        return value
    extension = Op.SIGN_EXTEND if is_signed else Op.ZERO_EXTEND
    op = Op.TRUNCATE if bits < value.type.scalar.bits else extension
    folded = fold(op, type, [value]) if isinstance(value, ir.Constant) else None
    return folded or builder.compute(op, value, type=type)


def reinterpret(builder: ir.Builder, value: Operand, type: ir.Type) -> Operand:
    """The same bytes as another type. Those of a pointer are its address."""
    if value.type == type:
        return value
    if value.type == ir.PTR:
        value = builder.compute(Op.POINTER_TO_INTEGER, value, type=builder.address_type)
        return reinterpret(builder, value, type)
    if type == ir.PTR:
        value = reinterpret(builder, value, builder.address_type)
        return builder.compute(Op.INTEGER_TO_POINTER, value, type=ir.PTR)
    if (
        isinstance(value, ir.Constant)
        and value.type.width == type.width
        and value.type.size == type.size
    ):
        return ir.Constant(type, value.bits)
    result = ir.Register(type)
    builder.emit(ir.Bitcast(result, (value,), builder.location))
    return result


def is_nonzero(builder: ir.Builder, value: Operand) -> Operand:
    """As a truth value."""
    truth = ir.integer(32, value.type.width)
    return builder.compute(Op.NE, value, ir.Constant.of(value.type, 0), type=truth)

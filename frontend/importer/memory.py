"""Lowers private variables, addresses and accesses."""

from collections.abc import Callable
from math import gcd
from typing import NamedTuple

from simtlab import ir
from simtlab.frontend.importer import form, markers
from simtlab.frontend.importer.form import MalformedError
from simtlab.frontend.importer.layout import is_truth, known_index, leaves, part_at
from simtlab.frontend.importer.places import Texts
from simtlab.frontend.importer.spelling import before_brackets
from simtlab.frontend.importer.storage import require_room, shown_type
from simtlab.frontend.importer.values import Values, is_nonzero, resize
from simtlab.frontend.limits import MAX_VARIABLE_BYTES
from simtlab.ir import Op, Operand, types
from simtlab.ir.spans import Span
from simtlab.ir.types import AddressSpace, CType

MAX_STATIC_OFFSET = 1 << 30


class _Subscript(NamedTuple):
    value: Operand
    length: int | None  # None if the access's address shows whether it is in range
    dimension: int


def displace(builder: ir.Builder, pointer: Operand, distance: int) -> Operand:
    if isinstance(pointer, ir.Address) and abs(pointer.offset + distance) < MAX_STATIC_OFFSET:
        return ir.Address(pointer.allocation, pointer.offset + distance)
    if not distance:
        return pointer
    offset = ir.Constant.of(builder.address_type, distance)
    return builder.compute(Op.POINTER_ADD, pointer, offset, type=ir.PTR)


class Memory:
    def __init__(self, values: Values, texts: Texts, *, is_optimised: bool) -> None:
        self._values = values
        self._builder = values.builder
        self._texts = texts
        self._is_optimised = is_optimised
        self._subscripts: dict[form.Value, tuple[_Subscript, ...]] = {}  # That led to a pointer
        self._members: set[form.Value] = set()  # Pointers a constant distance past another
        self.allocations: list[ir.Allocation] = []

    def allocate(
        self, type: CType, alignment: int, name: str, source: form.SourceVariable | None, span: Span
    ) -> ir.Address:
        name = source.name if source else name or markers.UNNAMED
        require_room(name, type.size)
        fields = (name, shown_type(type, source), AddressSpace.PRIVATE, alignment, span)
        temporary = markers.Temporary(*fields, layout=type, shared=ir.Allocation(*fields))
        self.allocations.append(temporary)
        return ir.Address(temporary)

    def forget(self, pointer: Operand) -> None:
        if isinstance(pointer, ir.Address) and isinstance(pointer.allocation, markers.Temporary):
            whole, name = ir.Address(pointer.allocation), pointer.allocation.name
            self._builder.emit(ir.Undefine(None, (whole,), self._builder.location, name))

    def alias(self, result: form.Local, original: form.Value) -> None:
        if isinstance(original, form.Local) and original in self._subscripts:
            self._subscripts[result] = self._subscripts[original]
            self._members.update([result] * (original in self._members))

    def element(self, instruction: form.Element, result: form.Local) -> Operand:
        builder, base = self._builder, instruction.pointer
        pointer, _ = self._values.pointer(base)
        is_whole = (
            isinstance(pointer, ir.Address)
            and not pointer.offset
            and (pointer.allocation.ctype.size in (instruction.pointee.size, 0))
        )
        subscripts = self._subscripts.get(base, ()) if isinstance(base, form.Local) else ()
        dimension = subscripts[-1].dimension + 1 if subscripts else 0
        type: CType = types.ArrayType(instruction.pointee, None)
        constant = 0
        for depth, step in enumerate(instruction.indices):
            outer, index = type, known_index(step)
            if index is None and isinstance(outer, types.StructType):
                raise MalformedError("a member is not chosen by a constant")
            offset, type = part_at(outer, index or 0)
            constant += offset
            if isinstance(outer, types.StructType):
                dimension = 0
                subscripts += (_Subscript(pointer, None, -1),)
                continue
            value = resize(
                builder, self._values.operand(step), builder.target.address_bits, is_signed=True
            )
            if index is None:
                size = ir.Constant.of(value.type, type.size)
                distance = value if type.size == 1 else builder.compute(Op.MUL, value, size)
                pointer = builder.compute(Op.POINTER_ADD, pointer, distance, type=ir.PTR)
            if depth == 0 and (index != 0 or len(instruction.indices) == 1):
                # Arithmetic on a pointer may walk through all the rows of an array.
                subscripts, dimension, is_whole = (_Subscript(value, None, 0),), 1, False
            elif depth:
                length = outer.length if isinstance(outer, types.ArrayType) else None
                is_inner = not (is_whole and depth == 1) and (length or 0) > 1
                subscripts += (_Subscript(value, length if is_inner else None, dimension),)
                dimension += 1
        self._subscripts[result] = subscripts
        self._members.update([result] * (constant > 0))
        return displace(builder, pointer, constant)

    @property
    def text(self) -> str:
        """What the source calls the memory that is accessed here."""
        return self._texts.spelling(self._builder.location.span)

    def check_subscripts(self, pointer: form.Value) -> None:
        if self._is_optimised or not isinstance(pointer, form.Local):
            return
        checks, text = [], self.text
        for index, length, dimension in reversed(self._subscripts.get(pointer, ())):
            if dimension < 0:
                continue
            text = text[: before_brackets(text, text.rfind("]") + 1)] if "]" in text else text
            if length and not (isinstance(index, ir.Constant) and index.bits[0] < length):
                location, array = self._builder.location, text or "the array"
                checks.append(ir.CheckIndex(None, (index,), location, length, array, dimension))
        self._builder.instructions += reversed(checks)

    def _access(
        self,
        kind: type[ir.Access],
        instruction: form.Load | form.Store,
        offset: int,
        value: Operand,
        *,
        is_part: bool,
    ) -> None:
        builder = self._builder
        pointer, space = self._values.pointer(instruction.pointer)
        operands: tuple[Operand, ...] = (displace(builder, pointer, offset),)
        result = value if kind is ir.Load and isinstance(value, ir.Register) else None
        operands += () if result else (value,)
        alignment, is_volatile = gcd(instruction.alignment, offset), instruction.is_volatile
        fields = (space, alignment, self.text, 0, is_volatile, is_part)
        builder.emit(kind(result, operands, builder.location, *fields))

    def load(self, instruction: form.Load, type: CType) -> tuple[Operand, ...]:
        self.check_subscripts(instruction.pointer)
        results = []
        for offset, leaf in leaves(type):
            loaded = ir.Register(ir.type_of(leaf))
            self._access(ir.Load, instruction, offset, loaded, is_part=leaf is not type)
            results.append(is_nonzero(self._builder, loaded) if is_truth(leaf) else loaded)
        return tuple(results)

    def store(self, instruction: form.Store, *, is_computed: bool) -> None:
        """An optimiser splits a struct's copy into plain stores, of which one may be padding."""
        type, parts = instruction.value.type, self._values.parts(instruction.value)
        is_member = (
            isinstance(instruction.pointer, form.Local) and instruction.pointer in self._members
        )
        may_be_padding = (
            self._is_optimised and is_member and types.is_integer(type) and not is_computed
        )
        self.check_subscripts(instruction.pointer)
        for (offset, leaf), part in zip(leaves(type), parts, strict=True):
            value = resize(self._builder, part, 8, is_signed=False) if is_truth(leaf) else part
            is_part = leaf is not type or may_be_padding
            self._access(ir.Store, instruction, offset, value, is_part=is_part)

    def copy(self, instruction: form.Copy) -> None:
        builder, text = self._builder, self.text
        target, to = self._values.pointer(instruction.target)
        source, origin = self._values.pointer(instruction.source)
        size = known_index(instruction.size)
        if size is not None and 0 <= size <= MAX_VARIABLE_BYTES and not instruction.may_overlap:
            sides = (
                markers.Side(to, instruction.target_alignment),
                markers.Side(origin, instruction.source_alignment),
            )
            self.check_subscripts(instruction.source)
            self.check_subscripts(instruction.target)
            builder.emit(markers.Copy(None, (target, source), builder.location, size, *sides, text))
            return

        def copy_byte(position: Operand, last: Operand) -> None:
            if instruction.may_overlap:
                is_backward = builder.compute(Op.ULT, source, target, type=ir.I32)
                from_end = builder.compute(Op.SUB, last, position)
                position = builder.compute(Op.SELECT, is_backward, from_end, position)
            byte = ir.Register(ir.I8)
            here = builder.compute(Op.POINTER_ADD, source, position, type=ir.PTR)
            builder.emit(ir.Load(byte, (here,), builder.location, origin, 1, text, is_copy=True))
            self._store_byte(target, to, position, byte)

        self._for_each_byte(instruction.size, copy_byte)

    def fill(self, instruction: form.Fill) -> None:
        builder, (target, space) = self._builder, self._values.pointer(instruction.target)
        size, byte = known_index(instruction.size), self._values.operand(instruction.byte)
        if (
            size is not None
            and 0 <= size <= MAX_VARIABLE_BYTES
            and known_index(instruction.byte) == 0
        ):
            side = markers.Side(space, instruction.alignment)
            builder.emit(markers.Clear(None, (target,), builder.location, size, side, self.text))
        else:
            self._for_each_byte(
                instruction.size, lambda at, _: self._store_byte(target, space, at, byte)
            )

    def _store_byte(self, start: Operand, space: AddressSpace, at: Operand, byte: Operand) -> None:
        builder = self._builder
        here = builder.compute(Op.POINTER_ADD, start, at, type=ir.PTR)
        builder.emit(
            ir.Store(None, (here, byte), builder.location, space, 1, self.text, is_copy=True)
        )

    def _for_each_byte(self, size: form.Value, act: Callable[[Operand, Operand], None]) -> None:
        """`act` gets the byte's position, and that of the last."""
        builder = self._builder
        count = resize(
            builder, self._values.operand(size), builder.target.address_bits, is_signed=False
        )
        position, one = ir.Register(count.type), ir.Constant.of(count.type, 1)
        header, body, exit = builder.new_label(), builder.new_label(), builder.new_label()
        last = builder.compute(Op.SUB, count, one)
        builder.move(position, ir.Constant.of(count.type, 0))
        builder.start(header)
        builder.branch(builder.compute(Op.ULT, position, count, type=ir.I32), body, exit)
        builder.start(body)
        act(position, last)
        builder.move(position, builder.compute(Op.ADD, position, one))
        builder.jump(header)
        builder.start(exit)

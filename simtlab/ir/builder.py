"""Makes instructions and blocks, for front ends, the built-in library and passes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

from simtlab.ir import types
from simtlab.ir.instructions import Branch, Compute, Instruction, Jump, Query, Shuffle, Terminator
from simtlab.ir.locations import BuiltinCall, Location
from simtlab.ir.ops import Op, Quantity
from simtlab.ir.program import Block, Call, Function
from simtlab.ir.spans import Span
from simtlab.ir.target import Target
from simtlab.ir.values import I32, Constant, Operand, Register, Type, integer, type_of


class Builder:
    """It starts in the entry block. Every other label must come from `new_label`."""

    def __init__(self, target: Target, location: Location) -> None:
        self.target = target
        self.address_type = integer(target.address_bits)
        self.location = location  # Given to each instruction made here
        self.instructions: list[Instruction] = []  # Of the present block
        self.unroll_counts: dict[int, int] = {}  # By label, as in Block
        self._blocks = {0: self.instructions}
        self._labels = count(1)

    def at(self, span: Span) -> None:
        if self.location.span is not span:
            # Twice as fast as the constructor, and nearly every instruction comes this way.
            self.location = tuple.__new__(Location, (span, self.location.frame, None))

    @contextmanager
    def absorbed(self, name: str) -> Iterator[None]:
        """Makes arithmetic that costs nothing, being part of the instruction `name`."""
        outside = self.location
        self.location = outside._replace(
            call=BuiltinCall(name, is_transparent=True, is_absorbed=True)
        )
        yield
        self.location = outside

    # Instructions

    def emit(self, instruction: Instruction) -> None:
        self.instructions.append(instruction)

    def compute(self, op: Op, *operands: Operand, type: Type | None = None) -> Register:
        """The result has the type of the last operand, unless `type` is given."""
        result = Register(type or operands[-1].type)
        self.emit(Compute(result, operands, self.location, op))
        return result

    def move(self, register: Register, value: Operand) -> None:
        self.emit(Compute(register, (value,), self.location, Op.MOVE))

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

    def query(self, quantity: Quantity, dimension: int = 0, type: Type = I32) -> Register:
        result = Register(type)
        self.emit(Query(result, (), self.location, quantity, dimension))
        return result

    def call(
        self, callee: Function, *arguments: Operand, result_types: Sequence[Type] = ()
    ) -> tuple[Register, ...]:
        results = tuple(map(Register, result_types))
        self.emit(Call(None, arguments, self.location, callee, results))
        return results

    # Blocks

    def new_label(self) -> int:
        return next(self._labels)

    def start(self, label: int) -> None:
        """Begin a block, into which the one before falls."""
        self.jump(label)
        self.instructions = self._blocks[label] = []

    def end(self, terminator: Terminator) -> None:
        """Nothing can reach what is emitted between here and the next `start`, so it is lost."""
        self.instructions.append(terminator)
        self.instructions = []

    def jump(self, label: int) -> None:
        self.end(Jump(None, (), self.location, (label,)))

    def branch(self, condition: Operand, if_true: int, if_false: int) -> None:
        if isinstance(condition, Constant):
            self.jump(if_true if condition.bits[0] else if_false)
        else:
            self.end(Branch(None, (condition,), self.location, (if_true, if_false)))

    def cases(self, selector: Operand, values: Sequence[int]) -> Iterator[int]:
        """Yield each value, with the builder in a block that runs if `selector` has that value.

        The last also stands for any other. A constant selector makes no blocks.
        """
        if isinstance(selector, Constant):
            yield selector.bits[0] if selector.bits[0] in values else values[-1]
            return
        join = self.new_label()
        for value in values[:-1]:
            chosen, onward = self.new_label(), self.new_label()
            matches = self.compute(Op.EQ, selector, Constant.of(selector.type, value), type=I32)
            self.branch(matches, chosen, onward)
            self.start(chosen)
            yield value
            self.jump(join)
            self.start(onward)
        yield values[-1]
        self.start(join)

    def paste(self, blocks: Sequence[Block], emit: Callable[[Instruction], None]) -> None:
        """Go on with a copy of `blocks`, in which `emit` handles all but jumps and branches."""
        labels = {block.label: self.new_label() for block in blocks}
        for block in blocks:
            self.start(labels[block.label])
            if block.unroll is not None:
                self.unroll_counts[labels[block.label]] = block.unroll
            for instruction in block.instructions:
                self.location = instruction.location
                if isinstance(instruction, Jump | Branch):
                    targets = tuple(labels[target] for target in instruction.targets)
                    self.end(replace(instruction, targets=targets))
                else:
                    emit(instruction)

    def finish(self) -> tuple[Block, ...]:
        """The blocks in the order in which they were started. The last must have been ended."""
        return tuple(
            Block(label, tuple(instructions), self.unroll_counts.get(label))
            for label, instructions in self._blocks.items()
        )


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

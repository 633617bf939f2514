"""A private variable as registers, and the code that stands in for accesses to its bytes."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from math import gcd
from typing import NamedTuple

from simtlab import ir
from simtlab.frontend.importer.markers import UNNAMED
from simtlab.frontend.importer.values import reinterpret, resize
from simtlab.ir import Op, Operand

_WIDEST_SCALAR = 8  # Bytes


class Run(NamedTuple):
    """The bytes from `start` to `stop` are those of `value`, whose own first byte is at `base`."""

    start: int
    stop: int
    value: Operand
    base: int

    def within(self, start: int, stop: int, shift: int = 0) -> "Run":
        low, high = max(self.start, start), min(self.stop, stop)
        return Run(low + shift, high + shift, self.value, self.base + shift)


def size_in_memory(builder: ir.Builder, type: ir.Type) -> int:
    return builder.address_type.size if type == ir.PTR else type.size


def run_of(builder: ir.Builder, value: Operand, start: int) -> Run:
    return Run(start, start + size_in_memory(builder, value.type), value, start)


def integers_over(start: int, stop: int) -> Iterator[tuple[int, ir.Type]]:
    """Aligned integers that together cover those bytes."""
    while start < stop:
        size = min(gcd(start, _WIDEST_SCALAR), 1 << (stop - start).bit_length() - 1)
        yield start, ir.integer(8 * size)
        start += size


class Pieces:
    """A register for each leaf of the variable's type, and for padding, which a union may use."""

    def __init__(
        self, builder: ir.Builder, layout: Sequence[tuple[int, ir.Type]], name: str
    ) -> None:
        self._builder = builder
        self._starts = [start for start, _ in layout]
        name = name if len(layout) == 1 and name != UNNAMED else ""
        self.registers = [ir.Register(type, name) for _, type in layout]

    def _overlapping(self, start: int, stop: int) -> Iterator[tuple[ir.Register, Run]]:
        for at in range(
            bisect_right(self._starts, start) - 1, bisect_right(self._starts, stop - 1)
        ):
            yield self.registers[at], run_of(self._builder, self.registers[at], self._starts[at])

    def runs(self, start: int, stop: int, shift: int = 0) -> list[Run]:
        return [run.within(start, stop, shift) for _, run in self._overlapping(start, stop)]

    def write(self, runs: Sequence[Run]) -> None:
        """The runs follow each other without a gap. They may be of these same registers."""
        start, stop = runs[0].start, runs[-1].stop
        changes = []
        for register, old in self._overlapping(start, stop):
            mixed = [old.within(old.start, start), *runs, old.within(stop, old.stop)]
            value = gather(self._builder, mixed, old.start, register.type)
            is_own = len(self.registers) > 1 and value in self.registers
            changes.append((register, self._builder.compute(Op.MOVE, value) if is_own else value))
        for register, value in changes:
            self._builder.move(register, value)


def gather(builder: ir.Builder, runs: Sequence[Run], start: int, type: ir.Type) -> Operand:
    """The value of that type whose bytes the runs hold from `start` on."""
    stop = start + size_in_memory(builder, type)
    runs = [each for each in (run.within(start, stop) for run in runs) if each.start < each.stop]
    if all(isinstance(run.value, ir.Constant) and not any(run.value.bits) for run in runs):
        return ir.Constant.of(type, 0)
    first = runs[0]
    if len(runs) == 1 and first == run_of(builder, first.value, start):
        return reinterpret(builder, first.value, type)
    if type.width > 1:
        scalar = ir.Type(type.scalar)
        parts = [gather(builder, runs, at, scalar) for at in range(start, stop, scalar.size)]
        return builder.shuffle(tuple(range(type.width)), *parts)
    scalars = [scalar for run in runs for scalar in _components(builder, run)]
    if scalars == [run_of(builder, scalars[0].value, start)]:
        return reinterpret(builder, scalars[0].value, type)
    total, *others = (_placed(builder, each, start, stop - start) for each in scalars)
    for other in others:
        total = builder.compute(Op.OR, total, other)
    return reinterpret(builder, total, type)


def _components(builder: ir.Builder, run: Run) -> Iterator[Run]:
    if run.value.type.width == 1:
        yield run
        return
    size = run.value.type.scalar.bits // 8
    for index in range((run.start - run.base) // size, (run.stop - run.base - 1) // size + 1):
        component = builder.shuffle((index,), run.value)
        yield run_of(builder, component, run.base + index * size).within(run.start, run.stop)


def _placed(builder: ir.Builder, run: Run, start: int, size: int) -> Operand:
    """A scalar's bytes, where they belong in an integer of `size` bytes that is otherwise zero."""

    def apply(op: Op, value: Operand, number: int) -> Operand:
        return builder.compute(op, value, ir.Constant.of(value.type, number)) if number else value

    own_size, length = size_in_memory(builder, run.value.type), run.stop - run.start
    bits = reinterpret(builder, run.value, ir.integer(8 * own_size))
    bits = resize(
        builder, apply(Op.LSHR, bits, 8 * (run.start - run.base)), 8 * size, is_signed=False
    )
    if run.stop < min(run.base + own_size, start + size):
        bits = apply(Op.AND, bits, (1 << 8 * length) - 1)
    return apply(Op.SHL, bits, 8 * (run.start - start))

"""Turns private variables into registers, as OpenCL C's own lowering does from the start.

Unoptimised code keeps every variable in memory, and reaches members through `this` and through
references. A variable can be promoted if each access to it is at a known place within it. Nothing
that the checker could object to is lost that way: an access that is out of bounds, misaligned or
after the variable's end keeps the variable in memory, and undefined bytes stay undefined.

Promoting a variable that holds a pointer shows where that pointer leads, so it goes in rounds.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import gcd

from simtlab import ir
from simtlab.frontend.importer import markers
from simtlab.frontend.importer.layout import leaves
from simtlab.frontend.importer.markers import Temporary
from simtlab.frontend.importer.memory import MAX_STATIC_OFFSET, displace
from simtlab.frontend.importer.pieces import (
    Pieces,
    Run,
    gather,
    integers_over,
    run_of,
    size_in_memory,
)
from simtlab.ir import Op, Operand, types
from simtlab.ir.editing import rebuild
from simtlab.ir.flow import FlowGraph, liveness, registers_read
from simtlab.ir.folding import fold
from simtlab.ir.target import Target
from simtlab.ir.types import AddressSpace

_MOST_BYTES = 1024
_MOST_PIECES = 128
_MOST_ROUNDS = 16
_WIDEST_ACCESS = 16  # Bytes

Blocks = Sequence[ir.Block]
Layout = list[tuple[int, ir.Type]]


def promote(blocks: Blocks, target: Target, *, has_calls: bool) -> list[ir.Block]:
    """Each block must come after those that dominate it.

    While there are calls, a copy's other side may yet turn out to be a variable, so copies wait.
    """
    result = propagate_addresses(blocks)
    builder = ir.Builder(target, blocks[0].terminator.location)
    for _ in range(_MOST_ROUNDS):
        chosen = _Survey(builder, waits_with_copies=has_calls).promotable(result)
        if not chosen:
            break
        result = propagate_addresses(_Rewriter(builder, chosen).rewrite(result))
    return result


def propagate_addresses(blocks: Blocks) -> list[ir.Block]:
    """Replace each register that can only hold one known address with that address."""
    assignments: Counter[ir.Operand | None] = Counter()
    for block in blocks:
        for each in block.instructions:
            assignments[each.result] += 1
            if isinstance(each, ir.Call):
                assignments.update(each.results)
            elif isinstance(each, markers.Show) and each.is_promoted:
                assignments[each.storage] += 1  # The debugger needs the register itself.
    addresses: dict[Operand, Operand] = {}
    numbers: dict[Operand, ir.Constant] = {}

    def visit(each: ir.Instruction) -> Iterator[ir.Instruction]:
        if addresses and not addresses.keys().isdisjoint(each.operands):
            operands = tuple(addresses.get(operand, operand) for operand in each.operands)
            each = rebuild(each, each.result, operands, each.location)
        if isinstance(each, ir.Compute) and each.result and assignments[each.result] == 1:
            known = _evaluate(each, each.result.type, [numbers.get(x, x) for x in each.operands])
            if isinstance(known, ir.Address):
                addresses[each.result] = known
                return
            if known:
                numbers[each.result] = known
        elif isinstance(each, ir.CheckIndex):
            index = numbers.get(each.index, each.index)
            if isinstance(index, ir.Constant) and index.bits[0] < each.length:
                return
        yield each

    return [
        block._replace(instructions=tuple(new for old in block.instructions for new in visit(old)))
        for block in blocks
    ]


def _evaluate(
    instruction: ir.Compute, type: ir.Type, operands: Sequence[Operand]
) -> ir.Address | ir.Constant | None:
    match instruction.op, operands:
        case Op.MOVE, [ir.Address() as address]:
            return address
        case Op.POINTER_ADD, [ir.Address(allocation, start), ir.Constant() as distance]:
            offset = start + int(distance.values[0])
            return ir.Address(allocation, offset) if abs(offset) < MAX_STATIC_OFFSET else None
    constants = [each for each in operands if isinstance(each, ir.Constant)]
    is_known = len(constants) == len(operands) and type.scalar.is_integer
    return fold(instruction.op, type, constants) if is_known else None


class _Survey:
    """Finds the variables that can be promoted."""

    def __init__(self, builder: ir.Builder, *, waits_with_copies: bool) -> None:
        self._builder = builder
        self._waits_with_copies = waits_with_copies
        self._seen: dict[Temporary, None] = {}
        self._kept: set[ir.Allocation] = set()
        self._dead: set[ir.Allocation] = set()
        self._shown: dict[ir.Allocation, types.CType] = {}

    def promotable(self, blocks: Blocks) -> dict[ir.Allocation, Layout]:
        is_suspect = False  # The access that follows a CheckIndex may be a finding.
        for block in blocks:
            for instruction in block.instructions:
                for position, operand in enumerate(instruction.operands):
                    if isinstance(operand, ir.Address) and isinstance(
                        operand.allocation, Temporary
                    ):
                        self._seen[operand.allocation] = None
                        if is_suspect or not self._is_harmless(instruction, position, operand):
                            self._kept.add(operand.allocation)
                is_suspect = isinstance(instruction, ir.CheckIndex)
        layouts = ((each, self._layout(each)) for each in self._seen if each not in self._kept)
        return {each: layout for each, layout in layouts if layout is not None}

    def _is_harmless(self, instruction: ir.Instruction, position: int, address: ir.Address) -> bool:
        allocation, offset = address
        match instruction:
            case ir.Load() | ir.Store() if position == 0 and not instruction.is_volatile:
                offset += instruction.offset
                size = size_in_memory(self._builder, instruction.type)
                alignment = instruction.alignment
            case markers.Copy() | markers.Clear():
                if self._waits_with_copies:
                    return False
                is_source = isinstance(instruction, markers.Copy) and position == 1
                side = (
                    instruction.origin
                    if isinstance(instruction, markers.Copy) and is_source
                    else instruction.to
                )
                size, alignment = instruction.size, side.alignment
            case ir.Lifetime():
                # An inlined call's blocks stand together, between its two marks.
                (self._dead.discard if instruction.is_alive else self._dead.add)(allocation)
                return True
            case markers.Show():
                self._shown[allocation] = instruction.variable.ctype
                return not instruction.is_promoted and offset == 0
            case _:
                return isinstance(instruction, ir.Undefine)
        is_within = 0 <= offset <= allocation.ctype.size - size
        return is_within and offset % alignment == 0 and allocation not in self._dead

    def _layout(self, variable: Temporary) -> Layout | None:
        if variable.layout.size > _MOST_BYTES:
            return None
        layout: Layout = []
        end = 0
        for start, leaf in leaves(variable.layout):
            layout += [*integers_over(end, start), (start, ir.type_of(leaf))]
            end = start + size_in_memory(self._builder, ir.type_of(leaf))
        layout += integers_over(end, variable.layout.size)
        # The debugger can show a variable in one register, or else in memory.
        shown = self._shown.get(variable)
        if shown and (
            types.is_aggregate(shown) or shown == types.VOID or layout != [(0, ir.type_of(shown))]
        ):
            return None
        return layout if len(layout) <= _MOST_PIECES else None


class _Rewriter:
    def __init__(self, builder: ir.Builder, chosen: dict[ir.Allocation, Layout]) -> None:
        self._builder = builder
        self._pieces = {each: Pieces(builder, layout, each.name) for each, layout in chosen.items()}

    def rewrite(self, blocks: Blocks) -> list[ir.Block]:
        builder, rewritten = self._builder, []
        for block in blocks:
            builder.instructions = []
            for instruction in block.instructions:
                if any(map(self._place, instruction.operands[:2])):
                    builder.location = instruction.location
                    self._replace(instruction)
                else:
                    builder.emit(instruction)
            rewritten.append(block._replace(instructions=tuple(builder.instructions)))
        registers = {each for pieces in self._pieces.values() for each in pieces.registers}
        return _without_needless_undefines(rewritten, registers)

    def _place(self, pointer: Operand) -> tuple[Pieces, int] | None:
        if isinstance(pointer, ir.Address) and pointer.allocation in self._pieces:
            return self._pieces[pointer.allocation], pointer.offset
        return None

    def _replace(self, instruction: ir.Instruction) -> None:
        builder = self._builder
        if isinstance(instruction, markers.Copy):
            self._copy(instruction)
            return
        place = self._place(instruction.operands[0])
        assert place
        pieces, start = place
        match instruction:
            case ir.Load(result=ir.Register() as result):
                start += instruction.offset
                runs = pieces.runs(start, start + size_in_memory(builder, result.type))
                builder.move(result, gather(builder, runs, start, result.type))
            case ir.Store():
                pieces.write([run_of(builder, instruction.value, start + instruction.offset)])
            case markers.Clear() if instruction.size:
                pieces.write(
                    [Run(start, start + instruction.size, ir.Constant.of(ir.I8, 0), start)]
                )
            case ir.Undefine():
                builder.instructions += (
                    ir.Undefine(each, (), instruction.location, instruction.name)
                    for each in pieces.registers
                )
            case markers.Show():
                builder.emit(
                    replace(instruction, operands=(pieces.registers[0],), is_promoted=True)
                )

    def _copy(self, copy: markers.Copy) -> None:
        builder, size = self._builder, copy.size
        target, source = self._place(copy.target), self._place(copy.source)
        if not size:
            return
        if source:
            pieces, start = source
            runs = pieces.runs(start, start + size, -start)
        else:
            assert target
            runs = []
            for offset, type in _accesses(*target, size, copy.origin, copy.source):
                value = ir.Register(type)
                self._access(ir.Load, value, (copy.source,), copy.origin, offset, copy.text)
                runs.append(run_of(builder, value, offset))
        if target:
            pieces, start = target
            pieces.write([run.within(0, size, start) for run in runs])
            return
        assert source
        for offset, type in _accesses(*source, size, copy.to, copy.target):
            operands = (copy.target, gather(builder, runs, offset, type))
            self._access(ir.Store, None, operands, copy.to, offset, copy.text)

    def _access(
        self,
        kind: type[ir.Access],
        result: ir.Register | None,
        operands: tuple[Operand, ...],
        side: markers.Side,
        offset: int,
        text: str,
    ) -> None:
        builder, (pointer, *values), alignment = (
            self._builder,
            operands,
            gcd(side.alignment, offset),
        )
        if isinstance(pointer, ir.Address):
            pointer, offset = displace(builder, pointer, offset), 0
        fields = (side.space, alignment, text, offset)
        builder.emit(kind(result, (pointer, *values), builder.location, *fields, is_copy=True))


def _accesses(
    pieces: Pieces, start: int, size: int, side: markers.Side, pointer: Operand
) -> Layout:
    """How to move a variable's bytes to or from memory, by offsets within the copy.

    Neighbouring pieces of one type go together where the alignment allows, as a `float4` does.
    """
    accesses: Layout = []
    for run in pieces.runs(start, start + size, -start):
        is_whole = run.start == run.base and run.stop - run.start >= min(run.value.type.size, 4)
        is_whole &= run.value.type == ir.PTR or run.stop - run.start == run.value.type.size
        accesses += (
            [(run.start, run.value.type)] if is_whole else integers_over(run.start, run.stop)
        )
    is_private = side.space is AddressSpace.PRIVATE or (
        isinstance(pointer, ir.Address) and isinstance(pointer.allocation, Temporary)
    )
    widest = 0 if is_private else min(side.alignment, _WIDEST_ACCESS)
    merged: Layout = []
    for access in accesses:
        merged.append(access)
        while len(merged) > 1 and (pair := _joined(merged[-2], merged[-1], widest)):
            merged[-2:] = [pair]
    return merged


def _joined(
    first: tuple[int, ir.Type], second: tuple[int, ir.Type], widest: int
) -> tuple[int, ir.Type] | None:
    (start, type), (_, other) = first, second
    size = 2 * type.size
    if ir.PTR in (type, other) or other.size != type.size or size > widest or start % size:
        return None
    if type == other:
        return start, ir.Type(type.scalar, 2 * type.width)
    return start, ir.integer(8 * size) if size <= 4 else ir.integer(32, size // 4)


def _without_needless_undefines(blocks: Blocks, registers: set[ir.Register]) -> list[ir.Block]:
    """Most variables are set before they are read. Their registers are then assigned only there."""
    live_out = liveness(blocks, FlowGraph(blocks), registers).live_out
    assigned = {
        each.result for b in blocks for each in b.instructions if not isinstance(each, ir.Undefine)
    }

    def needed(
        instructions: Iterable[ir.Instruction], live: set[ir.Register]
    ) -> Iterator[ir.Instruction]:
        for each in instructions:
            is_needless = isinstance(each, ir.Undefine) and each.result in registers
            if not is_needless or each.result in live or each.result not in assigned:
                yield each
            live.discard(each.result)
            live.update(registers_read(each))

    return [
        block._replace(
            instructions=tuple(needed(reversed(block.instructions), live_out[block.label]))[::-1]
        )
        for block in blocks
    ]

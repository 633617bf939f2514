"""Removes copies by giving both sides one register (Chaitin, 1981).

    t = add i, 1
    i = move t        becomes      i = add i, 1

Two registers can be one unless they interfere: one is assigned while the other still holds a
different value that is needed.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from simtlab import ir
from simtlab.ir.editing import rebuild
from simtlab.ir.flow import FlowGraph, LiveBits

_MOVE = ir.Op.MOVE  # Python is slow to find a member of an enum.


class _Sets:
    """Disjoint sets of registers, each named by one of its members."""

    def __init__(self) -> None:
        self.parents: dict[ir.Register, ir.Register] = {}

    def find(self, register: ir.Register) -> ir.Register:
        while register in self.parents:
            parent = self.parents[register]
            self.parents[register] = self.parents.get(parent, parent)  # Shortens later searches
            register = parent
        return register

    def unite(self, kept: ir.Register, other: ir.Register) -> None:
        kept, other = self.find(kept), self.find(other)
        if kept is not other:
            self.parents[other] = kept


def coalesce(
    blocks: Sequence[ir.Block], graph: FlowGraph, parameters: Sequence[ir.Parameter]
) -> list[ir.Block]:
    copies = _copies(blocks, graph, {parameter.register for parameter in parameters})
    neighbours = _interference(blocks, graph, copies)
    merged = _Sets()
    for copy in copies:
        kept, other = map(merged.find, copy)
        if other.name and not kept.name:  # Keep a variable's name where there is one.
            kept, other = other, kept
        if kept is not other and other not in neighbours[kept]:
            merged.unite(kept, other)
            for neighbour in neighbours.pop(other, ()):
                neighbours[neighbour].add(kept)
                neighbours[neighbour].discard(other)
                neighbours[kept].add(neighbour)
    names: dict[ir.Operand, ir.Register] = {each: merged.find(each) for each in merged.parents}
    return _without_repeated_constants([_rename(block, names) for block in blocks], graph)


def _copied(instruction: ir.Instruction) -> ir.Operand | None:
    if type(instruction) is ir.Compute and instruction.op is _MOVE:
        return instruction.operands[0]
    return None


def _copies(
    blocks: Sequence[ir.Block], graph: FlowGraph, read_only: set[ir.Register]
) -> list[tuple[ir.Register, ir.Register]]:
    """The two sides of each copy, those in the deepest loops first since they run most."""
    loops = graph.innermost_loops
    return [
        (instruction.result, source)
        for block in sorted(blocks, key=lambda x: -loops[x.label].depth if x.label in loops else 0)
        for instruction in block.instructions
        if isinstance(source := _copied(instruction), ir.Register)
        and source not in read_only
        and instruction.result
    ]


def _interference(
    blocks: Sequence[ir.Block], graph: FlowGraph, copies: list[tuple[ir.Register, ir.Register]]
) -> dict[ir.Register, set[ir.Register]]:
    """Only registers in one family, linked by copies, could merge. Other pairs are left out."""
    linked = _Sets()
    for copy in copies:
        linked.unite(*copy)
    families = {each: linked.find(each) for each in dict.fromkeys(chain.from_iterable(copies))}

    neighbours: dict[ir.Register, set[ir.Register]] = defaultdict(set)
    liveness = LiveBits(blocks, graph, families.keys())
    members = defaultdict(list)
    for register, family in families.items():
        members[family].append(register)
    family_bits = {family: liveness.bits(registers) for family, registers in members.items()}
    for block in blocks:
        equals = _equal_operands(block, families)
        if not equals:
            continue
        live = {
            family: liveness.registers_in(liveness.live_out[block.label], family_bits[family])
            for family in {families[each.result] for each in equals if each.result}
        }
        for instruction in reversed(block.instructions):
            result = instruction.result
            if result and result in families:
                relatives = live[families[result]]
                relatives.discard(result)
                for neighbour in relatives - equals[instruction]:
                    neighbours[result].add(neighbour)
                    neighbours[neighbour].add(result)
            for operand in instruction.operands:
                if type(operand) is ir.Register and families.get(operand) in live:
                    live[families[operand]].add(operand)
    return neighbours


def _equal_operands(
    block: ir.Block, families: dict[ir.Register, ir.Register]
) -> dict[ir.Instruction, set[ir.Operand]]:
    """For each assignment, the operands that the block has left with the same value."""
    equals: dict[ir.Instruction, set[ir.Operand]] = {}
    # Operands with one value share one set. Each family has its own, or the sets would grow with
    # every variable that starts at zero.
    holders_by_family: dict[ir.Register, dict[ir.Operand, set[ir.Operand]]] = defaultdict(dict)
    for instruction in block.instructions:
        result = instruction.result
        if result and result in families:
            source, holders = _copied(instruction), holders_by_family[families[result]]
            holders.pop(result, set()).discard(result)
            same = holders.setdefault(source, {source}) if source else set()
            equals[instruction] = same.copy()
            same.add(result)
            holders[result] = same
    return equals


def _rename(block: ir.Block, names: dict[ir.Operand, ir.Register]) -> ir.Block:
    instructions = []
    renamed = names.keys()
    for instruction in block.instructions:
        result, operands = instruction.result, instruction.operands
        if result in renamed or not renamed.isdisjoint(operands):
            result = result and names.get(result, result)
            operands = tuple(map(names.get, operands, operands))
            if operands == (result,) and _copied(instruction):
                continue
            instruction = rebuild(instruction, result, operands, instruction.location)
        instructions.append(instruction)
    return ir.Block(block.label, tuple(instructions), block.unroll)


def _without_repeated_constants(blocks: list[ir.Block], graph: FlowGraph) -> list[ir.Block]:
    """`sum = 0` is copied for the path that skips a loop, and then again on the way into it."""
    constants: dict[ir.Register, ir.Operand] = {}  # As the block before leaves them
    kept: list[ir.Block] = []
    for block in blocks:
        if not kept or graph.predecessors[block.label] != [kept[-1].label]:
            constants = {}
        instructions = []
        for instruction in block.instructions:
            result, source = instruction.result, _copied(instruction)
            if result and isinstance(source, ir.Constant) and not instruction.location.call:
                if constants.get(result) == source:
                    continue
                constants[result] = source
            elif result:
                constants.pop(result, None)
            instructions.append(instruction)
        kept.append(ir.Block(block.label, tuple(instructions), block.unroll))
    return kept

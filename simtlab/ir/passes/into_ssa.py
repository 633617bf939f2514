"""Turns registers that are assigned many times into SSA values (Cytron and others, 1991)."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from simtlab import ir
from simtlab.ir.flow import FlowGraph, LiveBits
from simtlab.ir.passes import ssa

Phis = dict[int, dict[ir.Register, ssa.Phi]]  # By block


def into_ssa(blocks: Sequence[ir.Block], parameters: Sequence[ir.Parameter]) -> ssa.Function:
    """Every block must be reachable, and none may jump to the entry."""
    function = ssa.Function(blocks)
    entry = blocks[0]
    renamer = _Renamer(function, _place_phis(blocks, function.graph))
    for parameter in parameters:
        value = ssa.Parameter(parameter.register, entry.label, entry.terminator.location)
        renamer.assign(parameter.register, value)
    renamer.rename(blocks)
    _spread_undefined(function)
    return function


def _place_phis(blocks: Sequence[ir.Block], graph: FlowGraph) -> Phis:
    """A live register needs a Phi where a path through an assignment meets one that avoids it."""
    live = LiveBits(blocks, graph)
    assigned_in: dict[ir.Register, list[int]] = defaultdict(list)
    for block in blocks:
        for instruction in block.instructions:
            if instruction.result in live.numbers:
                assigned_in[instruction.result].append(block.label)

    frontiers = _dominance_frontiers(graph)
    locations = {block.label: block.instructions[0].location for block in blocks}
    phis: Phis = {block.label: {} for block in blocks}
    for register, pending in assigned_in.items():
        while pending:
            for join in frontiers[pending.pop()]:
                if register not in phis[join] and live.is_live_in(register, join):
                    phis[join][register] = ssa.Phi(register.type, join, locations[join])
                    pending.append(join)
    return phis


def _dominance_frontiers(graph: FlowGraph) -> dict[int, set[int]]:
    """For each block, the first blocks after it that can also be reached without it."""
    parents = graph.immediate_dominators
    frontiers: dict[int, set[int]] = defaultdict(set)
    for join, parent in parents.items():
        for label in graph.predecessors[join]:
            while label != parent and join not in frontiers[label]:
                frontiers[label].add(join)
                label = parents[label]
    return frontiers


class _Renamer:
    """Walks down the dominator tree with the latest value of each register."""

    def __init__(self, function: ssa.Function, phis: Phis) -> None:
        self._function = function
        self._phis = phis
        self._values: dict[ir.Operand, ssa.Value | None] = {}
        # What each assignment on the way down to the present block has overwritten
        self._overwritten: list[tuple[ir.Register, ssa.Value | None]] = []

    def assign(self, register: ir.Register, node: ssa.Node) -> None:
        node.name = register.name
        self._overwritten.append((register, self._values.get(register)))
        self._values[register] = node

    def rename(self, blocks: Sequence[ir.Block]) -> None:
        children = defaultdict(list)
        for block in blocks[1:]:
            children[self._function.graph.immediate_dominators[block.label]].append(block)
        pending = [(blocks[0], len(self._overwritten))]
        while pending:
            block, inherited = pending.pop()
            self._values.update(reversed(self._overwritten[inherited:]))
            del self._overwritten[inherited:]
            self._rename_block(block)
            for child in children.get(block.label, ()):
                pending.append((child, len(self._overwritten)))

    def _rename_block(self, original: ir.Block) -> None:
        block = self._function.blocks[original.label]
        for register, phi in self._phis[block.label].items():
            block.phis.append(phi)
            self.assign(register, phi)
        for instruction in original.instructions:
            result, operands = instruction.result, self._read(instruction.operands)
            node = ssa.Node(instruction, result.type if result else None, operands, block.label)
            block.code.append(node)
            if result:
                self.assign(result, node)
        for target in dict.fromkeys(block.targets):
            if phis := self._phis[target]:
                for phi, value in zip(phis.values(), self._read(phis), strict=True):
                    phi.add_input(block.label, value)

    def _read(self, operands: Iterable[ir.Operand]) -> list[ssa.Value]:
        values: list[ssa.Value] = []
        for operand in operands:
            if isinstance(operand, ir.Register):
                # A `goto` can skip a declaration. Any value will do then.
                values.append(self._values.get(operand) or ir.Constant.of(operand.type, 0))
            else:
                values.append(operand)
        return values


def _spread_undefined(function: ssa.Function) -> None:
    """Nodes learn this from their operands when made, but a Phi is made before its operands."""
    users = defaultdict(list)
    for node in function.nodes():
        if not node.may_be_undefined:
            for operand in node.operands:
                if isinstance(operand, ssa.Node):
                    users[operand].append(node)
    pending = [node for node in users if node.may_be_undefined]
    while pending:
        for user in users.pop(pending.pop(), ()):
            user.may_be_undefined = True
            pending.append(user)

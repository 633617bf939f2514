"""Propagates constants and copies, shares common subexpressions and folds constant branches.

One walk does all of this. Operands are visited before their uses, so each node is seen with its
operands already in their simplest form.
"""

from collections.abc import Hashable
from functools import partial

from simtlab import ir
from simtlab.ir.editing import own_fields
from simtlab.ir.effects import is_pure
from simtlab.ir.passes import algebra, ssa


def simplify(function: ssa.Function) -> None:
    _Simplifier(function).run()


class _Simplifier(ssa.Emitter):
    """What the rules of algebra emit through this is simplified in its turn."""

    def __init__(self, function: ssa.Function) -> None:
        self._function = function
        self._graph = function.graph
        self._replacements: dict[ssa.Node, ssa.Value] = {}
        self._computed: dict[Hashable, ssa.Node] = {}
        self._visited: set[int] = set()
        self._changed: set[ssa.Value] = set()  # Rules look at operands' operands too.

    def run(self) -> None:
        for block in self._function.blocks_forward():
            sources = self._live_sources(block)
            if sources or block.label == self._graph.entry:
                if block.phis:
                    block.keep_phis(partial(self._is_needed, sources))
                self._visit(block)
            else:
                block.targets = ()
            self._visited.add(block.label)

        blocks = self._function.blocks.values()
        if any(block.targets != self._graph.successors[block.label] for block in blocks):
            self._function.update_graph()
        for block in blocks:
            for phi in block.phis:
                phi.operands = [self._latest(operand) for operand in phi.operands]

    def _live_sources(self, block: ssa.Block) -> set[int]:
        """The blocks that may still lead here. None do if only the block's own loop is left."""
        sources, is_entered = set(), False
        for source in self._graph.predecessors[block.label]:
            if block.label in self._function.blocks[source].targets:
                sources.add(source)
                is_entered = (
                    is_entered
                    or source in self._visited
                    or not self._graph.dominates(block.label, source)
                )
        return sources if is_entered else set()

    def _is_needed(self, sources: set[int], phi: ssa.Phi) -> bool:
        """One that gives the same value whichever way control comes is replaced with that."""
        values = set()
        for source, value in zip(phi.sources, phi.operands, strict=True):
            if source in sources:
                values.add(self._latest(value))
        values.discard(phi)
        if len(values) != 1 or sources.isdisjoint(self._visited):
            return True
        self._replacements[phi] = values.pop()
        self._changed.add(phi)
        return False

    def _visit(self, block: ssa.Block) -> None:
        self.block = block.label
        self.nodes = []
        terminator = block.code.pop()
        changed, replacements = self._changed, self._replacements
        for node in block.code:
            is_stale = False
            for operand in node.operands:
                if type(operand) is not ir.Constant and operand in changed:
                    is_stale = True
                    if operand in replacements:
                        node.operands[node.operands.index(operand)] = self._latest(operand)
            if node.expression and not is_stale:
                value = self._share(node)  # An earlier walk has tried every rule.
            else:
                if node.op or node.expression:
                    changed.add(node)
                self.location, self.is_speculative = node.location, node.is_speculative
                value = self.place(node)
            if value is not node:
                replacements[node] = value
                changed.add(node)
                if node.name and isinstance(value, ssa.Node):
                    value.name = value.name or node.name
        block.code = [*self.nodes, terminator]
        if terminator.operands:
            _simplify_branch(block, self._latest(terminator.source))

    def place(self, node: ssa.Node) -> ssa.Value:
        """A simpler or earlier value equal to the node, or else the node, now in the block."""
        simpler = algebra.rewrite(node, self)
        if simpler is not None:
            return simpler
        if is_pure(node.instruction, node.operands):
            node.expression = _expression(node)
            return self._share(node)
        node.expression = None
        self.nodes.append(node)
        return node

    def _share(self, node: ssa.Node) -> ssa.Value:
        earlier = self._computed.setdefault(node.expression, node)
        if earlier is not node:
            if earlier.block == self.block or self._graph.dominates(earlier.block, self.block):
                return earlier
            self._computed[node.expression] = node
        self.nodes.append(node)
        return node

    def _latest(self, value: ssa.Value) -> ssa.Value:
        while isinstance(value, ssa.Node) and value in self._replacements:
            value = self._replacements[value]
        return value


def _expression(node: ssa.Node) -> Hashable:
    """Equal for two pure nodes only if they compute the same thing."""
    instruction, operands = node.instruction, node.operands
    if node.op:
        if node.op in algebra.COMMUTATIVE and not _has_fixed_order(*operands):
            return node.op, node.type, node.no_signed_wrap, frozenset(operands)
        return node.op, node.type, node.no_signed_wrap, *operands
    kind: type = type(instruction)
    fields = tuple(getattr(instruction, name) for name in own_fields(kind))
    return kind, node.type, fields, *operands


def _has_fixed_order(left: ssa.Value, right: ssa.Value) -> bool:
    if isinstance(right, ir.Constant):
        return not isinstance(left, ir.Constant)  # The rules put a lone constant on the right.
    # Of two undefined operands the checker names one as the origin, so their order counts.
    return ssa.may_be_undefined(left) and ssa.may_be_undefined(right)


def _simplify_branch(block: ssa.Block, condition: ssa.Value) -> None:
    condition, is_inverted = algebra.bare_condition(condition)
    if is_inverted:
        block.targets = block.targets[::-1]
    block.code[-1].operands = [condition]
    if isinstance(condition, ir.Constant):
        block.targets = (block.targets[0 if condition.bits[0] else 1],)
        block.code[-1].operands = []

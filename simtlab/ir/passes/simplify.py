"""Propagates constants and copies, shares common subexpressions and folds constant branches.

One walk does all of this. Operands are visited before their uses, so each node is seen with its
operands already in their simplest form.
"""

from collections.abc import Hashable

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
                block.phis = [phi for phi in block.phis if not self._is_trivial(phi, sources)]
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
        sources = {
            source
            for source in self._graph.predecessors[block.label]
            if block.label in self._function.blocks[source].targets
        }
        is_entered = any(not self._graph.dominates(block.label, source) for source in sources)
        return sources if is_entered else set()

    def _is_trivial(self, phi: ssa.Phi, sources: set[int]) -> bool:
        """If it gives one value whichever way control comes, replace it with that."""
        inputs = zip(phi.sources, phi.operands, strict=True)
        values = {self._latest(value) for source, value in inputs if source in sources} - {phi}
        if len(values) != 1 or sources.isdisjoint(self._visited):
            return False
        self._replacements[phi] = values.pop()
        self._changed.add(phi)
        return True

    def _visit(self, block: ssa.Block) -> None:
        self.block = block.label
        self.nodes = []
        *body, terminator = block.code
        changed, replacements = self._changed, self._replacements
        for node in body:
            if node.expression and changed.isdisjoint(node.operands):
                value = self._share(node)  # An earlier walk has tried every rule.
            else:
                if node.op or node.expression:
                    changed.add(node)
                node.operands = [self._latest(x) if x in replacements else x for x in node.operands]
                self.location, self.is_speculative = node.location, node.is_speculative
                value = self.place(node)
            if value is not node:
                replacements[node] = value
                changed.add(node)
                if isinstance(value, ssa.Node):
                    value.name = value.name or node.name
        block.code = [*self.nodes, terminator]
        if terminator.operands:
            _simplify_branch(block, self._latest(terminator.source))

    def place(self, node: ssa.Node) -> ssa.Value:
        """A simpler or earlier value equal to the node, or else the node, now in the block."""
        simpler = algebra.rewrite(node, self)
        if simpler is not None:
            return simpler
        node.expression = _expression(node) if is_pure(node.instruction, node.operands) else None
        return self._share(node)

    def _share(self, node: ssa.Node) -> ssa.Value:
        if node.expression:
            earlier = self._computed.get(node.expression)
            if earlier and (
                earlier.block == self.block or self._graph.dominates(earlier.block, self.block)
            ):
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
    instruction = node.instruction
    if node.op:
        # Of two undefined operands the checker names one as the origin, so their order counts.
        commutes = node.op in algebra.COMMUTATIVE and not all(
            map(ssa.may_be_undefined, node.operands)
        )
        operands = frozenset(node.operands) if commutes else tuple(node.operands)
        return node.op, node.type, node.no_signed_wrap, operands
    kind: type = type(instruction)
    fields = tuple(getattr(instruction, name) for name in own_fields(kind))
    return kind, node.type, fields, tuple(node.operands)


def _simplify_branch(block: ssa.Block, condition: ssa.Value) -> None:
    condition, is_inverted = algebra.bare_condition(condition)
    if is_inverted:
        block.targets = block.targets[::-1]
    block.code[-1].operands = [condition]
    if isinstance(condition, ir.Constant):
        block.targets = (block.targets[0 if condition.bits[0] else 1],)
        block.code[-1].operands = []

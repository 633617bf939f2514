"""Turns SSA values back into registers.

Each Phi gets a register of its own. Every block that leads to the Phi copies its input there, and
the Phi becomes a copy from there. That is always right, even where variables swap their values
(Sreedhar and others, 1999), and coalescing.py then removes nearly all of the copies.
"""

from collections import Counter, defaultdict

from simtlab import ir
from simtlab.ir import Op
from simtlab.ir.editing import rebuild
from simtlab.ir.passes import ssa


def out_of_ssa(function: ssa.Function) -> list[ir.Block]:
    """It uses up the function."""
    nodes = list(function.nodes())
    registers = {node: ir.Register(node.type, node.name) for node in nodes if node.type}

    def operands(node: ssa.Node) -> tuple[ir.Operand, ...]:
        found: list[ir.Operand] = []
        for value in node.operands:
            if not isinstance(value, ssa.Node):
                found.append(value)
            else:
                found.append(value.register if type(value) is ssa.Parameter else registers[value])
        return tuple(found)

    def translate(node: ssa.Node) -> ir.Instruction:
        original, result = node.instruction, registers.get(node)
        if type(original) is not ir.Compute:
            return rebuild(original, result, operands(node), node.location)
        return ir.Compute(
            result,
            operands(node),
            node.location,
            original.op,
            original.no_signed_wrap,
            original.domain,
            node.is_speculative,
        )

    uses = Counter(operand for node in nodes for operand in node.operands)
    on_entry = defaultdict(list)
    on_exit = defaultdict(list)
    counters = defaultdict(set)
    for block in function.blocks.values():
        for phi in block.phis:
            carrier = ir.Register(phi.type, phi.name)
            on_entry[block.label].append(_copy(registers[phi], carrier, phi.location))
            for source, value in zip(phi.sources, operands(phi), strict=True):
                on_exit[source].append(_copy(carrier, value, phi.assigned_at[source]))
            for source, step in zip(phi.sources, phi.operands, strict=True):
                if _steps_counter(step, phi, source):
                    counters[source].add(step)
            phi.operands = []  # Every cycle passes a Phi, so the nodes now need no collector.

    blocks = []
    for label, block in function.blocks.items():
        *body, last = block.code
        # A comparison stays beside its branch, since hardware may do both in one instruction.
        test = [x for x in map(ssa.comparison, last.operands) if x and uses[x] == 1 and x in body]
        if test:
            body.remove(test[0])
        if label in counters:
            body = _delay(body, counters[label])
        instructions = (
            *on_entry.get(label, ()),
            *map(translate, body),
            *on_exit.get(label, ()),
            *map(translate, test),
            _terminator(operands(last), last.location, block.targets),
        )
        blocks.append(ir.Block(label, instructions, block.unroll))
    return blocks


def _delay(code: list[ssa.Node], counters: set[ssa.Value]) -> list[ssa.Node]:
    """Once `i + 1` comes after the last use of `i`, the two can share a register."""
    order: list[ssa.Node] = []
    delayed: dict[ssa.Value, ssa.Node] = {}
    for node in code:
        if delayed:
            order += (delayed.pop(operand) for operand in node.operands if operand in delayed)
        if node in counters:
            delayed[node] = node
        else:
            order.append(node)
    return [*order, *delayed.values()]


def _steps_counter(value: ssa.Value, counter: ssa.Phi, block: int) -> bool:
    """Whether it adds something from outside the block to the counter."""
    node = ssa.computed_by(value, Op.ADD, Op.POINTER_ADD)
    if not node or node.left is not counter:
        return False
    return not (isinstance(node.right, ssa.Node) and node.right.block == block)


def _copy(result: ir.Register, value: ir.Operand, location: ir.Location) -> ir.Instruction:
    return ir.Compute(result, (value,), location, Op.MOVE)


def _terminator(
    operands: tuple[ir.Operand, ...], location: ir.Location, targets: tuple[int, ...]
) -> ir.Terminator:
    kind = ir.Branch if operands else ir.Jump if targets else ir.Return
    return kind(None, operands, location, targets)

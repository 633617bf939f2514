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
    registers = {node: ir.Register(node.type, node.name) for node in function.nodes() if node.type}

    def operand(value: ssa.Value) -> ir.Operand:
        if isinstance(value, ssa.Parameter):
            return value.register
        return registers[value] if isinstance(value, ssa.Node) else value

    on_entry = defaultdict(list)
    on_exit = defaultdict(list)
    for block in function.blocks.values():
        for phi in block.phis:
            carrier = ir.Register(phi.type, phi.name)
            on_entry[block.label].append(_copy(registers[phi], carrier, phi.location))
            for source, value in zip(phi.sources, phi.operands, strict=True):
                on_exit[source].append(_copy(carrier, operand(value), phi.assigned_at[source]))

    def translate(node: ssa.Node) -> ir.Instruction:
        return _instruction(node, registers.get(node), tuple(map(operand, node.operands)))

    blocks = []
    uses = Counter(operand for node in function.nodes() for operand in node.operands)
    for label, block in function.blocks.items():
        *body, last = block.code
        # A comparison stays beside its branch, since hardware may do both in one instruction.
        test = [x for x in body if x in last.operands and uses[x] == 1 and ssa.comparison(x)]
        instructions = (
            *on_entry[label],
            *map(translate, _delay_counters([x for x in body if x not in test], label)),
            *on_exit[label],
            *map(translate, test),
            _terminator(tuple(map(operand, last.operands)), last.location, block.targets),
        )
        blocks.append(ir.Block(label, instructions, block.unroll))
    return blocks


def _delay_counters(code: list[ssa.Node], block: int) -> list[ssa.Node]:
    """Once `i + 1` comes after the last use of `i`, the two can share a register."""
    order: list[ssa.Node] = []
    delayed: dict[ssa.Value, ssa.Node] = {}
    for node in code:
        order += (delayed.pop(operand) for operand in node.operands if operand in delayed)
        if _steps_counter(node, block):
            delayed[node] = node
        else:
            order.append(node)
    return [*order, *delayed.values()]


def _steps_counter(node: ssa.Node, block: int) -> bool:
    if node.op not in (Op.ADD, Op.POINTER_ADD):
        return False
    counter, step = node.operands
    return (
        isinstance(counter, ssa.Phi)
        and block in counter.sources
        and counter.input_from(block) is node
        and not (isinstance(step, ssa.Node) and step.block == block)
    )


def _copy(result: ir.Register, value: ir.Operand, location: ir.Location) -> ir.Instruction:
    return ir.Compute(result, (value,), location, Op.MOVE)


def _instruction(
    node: ssa.Node, result: ir.Register | None, operands: tuple[ir.Operand, ...]
) -> ir.Instruction:
    if isinstance(original := node.instruction, ir.Compute):
        flags = original.no_signed_wrap, original.domain, node.is_speculative
        return ir.Compute(result, operands, node.location, original.op, *flags)
    return rebuild(node.instruction, result, operands, node.location)


def _terminator(
    operands: tuple[ir.Operand, ...], location: ir.Location, targets: tuple[int, ...]
) -> ir.Terminator:
    kind = ir.Branch if operands else ir.Jump if targets else ir.Return
    return kind(None, operands, location, targets)

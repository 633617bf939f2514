"""Rules for the instructions that only rearrange components, in the manner of algebra.py."""

from simtlab import ir
from simtlab.ir.passes.ssa import Emitter, Node, Value, known_integer

Component = tuple[Value, int]


def rewrite(node: Node, emit: Emitter) -> Value | None:
    kind = type(node.instruction)
    if kind is ir.Shuffle:
        return _merge_shuffles(node, emit)
    if kind is ir.Extract or kind is ir.Insert:
        return _index_by_constant(node, emit)
    return _bitcast(node.source, node.type) if kind is ir.Bitcast else None


def _components(value: Value) -> list[Component]:
    """Where each component comes from, looking through one shuffle."""
    if isinstance(value, Node) and isinstance(value.instruction, ir.Shuffle):
        available = [(each, i) for each in value.operands for i in range(each.type.width)]
        return [available[pick] for pick in value.instruction.picks]
    return [(value, i) for i in range(value.type.width)]


def _merge_shuffles(node: Node, emit: Emitter) -> Value | None:
    """A shuffle of shuffles takes its components straight from their sources."""
    picked = [_components(operand)[index] for operand, index in _components(node)]
    bits = [source.bits[index] for source, index in picked if isinstance(source, ir.Constant)]
    if len(bits) == len(picked):
        return ir.Constant(node.type, tuple(bits))
    sources = list(dict.fromkeys(source for source, _ in picked))
    available = [(source, i) for source in sources for i in range(source.type.width)]
    if len(sources) == 1 and picked == available:
        return sources[0]
    if sources == node.operands and picked == _components(node):
        return None
    return emit.shuffle([available.index(component) for component in picked], sources)


def _index_by_constant(node: Node, emit: Emitter) -> Value | None:
    vector, index, *inserted = node.operands
    position, width = known_integer(index), vector.type.width
    if position is None or not 0 <= position < width:
        return None
    if not inserted:
        return emit.shuffle([position], [vector])
    return emit.shuffle([width if i == position else i for i in range(width)], [vector, *inserted])


def _bitcast(value: Value, to: ir.Type) -> Value | None:
    if value.type == to:
        return value
    if not isinstance(value, ir.Constant):
        return None
    size = value.type.scalar.bits
    whole = sum(bits << i * size for i, bits in enumerate(value.bits))
    size = to.scalar.bits
    return ir.Constant(to, tuple((whole >> i * size) % (1 << size) for i in range(to.width)))

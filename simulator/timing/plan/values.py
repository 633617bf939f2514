"""Value numbering: arithmetic becomes nodes, each made once and as far out of loops as it can be.

Constants fold. Integers are kept as sums of terms, so that `a[i + 1]` in one trip and `a[i]` in the
next are seen to be one place. Like a compiler, this assumes that an index does not overflow.
"""

from collections.abc import Hashable, Iterable, Sequence

from simtlab import ir
from simtlab.ir import Form, Op
from simtlab.ir.folding import fold
from simtlab.simulator.machine import Machine
from simtlab.simulator.timing.plan.code import Copy, Kind, Node, Terms, Value, Values

MOST_TERMS = 8
# An array that the compiler lays out itself is aligned for any access.
ARRAY_ZEROS = 4
_SAME_NUMBER = {Op.MOVE, Op.SIGN_EXTEND, Op.POINTER_TO_INTEGER, Op.INTEGER_TO_POINTER}
_SIGNS = {Op.ADD: 1, Op.POINTER_ADD: 1, Op.SUB: -1, Op.POINTER_DIFFERENCE: -1}
_MOSTLY_FUSED = {Op.FMUL, Op.MUL, Op.SHL, Op.MOVE}
_BITS = {scalar: scalar.bits for scalar in ir.Scalar}


class Numbering:
    """New nodes go into `copy` or a preheader around it, and are charged to `pc`."""

    def __init__(self, machine: Machine, entry: Copy) -> None:
        self.machine = machine
        self.entry = self.copy = entry
        self.pc = 0
        self.made = 0  # A measure of the code's size
        self._nodes: dict[Hashable, Node] = {}
        self._constants: dict[ir.Operand, Values] = {}

    def is_packed(self, type: ir.Type) -> bool:
        """Whether several of its components share a register."""
        return type.width > 1 and self.machine.vector_bytes * 8 > _BITS[type.scalar]

    def input(self, key: Hashable, type: ir.Type) -> Node:
        if (Kind.INPUT, key) not in self._nodes:
            self._nodes[Kind.INPUT, key] = Node(Kind.INPUT, 0, type, [], self.entry)
        return self._nodes[Kind.INPUT, key]

    def unknown(self, key: Hashable, type: ir.Type) -> Values:
        """A value that costs nothing, such as a parameter's."""
        count = 1 if self.is_packed(type) else type.width
        return tuple(Value(self.input((key, n), type)) for n in range(count))

    def constant(self, operand: ir.Constant | ir.Address) -> Values:
        if operand not in self._constants:
            self._constants[operand] = self._constant(operand)
        return self._constants[operand]

    def _constant(self, operand: ir.Constant | ir.Address) -> Values:
        if isinstance(operand, ir.Address):
            array = self.input(operand.allocation, ir.PTR)
            array.root, array.zeros = operand.allocation, ARRAY_ZEROS
            return (Value(array, operand.offset),)
        if self.is_packed(operand.type):
            return (Value(None, hash(operand.bits)),)
        return tuple(Value(None, _wrap(bits, operand.type)) for bits in operand.bits)

    def add_node(self, kind: Kind, type: ir.Type | None, operands: Iterable[Value]) -> Node:
        """One that is neither shared nor moved."""
        node = Node(kind, self.pc, type, self.sources(operands), self.copy)
        self.copy.nodes.append(node)
        self.made += 1
        return node

    def pure(self, key: Hashable, type: ir.Type, operands: Values, op: Op | None = None) -> Node:
        node = self._nodes.get(key)
        if node and node.copy.dominates(self.copy):
            return node
        sources = self.sources(operands)
        home, loop = self.copy, self.copy.loop
        if loop:
            newest = max([each.copy.serial for each in sources], default=0)
            while loop and newest <= loop.preheader.serial:
                home, loop = loop.preheader, loop.parent
        node = self._nodes[key] = Node(Kind.COMPUTE, self.pc, type, sources, home)
        node.op, node.operands = op, operands
        home.nodes.append(node)
        self.made += home is self.copy and op not in _MOSTLY_FUSED
        return node

    def sources(self, operands: Iterable[Value]) -> list[Node]:
        return [self._whole(node, offset) if offset else node for node, offset in operands if node]

    def _whole(self, node: Node, offset: int) -> Node:
        type = node.type or ir.I32
        return self.pure((node, offset), type, (Value(node), Value(None, offset)), Op.ADD)

    def components(self, values: Values, type: ir.Type) -> Values:
        """One for each, even of a packed vector."""
        if len(values) == type.width:
            return values
        node, offset = values[0]
        if node is None:
            return tuple(Value(self.input((offset, n), type)) for n in range(type.width))
        return tuple(Value(self._part(node, n, type)) for n in range(type.width))

    def result(self, node: Node, type: ir.Type) -> Values:
        """What a register holds of a node that makes a whole value of this type."""
        whole = (Value(node),)
        return whole if self.is_packed(type) else self.components(whole, type)

    def _part(self, node: Node, index: int, type: ir.Type) -> Node:
        key = Kind.ALIAS, node, index
        if key not in self._nodes:
            self._nodes[key] = Node(Kind.ALIAS, node.pc, ir.Type(type.scalar), [node], node.copy)
        return self._nodes[key]

    def compute(self, instruction: ir.Compute, type: ir.Type, operands: Sequence[Values]) -> Values:
        op = instruction.op
        if op is Op.MOVE:
            return operands[0]
        if type.width == 1:
            return (self._scalar(instruction, type, tuple([each[0] for each in operands])),)
        if self.is_packed(type):
            flat = tuple(value for each in operands for value in each)
            return (Value(self.pure((op, type, flat), type, flat, op)),)
        columns = [
            self.components(each, instruction.right.type if n else instruction.left.type)
            for n, each in enumerate(operands)
        ]
        scalar = ir.Type(type.scalar)
        if op is Op.SELECT or op.form in (Form.COMPARE_INTEGER, Form.COMPARE_FLOAT):
            # A vector's truth is not a scalar's, so these do not fold.
            rows = zip(*columns, strict=True)
            return tuple(Value(self.pure((op, type, row), scalar, row, op)) for row in rows)
        return tuple(self._scalar(instruction, scalar, row) for row in zip(*columns, strict=True))

    def _scalar(self, instruction: ir.Compute, type: ir.Type, operands: Values) -> Value:
        op, first = instruction.op, operands[0]
        if op in _SAME_NUMBER:
            return first
        if op in _SIGNS:
            return self._sum(first, operands[1], _SIGNS[op], type)
        if op is Op.SELECT and first.node is None:
            return operands[1 if first.offset else 2]
        is_constant = not any(each.node for each in operands)
        simpler = None
        if is_constant:
            simpler = _fold(instruction, type, [each.offset for each in operands])
        elif op.form is Form.COMPARE_INTEGER:
            return self._compare(instruction, type, first, operands[1])
        elif op is Op.ZERO_EXTEND or op is Op.TRUNCATE:
            if min(type.size, instruction.source.type.size) >= 4:
                return Value(first.node, _wrap(first.offset, ir.I32))
        elif op.form is Form.INTEGER and len(operands) == 2:
            if op in (Op.MUL, Op.AND, Op.OR, Op.XOR) and first.node is None:
                operands = operands[::-1]
            if operands[1].node is None:
                simpler = self._with_constant(op, operands[0], operands[1].offset, type)
        return simpler or Value(self.pure((op, type, operands), type, operands, op))

    def _compare(self, instruction: ir.Compute, type: ir.Type, left: Value, right: Value) -> Value:
        op = instruction.op
        if left.node is right.node:
            base = min(left.offset, right.offset)
            if known := _fold(instruction, type, [left.offset - base, right.offset - base]):
                return known
        # `i + 4 < 20` is `i < 16`.
        has_constant = left.node is None or right.node is None
        operands = (Value(left.node), Value(right.node)) if has_constant else (left, right)
        return Value(self.pure((op, left, right), type, operands, op))

    def _with_constant(self, op: Op, value: Value, number: int, type: ir.Type) -> Value | None:
        node, offset = value
        count = number % _BITS[type.scalar]
        if op in ir.INTEGER_DIVISIONS and number > 0 and number.bit_count() == 1:
            if op in (Op.SDIV, Op.UDIV):
                op, number = Op.LSHR, number.bit_length() - 1
            else:
                op, number = Op.AND, number - 1
            operands = value, Value(None, number)
            return Value(self.pure((op, type, operands), type, operands, op))
        if op is Op.MUL or op is Op.SHL:
            return self._scale(value, number if op is Op.MUL else 1 << count, type)
        if op is Op.LSHR or op is Op.ASHR:
            # The sign of a sum is not that of its first term.
            if offset > 0 and offset % (1 << count) == 0:
                operands = Value(node), Value(None, number)
                return Value(self.pure((op, type, operands), type, operands, op), offset >> count)
            return None if count else value
        if op is Op.AND and number:
            keeps_offset = number < 0 or offset % (1 << number.bit_length())
            operands = value if keeps_offset else Value(node), Value(None, number)
            masked = self.pure((op, type, operands), type, operands, op)
            masked.zeros = _low_zeros(number)
            return Value(masked)
        if op in (Op.OR, Op.XOR) and 0 <= number < 1 << known_zeros(value):
            return Value(node, offset + number)
        return None

    def _sum(self, left: Value, right: Value, sign: int, type: ir.Type) -> Value:
        offset = _wrap(left.offset + sign * right.offset, type)
        if right.node is None:
            return Value(left.node, offset)
        if left.node is None and sign == 1:
            return Value(right.node, offset)
        factors = dict(_terms(left.node)) if left.node else {}
        for atom, factor in _terms(right.node):
            factors[atom] = factors.get(atom, 0) + sign * factor
        operands = Value(left.node), Value(right.node)
        return Value(self._linear(factors, type, operands, Op.ADD if sign == 1 else Op.SUB), offset)

    def _scale(self, value: Value, number: int, type: ir.Type) -> Value:
        assert value.node
        factors = {atom: _wrap(factor * number, type) for atom, factor in _terms(value.node)}
        op = Op.SHL if number > 0 and number.bit_count() == 1 else Op.MUL
        node = self._linear(factors, type, (Value(value.node), Value(None, number)), op)
        return Value(node, _wrap(value.offset * number, type))

    def _linear(
        self, factors: dict[Node, int], type: ir.Type, operands: Values, op: Op
    ) -> Node | None:
        terms = frozenset([term for term in factors.items() if term[1]])
        if len(terms) <= 1:
            atom, factor = next(iter(terms), (None, 1))
            if factor == 1:
                return atom
        node = self.pure(terms, type, operands, op)
        node.terms = terms if len(terms) <= MOST_TERMS else None
        roots = [atom.root for atom, factor in terms if atom.root and factor == 1]
        node.root = roots[0] if len(roots) == 1 else None
        return node


def _terms(node: Node) -> Terms:
    return node.terms or frozenset([(node, 1)])


def step_of(phi: Node) -> int | None:
    """What each trip adds to a loop's variable, if that is a constant."""
    return phi.following.offset if phi.following and phi.following.node is phi else None


def counters_in(node: Node) -> list[Node]:
    """The nodes of which it is a sum."""
    return [atom for atom, _ in _terms(node)]


def known_zeros(value: Value, within: Node | None = None) -> int:
    """How many of its lowest bits are zero, up to ARRAY_ZEROS, if those of the phi `within` are."""
    zeros = _low_zeros(value.offset)
    for atom, factor in _terms(value.node) if value.node else ():
        own = ARRAY_ZEROS if atom is within else atom.zeros
        if atom is not within and atom.start and atom.following:
            # Any other variable that its step depends on is taken at its worst.
            start, atom.start = atom.start, None
            own = min(known_zeros(start), known_zeros(atom.following, atom))
            atom.start = start
        zeros = min(zeros, _low_zeros(factor) + own)
    return zeros


def _low_zeros(number: int) -> int:
    return min(ARRAY_ZEROS, (number & -number).bit_length() - 1) if number else ARRAY_ZEROS


def _wrap(number: int, type: ir.Type) -> int:
    half = 1 << _BITS[type.scalar] - 1
    return (number + half) % (2 * half) - half


def _fold(instruction: ir.Compute, type: ir.Type, numbers: Sequence[int]) -> Value | None:
    constants = []
    for operand, number in zip(instruction.operands, numbers, strict=True):
        scalar = ir.Scalar.I64 if operand.type == ir.PTR else operand.type.scalar
        constants.append(ir.Constant(ir.Type(scalar), (number % (1 << _BITS[scalar]),)))
    result = fold(instruction.op, type, constants)
    return Value(None, _wrap(result.bits[0], type)) if result else None

"""Regroups each address into its invariant part, its varying part and a constant.

In a loop over k,

    a + 4 * (row * n + k + 1)      becomes      (a + 4 * (row * n)) + 4 * k,  offset 4

The first part can then leave the loop, the constant costs nothing as the access's offset, and
neighbours such as `a[i - 1]` and `a[i + 1]` share one pointer.
"""

from collections import defaultdict
from typing import NamedTuple

from simtlab import ir
from simtlab.ir import Op
from simtlab.ir.editing import rebuild
from simtlab.ir.flow import Loop
from simtlab.ir.passes import ssa
from simtlab.ir.passes.hoisting import is_invariant

DEEPEST_INDEX = 8  # Levels of an index expression that are looked into
_MOST_TERMS = 8
_LARGEST_OFFSET = 1 << 24
_SUMS = (Op.ADD, Op.SUB)
_PRODUCTS = (Op.MUL, Op.SHL)
_LINEAR = (*_SUMS, *_PRODUCTS, Op.SIGN_EXTEND)


class _Sum(NamedTuple):
    """`constant + factor * value + ...` in the width of an address, values being sign-extended."""

    terms: tuple[tuple[int, ssa.Value], ...] = ()
    constant: int = 0

    def times(self, factor: int) -> "_Sum":
        terms = tuple([(factor * own, value) for own, value in self.terms])
        return _Sum(terms, factor * self.constant)

    def plus(self, other: "_Sum") -> "_Sum | None":
        """None if it grows long, or if regrouping could change the origin that a finding names."""
        terms = self.terms + other.terms
        undefined = [value for _, value in terms if ssa.may_be_undefined(value)]
        if len(terms) > _MOST_TERMS or len(undefined) > 1:
            return None
        return _Sum(terms, self.constant + other.constant)


def regroup_addresses(function: ssa.Function, address: ir.Type) -> None:
    regrouper = _Regrouper(address)
    for block in function.blocks_forward():
        regrouper.visit(block, function.graph.innermost_loops.get(block.label))


def is_exact(node: ssa.Node, address: ir.Type) -> bool:
    """Whether the node would give the same number if computed in the width of an address.

    On a 64-bit machine that is not so for `uint` arithmetic, which has to wrap at 32 bits.
    """
    return node.type in (address, ir.PTR) or node.no_signed_wrap or node.op is Op.SIGN_EXTEND


def constant_factor(node: ssa.Node) -> int | None:
    """What the node multiplies its first operand by, if that is a constant."""
    number = ssa.known_integer(node.right) if node.op in _PRODUCTS else None
    if number is not None and node.op is Op.SHL:
        return 1 << number % node.type.scalar.bits
    return number


class _Regrouper:
    def __init__(self, address: ir.Type) -> None:
        self._address = address
        self._loop: Loop | None = None
        self._sums: dict[ssa.Value, tuple[ssa.Value, _Sum]] = {}  # A pointer's base and distance
        self._regrouped: dict[ssa.Value, tuple[ssa.Value, int]] = {}  # Its new form and offset

    def visit(self, block: ssa.Block, loop: Loop | None) -> None:
        """The old pointers stay, for any uses other than accesses."""
        self._loop = loop
        code = []
        rebuilt: dict[object, ssa.Value] = {}
        pointer_add = Op.POINTER_ADD
        for node in block.code:
            if node.op is pointer_add:
                base, distance = self._sums[node] = self._split_pointer(*node.operands)
                if (base, distance.terms) not in rebuilt:
                    emit = ssa.Emitter(block.label, node.location)
                    rebuilt[base, distance.terms] = self._rebuild(base, distance, emit)
                    code += emit.nodes
                self._regrouped[node] = rebuilt[base, distance.terms], distance.constant
            elif isinstance(node.instruction, ir.Access) and node.pointer in self._regrouped:
                node.pointer, offset = self._regrouped[node.pointer]
                if offset:
                    offset += node.instruction.offset
                    node.instruction = rebuild(
                        node.instruction, None, (), node.location, offset=offset
                    )
            code.append(node)
        block.code = code

    def _split_pointer(self, pointer: ssa.Value, offset: ssa.Value) -> tuple[ssa.Value, _Sum]:
        distance = self._split(offset, DEEPEST_INDEX)
        if abs(distance.constant) > _LARGEST_OFFSET:
            distance = _Sum(((1, offset),))
        if pointer in self._sums:
            base, earlier = self._sums[pointer]
            total = earlier.plus(distance)
            if total and abs(total.constant) <= _LARGEST_OFFSET:
                return base, total
        return pointer, distance

    def _split(self, value: ssa.Value, depth: int) -> _Sum:
        if not isinstance(value, ssa.Node):
            number = ssa.known_integer(value)
            return _Sum(((1, value),)) if number is None else _Sum((), number)
        if depth and value.op in _LINEAR and is_exact(value, self._address):
            left = value.operands[0]
            if value.op is Op.SIGN_EXTEND:
                return self._split(left, depth - 1)
            if value.op in _SUMS:
                first, second = self._split(left, depth - 1), self._split(value.right, depth - 1)
                total = first.plus(second if value.op is Op.ADD else second.times(-1))
                # Taking a sum apart is only worth it to free a constant or an invariant term.
                if total and (total.constant or len({self._depth(x) for _, x in total.terms}) > 1):
                    return total
            elif (factor := constant_factor(value)) is not None:
                return self._split(left, depth - 1).times(factor)
        return _Sum(((1, value),))

    def _depth(self, value: ssa.Value) -> int:
        """How many of the loops around the present block the value changes in."""
        loop = self._loop
        while loop and is_invariant(value, loop):
            loop = loop.parent
        return loop.depth if loop else 0

    def _rebuild(self, base: ssa.Value, distance: _Sum, emit: ssa.Emitter) -> ssa.Value:
        """Add the terms that change least often first, and scale like terms together."""
        groups = defaultdict(list)
        for factor, value in distance.terms:
            groups[self._depth(value), abs(factor)].append((factor, value))
        pointer = base
        for key in sorted(groups, key=lambda key: key[0]):
            (scale, first), *others = sorted(groups[key], key=lambda term: term[0] < 0)
            total = emit.resize(first, self._address)
            for factor, value in others:
                op = Op.ADD if factor == scale else Op.SUB
                total = emit.compute(op, total, emit.resize(value, self._address))
            if 1 < scale <= _LARGEST_OFFSET and scale.bit_count() == 1:  # As algebra.py would
                total = emit.compute(Op.SHL, total, scale.bit_length() - 1)
            elif scale != 1:
                total = emit.compute(Op.MUL, total, scale)
            pointer = emit.compute(Op.POINTER_ADD, pointer, total)
        return pointer

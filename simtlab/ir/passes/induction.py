"""Strength reduction: an address that moves by a fixed step becomes a pointer of its own.

    for (k = 0; k < n; k++)                  p = b + col;
        sum += b[k * n + col];     becomes   for (k = 0; k < n; k++, p += n)
                                                 sum += *p;

As in LLVM, this is done for innermost loops only.
"""

from typing import NamedTuple

from simtlab import ir
from simtlab.ir import Op
from simtlab.ir.flow import Loop
from simtlab.ir.passes import ssa
from simtlab.ir.passes.addresses import DEEPEST_INDEX, constant_factor, is_exact
from simtlab.ir.passes.hoisting import is_invariant

_SUMS = (Op.ADD, Op.SUB, Op.POINTER_ADD)


class _Progression(NamedTuple):
    """`start + trip * step`. Both are computed before the loop, in the width of an address."""

    start: ssa.Value
    step: ssa.Value


def reduce_strength(function: ssa.Function, address: ir.Type) -> None:
    graph = function.graph
    outer_loops = {loop.parent for loop in graph.loops}
    for loop in graph.loops:
        ways_in = {function.preheader(loop).label, loop.latch}
        if loop not in outer_loops and set(graph.predecessors[loop.header]) == ways_in:
            _Reducer(function, loop, address).run()


class _Reducer:
    def __init__(self, function: ssa.Function, loop: Loop, address: ir.Type) -> None:
        self._function = function
        self._loop = loop
        self._address = address
        self._preheader = function.preheader(loop)
        self._emit = ssa.Emitter(self._preheader.label, self._preheader.code[-1].location)

    def run(self) -> None:
        reduced: dict[ssa.Value, ssa.Value] = {}
        for label in sorted(self._loop.blocks):
            for node in list(self._function.blocks[label].code):
                if isinstance(node.instruction, ir.Access):
                    pointer = node.pointer
                    if pointer not in reduced:
                        reduced[pointer] = self._reduce(pointer)
                    node.pointer = reduced[pointer]
        for node in self._emit.nodes:
            self._preheader.append(node)

    def _reduce(self, pointer: ssa.Value) -> ssa.Value:
        node = ssa.computed_by(pointer, Op.POINTER_ADD)
        if not node or is_invariant(node.right, self._loop):
            return pointer  # It costs one addition at most already.
        self._emit.location = node.location
        progression = self._progression(node, DEEPEST_INDEX)
        if not progression:
            return pointer

        phi = ssa.Phi(ir.PTR, self._loop.header, node.location)
        phi.may_be_undefined = node.may_be_undefined
        advance = ir.Compute(None, (), node.location, Op.POINTER_ADD)
        advanced = ssa.Node(advance, ir.PTR, [phi, progression.step], self._loop.latch)
        phi.add_input(self._preheader.label, progression.start)
        phi.add_input(self._loop.latch, advanced)
        self._function.blocks[self._loop.header].phis.append(phi)
        self._function.blocks[self._loop.latch].append(advanced)
        return phi

    def _progression(self, value: ssa.Value, depth: int) -> _Progression | None:
        if not isinstance(value, ssa.Node) or is_invariant(value, self._loop):
            return _Progression(self._widen(value), ir.Constant.of(self._address, 0))
        if isinstance(value, ssa.Phi):
            return self._counter(value)
        if not depth or not self._may_regroup(value):
            return None
        if value.op is Op.SIGN_EXTEND:
            return self._progression(value.source, depth - 1)
        if value.op in (Op.MUL, Op.SHL):
            return self._product(value, depth - 1)
        if value.op is None or value.op not in _SUMS:
            return None
        left, right = (self._progression(operand, depth - 1) for operand in value.operands)
        if not left or not right:
            return None
        return _Progression(
            self._emit.compute(value.op, left.start, right.start),
            self._emit.compute(Op.SUB if value.op is Op.SUB else Op.ADD, left.step, right.step),
        )

    def _counter(self, phi: ssa.Phi) -> _Progression | None:
        """A variable that gains the same amount on every trip."""
        if phi.block != self._loop.header:
            return None
        update = ssa.computed_by(phi.input_from(self._loop.latch), *_SUMS)
        if not update or not is_exact(update, self._address):
            return None
        counter, step = update.operands
        if update.op is Op.ADD and step is phi:
            counter, step = step, counter
        if counter is not phi or not is_invariant(step, self._loop):
            return None
        start = self._widen(phi.input_from(self._preheader.label))
        sign = -1 if update.op is Op.SUB else 1
        return _Progression(start, self._emit.compute(Op.MUL, self._widen(step), sign))

    def _product(self, node: ssa.Node, depth: int) -> _Progression | None:
        varying, factor = node.operands
        if (number := constant_factor(node)) is not None:
            factor = ir.Constant.of(self._address, number)
        elif node.op is Op.SHL:
            return None
        elif is_invariant(varying, self._loop):
            varying, factor = factor, varying
        scaled = self._progression(varying, depth) if is_invariant(factor, self._loop) else None
        if not scaled:
            return None
        factor = self._widen(factor)
        return _Progression(*(self._emit.compute(Op.MUL, part, factor) for part in scaled))

    def _may_regroup(self, node: ssa.Node) -> bool:
        undefined = sum(map(ssa.may_be_undefined, node.operands))
        return undefined <= 1 and is_exact(node, self._address)

    def _widen(self, value: ssa.Value) -> ssa.Value:
        return value if value.type == ir.PTR else self._emit.resize(value, self._address)

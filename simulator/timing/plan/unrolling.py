"""Walks the IR in order, and makes the copies of its pieces: one for each unrolled trip.

A loop is first written out whole. That works if its tests turn out to be constants and the code
stays short. Otherwise it stays a loop, with as many trips in its body as the machine's compiler
would put there.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from simtlab import ir
from simtlab.ir import Form
from simtlab.ir.types import AddressSpace, PointerType
from simtlab.simulator.machine import Machine
from simtlab.simulator.timing.plan.code import Copy, Kind, Loop, Node, Value, Values
from simtlab.simulator.timing.plan.lowering import ENDS, Lowering
from simtlab.simulator.timing.plan.memory import Arrays, Memory, State
from simtlab.simulator.timing.plan.source import Source, SourceLoop
from simtlab.simulator.timing.plan.values import ARRAY_ZEROS, Numbering, counters_in, step_of

# Beyond this many instructions walked, nothing more is unrolled, so that planning stays quick.
MOST_STEPS = 150_000
MOST_TRIPS = 1024
MOST_IN_BODY = 256
DEEPEST_NEST = 32
# How much more code a compiler accepts to keep an array in registers, and for `#pragma unroll`
ARRAY_ALLOWANCE, PRAGMA_SIZE = 8, 16384

# A loop that needs a remainder gets only this part of the usual room.
REMAINDER_SHARE = 3

Key = TypeVar("Key")


class _Edge(NamedTuple):
    copy: Copy
    side: int  # Which of its successors
    state: State


class Unrolled(NamedTuple):
    copies: list[Copy]
    loops: list[Loop]
    written_out: dict[int, int]  # The trips of each loop that is gone, by the pc of its end
    memory: Memory


def unroll(source: Source, machine: Machine) -> Unrolled:
    arrays = Arrays(has_changed=True)
    while arrays.has_changed:
        arrays.has_changed = False
        unrolled = _Walker(source, machine, arrays).run()
    return unrolled


class _Walker:
    def __init__(self, source: Source, machine: Machine, arrays: Arrays) -> None:
        self.source, self.machine = source, machine
        self.copies = [Copy(0, range(0), 1, 1, None)]
        self.serial = self.scopes = self.steps = self.nesting = 0
        self.numbering = Numbering(machine, self.copies[0])
        self.memory = Memory(source, self.numbering, arrays)
        self.lowering = Lowering(self.memory)
        self.pending: dict[int, list[_Edge]] = defaultdict(list)  # By the piece that they lead to
        self.loop: Loop | None = None
        self.loops: list[Loop] = []
        self.written_out: dict[int, int] = {}
        self.decided: set[int] = set()  # Pieces whose branch was a constant
        self.stay_loops: dict[SourceLoop, bool] = {}  # And whether their trips are constant

    def run(self) -> Unrolled:
        self.pending[0].append(_Edge(self.copies[0], 0, self._parameters()))
        self._walk(0, len(self.source.pieces) - 1, None)
        self._add_unreached()
        loops = [loop for loop in self.loops if not loop.preheader.is_discarded]
        return Unrolled(self.copies, loops, self.written_out, self.memory)

    def _add_unreached(self) -> None:
        """A warp can get to these only by an overflow. They cost nothing, but they may stop it."""
        reached = {copy.pcs for copy in self.copies}
        for pcs in (piece.pcs for piece in self.source.pieces if piece.pcs not in reached):
            self.copies.append(copy := Copy(self.serial, pcs, 0, 0, None))
            if kind := ENDS.get(type(self.source.instructions[pcs[-1]])):
                copy.end = Node(kind, pcs[-1], None, [], copy)

    def _parameters(self) -> State:
        state = State()
        for parameter in self.source.kernel.parameters:
            register, ctype = parameter.register, parameter.ctype
            values = state.registers[register] = self.numbering.unknown(register, register.type)
            if isinstance(ctype, PointerType) and (node := values[0].node):
                node.root = register
                alignment = ctype.to_alignment or ctype.pointee.alignment
                is_local = ctype.space is AddressSpace.LOCAL
                node.zeros = ARRAY_ZEROS if is_local else alignment.bit_length() - 1
        return state

    def _walk(self, first: int, last: int, within: SourceLoop | None) -> None:
        number = first
        while number <= last:
            loop = self.source.loops.get(number)
            if loop and loop is not within and self.nesting < DEEPEST_NEST:
                self.nesting += 1
                self._walk_loop(loop)
                self.nesting -= 1
                number = loop.last
            elif edges := self.pending.pop(number, None):
                self._visit(number, edges)
            number += 1

    def _visit(self, number: int, edges: list[_Edge]) -> None:
        piece = self.source.pieces[number]
        copy, state = self._join(edges, piece.pcs)
        self.steps += len(piece.pcs)
        side = self.lowering.lower(copy, state)
        if side is None:
            for side, target in enumerate(piece.successors):
                self.pending[target].append(_Edge(copy, side, self._fork(state, target)))
        elif piece.successors:
            self.pending[piece.successors[side]].append(_Edge(copy, side, state))
            if len(piece.successors) > 1:
                self.decided.add(number)

    def _fork(self, state: State, target: int) -> State:
        live = self.source.live_in[self.source.pieces[target].label]
        registers = {each: values for each, values in state.registers.items() if each in live}
        return State(registers, dict(state.elements), dict(state.known))

    def _join(
        self, edges: list[_Edge], pcs: range, opens_scope: bool = False
    ) -> tuple[Copy, State]:
        """A new copy, to which these edges lead."""
        first = edges[0].copy
        scope, dominators = first.scope, first.dominators
        branches = first.end is not None and first.end.kind is Kind.BRANCH
        if len(edges) > 1 or branches or opens_scope:
            for edge in edges:
                dominators &= edge.copy.dominators
            self.scopes += 1
            scope = 1 << self.scopes
        self.serial += 1
        copy = Copy(self.serial, pcs, scope, dominators | scope, self.loop)
        self.copies.append(copy)
        for edge in edges:
            _link(edge, copy)
        if len(edges) == 1:
            return copy, edges[0].state

        states = [edge.state for edge in edges]
        known = {
            key: value
            for key, value in states[0].known.items()
            if all(each.known.get(key) == value for each in states)
        }
        registers = dict(self._merge(copy, edges, [each.registers for each in states]))
        elements = dict(self._merge(copy, edges, [each.elements for each in states]))
        return copy, State(registers, elements, known)

    def _merge(
        self, copy: Copy, edges: list[_Edge], tables: list[dict[Key, Values]]
    ) -> Iterator[tuple[Key, Values]]:
        union: dict[Key, Values] = {}
        for table in tables:
            union |= table
        for key, values in union.items():
            ways = [table.get(key) for table in tables]
            if ways.count(values) < len(ways):
                given = [(edge.copy, way) for edge, way in zip(edges, ways, strict=True) if way]
                if any(way != values for _, way in given):
                    rows = ([(at, way[n]) for at, way in given] for n in range(len(values)))
                    values = tuple(self._choice(copy, row) for row in rows)
            yield key, values

    def _choice(self, copy: Copy, ways: list[tuple[Copy, Value]]) -> Value:
        if len({value for _, value in ways}) == 1:
            return ways[0][1]
        nodes = [value.node for _, value in ways if value.node]
        phi = self._new_phi(copy, nodes[0].type if nodes else ir.I32)
        roots = {node.root for node in nodes}
        phi.root = roots.pop() if len(roots) == 1 else None
        for way, value in ways:
            self._add_input(phi, way, value)
        return Value(phi)

    def _new_phi(self, copy: Copy, type: ir.Type | None) -> Node:
        phi = Node(Kind.PHI, copy.pcs.start, type, [], copy)
        copy.phis.append(phi)
        return phi

    def _add_input(self, phi: Node, way: Copy, value: Value) -> None:
        numbering, made = self.numbering, self.numbering.made
        numbering.copy, numbering.pc = way, way.pcs[-1] if way.pcs else way.pcs.start
        phi.inputs += ((way, next(iter(numbering.sources([value])), None)),)
        numbering.made = made

    # Loops

    def _walk_loop(self, source: SourceLoop) -> None:
        edges = self.pending.pop(source.first, [])
        if not edges:  # Dead code, or only a `goto` leads in. The log then shows the way.
            self._walk(source.first, source.last, source)
            self.pending.pop(source.first, None)
            return
        nowhere = range(source.pcs.start, source.pcs.start)
        if len(edges) > 1:
            copy, state = self._join(edges, nowhere)
            edges = [_Edge(copy, 0, state)]
        if source in self.stay_loops or not self._write_out(source, edges[0]):
            self._keep_loop(source, *self._join(edges, nowhere))

    def _write_out(self, source: SourceLoop, entry: _Edge) -> bool:
        size, trips = self.machine.unroll_instructions, MOST_TRIPS
        if source.pragma is not None:
            size, trips = PRAGMA_SIZE, source.pragma or MOST_TRIPS
        elif size and source.indexes_private_array:
            size *= ARRAY_ALLOWANCE
        if not (size and source.is_regular):
            return False
        pending = {target: list(edges) for target, edges in self.pending.items()}
        copies, made = len(self.copies), self.numbering.made
        self.pending[source.first] = [entry._replace(state=self._fork(entry.state, source.first))]
        for trip in range(1, trips + 1):
            self.decided -= source.exits
            self._walk(source.first, source.last, source)
            if not self.pending.get(source.first):
                self.written_out[source.pcs[-1]] = trip
                return True
            is_constant = not self.decided.isdisjoint(source.exits)
            if not is_constant or self.numbering.made - made > size or self.steps > MOST_STEPS:
                break

        for copy in self.copies[copies:]:
            copy.is_discarded = True
        del self.copies[copies:]
        self.pending, self.numbering.made = defaultdict(list, pending), made
        self.stay_loops[source] = is_constant
        return False

    def _keep_loop(self, source: SourceLoop, preheader: Copy, state: State) -> None:
        loop = self.loop = Loop(preheader, source.pcs[-1])
        self.loops.append(loop)
        self.written_out.pop(loop.pc, None)
        first, loops = len(self.copies), len(self.loops)
        header, _ = self._join([_Edge(preheader, 0, state)], preheader.pcs, opens_scope=True)
        self.memory.forget(state)
        carried = self._carry(header, state.registers, source.carried)
        stored = source.stored_arrays if state.elements else set()
        changing = [key for key in state.elements if key[0] in stored or None in stored]
        elements = self._carry(header, state.elements, changing)

        made = self.numbering.made
        self.pending[source.first] = [_Edge(header, 0, state)]
        self._walk(source.first, source.last, source)
        is_innermost = all(each.preheader.is_discarded for each in self.loops[loops:])
        self._add_trips(source, loop, carried, self.numbering.made - made, is_innermost)
        for edge in self.pending.pop(source.first, []):
            _link(edge, header)
            self._close(edge.copy, carried, edge.state.registers)
            self._close(edge.copy, elements, edge.state.elements)
        loop.copies, self.loop = self.copies[first:], loop.parent
        if self.machine.reuses_loads and source.is_regular:
            self.memory.hoist_accesses(loop)

    def _carry(
        self, header: Copy, table: dict[Key, Values], keys: list[Key]
    ) -> dict[Key, list[Node]]:
        phis = {}
        for key in keys:
            type = key.type if isinstance(key, ir.Register) else ir.I32
            starts = table.get(key) or self.numbering.unknown(key, type)
            type = type if len(starts) == 1 else ir.Type(type.scalar)
            phis[key] = [self._new_phi(header, type) for _ in starts]
            for phi, start in zip(phis[key], starts, strict=True):
                phi.start = start
                if start.node and not self._may_swap(key):
                    phi.root = start.node.root
                self._add_input(phi, header.predecessors[0], start)
            table[key] = tuple(map(Value, phis[key]))
        return phis

    def _may_swap(self, key: object) -> bool:
        return isinstance(key, ir.Register) and len(self.source.points_to.targets(key)) > 1

    def _close(
        self, latch: Copy, phis: Mapping[Key, list[Node]], table: Mapping[Key, Values]
    ) -> None:
        for key, nodes in phis.items():
            for phi, value in zip(nodes, table.get(key, ()), strict=False):
                phi.following = value
                self._add_input(phi, latch, value)
                if value.node and not isinstance(key, ir.Register):
                    phi.type = value.node.type

    def _add_trips(
        self,
        source: SourceLoop,
        loop: Loop,
        carried: Mapping[ir.Register, list[Node]],
        size: int,
        is_innermost: bool,
    ) -> None:
        """After the first trip of its body, whose size is now known."""
        if not (source.is_regular and self.pending.get(source.first)):
            return
        (back,) = self.pending[source.first]
        for register, phis in carried.items():
            phis[0].following = back.state.registers.get(register, (None,))[0]
        has_pragma = bool(source.pragma)
        is_counted = source.exits == {source.last} and _is_counted(loop, back.copy, has_pragma)
        is_constant = self.stay_loops.get(source, False)
        trips = 1
        if source.pragma:
            trips = min(source.pragma, MOST_IN_BODY, max(1, PRAGMA_SIZE // max(1, size)))
        elif is_counted and is_innermost:
            trips = self._trips_in_body(size, is_constant)

        latches = []
        while loop.unroll < trips and self.steps < MOST_STEPS and self.pending.get(source.first):
            latch = self.pending[source.first][0].copy
            if is_counted and latch.end:
                latches.append(latch)
                latch.end = None
                for target in set(self.source.pieces[source.last].successors) - {source.first}:
                    self.pending[target] = [n for n in self.pending[target] if n.copy is not latch]
            self._walk(source.first, source.last, source)
            loop.unroll += 1
        for latch in latches:
            latch.leaves_like = self.copies[-1]
        if latches and not is_constant:
            self.numbering.copy, self.numbering.pc = loop.preheader, loop.pc
            self.numbering.add_node(Kind.BRANCH, None, ())  # To count trips, and pick the code
            loop.preheader.end = loop.preheader.nodes.pop()

    def _trips_in_body(self, size: int, is_constant: bool) -> int:
        machine = self.machine
        most = machine.unroll
        room = machine.unroll_instructions
        if not is_constant and size > machine.unroll_small_instructions:
            most, room = min(most, machine.unroll_large), room // REMAINDER_SHARE
        if room:
            most = min(most, room // max(1, size))
        return 1 << max(1, most).bit_length() - 1


def _link(edge: _Edge, target: Copy) -> None:
    edge.copy.successors[edge.side] = target
    target.predecessors.append(edge.copy)


def _is_counted(loop: Loop, latch: Copy, may_divide: bool) -> bool:
    """Whether its trips are known before it starts.

    With a variable step, as in a grid-stride loop, that takes a division, so it needs a pragma.
    """
    test = latch.end.sources[0] if latch.end and latch.end.sources else None
    if not (test and test.op and test.op.form is Form.COMPARE_INTEGER):
        return False
    atoms = [atom for each in test.operands if each.node for atom in counters_in(each.node)]
    changing = [atom for atom in atoms if not loop.is_invariant(atom)]
    return bool(changing) and all(
        step_of(each) is not None or (may_divide and each.following) for each in changing
    )

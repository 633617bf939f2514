"""Which accesses are left: private arrays go to registers, and a value once known is not loaded."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from simtlab import ir
from simtlab.ir.points_to import Target
from simtlab.ir.types import AddressSpace
from simtlab.simulator.timing.plan.code import Copy, Kind, Loop, Node, Place, Value, Values
from simtlab.simulator.timing.plan.source import Source
from simtlab.simulator.timing.plan.values import Numbering

# How many loaded and stored values are remembered
MOST_KNOWN = 256
Element = tuple[ir.Allocation, int]  # Of a private array, by its offset
_ANYWHERE = -1  # The offset of the one element that stands for all of an indexed array


@dataclass
class State:
    """What is known at one point of the code."""

    registers: dict[ir.Register, Values] = field(default_factory=dict)
    elements: dict[Element, Values] = field(default_factory=dict)
    known: dict[tuple[Place, ir.Type], Value] = field(default_factory=dict)


@dataclass
class Arrays:
    """What a walk has learnt of the private arrays. One that learns anything is done again."""

    in_memory: set[ir.Allocation] = field(default_factory=set)
    indexed: set[ir.Allocation] = field(default_factory=set)  # At run time, but in registers
    grains: dict[ir.Allocation, int] = field(default_factory=dict)  # The size of an element
    has_changed: bool = False


class Memory:
    def __init__(self, source: Source, numbering: Numbering, arrays: Arrays) -> None:
        self.source, self.numbering, self.arrays = source, numbering, arrays
        self.machine = numbering.machine
        self.restricted = {each.register for each in source.kernel.parameters if each.is_restrict}
        writes = (n for n in source.instructions if isinstance(n, ir.Store | ir.Atomic))
        pointers = [n.pointer for n in writes if n.space is AddressSpace.GLOBAL]
        pointers += [n.destination for n in source.instructions if isinstance(n, ir.Transfer)]
        written = {target for each in pointers for target in source.points_to.targets(each)}
        self.read_only = set() if None in written else self.restricted - written

    def may_alias(self, one: Place, other: Place) -> bool:
        if one.space is not other.space:
            return False
        if one.base is other.base:
            return one.offset < other.offset + other.size and other.offset < one.offset + one.size
        return self.may_share_array(one.root, other.root)

    def may_share_array(self, one: Target, other: Target) -> bool:
        if one is other or one is None or other is None:
            return True
        are_parameters = isinstance(one, ir.Register) and isinstance(other, ir.Register)
        return are_parameters and self.restricted.isdisjoint((one, other))

    def never_changes(self, place: Place) -> bool:
        return place.space is AddressSpace.CONSTANT or place.root in self.read_only

    def forget(self, state: State) -> None:
        """Others may have written memory."""
        state.known = {key: v for key, v in state.known.items() if self.never_changes(key[0])}

    def access(self, access: ir.Access, operands: Sequence[Values], state: State) -> Values:
        (pointer,), *others = operands
        place = Place(access.space, pointer.node, pointer.offset + access.offset, access.type.size)
        stored = tuple(value for each in others for value in each)
        if access.space is AddressSpace.PRIVATE and (array := self._in_registers(access, place)):
            return self._use_registers(access, array, place, stored, state)
        is_cached = access.space is AddressSpace.CONSTANT and self.machine.constant_interval
        if is_cached and (values := self._uniform_constant(access, place)):
            return values
        is_load = isinstance(access, ir.Load)
        is_reused = self.machine.reuses_loads and not access.polls
        keys = self._keys(place, access.type) if is_reused else []
        if is_load and keys and all(key in state.known for key in keys):
            return tuple(state.known[key] for key in keys)

        type = access.result.type if access.result else None
        node = self.numbering.add_node(_kind(access), type, (Value(place.base), *stored))
        node.place = place
        values = self.numbering.result(node, type) if type else stored
        if isinstance(access, ir.Atomic) and access.order.acquires:
            self.forget(state)
        if node.kind is not Kind.LOAD:
            for key in [key for key in state.known if self.may_alias(key[0], place)]:
                del state.known[key]
        state.known.update(zip(keys, values, strict=False))
        while len(state.known) > MOST_KNOWN:
            del state.known[next(iter(state.known))]
        return values

    def _keys(self, place: Place, type: ir.Type) -> list[tuple[Place, ir.Type]]:
        if type.width == 1 or self.numbering.is_packed(type):
            return [(place, type)]
        scalar = ir.Type(type.scalar)
        offsets = range(place.offset, place.offset + place.size, scalar.size)
        return [(Place(place.space, place.base, each, scalar.size), scalar) for each in offsets]

    def _uniform_constant(self, access: ir.Access, place: Place) -> Values | None:
        """An instruction reads a fixed place itself, and one that all lanes share costs little."""
        if place.base is None or place.base.kind is Kind.INPUT:
            return self.numbering.unknown(place, access.type)
        if access.pointer in self.source.varying:
            return None
        node = self.numbering.pure(place, access.type, (Value(place.base),))
        return self.numbering.result(node, access.type)

    def _in_registers(self, access: ir.Access, place: Place) -> ir.Allocation | None:
        arrays, array = self.arrays, place.root
        if not isinstance(array, ir.Allocation):
            targets = self.source.points_to.targets(access.pointer)
            for each in self.source.kernel.allocations:
                if each.space is AddressSpace.PRIVATE and (each in targets or None in targets):
                    self._learn(arrays.in_memory, each)
            return None
        if access.polls:
            self._learn(arrays.in_memory, array)
        elif place.base and place.base.kind is not Kind.INPUT and array not in arrays.in_memory:
            is_small = array.ctype.size <= self.machine.register_array_bytes
            stays = is_small and access.pointer not in self.source.varying
            self._learn(arrays.indexed if stays else arrays.in_memory, array)
        return None if array in arrays.in_memory else array

    def _learn(self, arrays: set[ir.Allocation], array: ir.Allocation) -> None:
        self.arrays.has_changed |= array not in arrays
        arrays.add(array)

    def _use_registers(
        self, access: ir.Access, array: ir.Allocation, place: Place, stored: Values, state: State
    ) -> Values:
        if array in self.arrays.indexed:
            return self._use_indexed(access, array, stored, state)
        keys = self._keys(place, access.type)
        size = keys[0][0].size
        grain = self.arrays.grains.setdefault(array, size & -size)
        while size % grain or place.offset % grain:
            grain = self.arrays.grains[array] = grain // 2
            self.arrays.has_changed = True
        loaded = []
        for n, (part, type) in enumerate(keys):
            offsets = range(part.offset, part.offset + size, grain)
            if stored:
                state.elements.update({(array, each): (stored[n],) for each in offsets})
                continue
            found = (state.elements.get((array, each)) for each in offsets)
            parts = tuple(dict.fromkeys(each[0] for each in found if each))
            loaded.append(parts[0] if len(parts) == 1 else self._join(parts, type))
        return tuple(loaded)

    def _join(self, parts: Values, type: ir.Type) -> Value:
        return Value(self.numbering.pure((parts, type), type, parts, ir.Op.MOVE))

    def _use_indexed(
        self, access: ir.Access, array: ir.Allocation, stored: Values, state: State
    ) -> Values:
        """The array only waits for values that come from memory.

        If it waited for all, sums into different elements would seem to depend on each other.
        """
        whole = state.elements.get((array, _ANYWHERE), ())
        loads = tuple(each for each in stored if each.node and each.node.kind is not Kind.COMPUTE)
        node = self.numbering.add_node(Kind.COMPUTE, access.type, stored or whole)
        node.op, node.is_live = ir.Op.MOVE, bool(stored)
        if loads:
            state.elements[array, _ANYWHERE] = (self._join(whole + loads, ir.I32),)
        return self.numbering.result(node, access.type)

    def hoist_accesses(self, loop: Loop) -> None:
        """One of a fixed place leaves its loop, unless another may touch that place meanwhile."""
        nodes = [node for copy in loop.copies for node in (*copy.nodes, copy.end) if node]
        is_ordered = any(self._orders_memory(node) for node in nodes)
        accesses = [(node, node.place) for node in nodes if node.place]
        for node, place in accesses:
            is_fixed = node.copy.loop is loop and loop.is_invariant(place.base)
            if not (is_fixed and node.copy.dominates(loop.copies[-1])) or self._orders_memory(node):
                continue
            # The loads and stores of one place pass its value in a register.
            others = (
                each
                for other, each in accesses
                if each != place and not (node.kind is other.kind is Kind.LOAD)
            )
            node.is_hoisted = self.never_changes(place) or not (
                is_ordered or any(self.may_alias(place, each) for each in others)
            )

    def _orders_memory(self, node: Node) -> bool:
        instruction = self.source.instructions[node.pc]
        if node.place:
            return isinstance(instruction, ir.Access) and instruction.polls
        return node.kind in (Kind.EFFECT, Kind.BARRIER, Kind.TRANSFER, Kind.WAIT)

    def drop_overwritten_stores(self, copies: Sequence[Copy]) -> None:
        """Within one run of straight code."""
        overwritten: set[Place] = set()
        for copy in reversed(copies):
            if copy.leaves_like or copy.guard:
                overwritten.clear()
            for node in reversed(copy.nodes):
                if self._orders_memory(node):
                    overwritten.clear()
                elif node.place and node.kind is Kind.LOAD:
                    overwritten -= {n for n in overwritten if self.may_alias(n, node.place)}
                elif node.place in overwritten:
                    node.is_live = False
                elif node.place and not copy.guard:
                    overwritten.add(node.place)
            copy.nodes = [node for node in copy.nodes if node.is_live]


def _kind(access: ir.Access) -> Kind:
    """An atomic load or store is the machine's ordinary one."""
    if isinstance(access, ir.Atomic):
        return {ir.AtomicOp.LOAD: Kind.LOAD, ir.AtomicOp.STORE: Kind.STORE}.get(
            access.op, Kind.ATOMIC
        )
    return Kind.LOAD if isinstance(access, ir.Load) else Kind.STORE

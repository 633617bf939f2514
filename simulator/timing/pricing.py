"""The static price of each instruction of a kernel on a machine: a table of Price rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simtlab import ir
from simtlab.ir import flow
from simtlab.ir.types import AddressSpace, PointerType
from simtlab.simulator.engine.encoding import Code
from simtlab.simulator.launch import Launch
from simtlab.simulator.native import Table, table_of
from simtlab.simulator.timing.backend import Backend
from simtlab.simulator.timing.costs import (
    FREE,
    Cost,
    cost_of,
    flops_of,
    uses_doubles,
    with_reciprocal,
)
from simtlab.simulator.timing.loops import counted_loops, leaves_loop
from simtlab.simulator.timing.state import (
    CONSTANT,
    DISCARDED,
    NO_LIMIT,
    SOURCES,
    Action,
    Path,
    Price,
)

# An access or a branch is booked at most this many cycles before its operands are ready.
LEAD = 16

Fields = dict[str, int]


class Prices(NamedTuple):
    table: Table[Price]
    registers: int  # Entries in a scoreboard
    trip_counters: int
    accesses: int
    rolled: set[ir.Instruction]  # Those of the counted loops that are not unrolled


def price_kernel(launch: Launch, code: Code) -> Prices:
    return _Pricer(launch, code).prices()


class _Pricer:
    def __init__(self, launch: Launch, code: Code) -> None:
        self.launch, self.kernel, self.machine = launch, launch.kernel, launch.machine
        self.places = code.places
        self.backend = Backend(self.kernel, self.machine)
        self.entries: dict[object, int] = {"constant": CONSTANT, "discarded": DISCARDED}
        self.accesses = 0
        self.has_doubles = uses_doubles(self.kernel)
        self.loops = counted_loops(self.backend)
        # A load could move up past a store that is earlier in its block or its unrolled loop.
        self.later_spaces = _spaces_loaded_later(
            [block.instructions for block in self.kernel.blocks]
        )
        self.later_spaces |= _spaces_loaded_later([2 * n.body for n in self.loops if n.unroll > 1])

    def prices(self) -> Prices:
        rows = dict(self._kernel_rows())
        trip_counters = 0
        for loop in self.loops:
            for instruction in loop.bookkeeping:
                if loop.is_straight:
                    rows[instruction].update(instructions=0, is_plain=True)
                elif loop.unroll > 1 and rows[instruction]["instructions"]:
                    rows[instruction].update(unroll=loop.unroll, trip_counter=trip_counters)
                    rows[instruction].update(is_plain=False)
                    trip_counters += 1
        listed = [*rows.values(), *self._launcher_rows()]
        table = table_of(Price, [Price(**row) for row in listed])  # type: ignore[arg-type]
        rolled = {each for loop in self.loops if loop.is_rolled for each in loop.body}
        return Prices(table, len(self.entries), trip_counters, self.accesses, rolled)

    def _kernel_rows(self) -> Iterator[tuple[ir.Instruction, Fields]]:
        blocks = self.kernel.blocks
        for block, following in zip(blocks, [*blocks[1:], None], strict=True):
            loaded: set[ir.Operand | None] = set()
            for instruction in block.instructions:
                row = self._dependencies(instruction)
                if array := self.backend.register_arrays.get(instruction):
                    row |= self._register_array(instruction, array, loaded)
                elif isinstance(instruction, ir.Access):
                    row |= self._access(instruction)
                    loaded.add(instruction.result)
                elif isinstance(instruction, ir.Terminator):
                    row |= self._terminator(block, following)
                else:
                    row |= self._other(instruction)
                yield instruction, row

    def _entry(self, operand: ir.Operand) -> int:
        """Registers that share a place in the engine share an entry, so scoreboards stay small."""
        place = self.places[operand]
        return CONSTANT if place < 0 else self.entries.setdefault(place, len(self.entries))

    def _dependencies(self, instruction: ir.Instruction) -> Fields:
        entries = dict.fromkeys(map(self._entry, flow.registers_read(instruction)))
        latest = reversed([each for each in entries if each != CONSTANT])
        result = self._entry(instruction.result) if instruction.result else DISCARDED
        return {"result": result, **dict(zip(SOURCES, latest, strict=False))}

    def _compute(self, cost: Cost) -> Fields:
        return {
            **cost._asdict(),
            "busy": max(cost.busy, cost.instructions),
            "lead": NO_LIMIT,
            "is_plain": True,
            "is_in_order": not self.machine.reorders,
        }

    def _control(self, action: Action, instructions: int) -> Fields:
        is_barrier = action is Action.BARRIER
        return {
            "action": action,
            "instructions": instructions,
            "latency": self.machine.barrier_latency if is_barrier else self.machine.branch_latency,
            "lead": LEAD,
            "is_in_order": True,
            "is_repeated": True,
        }

    def _other(self, instruction: ir.Instruction) -> Fields:
        match instruction:
            case ir.Barrier(is_implicit=is_implicit):
                return self._control(Action.BARRIER, 1) | {"is_counted": not is_implicit}
            case ir.Transfer():
                return {"action": Action.TRANSFER, "instructions": 1, "is_in_order": True}
            case ir.Wait():
                return {"action": Action.WAIT, "instructions": 1}
        cost = FREE
        if instruction not in self.backend.free:
            cost = cost_of(instruction, self.machine, self.has_doubles)
        if instruction in self.backend.invariant_divisions:
            cost = with_reciprocal(cost, self.machine)
        return self._compute(cost) | {"flops": flops_of(instruction)}

    def _terminator(self, block: ir.Block, following: ir.Block | None) -> Fields:
        machine, terminator = self.machine, block.terminator
        if isinstance(terminator, ir.Return):
            return self._control(Action.RETURN, 1)
        if isinstance(terminator, ir.Jump):
            falls_through = following is not None and terminator.targets[0] == following.label
            return self._control(Action.BRANCH, 0 if falls_through else 1) | {"is_plain": True}
        if not self.backend.may_diverge(terminator):
            return self._control(Action.BRANCH, 1)
        if leaves_loop(self.backend.graph, block):
            return self._control(Action.BRANCH, 1 + machine.loop_mask_instructions)
        row = self._control(Action.BRANCH, 1 + machine.split_instructions)
        return row | {"divergent_instructions": machine.divergence_instructions}

    def _register_array(
        self, access: ir.Instruction, array: ir.Allocation, loaded: set[ir.Operand | None]
    ) -> Fields:
        """The array has one entry, which only waits for values that come from memory.

        If it waited for all, sums into different elements would seem to depend on each other.
        """
        entry = self.entries.setdefault(array, len(self.entries))
        row = self._compute(FREE) | {SOURCES[-1]: entry}
        if isinstance(access, ir.Store) and access.value in loaded:
            row["result"] = entry
        return row

    def _access(self, access: ir.Access) -> Fields:
        machine = self.machine
        size = access.type.size
        pieces = -(-size // machine.widest_access_bytes)
        path = Path.BANKS if access.space is AddressSpace.LOCAL else Path.GLOBAL
        if access.space is AddressSpace.PRIVATE:
            path = Path.BANKS if machine.local_memory_holds_private else Path.STACK
        action = Action.LOAD if isinstance(access, ir.Load) else Action.ATOMIC
        lead = LEAD
        if isinstance(access, ir.Store):
            action = Action.STORE
            if machine.reorders:
                lead = 0 if self._holds_up_loads(access) else NO_LIMIT
        self.accesses += 1
        return {
            "action": action,
            "instructions": pieces,
            "pieces": pieces,
            "path": path,
            "lead": lead,
            "access": self.accesses - 1,
            "is_in_order": not machine.reorders,
            "polls": access.polls,
        }

    def _holds_up_loads(self, store: ir.Access) -> bool:
        """Whether a later load might read what it writes, for all that the compiler knows."""
        if store.space not in self.later_spaces[store]:
            return False
        pointers = [
            parameter
            for parameter in self.kernel.parameters
            if isinstance(parameter.ctype, PointerType) and parameter.ctype.space is store.space
        ]
        return not pointers or not all(parameter.is_restrict for parameter in pointers)

    def _launcher_rows(self) -> list[Fields]:
        machine = self.machine
        count = (
            machine.launcher_instructions
            + machine.launcher_per_argument * len(self.kernel.parameters)
            + machine.launcher_per_dimension * (self.launch.ndrange.dimensions - 1)
        )
        # A launcher that loops over groups must keep the next one out of this one's local memory.
        branches = machine.launcher_branches
        if branches and any(map(_uses_local_memory, self.kernel.instructions())):
            branches += 1
        arithmetic = self._compute(Cost(count, 0, busy=1)) | {"busy": 1, "is_repeated": True}
        rows = arithmetic, self._control(Action.BRANCH, branches)
        return [row | {"result": DISCARDED} for row in rows]


def _uses_local_memory(instruction: ir.Instruction) -> bool:
    return isinstance(instruction, ir.Access) and instruction.space is AddressSpace.LOCAL


def _spaces_loaded_later(
    stretches: Sequence[Sequence[ir.Instruction]],
) -> dict[ir.Instruction, frozenset[AddressSpace]]:
    """For each store, the spaces that are loaded from after it in its stretch of code."""
    found: dict[ir.Instruction, frozenset[AddressSpace]] = {}
    for stretch in stretches:
        spaces: frozenset[AddressSpace] = frozenset()
        for instruction in reversed(stretch):
            if isinstance(instruction, ir.Load):
                spaces |= {instruction.space}
            elif isinstance(instruction, ir.Barrier):  # No load moves up past one anyway.
                spaces = frozenset()
            elif isinstance(instruction, ir.Store):
                found[instruction] = spaces
    return found

"""From a kernel's plan to the model's tables."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from simtlab import ir
from simtlab.ir.types import AddressSpace
from simtlab.simulator.launch import Launch
from simtlab.simulator.machine import Machine
from simtlab.simulator.native import Integers, table_of
from simtlab.simulator.timing.plan.code import Block, Copy, Kind, Loop, Node, Place
from simtlab.simulator.timing.plan.costs import flops_of
from simtlab.simulator.timing.plan.listing import listing, notes
from simtlab.simulator.timing.plan.planner import Plan, make_plan, register_limit
from simtlab.simulator.timing.plan.selection import may_diverge
from simtlab.simulator.timing.records import Remark
from simtlab.simulator.timing.tables import (
    CONSTANT,
    DISCARDED,
    FIRST_ENTRY,
    Action,
    Operation,
    Path,
    Section,
    Stretch,
    Tables,
)

NO_LIMIT = 1 << 30
# Booking an instruction up to this many cycles before it can start spares a switch of warps.
LEAD = 16
# A loop's remainder runs this many trips together while it can, and then one by one.
REMAINDER_TRIPS = 4
# To choose between a loop's unrolled body and its remainder, and to step and test that
COUNTING_INSTRUCTIONS, STEPPING_INSTRUCTIONS = 8, 3


class MachineCode(NamedTuple):
    plan: Plan
    tables: Tables
    notes: list[Remark]
    listing: list[Remark]
    flops: Integers  # [pc]: for each lane
    entries: int  # Of a scoreboard
    slots: int  # The most of one block
    sites: int
    lined_accesses: int  # The most of one block that go through the caches


def machine_code(launch: Launch) -> MachineCode:
    limit = register_limit(launch.machine, launch.ndrange.group_size)
    return _machine_code(launch.kernel, launch.machine, limit, launch.ndrange.dimensions)


@lru_cache(maxsize=16)
def _machine_code(kernel: ir.Kernel, machine: Machine, limit: int, dimensions: int) -> MachineCode:
    return _Encoder(make_plan(kernel, machine, limit)).encode(dimensions)


class _Encoder:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.machine, self.instructions = plan, plan.machine, plan.source.instructions
        self.operations: list[Operation] = []
        self.sections: list[Section] = []
        self.slots: dict[Node | Copy, int] = {}
        self.sites: dict[int, int] = {}
        self.kinds: dict[tuple[Path, Kind, int], int] = {}
        self.with_items: list[int] = []
        self.remainders: dict[Copy, int] = {}
        self.sources = {n for block in plan.blocks for node in block.nodes for n in node.sources}
        self.has_buffer = self.machine.look_ahead > 1
        # A lone warp has nobody to give way to.
        self.lead = NO_LIMIT if self.has_buffer else LEAD if self.machine.warps > 1 else 0

    def encode(self, dimensions: int) -> MachineCode:
        blocks = self.plan.blocks
        self._add_section(self._launcher(dimensions))
        counts = [self._number_slots(block) for block in blocks]
        rows = {node: self._operation(node) for block in blocks for node in block.nodes}
        # The remainders come first, so that the rest lie in the order of the code.
        for block in blocks:
            self._add_remainders(block, rows)
        stretches: list[Stretch] = []
        accesses: list[int] = []
        stretch_at = np.zeros(len(self.instructions), np.int64)
        for block in blocks:
            numbers = {node: len(self.operations) + n for n, node in enumerate(block.nodes)}
            section = self._add_section([rows[node] for node in block.nodes])
            for copy in block.copies:
                own = [numbers[node] for node in copy.nodes if node.place]
                stretches.append(self._stretch(copy, block, section, len(accesses), len(own)))
                accesses += own
                stretch_at[copy.pcs.start : copy.pcs.stop] = copy.index
        tables = Tables(
            table_of(Operation, self.operations),
            table_of(Section, self.sections),
            table_of(Stretch, stretches),
            np.array(accesses, np.uint32),
            np.array(self.with_items, np.uint32),
            stretch_at,
        )
        flops = np.array([*map(flops_of, self.instructions), 0], np.int64)
        entries = FIRST_ENTRY + 1 + max(self.plan.allocation.entries.values(), default=0)
        lined = max(sum(map(_has_lines, block.nodes)) for block in blocks)
        counted = max(counts), len(self.sites), lined
        return MachineCode(
            self.plan, tables, notes(self.plan), listing(self.plan), flops, entries, *counted
        )

    def _add_section(self, operations: Sequence[Operation], previous: int = -1) -> int:
        first, first_item = len(self.operations), len(self.with_items)
        for each in operations:
            each.may_skip = each.instructions == 0 or each.loop_bit != 0
        self.operations += operations
        self.with_items += (n for n, each in enumerate(operations, first) if each.has_item)
        self.sections.append(
            Section(
                first=first,
                end=len(self.operations),
                first_item=first_item,
                end_item=len(self.with_items),
                previous=previous,
                has_copy=any(each.action is Action.TRANSFER for each in operations[-1:]),
            )
        )
        return len(self.sections) - 1

    def _number_slots(self, block: Block) -> int:
        guarded = [copy for copy in block.copies if copy.guard]
        holders: list[Node | Copy] = [
            *guarded,
            *(node for copy in block.copies for node in copy.nodes if node.place),
        ]
        self.slots.update({each: slot for slot, each in enumerate(holders)})
        return len(holders)

    def _add_remainders(self, block: Block, rows: dict[Node, Operation]) -> None:
        exits = [copy for copy in block.copies[:-1] if copy.leaves_like]
        if not exits:
            return
        trip_of, trip = {}, 0
        for copy in block.copies:
            trip_of[copy] = trip
            trip += copy.leaves_like is not None
        by_trip: list[list[Node]] = [[] for _ in range(trip + 1)]
        for node in block.nodes:
            by_trip[trip_of[node.copy]].append(node)
        whole = last = -1
        for trip, copy in enumerate(exits):
            nodes = by_trip[trip]
            if (trip + 1) % REMAINDER_TRIPS == 0:
                together = by_trip[trip + 1 - REMAINDER_TRIPS : trip + 1]
                nodes, last = sorted(chain(*together), key=lambda node: node.position), whole
            step = self._control(Action.BRANCH, copy.pcs[-1], STEPPING_INSTRUCTIONS)
            last = self.remainders[copy] = self._add_section(
                [*map(rows.__getitem__, nodes), step], last
            )
            whole = last if (trip + 1) % REMAINDER_TRIPS == 0 else whole

    def _stretch(self, copy: Copy, block: Block, section: int, first: int, count: int) -> Stretch:
        ways = zip(copy.successors, (copy.leaves_like or copy).successors, strict=True)
        target, other = (next((n.index for n in way if n), -1) for way in ways)
        # A loop's header has no instructions, and follows its preheader.
        headers = [
            each
            for each in copy.successors
            if each and each.loop is not None and each is each.loop.copies[0]
        ]
        entered = sum(_bit(each.loop) for each in headers if each.index > copy.index)
        return Stretch(
            first_pc=copy.pcs.start,
            end_pc=copy.pcs.stop,
            first_access=first,
            end_access=first + count,
            section=section,
            ends_block=copy is block.copies[-1],
            is_branch=bool(copy.pcs) and isinstance(self.instructions[copy.pcs[-1]], ir.Branch),
            target=target,
            other_target=other,
            slot=self.slots.get(copy, -1),
            remainder=self.remainders.get(copy, -1),
            entered_loop=entered,
            repeated_loop=sum(_bit(each.loop) for each in headers) - entered,
        )

    def _operation(self, node: Node) -> Operation:
        if node.place:
            row = self._access(node, node.place)
        elif node.kind is Kind.BRANCH:
            row = self._branch(node)
        elif node is node.copy.end:
            row = self._control(Action[node.kind.name], node.pc, 1)
        else:
            row = self._compute(node)
        entries = self.plan.allocation.entries
        # Of more than three operands, those that may come last
        sources = sorted(node.sources, key=lambda each: (each.place is None, -each.position))
        first, second, third, *_ = (
            *(FIRST_ENTRY + entries[n] for n in sources if n in entries),
            *[CONSTANT] * 3,
        )
        row.first_source, row.second_source, row.third_source = first, second, third
        result = node.phi or node
        row.result = FIRST_ENTRY + entries[result] if result in entries else DISCARDED
        row.awaits = row.polls and node in self.sources
        return row

    def _compute(self, node: Node) -> Operation:
        machine, cost = self.machine, node.cost
        rounds = -(-machine.lanes // (machine.lanes_per_cycle or machine.lanes))
        return Operation(
            pc=node.pc,
            instructions=cost.instructions,
            unit=cost.unit,
            busy=max(cost.busy, cost.instructions) * rounds,
            latency=cost.latency + rounds - 1,
            stalls=cost.stalls,
            lead=self.lead,
            slot=self.slots.get(node.copy, -1),
            has_item=node.copy in self.slots and cost.instructions > 0,
        )

    def _control(self, action: Action, pc: int, instructions: int) -> Operation:
        machine, barrier = self.machine, self.instructions[pc : pc + 1]
        return Operation(
            action=action,
            pc=pc,
            instructions=instructions,
            latency=machine.barrier_latency if action is Action.BARRIER else machine.branch_latency,
            lead=LEAD if self.has_buffer else 0,
            is_counted=any(isinstance(n, ir.Barrier) and not n.is_implicit for n in barrier),
        )

    def _branch(self, node: Node) -> Operation:
        machine, copy = self.machine, node.copy
        if not copy.pcs and node.name != "jump":
            return self._control(Action.BRANCH, node.pc, COUNTING_INSTRUCTIONS)
        row = self._control(Action.BRANCH, node.pc, 1)
        row.is_repeated = True
        if node.name != "jump" and may_diverge(node, self.plan.source, machine):
            if node.pc in self.plan.source.loop_exits:
                row.instructions += machine.loop_mask_instructions
            else:
                row.instructions += machine.split_instructions
                row.divergent_instructions = machine.divergence_instructions
        return row

    def _access(self, node: Node, place: Place) -> Operation:
        machine, access = self.machine, self.instructions[node.pc]
        paths = {
            AddressSpace.LOCAL: Path.BANKS,
            AddressSpace.PRIVATE: Path.BANKS if machine.local_memory_holds_private else Path.STACK,
            AddressSpace.CONSTANT: Path.CONSTANT if machine.constant_interval else Path.GLOBAL,
        }
        path = paths.get(place.space, Path.GLOBAL)
        return Operation(
            action=Action[node.kind.name],
            pc=node.pc,
            instructions=-(-place.size // machine.widest_access_bytes),
            lead=LEAD if self.has_buffer else 0,
            slot=self.slots.get(node, -1),
            polls=not node.is_spill and isinstance(access, ir.Access) and access.polls,
            is_spill=node.is_spill,
            has_item=True,
            path=path,
            size=place.size,
            shift=place.offset if node.is_spill else node.shift,
            kind=self.kinds.setdefault((path, node.kind, place.size), len(self.kinds)),
            site=0 if node.is_spill else self.sites.setdefault(node.pc, len(self.sites)),
            loop_bit=_bit(node.copy.loop) if node.is_hoisted else 0,
        )

    def _launcher(self, dimensions: int) -> list[Operation]:
        machine, pc = self.machine, len(self.instructions)
        count = (
            machine.launcher_instructions
            + machine.launcher_per_argument * len(self.plan.source.kernel.parameters)
            + machine.launcher_per_dimension * (dimensions - 1)
        )
        # A launcher that loops over groups must keep the next one out of this one's local memory.
        accesses = (each for each in self.instructions if isinstance(each, ir.Access))
        has_barrier = machine.launcher_branches and any(
            n.space is AddressSpace.LOCAL for n in accesses
        )
        branches = self._control(Action.BRANCH, pc, machine.launcher_branches + bool(has_barrier))
        branches.is_repeated = True
        arithmetic = Operation(
            pc=pc, instructions=count, busy=1, lead=self.lead, is_repeated=self.has_buffer
        )
        return [arithmetic, branches]


def _has_lines(node: Node) -> bool:
    return bool(node.place and node.place.space is not AddressSpace.LOCAL)


def _bit(loop: Loop | None) -> int:
    return 1 << loop.depth if loop else 0

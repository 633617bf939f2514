"""The engine as Python sees it: one launch's state, bound to the compiled warp loop."""

import ctypes
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simtlab import ir
from simtlab.simulator.engine import state as tables
from simtlab.simulator.engine.core import run_warp
from simtlab.simulator.engine.encoding import Variant, encode
from simtlab.simulator.engine.fusion.calls import finish_store_for_run, resolve_for_run
from simtlab.simulator.engine.fusion.tiering import fuse_hot_blocks
from simtlab.simulator.engine.groups import start_group
from simtlab.simulator.engine.log import constants_end
from simtlab.simulator.engine.memory import Memory, aligned_zeros
from simtlab.simulator.engine.registers import lane_bytes
from simtlab.simulator.engine.schedule import (
    RANDOM_MODULUS,
    finish_group,
    next_warp,
    run_groups,
    run_trips,
)
from simtlab.simulator.engine.state import (
    QUANTITIES,
    EngineState,
    ItemValue,
    LogLevel,
    Observer,
    Slot,
    Warp,
    WarpStatus,
)
from simtlab.simulator.launch import Launch
from simtlab.simulator.native import Bytes, Integers, Module, as_array, column, new_table
from simtlab.simulator.native.primitives import address_of

NO_STEP_LIMIT = 1 << 62
WIDEST_ACCESS = 128  # A double16
PAYLOAD_BYTES = 1 << 16


class Engine:
    def __init__(
        self,
        launch: Launch,
        slots: int = 1,
        log_level: LogLevel = LogLevel.OFF,
        seed: int | None = None,
        *,
        weighs_groups: bool = False,
    ) -> None:
        """With a seed, each work-item is a warp of its own, and they run in a random order.

        A kernel whose lanes exchange values keeps the machine's warps.
        """
        self.launch = launch
        keeps_warps = seed is None or any(
            isinstance(each, ir.Collective) for each in launch.kernel.instructions()
        )
        self.lanes: int = launch.machine.lanes if keeps_warps else 1
        self.warps_per_group = -(-launch.ndrange.group_size // self.lanes)
        self.code = encode(launch.kernel, Variant(self.lanes, bool(launch.heap), log_level))
        self._memory = Memory(launch, slots)
        self.regions = self._memory.regions
        warp_count = slots * self.warps_per_group
        self._registers = aligned_zeros(warp_count * self.code.warp_bytes, "the registers")
        self.state = self._initial_state(slots, weighs_groups)
        self._known_visits = self.state.visits.copy()  # Those that `code.visits` includes
        self.control = self.state.control[0]
        self.control.log_level = log_level
        self.schedule_groups(range(launch.ndrange.group_count))
        if seed is not None:
            self._shuffle(seed)
        entries = (
            start_group,
            run_warp,
            run_groups,
            finish_group,
            next_warp,
            run_trips,
        )
        module = Module("the engine", self.state, *entries, resolve_for_run, finish_store_for_run)
        self.start_group = module.entry(start_group)
        self.run_warp = module.entry(run_warp)
        self.run_groups = module.entry(run_groups)
        self.finish_group = module.entry(finish_group)
        self.next_warp = module.entry(next_warp)
        self.run_trips = module.entry(run_trips)
        self._run_entries = module.entry(resolve_for_run), module.entry(finish_store_for_run)
        self._describe_state_to_runs()

    def _describe_state_to_runs(self) -> None:
        state, context = self.state, self.state.run_context[0]
        context.constants_end, context.windows = constants_end(state), address_of(state.windows)
        context.lane_words = address_of(state.lane_words)
        context.scratch_words = address_of(state.scratch_words)
        context.idle_bytes = address_of(state.scratch[self.lanes])
        context.item_values_stride = state.item_values.strides[1]
        context.resolve, context.finish_store = (entry.hook for entry in self._run_entries)

    def observe(self, observer: Observer) -> None:
        self.state.observer[0] = observer

    def schedule_groups(self, groups: range) -> None:
        """Choose what the plain schedule runs."""
        self.control.next_group, self.control.group_step = groups.start, groups.step
        self.control.is_static = False
        self.control.groups_started = self.control.groups_finished
        self.control.group_count = self.control.groups_finished + len(groups)

    def dispatch_statically(self, groups_by_slot: Sequence[range]) -> None:
        """Have the plain schedule run each group in a fixed slot. The ranges have one step."""
        self.control.is_static, self.control.group_step = True, groups_by_slot[0].step
        column(self.state.slots, Slot.next_group)[:] = [each.start for each in groups_by_slot]
        column(self.state.slots, Slot.end_group)[:] = [each.stop for each in groups_by_slot]

    def _shuffle(self, seed: int) -> None:
        """Have the plain schedule take groups and warps in an order that `seed` decides."""
        import random

        generator = random.Random(seed)
        count = self.launch.ndrange.group_count
        first, step = generator.randrange(count), generator.randrange(count) + 1
        while math.gcd(step, count) != 1:  # So that every group comes once
            step += 1
        self.schedule_groups(range(first, first + step * count, step))
        self.control.random = generator.randrange(1, RANDOM_MODULUS)

    def advance(self, steps: int) -> bool:
        """Go on with the plain schedule, and say whether the launch is complete."""
        return bool(self.run_groups(steps))

    def fuse_hot_blocks(self) -> None:
        visits = self.state.visits.copy()
        fuse_hot_blocks(self.code, visits - self._known_visits)
        self._known_visits = visits

    def read_operand(self, warp: int, operand: ir.Operand) -> NDArray[Any]:
        """A view of an operand's bits, as unsigned integers by [component, lane]."""
        place = self.code.places[operand]
        block, start = self._registers, warp * self.code.warp_bytes + place
        if place < 0:
            block, start = self.state.constants, self.state.constants.size + place
        content = block[start : start + operand.type.size * self.lanes]
        return content.view(f"uint{operand.type.scalar.bits}").reshape(-1, self.lanes)

    def read_region(self, number: int, slot: int, item: int) -> Bytes:
        """A view of an allocation's bytes, as one work-item sees them."""
        row = self.state.allocations[number]
        start = row.host + slot * row.slot_stride + item * row.item_stride
        content = (ctypes.c_uint8 * row.size).from_address(int(start))
        return np.frombuffer(memoryview(content), np.uint8)

    def read_register_of_all(self, register: ir.Register) -> Bytes:
        """A view of its bytes, by warp."""
        place, by_warp = (
            self.code.places[register],
            self._registers.reshape(self.state.warps.size, -1),
        )
        return by_warp[:, place : place + register.type.size * self.lanes]

    def read_region_of_all(self, number: int) -> Bytes:
        """A view of every copy of an allocation, by [slot, item, byte]."""
        row = self.state.allocations[number]
        slots = self.state.slots.size if row.slot_stride else 1
        items = self.launch.ndrange.group_size if row.item_stride else 1
        first, strides = self.read_region(number, 0, 0), (row.slot_stride, row.item_stride, 1)
        return np.lib.stride_tricks.as_strided(first, (slots, items, row.size), strides)

    def can_start_group(self) -> bool:
        """Whether the plain schedule is in use, and has room for another group."""
        control, slots = self.control, self.state.slots
        is_free = column(slots, Slot.group) < 0
        if control.is_static:
            is_free &= column(slots, Slot.next_group) < column(slots, Slot.end_group)
        return 0 < control.groups_started < control.group_count and bool(is_free.any())

    def lanes_of(self, mask: int) -> list[int]:
        return [lane for lane in range(self.lanes) if int(mask) >> lane & 1]

    def pcs_of_lanes(self, numbers: Integers) -> Integers:
        """By [warp, lane], for these warps."""
        warps, paths = self.state.warps[numbers], self.state.paths[numbers]
        pcs, lanes = self.state.lane_pcs[numbers], np.arange(self.lanes)
        depths = column(warps, Warp.paths)
        places = [(column(warps, Warp.pc), column(warps, Warp.active))]
        for depth in range(depths.max()):
            masks = column(paths, tables.Path.mask)[:, depth] * (depth < depths)
            places.append((column(paths, tables.Path.pc)[:, depth], masks))
        for pc, mask in places:
            pcs = np.where(mask[:, None] >> lanes & 1, pc[:, None], pcs)
        return pcs

    def unfinished_warps(self) -> Iterator[int]:
        statuses = column(self.state.warps, Warp.status)
        yield from map(int, np.flatnonzero(statuses != WarpStatus.DONE))

    def changing_arrays(self) -> list[NDArray[Any]]:
        """All that running can change. Saving and restoring these turns the clock back."""
        state = self.state
        buffers = [
            region.buffer.data
            for region in self.regions
            if region.buffer and region.buffer.data.flags.writeable
        ]
        progress = [as_array(state.control), as_array(state.warps), as_array(state.slots)]
        progress += [
            as_array(state.observer),
            state.lane_pcs,
            as_array(state.paths),
            state.quantities,
            state.transfer_counts,
            state.visits,
            state.work_at_ends,
        ]
        return [*progress, as_array(state.faults), self._registers, state.slot_memory, *buffers]

    def _initial_state(self, slots: int, weighs_groups: bool) -> EngineState:
        launch, ndrange = self.launch, self.launch.ndrange
        per_group = self.warps_per_group
        numbers = np.arange(slots * per_group)
        warps = new_table(Warp, numbers.size)
        column(warps, Warp.number)[:] = numbers
        column(warps, Warp.slot)[:] = numbers // per_group
        column(warps, Warp.first_item)[:] = numbers % per_group * self.lanes
        registers = self._registers.ctypes.data + numbers * self.code.warp_bytes
        column(warps, Warp.registers)[:] = registers
        kinds = column(self.code.instruction_table, tables.Instruction.kind)
        has_transfers = (kinds == tables.Kind.TRANSFER).any()
        return EngineState(
            geometry=tables.Geometry(
                lanes=self.lanes,
                group_size=ndrange.group_size,
                warps_per_group=per_group,
                group_count=ndrange.group_count,
                max_steps=min(launch.max_steps or NO_STEP_LIMIT, NO_STEP_LIMIT),
                slot_bytes=self._memory.slot_bytes,
                has_independent_lanes=int(launch.kernel.has_independent_lanes),
            ),
            control=new_table(tables.Control, 1),
            observer=new_table(Observer, 1),
            instructions=self.code.instruction_table,
            operands=self.code.operand_table,
            constants=self._constants_with(self._memory.argument_values()),
            warps=warps,
            lane_pcs=np.zeros((numbers.size, self.lanes), np.int64),
            paths=new_table(tables.Path, numbers.size, self.lanes),
            slots=new_table(tables.Slot, slots),
            allocations=self._memory.table,
            address_ranges=self._memory.address_ranges,
            slot_memory=self._memory.slot_memory,
            quantities=np.tile(_quantities(launch), (slots, 1, 1)),
            item_values=_item_values(launch, per_group * self.lanes),
            transfer_counts=np.zeros(
                (slots, 2, ndrange.group_size if has_transfers else 1), np.int64
            ),
            faults=new_table(tables.Fault, len(self.code.instructions), len(tables.FaultKind)),
            events=new_table(tables.Event, tables.LOG_CAPACITY),
            payloads=aligned_zeros(PAYLOAD_BYTES, "the log"),
            lane_words=aligned_zeros(8 * self.lanes, "the lanes").view(np.int64),
            scratch=np.zeros((self.lanes + 1, WIDEST_ACCESS), np.uint8),
            scratch_words=np.zeros(self.lanes + 1, np.int64),
            visits=np.zeros((len(self.code.instructions), 2), np.int64),
            weights=np.zeros(len(self.code.instructions), np.int64),
            work_at_ends=np.zeros(ndrange.group_count * weighs_groups, np.int64),
            windows=new_table(tables.Window, len(self.code.instructions)),
            run_context=new_table(tables.RunContext, 1),
        )

    def _constants_with(self, argument_values: Iterable[ir.Constant]) -> Bytes:
        constants = aligned_zeros(len(self.code.constants), "the constants")
        constants[:] = np.frombuffer(self.code.constants, np.uint8)
        for parameter, value in zip(self.launch.kernel.parameters, argument_values, strict=True):
            content = np.frombuffer(lane_bytes(value, self.lanes), np.uint8)
            start = constants.size + self.code.places[parameter.register]
            constants[start : start + content.size] = content
        return constants


def _quantities(launch: Launch) -> Integers:
    """Those that are the same in every group. The others start at zero."""
    ndrange = launch.ndrange
    known = {
        ir.Quantity.GLOBAL_SIZE: ndrange.global_size,
        ir.Quantity.ENQUEUED_LOCAL_SIZE: ndrange.local_size,
        ir.Quantity.NUM_GROUPS: ndrange.groups,
        ir.Quantity.GLOBAL_OFFSET: ndrange.offset,
        ir.Quantity.WORK_DIM: (ndrange.dimensions,) * 3,
        ir.Quantity.WARP_WIDTH: (launch.machine.lanes,) * 3,
    }
    return np.array([known.get(quantity, (0, 0, 0)) for quantity in QUANTITIES], np.int64)


def _item_values(launch: Launch, padded_items: int) -> Integers:
    ndrange = launch.ndrange
    whole, corner = ndrange.local_size, ndrange.shape_of(ndrange.group_count - 1)
    items = np.arange(padded_items, dtype=np.int64)
    values = np.zeros((8 if ndrange.is_uneven else 1, len(ItemValue), padded_items), np.int64)
    for shape, own in enumerate(values):
        width, height = ((corner if shape >> axis & 1 else whole)[axis] for axis in range(2))
        rows, own[ItemValue.X] = np.divmod(items, width)
        own[ItemValue.Z], own[ItemValue.Y] = np.divmod(rows, height)
        own[ItemValue.WARP], own[ItemValue.LANE] = np.divmod(items, launch.machine.lanes)
    return values

"""The engine as Python sees it: one launch's state, bound to the compiled warp loop."""

import ctypes
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simtlab import ir
from simtlab.simulator.engine import state as tables
from simtlab.simulator.engine.core import run_warp
from simtlab.simulator.engine.encoding import encode
from simtlab.simulator.engine.groups import start_group
from simtlab.simulator.engine.memory import Memory, aligned_zeros, list_regions
from simtlab.simulator.engine.registers import lane_bytes
from simtlab.simulator.engine.schedule import (
    RANDOM_MODULUS,
    engine_entry,
    finish_group,
    next_warp,
    run_groups,
)
from simtlab.simulator.engine.state import (
    QUANTITIES,
    EngineState,
    LogLevel,
    Observer,
    Warp,
    WarpStatus,
)
from simtlab.simulator.launch import Launch, NDRange
from simtlab.simulator.native import Bytes, Hook, Integers, Module, as_array, column, new_table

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
    ) -> None:
        """With a seed, each work-item is a warp of its own, and they run in a random order."""
        self.launch = launch
        self.lanes: int = launch.machine.lanes if seed is None else 1
        self.warps_per_group = -(-launch.ndrange.group_size // self.lanes)
        self.code = encode(launch.kernel, self.lanes)
        self.regions, argument_values = list_regions(launch)
        self._memory = Memory(launch, self.regions, slots)
        warp_count = slots * self.warps_per_group
        self._registers = aligned_zeros(warp_count * self.code.warp_bytes, "the registers")
        self.state = self._initial_state(slots, argument_values)
        self.control = self.state.control[0]
        self.control.log_level = log_level
        self.schedule_groups(range(launch.ndrange.group_count))
        if seed is not None:
            self._shuffle(seed)
        entries = start_group, run_warp, run_groups, finish_group, next_warp, engine_entry
        module = Module("the engine", self.state, *entries)
        self.start_group = module.entry(start_group)
        self.run_warp = module.entry(run_warp)
        self.run_groups = module.entry(run_groups)
        self.finish_group = module.entry(finish_group)
        self.next_warp = module.entry(next_warp)
        self.entry = module.entry(engine_entry)
        self.entry._padding = 3

    def observe(self, observer: Observer | Hook[...]) -> None:
        if isinstance(observer, Hook):
            self.control.old_observer = observer
        else:
            self.state.observer[0] = observer

    def schedule_groups(self, groups: range) -> None:
        """Choose what the plain schedule runs."""
        self.control.next_group, self.control.group_step = groups.start, groups.step
        self.control.groups_started, self.control.group_count = 0, len(groups)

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

    def lanes_of(self, mask: int) -> list[int]:
        return [lane for lane in range(self.lanes) if int(mask) >> lane & 1]

    def unfinished_warps(self) -> Iterator[int]:
        statuses = column(self.state.warps, Warp.status)
        yield from map(int, np.flatnonzero(statuses != WarpStatus.DONE))

    def changing_arrays(self) -> list[NDArray[Any]]:
        """All that running can change. Saving and restoring these turns the clock back."""
        state = self.state
        buffers = [
            region.buffer.data
            for region in self.regions
            if region.buffer and not region.buffer.is_readonly
        ]
        progress = [as_array(state.control), as_array(state.warps), as_array(state.slots)]
        progress += [
            as_array(state.observer),
            state.lane_pcs,
            state.quantities,
            state.transfer_counts,
        ]
        return [*progress, as_array(state.faults), self._registers, state.slot_memory, *buffers]

    def _initial_state(self, slots: int, argument_values: Iterable[ir.Constant]) -> EngineState:
        launch, ndrange = self.launch, self.launch.ndrange
        per_group = self.warps_per_group
        numbers = np.arange(slots * per_group)
        warps = new_table(Warp, numbers.size)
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
            ),
            control=new_table(tables.Control, 1),
            observer=new_table(Observer, 1),
            instructions=self.code.instruction_table,
            operands=self.code.operand_table,
            constants=self._constants_with(argument_values),
            warps=warps,
            lane_pcs=np.zeros((numbers.size, self.lanes), np.int64),
            slots=new_table(tables.Slot, slots),
            allocations=self._memory.table,
            slot_memory=self._memory.slot_memory,
            quantities=np.tile(_quantities(ndrange), (slots, 1, 1)),
            local_ids=_local_ids(ndrange, per_group * self.lanes),
            transfer_counts=np.zeros(
                (slots, 2, ndrange.group_size if has_transfers else 1), np.int64
            ),
            faults=new_table(tables.Fault, len(self.code.instructions), len(tables.FaultKind)),
            events=new_table(tables.Event, tables.LOG_CAPACITY),
            payloads=aligned_zeros(PAYLOAD_BYTES, "the log"),
            lane_words=aligned_zeros(8 * self.lanes, "the lanes").view(np.int64),
            scratch=np.zeros((self.lanes, WIDEST_ACCESS), np.uint8),
        )

    def _constants_with(self, argument_values: Iterable[ir.Constant]) -> Bytes:
        constants = aligned_zeros(len(self.code.constants), "the constants")
        constants[:] = np.frombuffer(self.code.constants, np.uint8)
        for parameter, value in zip(self.launch.kernel.parameters, argument_values, strict=True):
            content = np.frombuffer(lane_bytes(value, self.lanes), np.uint8)
            start = constants.size + self.code.places[parameter.register]
            constants[start : start + content.size] = content
        return constants


def _quantities(ndrange: NDRange) -> Integers:
    """Those that are the same in every group. The ids start at zero."""
    known = {
        ir.Quantity.GLOBAL_SIZE: ndrange.global_size,
        ir.Quantity.LOCAL_SIZE: ndrange.local_size,
        ir.Quantity.NUM_GROUPS: ndrange.groups,
        ir.Quantity.GLOBAL_OFFSET: ndrange.offset,
        ir.Quantity.WORK_DIM: (ndrange.dimensions,) * 3,
    }
    return np.array([known.get(quantity, (0, 0, 0)) for quantity in QUANTITIES], np.int64)


def _local_ids(ndrange: NDRange, padded_items: int) -> Integers:
    x_size, y_size, _ = ndrange.local_size
    items = np.arange(padded_items, dtype=np.int64)
    return np.stack([items % x_size, items // x_size % y_size, items // (x_size * y_size)])

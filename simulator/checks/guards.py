"""What a host has said of a buffer, or wants to know: who may read it, and which bytes are used."""

import itertools

from simtlab.simulator.checks.records import Problem, Records
from simtlab.simulator.checks.registers import ShadowWarp, WarpAccess, offset_in, record_lane
from simtlab.simulator.checks.steps import TOUCH_ATOMIC, TOUCH_READ, TOUCH_WRITE
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.pointers import make_pointer
from simtlab.simulator.native import Row, Table, native, new_table
from simtlab.simulator.native.primitives import (
    fill_bytes,
    lowest_lane,
    read_i8,
    without_lowest_lane,
)


class Guard(Row):
    """One for each allocation."""

    is_active: bool  # It has any work here or in aliasing.py.
    is_write_only: bool
    touched: int  # The address of the buffer's flags, or 0
    twin: int  # For an image: another that has the same pixels, and of which one is written
    pc: int = -1  # The first access to such an image


def set_guards(engine: Engine) -> Table[Guard]:
    guards, images = new_table(Guard, len(engine.regions)), []
    for number, (guard, region) in enumerate(zip(guards, engine.regions, strict=True)):
        if buffer := region.buffer:
            guard.is_write_only = buffer.is_writeonly
            guard.touched = 0 if buffer.touched is None else buffer.touched.ctypes.data
            images += [(number, buffer)] if buffer.image else []
    access = {each.name: each.image_access for each in engine.launch.kernel.parameters}
    for (number, buffer), (other, theirs) in itertools.permutations(images, 2):
        uses = {access[engine.regions[each].name] for each in (number, other)}
        is_same = (buffer.data.ctypes.data, buffer.image) == (theirs.data.ctypes.data, theirs.image)
        if is_same and uses == {"read_only", "write_only"}:
            guards[number].twin = other
    for guard in guards:
        guard.is_active = bool(guard.is_write_only or guard.touched or guard.twin)
    return guards


@native
def check_guard(
    guards: Table[Guard], records: Records, warp: ShadowWarp, access: WarpAccess, touch: int
) -> None:
    guard, remaining = guards[access.allocation], access.mask
    if guard.twin and guard.pc < 0:
        guard.pc, other_pc = access.pc, guards[guard.twin].pc
        if other_pc >= 0:
            row = record_lane(
                records,
                Problem.IMAGE_READ_AND_WRITTEN,
                access.pc,
                other_pc,
                warp,
                lowest_lane(remaining),
            )
            row.pointer = make_pointer(access.allocation, offset_in(access, lowest_lane(remaining)))
            row.number, row.writes = guard.twin, touch == TOUCH_WRITE
    while remaining:
        lane = lowest_lane(remaining)
        remaining = without_lowest_lane(remaining)
        offset = offset_in(access, lane)
        if guard.is_write_only and touch & TOUCH_READ:
            row = record_lane(records, Problem.WRITEONLY_READ, access.pc, 0, warp, lane)
            row.pointer = make_pointer(access.allocation, offset)
        flag = TOUCH_ATOMIC if touch & TOUCH_ATOMIC else touch
        for address in range(
            guard.touched + offset, guard.touched + offset + access.size * (guard.touched != 0)
        ):
            fill_bytes(address, read_i8(address, 0) | flag, 1)

"""What an expression named at one moment, to be followed through time."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.debugger.view import Focus, View
from simtlab.ir import types
from simtlab.ir.types import AddressSpace, CType
from simtlab.simulator.engine.pointers import allocation_of, make_pointer, offset_of
from simtlab.simulator.naming import name_element
from simtlab.simulator.stepping.probe import Probe, Value, memory_value
from simtlab.simulator.stepping.scan import ANY_GROUP


class Lvalue(NamedTuple):
    """Some bytes of memory, or a work-item's variable."""

    name: str
    ctype: CType
    start: int  # Its host address
    size: int
    view: View  # With `pc` and `focus`, where it was named
    pc: int
    focus: Focus
    owner: View | None  # The launch with whose group it ends; None in global memory
    register: Probe | None = None

    @property
    def group(self) -> int:
        return self.focus.group if self.owner else ANY_GROUP

    def read(self, view: View) -> Value:
        """A copy of what it holds now."""
        if self.register:
            return self.register.value(self.focus.group, self.focus.item)
        engine, item = view.engine, self.focus.item if self.owner else 0
        for number, region in enumerate(engine.regions):
            offset = self.start - engine.read_region(number, 0, item).ctypes.data
            if 0 <= offset <= region.size - self.size:
                _, content, defined = memory_value(
                    view.replay, make_pointer(number, offset), self.ctype, item
                )
                return Value(self.ctype, content.copy(), defined.copy())
        return Value(self.ctype, np.zeros(self.size, np.uint8), np.zeros(self.size, np.bool_))


def find_lvalue(view: View, text: str, focus: Focus, pc: int | None = None) -> Lvalue:
    """By default, in the scope where the work-item in focus stands."""
    pc = view.pc_of(focus.item) if pc is None else pc
    probe = view.probe(text, pc, focus.depth)
    ctype, _, _, is_in_memory, variable = probe.expression
    if is_in_memory:
        pointer = probe.address(focus.group, focus.item)
        start = memory_value(view.replay, pointer, ctype, focus.item).content.ctypes.data
        region = view.engine.regions[allocation_of(pointer, len(view.engine.regions))]
        name = name_element(region, offset_of(pointer), ctype.size)
        is_whole = isinstance(ctype, types.ArrayType)
        owner = None if region.space is AddressSpace.GLOBAL else view
        return Lvalue(text if is_whole else name, ctype, start, ctype.size, view, pc, focus, owner)
    if not isinstance(variable, ir.Register):
        raise LaunchError(f"`{text}` is a value; name a variable, an element or a member")
    warp, lane = divmod(focus.item, view.engine.lanes)
    element = view.engine.read_operand(warp, variable)[0, lane:]
    return Lvalue(text, ctype, element.ctypes.data, element.itemsize, view, pc, focus, view, probe)


def find_again(old: Lvalue, view: View, file: str, line: int) -> Lvalue:
    """What has its name in a new build, for the same work-item, seen from that line."""
    ndrange, (group, item, _) = view.launch.ndrange, old.focus
    if old.owner and not (group < ndrange.group_count and item < ndrange.group_size):
        raise LaunchError("its work-item is no longer launched")
    group, item = (group, item) if old.owner else (0, 0)
    for pc, innermost in view.lines.first_pcs(file, line).items():
        for depth in range(innermost, -1, -1):
            with suppress(LaunchError):
                return find_lvalue(view, old.name, Focus(group, item, depth), pc)
    return find_lvalue(view, old.name, Focus(group, item, 0), 0)

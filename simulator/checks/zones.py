"""The memory that work-items share, in stretches that no access can cross."""

from typing import NamedTuple

from simtlab import ir
from simtlab.ir.points_to import Target
from simtlab.ir.types import AddressSpace
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.pointers import allocation_of
from simtlab.simulator.engine.regions import allocation_numbers
from simtlab.simulator.engine.state import Allocation
from simtlab.simulator.native import column


class Zone(NamedTuple):
    """One local array, one buffer, or several buffers that overlap on the host."""

    is_local: bool
    size: int
    offsets: dict[int, int]  # Where each allocation starts, by its number


def list_zones(engine: Engine) -> list[Zone]:
    regions = list(enumerate(engine.regions))
    zones = [Zone(True, r.size, {n: 0}) for n, r in regions if r.space is AddressSpace.LOCAL]
    positions = column(engine.state.allocations, Allocation.position).tolist()
    start = end = 0
    for position, number in sorted((positions[n], n) for n, r in regions if r.buffer):
        if position >= end:
            start = position
            zones.append(Zone(False, 0, {}))
        end = max(end, position + engine.regions[number].size)
        zones[-1] = Zone(False, end - start, zones[-1].offsets | {number: position - start})
    return zones


def target_numbers(engine: Engine) -> dict[Target, int]:
    """The allocation that each target of the points-to analysis stands for in this launch."""
    numbers: dict[Target, int] = dict(allocation_numbers(engine.launch.kernel).items())
    for parameter in engine.launch.kernel.parameters:
        if parameter.register.type == ir.PTR:
            pointer = int(engine.read_operand(0, parameter.register)[0, 0])
            numbers[parameter.register] = allocation_of(pointer, len(engine.regions))
    return numbers

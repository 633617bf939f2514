"""Memory in which groups can run again, as at the launch's start, and change nothing."""

from typing import NamedTuple

import numpy as np

from simtlab.simulator.checks.pages import lazy_zeros
from simtlab.simulator.checks.zones import Zone, list_zones
from simtlab.simulator.endless.slicing import MemoryUse
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.native import Bytes
from simtlab.simulator.native.primitives import address_of


class _Written(NamedTuple):
    zone: Zone
    content: Bytes | None  # At the start, if the kernel reads it too


class Scratch:
    def __init__(self, engine: Engine) -> None:
        """Make it before the launch runs."""
        use, instructions = MemoryUse(engine), engine.code.instructions
        read = set().union(*map(use.read_by, instructions))
        written = set().union(*map(use.written_by, instructions))
        self._written: list[_Written] = []
        self._copies: list[Bytes] = []
        self.traffic = 0  # The bytes to and from DRAM, if each that is used moves once
        for zone in list_zones(engine):
            is_read, is_written = (not each.isdisjoint(zone.offsets) for each in (read, written))
            if zone.is_local:
                continue
            self.traffic += zone.size * (is_read + is_written)
            if is_written:
                self._written.append(_Written(zone, _content(engine, zone) if is_read else None))

    def lend_to(self, engine: Engine) -> None:
        """A new engine of the same launch. The last to borrow it must be done."""
        self._copies.clear()
        for zone, content in self._written:
            copy = lazy_zeros(zone.size, is_sparse=True) if content is None else content.copy()
            self._copies.append(copy)
            for number, offset in zone.offsets.items():
                engine.state.allocations[number].host = address_of(copy) + offset


def _content(engine: Engine, zone: Zone) -> Bytes:
    content = np.empty(zone.size, np.uint8)
    for number, offset in zone.offsets.items():
        own = engine.read_region(number, 0, 0)
        content[offset : offset + own.size] = own
    return content

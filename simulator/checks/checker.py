"""The checker as Python sees it."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simtlab import ir
from simtlab.simulator.checks.observer import barrier_released, group_started, warp_ran
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.checks.ordering import HandOverHooks, Ordering
from simtlab.simulator.checks.pending import copies_in_use
from simtlab.simulator.checks.race_shadows import shadows_in_use
from simtlab.simulator.checks.registers import (
    FIRST_ORIGIN,
    FROM_FAULT,
    NEVER_WRITTEN,
    STEERING,
    UNKNOWN_ORIGIN,
    ShadowOperand,
    worst_in_bytes,
)
from simtlab.simulator.checks.state import Watch, initial_state
from simtlab.simulator.checks.undefined import (
    CARRIED,
    Origin,
    buffer_codes,
    codes_in_memory,
    written_flags,
)
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import Observer, Operand
from simtlab.simulator.native import Entry, Hook, Module, as_array, column


class Checker:
    """Watches an engine, whose log level must be CHECKS. All that changes is in `state`."""

    def __init__(self, engine: Engine, options: CheckOptions, watch: Watch | None = None) -> None:
        self.engine, self.options = engine, options
        self.state = initial_state(engine, options, watch)
        self._entries: list[Entry[...]] = []
        self._hand_over_arrays: list[NDArray[Any]] = []
        observer, order = Observer(), self.state.races.order
        if order.has_fences or order.has_warp_barriers or order.spaces:
            self._add_hand_overs(order)
        if self.state.pending.has_transfers:
            from simtlab.simulator.checks import transfers

            both = transfers.TransferState(self.state, engine.state)
            functions = transfers.transfer_ran, transfers.group_met, transfers.group_finished
            ran, met, observer.group_finished = self._hooks("the checks of copies", both, functions)
            self.state = self.state._replace(transfer_ran=ran, group_met=met)
        observer.group_started, observer.warp_ran, observer.barrier_released = self._hooks(
            "the checker", self.state, (group_started, warp_ran, barrier_released)
        )
        engine.observe(observer)

    def _add_hand_overs(self, order: Ordering) -> None:
        from simtlab.simulator.checks import handovers

        state = handovers.track_hand_overs(self.engine, order, self.state.steps)
        self._hand_over_arrays = _arrays_in(state, state.warp_barriers)
        functions = [getattr(handovers, name) for name in HandOverHooks._fields]
        hooks = HandOverHooks(*self._hooks("the checks of fences", state, functions))
        races = self.state.races._replace(order=order._replace(hooks=hooks))
        self.state = self.state._replace(races=races)

    def _hooks(self, title: str, state: Any, functions: Sequence[Any]) -> list[Hook[...]]:
        entries = list(map(Module(title, state, *functions).entry, functions))
        self._entries += entries  # A hook does not keep its entry alive.
        return [entry.hook for entry in entries]

    def changing_arrays(self) -> list[NDArray[Any]]:
        """All that checking has changed so far, without the vast parts that are merely reserved.

        The list grows. To turn the clock back, zero today's arrays and restore the earlier ones.
        """
        state = self.state
        arrays = _arrays_in(
            state.records,
            state.registers,
            state.tracked,
            state.meetings,
            state.shortcuts,
            state.aliases,
            state.races.order,
        )
        arrays += self._hand_over_arrays
        arrays += [as_array(state.guards), as_array(state.races.zones)]
        return [*arrays, *copies_in_use(state.pending), *shadows_in_use(state.races)]

    def kept_codes(self) -> set[int]:
        """Those of the undefined values that buffers hold."""
        found: set[int] = set()
        for number in range(len(self.engine.regions)):
            codes = buffer_codes(self.engine, self.state.tracked, number)
            if codes is not None:
                found.update(np.unique(codes[codes >= FIRST_ORIGIN]).tolist())
        return found

    def finish(self, carried_flags: Mapping[int, int]) -> None:
        """Tell the buffers which of their bytes have been written, for the next launch.

        An undefined value counts as written, unless its code has a flag here, or it has come with
        one. So does a byte of which some bits are defined.
        """
        flags = np.ones(UNKNOWN_ORIGIN + 1, np.uint8)
        origins = self.state.tracked.origins
        inherited = column(origins, Origin.pc) == CARRIED
        flags[inherited] = column(origins, Origin.allocation)[inherited]
        flags[list(carried_flags)] = list(carried_flags.values())
        for number in range(len(self.engine.regions)):
            written = written_flags(self.engine, number)
            codes = buffer_codes(self.engine, self.state.tracked, number)
            if written is not None and codes is not None:
                np.not_equal(codes, NEVER_WRITTEN, out=written.view(np.bool_))
                if codes.size and codes.max() >= FIRST_ORIGIN:
                    known = buffer_codes(
                        self.engine, self.state.tracked, number, of_known_bits=True
                    )
                    places = np.flatnonzero((codes >= FIRST_ORIGIN) & (known == 0))
                    written[places] = flags[codes[places]]

    def defined_bytes(self, region: int, slot: int = 0, item: int = 0) -> NDArray[np.bool_]:
        """A flag for each byte of an allocation, as one work-item sees it."""
        area, size = self.state.tracked.areas[region], self.engine.regions[region].size
        if not area.codes:
            return np.broadcast_to(True, size)
        codes = (ctypes.c_uint8 * size).from_address(int(codes_in_memory(area, slot, item)))
        return np.asarray(codes, np.uint8) <= FROM_FAULT

    def defined_components(self, warp: int, lane: int, register: ir.Register) -> list[bool]:
        """A flag for each component of a register, in one lane."""
        shadows, size = self.state.registers, register.type.scalar.bits // 8
        is_there = column(self.engine.state.operands, Operand.place) == self.engine.code.places.get(
            register
        )
        sizes = column(shadows.operands, ShadowOperand.size)[:STEERING]
        matches = np.flatnonzero(is_there & (sizes == register.type.size))
        if matches.size == 0:  # No instruction mentions it.
            return [False] * register.type.width
        row, operand = shadows.warps[warp], shadows.operands[matches[0]]
        starts = range(0, register.type.size, size)
        return [worst_in_bytes(row, operand, lane, start, size) <= FROM_FAULT for start in starts]


def _arrays_in(*parts: tuple[object, ...]) -> list[NDArray[Any]]:
    return [each for part in parts for each in part if isinstance(each, np.ndarray)]

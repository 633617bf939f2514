"""A launch that can be moved to any of its steps.

Runs are deterministic, so going back is restoring an earlier snapshot and running forward again.
A *position* is the number of warp instructions that have run.
"""

import bisect
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab.simulator.checks.checker import Checker
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import LogLevel
from simtlab.simulator.findings.verdict import Verdict, judge
from simtlab.simulator.launch import Launch
from simtlab.simulator.native import Module, new_table
from simtlab.simulator.output import serve_printf
from simtlab.simulator.results import Finding
from simtlab.simulator.run import record_written_bytes
from simtlab.simulator.slices import SLICE
from simtlab.simulator.stepping.scan import Halt, Query, ScanState, Watch, scan_until

MOST_WATCHES = 64
MOST_SNAPSHOTS = 32
MOST_SNAPSHOT_BYTES = 1 << 30
BYTES_COPIED_PER_STEP = 64  # Snapshots are spaced so that they take a small part of the time.


class _Snapshot(NamedTuple):
    position: int
    arrays: list[NDArray[Any]]
    contents: list[NDArray[Any]]
    printed_bytes: int


class Replay:
    def __init__(self, launch: Launch, checks: CheckOptions | None, seed: int | None) -> None:
        self.engine = engine = Engine(launch, log_level=LogLevel.CHECKS, seed=seed)
        self.checker = checker = Checker(engine, checks) if checks else None
        self.seed = seed
        self.output = bytearray()  # All that it has printed, as far as it has ever run
        self.printed_bytes = 0  # By the present position
        self.scan = ScanState(
            engine=engine.state,
            next_warp=engine.next_warp.hook,
            run_groups=engine.run_groups.hook,
            problem_count=checker.state.records.used if checker else np.zeros(1, np.int64),
            marks=np.zeros(len(engine.code.instructions), np.uint8),
            watches=new_table(Watch, MOST_WATCHES),
            query=new_table(Query, 1),
        )
        self._scan_until = Module("the debugger", self.scan, scan_until).entry(scan_until)
        self._spacing = SLICE
        self._snapshots: list[_Snapshot] = []
        self.next_warp()
        self._save_if_due()

    @property
    def position(self) -> int:
        return self.engine.control.steps

    def next_warp(self) -> int | None:
        """The warp that is about to run, its group being started if need be. None at the end."""
        if self.engine.control.stopped_warp >= 0:
            return None
        number = self.engine.next_warp()
        return None if number < 0 else number

    def findings(self) -> list[Finding]:
        """All that would fail the run."""
        verdict = self.verdict()
        return verdict.findings + verdict.warnings * verdict.is_strict

    def verdict(self) -> Verdict:
        return judge(self.engine, self.checker)

    def finish(self) -> None:
        """At the end, pass on which bytes have been written, for the next launch."""
        record_written_bytes(self.engine.launch, self.checker)

    def scan_until(self, position: int, *, passes_first_mark: bool) -> Halt:
        """Go forward, but at most one slice, so that the caller can be interrupted."""
        if self.next_warp() is None:
            return Halt.AT_END
        self._save_if_due()
        halt = Halt(self._scan_until(min(position, self.position + SLICE), passes_first_mark))
        serve_printf(self.engine, self._print)
        return halt

    def seek(self, position: int) -> None:
        positions = [snapshot.position for snapshot in self._snapshots]
        nearest = self._snapshots[bisect.bisect_right(positions, position) - 1]
        if position == 0 or not nearest.position <= self.position <= position:
            self._restore(nearest)
        while self.next_warp() is not None and self.position < position:
            self._save_if_due()
            self.engine.advance(min(SLICE, position - self.position))
            serve_printf(self.engine, self._print)

    def _print(self, text: bytes) -> None:
        self.output[self.printed_bytes : self.printed_bytes + len(text)] = text
        self.printed_bytes += len(text)

    def _save_if_due(self) -> None:
        if self._snapshots and self.position < self._snapshots[-1].position + self._spacing:
            return
        arrays = [*self.engine.changing_arrays(), *self._checker_arrays()]
        size = sum(array.nbytes for array in arrays)
        self._spacing = max(self._spacing, size // BYTES_COPIED_PER_STEP)
        if len(self._snapshots) >= max(2, min(MOST_SNAPSHOTS, MOST_SNAPSHOT_BYTES // size)):
            del self._snapshots[1::2]
            self._spacing *= 2
        contents = [array.copy() for array in arrays]
        self._snapshots.append(_Snapshot(self.position, arrays, contents, self.printed_bytes))

    def _restore(self, snapshot: _Snapshot) -> None:
        for array in self._checker_arrays():  # Some came into use after the snapshot.
            array[...] = 0
        for array, content in zip(snapshot.arrays, snapshot.contents, strict=True):
            array[...] = content
        self.printed_bytes = snapshot.printed_bytes

    def _checker_arrays(self) -> list[NDArray[Any]]:
        return self.checker.changing_arrays() if self.checker else []

"""Fuses a block once interpreting it has lost about as much time as that would take."""

import functools
import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from simtlab.simulator.engine.encoding import Code
from simtlab.simulator.engine.fusion.runs import Run, runs_of
from simtlab.simulator.engine.handlers import generator_digest
from simtlab.simulator.engine.state import Event, RunContext, Warp, Window
from simtlab.simulator.native import Integers, loader

# How often a block must have run, over all launches of its kernel. Fusing saves nanoseconds for
# each instruction, and compiling one takes milliseconds; loading a cached one is far quicker.
VISITS_BEFORE_COMPILING = 1 << 18
VISITS_BEFORE_LOADING = 1 << 12


def fuse_hot_blocks(code: Code, new_visits: Integers) -> None:
    """Engines may be running `code` meanwhile."""
    earlier = code.visits.copy()
    code.visits[:] += new_visits
    if code.visits.max() < min(VISITS_BEFORE_LOADING, VISITS_BEFORE_COMPILING):
        return
    for threshold, may_compile in ((VISITS_BEFORE_COMPILING, True), (VISITS_BEFORE_LOADING, False)):
        is_newly_hot = (earlier < threshold) & (code.visits >= threshold)
        for last, is_whole in np.argwhere(is_newly_hot).tolist():
            first = max(pc for pc in code.block_starts.values() if pc <= last)
            _fuse(code, range(first, last + 1), bool(is_whole), may_compile)


def _fuse(code: Code, block: range, is_whole: bool, may_compile: bool) -> None:
    for pc, run in runs_of(code, block, is_whole):
        row, description = code.instruction_table[pc], f"{run} {_generator_digest()}"
        if may_compile or loader.is_cached("run", description):
            name = loader.load("run", description, functools.partial(_generate, run))
            row.run_length, row.run_bytes = len(run.steps), run.logged_bytes
            if is_whole:  # These come last, as another thread may be reading the row.
                row.whole_run = loader.function_address(name)
            else:
                row.masked_run = loader.function_address(name)


def _generate(run: Run, symbol: str) -> Any:
    from simtlab.simulator.engine.fusion.generate import generate

    return generate(run, symbol)


@functools.cache
def _generator_digest() -> str:
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    layouts = [row.DTYPE.descr for row in (Event, RunContext, Warp, Window)]
    return f"{hashlib.sha256(sources).hexdigest()} {generator_digest()} {layouts}"

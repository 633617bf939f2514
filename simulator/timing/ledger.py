"""Closes the model's accounts, so that every cycle of every core has one cause and one pc."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simtlab.simulator.native import Integers, column
from simtlab.simulator.timing.records import Cause, Counter
from simtlab.simulator.timing.stamps import blame, cause_of, cycle_of, pc_of, stamp
from simtlab.simulator.timing.state import Core, Model, Scheduler, Tally
from simtlab.simulator.timing.tables import Action, Operation, Path, Stretch


def close_accounts(model: Model) -> tuple[int, Integers, Integers]:
    """The launch's cycles, those by [core, Cause], and those by [pc, Cause]."""
    cycles, core_ticks, pc_ticks = final_ticks(model)
    core_cycles = _round_rows(
        core_ticks / model.machine[0].issue_width / model.machine[0].schedulers
    )
    # What rounding gave to a cause or took from it, under a cycle a core, is shared by its lines.
    per_tick = core_cycles.sum(axis=0) / np.maximum(1, core_ticks.sum(axis=0))
    pc_cycles = _round_rows((pc_ticks * per_tick).T).T
    return cycles, core_cycles, np.ascontiguousarray(pc_cycles)


def final_ticks(model: Model) -> tuple[int, Integers, Integers]:
    """The same in ticks, before any rounding. A core has one for each issue slot in a cycle."""
    width, launch_pc = model.machine[0].issue_width, model.machine[0].launch_pc
    core_ticks, pc_ticks = model.ledger.core_ticks.copy(), model.ledger.pc_ticks.copy()
    cores = column(model.schedulers, Scheduler.core)
    charged = column(model.schedulers, Scheduler.charged_tick).copy()

    def charge_until(moments: Any) -> None:
        """One stamp for all schedulers, or an array with one for each."""
        moments = np.broadcast_to(moments, charged.shape)
        ticks = np.maximum(0, cycle_of(moments) * width - charged)
        charged[:] += ticks
        for table, rows in ((core_ticks, cores), (pc_ticks, pc_of(moments))):
            np.add.at(table.reshape(-1), rows * len(Cause) + cause_of(moments), ticks)

    # Each core runs out its last group and waits for the others; then all wait for the last writes.
    charge_until(column(model.hierarchy.cores, Core.finished)[cores])
    cores_end = max(1, -(-int(charged.max()) // width))
    charge_until(stamp(cores_end, blame(launch_pc, Cause.IDLE)))
    drained = model.clock[0].drained
    charge_until(drained)
    cycles = max(cores_end, cycle_of(drained))

    return cycles, core_ticks, pc_ticks


def _round_rows(cycles: NDArray[np.float64]) -> Integers:
    """Rounding the running sums keeps each row's total."""
    rounded: Integers = np.rint(np.cumsum(cycles, axis=1)).astype(np.int64)
    rounded[:, 1:] -= rounded[:, :-1].copy()
    return rounded


def final_counters(model: Model, flops: Integers) -> Integers:
    """By [pc, Counter]. `flops` are those of each pc, for one lane."""
    counters: Integers = model.ledger.counters.copy()
    operations = model.code.operations
    pcs, issued = column(operations, Operation.pc), column(model.ledger.issued, Tally.warps)
    is_load = column(operations, Operation.action) == Action.LOAD
    paths = column(operations, Operation.path)
    for counter, counts in {
        Counter.WARP_INSTRUCTIONS: issued,
        Counter.LANE_INSTRUCTIONS: column(model.ledger.issued, Tally.lanes),
        Counter.LOCAL_LOADS: issued * (is_load & (paths == Path.BANKS)),
        Counter.GLOBAL_LOADS: issued * (is_load & (paths == Path.GLOBAL)),
        Counter.STACK_LOADS: issued * (is_load & (paths == Path.STACK)),
        Counter.SPILLS: issued * column(operations, Operation.is_spill),
    }.items():
        np.add.at(counters[:, counter], pcs, counts)
    counters[-1] = 0  # The launcher's instructions are not the kernel's.

    for counter, field in ((Counter.RUNS, Tally.warps), (Counter.LANE_RUNS, Tally.lanes)):
        changes, runs = counters[:, counter], column(model.ledger.walked, field)
        np.add.at(changes, column(model.code.stretches, Stretch.first_pc), runs)
        np.subtract.at(changes, column(model.code.stretches, Stretch.end_pc), runs)
        changes[:] = changes.cumsum()
    counters[:, Counter.FLOPS] = counters[:, Counter.LANE_RUNS] * flops
    return counters

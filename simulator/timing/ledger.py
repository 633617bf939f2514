"""Closes the model's accounts, so that every cycle of every core has one cause and one pc."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simtlab.simulator.native import Integers, column
from simtlab.simulator.timing.digest.state import Digester
from simtlab.simulator.timing.records import Cause, Counter
from simtlab.simulator.timing.stamps import CAUSE, blame, cause_of, cycle_of, pc_of, stamp
from simtlab.simulator.timing.state import Core, Model, Scheduler, Tally
from simtlab.simulator.timing.tables import Action, Operation, Path, Stretch


class Accounts(NamedTuple):
    """As in a Timing."""

    cycles: int
    core_cycles: Integers
    pc_cycles: Integers
    pc_counters: Integers


def close_accounts(model: Model, digester: Digester, flops: Integers) -> Accounts:
    """`flops` are those of each pc, for one lane."""
    _, core_ticks, pc_ticks = final_ticks(model)
    counters = _final_counters(model, digester, flops)
    return round_accounts(core_ticks / ticks_per_cycle(model), pc_ticks, counters)


def round_accounts(
    core_cycles: NDArray[Any], pc_shares: NDArray[Any], counters: Integers
) -> Accounts:
    """The cores' cycles for each cause, once they are rounded, are shared out among the pcs."""
    rounded = _round_rows(core_cycles)
    per_share = rounded.sum(axis=0) / np.maximum(1e-9, pc_shares.sum(axis=0))
    pc_cycles = np.ascontiguousarray(_round_rows((pc_shares * per_share).T).T)
    return Accounts(int(rounded[0].sum()), rounded, pc_cycles, counters)


def ticks_per_cycle(model: Model) -> int:
    """Of a core: one for each issue slot."""
    return model.machine[0].issue_width * model.machine[0].schedulers


def issued_by_pc(model: Model) -> Integers:
    issued = np.zeros(model.machine[0].launch_pc + 1, np.int64)
    pcs = column(model.operations, Operation.pc)
    np.add.at(issued, pcs, column(model.ledger.issued, Tally.warps))
    return issued


def charged_ticks(model: Model) -> tuple[Integers, Integers]:
    """So far: by [core, Cause], and by [pc, Cause]."""
    core_ticks, pc_ticks = (
        waits.reshape(-1, CAUSE.limit)[:, : len(Cause)].copy()
        for waits in (model.ledger.core_waits, model.ledger.pc_waits)
    )
    charged = column(model.schedulers, Scheduler.charged_tick).reshape(len(core_ticks), -1)
    core_ticks[:, Cause.ISSUE] += charged.sum(axis=1) - core_ticks.sum(axis=1)
    pc_ticks[:, Cause.ISSUE] += issued_by_pc(model)
    pc_ticks[-1] = pc_ticks[-1].sum() * (np.arange(len(Cause)) == Cause.DISPATCH)
    return core_ticks, pc_ticks


def final_ticks(model: Model) -> tuple[int, Integers, Integers]:
    """The launch's cycles, and the same tables up to its end."""
    width, launch_pc = model.machine[0].issue_width, model.machine[0].launch_pc
    cores = column(model.schedulers, Scheduler.core)
    charged = column(model.schedulers, Scheduler.charged_tick).copy()
    core_ticks, pc_ticks = charged_ticks(model)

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


def _final_counters(model: Model, digester: Digester, flops: Integers) -> Integers:
    counters: Integers = model.ledger.counters + digester.counters
    operations = model.operations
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
        changes, runs = counters[:, counter], column(digester.walked, field)
        np.add.at(changes, column(digester.code.stretches, Stretch.first_pc), runs)
        np.subtract.at(changes, column(digester.code.stretches, Stretch.end_pc), runs)
        changes[:] = changes.cumsum()
    counters[:, Counter.FLOPS] = counters[:, Counter.LANE_RUNS] * flops
    return counters

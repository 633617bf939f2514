"""Closes the model's accounts, so that every cycle of every core has one cause and one pc."""

from typing import Any

import numpy as np

from simtlab.simulator.engine.state import Integers
from simtlab.simulator.timing.records import Cause, Counter
from simtlab.simulator.timing.stamps import blame, cause_of, cycle_of, pc_of, stamp
from simtlab.simulator.timing.state import LAUNCHER_PCS, Model


def close_accounts(model: Model) -> tuple[int, Integers, Integers]:
    """The launch's cycles, those by [core, Cause], and those by [pc, Cause]."""
    machine, schedulers = model.machine[0], model.schedulers
    width, launch_pc = int(machine["issue_width"]), model.prices.size - LAUNCHER_PCS
    core_ticks, pc_ticks = model.ledger.core_ticks.copy(), model.ledger.pc_ticks.copy()
    charged = schedulers["charged_tick"].copy()

    def charge_until(moments: Any) -> None:
        """One stamp for all schedulers, or an array with one for each."""
        moments = np.broadcast_to(moments, charged.shape)
        ticks = np.maximum(0, cycle_of(moments) * width - charged)
        charged[:] += ticks
        for table, rows in ((core_ticks, schedulers["core"]), (pc_ticks, pc_of(moments))):
            np.add.at(table.reshape(-1), rows * len(Cause) + cause_of(moments), ticks)

    # Each core runs out its last group and waits for the others; then all wait for the last writes.
    charge_until(model.hierarchy.cores["finished"][schedulers["core"]])
    cores_end = max(1, -(-int(charged.max()) // width))
    charge_until(stamp(cores_end, blame(launch_pc, Cause.IDLE)))
    drained = int(model.clock[0]["drained"])
    charge_until(drained)
    cycles = max(cores_end, cycle_of(drained))

    pc_ticks[launch_pc] = pc_ticks[launch_pc:].sum(axis=0)
    core_cycles = _apportion(core_ticks, np.full(len(core_ticks), cycles))
    pc_cycles = _apportion(pc_ticks[: launch_pc + 1].T, core_cycles.sum(axis=0)).T
    return cycles, core_cycles, np.ascontiguousarray(pc_cycles)


def _apportion(ticks: Integers, totals: Integers) -> Integers:
    """Scale each row to its total. Rounding the running sums keeps that total exact."""
    running = np.cumsum(ticks, axis=1)
    shares = running / np.maximum(1, running[:, -1:])
    rounded: Integers = np.rint(shares * totals[:, None]).astype(np.int64)
    rounded[:, 1:] -= rounded[:, :-1].copy()
    return rounded


def final_counters(model: Model) -> Integers:
    counters = model.ledger.counters[: model.prices.size - LAUNCHER_PCS + 1].copy()
    flops = model.prices["flops"][: len(counters)]
    counters[:, Counter.FLOPS] = counters[:, Counter.LANE_RUNS] * flops
    return counters

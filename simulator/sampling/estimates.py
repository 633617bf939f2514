"""From a timed sample to the whole launch.

The untimed run has counted how often each instruction runs. So each is scaled by its own factor,
which puts right whatever the sample's mix of work has wrong.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simtlab.simulator.native import Integers, column
from simtlab.simulator.sampling.choosing import Floats, slice_of
from simtlab.simulator.sampling.trials import Trial, runs_by_pc
from simtlab.simulator.timing.ledger import (
    Accounts,
    charged_ticks,
    issued_by_pc,
    round_accounts,
    ticks_per_cycle,
)
from simtlab.simulator.timing.records import Cause
from simtlab.simulator.timing.stamps import cycle_of, cycles_of
from simtlab.simulator.timing.state import Core, Model, Slot

COLD_GROUPS = 3  # At the start of a run


class Estimate(NamedTuple):
    trial: Trial
    busy: Floats  # [core of the sample]: until when
    cycles: float
    doubt: float  # A rough measure of its relative error


def scale_slots(trial: Trial, runs: Floats, work: Floats, slots: Sequence[range]) -> Estimate:
    """Under static dispatch, the sample is a small copy of the launch.

    A core's time goes with the work of all its slots if they compete, and with that of its slowest
    if they do not. The truth lies between.
    """
    model = trial.timer.model
    start, cores = model.machine[0].launch_cycles, model.hierarchy.cores.size
    spans = _spans(model)
    whole = np.array([work[slice_of(own)].sum() for own in slots]).reshape(-1, cores)
    timed = work[model.sample].reshape(len(slots), -1).sum(axis=1).reshape(-1, cores)
    competing = spans.max(axis=0) * whole.sum(axis=0) / timed.sum(axis=0)
    apart = (spans * whole / timed).max(axis=0)

    ticks = charged_ticks(model)[1].sum(axis=1) * 1.0
    ticks[-1] -= start * cores * ticks_per_cycle(model)
    mix = (
        (ticks * _factors(trial, runs)).sum()
        / ticks.sum()
        / (competing.sum() / spans.max(axis=0).sum())
    )
    doubt = abs(apart.max() / competing.max() - 1) / 2 + abs(mix - 1) / 2 + _unseen(trial, runs)
    busy = start + mix * (competing + apart) / 2
    draining, backlog = _draining(model)
    return Estimate(
        trial,
        busy,
        busy.max() + draining + backlog * (busy.max() / (start + spans.max()) - 1),
        doubt,
    )


def without_jumps(estimate: Estimate, work: Floats, length: int) -> Estimate:
    """Each run of a sample starts with cold caches and closed rows, and the launch has no runs.

    So this takes the pace of their later groups for that of all.
    """
    model = estimate.trial.timer.model
    if _draining(model)[1]:  # Then the stores set the pace, and not the groups.
        return estimate
    start, cores = model.machine[0].launch_cycles, model.hierarchy.cores.size
    shape = model.slots.size // cores, cores, -1, length  # [slot of a core, core, run, group]
    starts, timed = model.sample_starts.reshape(shape), work[model.sample].reshape(shape)
    cycles = (starts[..., -1] - starts[..., COLD_GROUPS]).sum(axis=0)
    warm_work = timed[..., COLD_GROUPS:-1].sum(axis=(0, 3))
    spans = _spans(model)
    overall = spans.sum(axis=0) / timed.sum(axis=(0, 2, 3))
    busy = start + (estimate.busy - start) * cycles.sum(axis=1) / warm_work.sum(axis=1) / overall
    paces = cycles.sum(axis=0) / warm_work.sum(axis=0)
    error = paces.std(ddof=1) / paces.mean() / np.sqrt(paces.size)
    total = estimate.cycles * busy.max() / estimate.busy.max()
    return Estimate(estimate.trial, busy, total, estimate.doubt + error / 2)


def drift_of(trial: Trial) -> float:
    """By how much of a group, for each that they run, the slots of a core move apart."""
    model = trial.timer.model
    starts = model.sample_starts.reshape(model.slots.size, -1)[:, 1:]
    paces = np.polyfit(np.arange(starts.shape[1]), starts.T, 1)[0]
    by_core = paces.reshape(-1, model.hierarchy.cores.size)
    return float(np.median(np.ptp(by_core, axis=0) / np.maximum(1, by_core.max(axis=0))))


def memory_share(trial: Trial) -> float:
    """Of the cycles: waits for what lies beyond the first-level cache."""
    ticks = charged_ticks(trial.timer.model)[0].sum(axis=0)
    return float(ticks[[Cause.CACHE_MISS, Cause.UNCOALESCED, Cause.BANDWIDTH]].sum() / ticks.sum())


def scale_waves(trial: Trial, runs: Floats) -> Estimate:
    """Under dynamic dispatch, the waves that were left out cost what those of the middle did."""
    model, marks = trial.timer.model, trial.marks
    ends = cycles_of(column(model.hierarchy.cores, Core.finished)) * 1.0
    draining, backlog = _draining(model)
    if not marks:
        return Estimate(trial, ends, ends.max() + draining, _unseen(trial, runs))
    ticks = np.diff([mark.ticks for mark in marks], axis=0)  # [wave, pc]
    counts = np.diff([mark.issued for mark in marks], axis=0)
    prices = ticks.sum(axis=0) / np.maximum(1, counts.sum(axis=0))
    left_out = issued_by_pc(model) * (_factors(trial, runs) - 1)
    scale = left_out @ prices / ticks.sum()
    extra = scale * ticks.sum() / ticks_per_cycle(model) / ends.size
    cycles = ends.max() + draining + extra
    if backlog:
        cycles += max(0, scale * (marks[-1].drained - marks[0].drained) - extra)

    surprises = ticks.sum(axis=1) - counts @ prices
    error = surprises.std(ddof=1) * np.sqrt(surprises.size) / ticks.sum()
    unpriced = np.abs(left_out[counts.sum(axis=0) == 0]).sum() / max(1, left_out.sum())
    # How long a few stragglers take is luck: it depends on the slots that they get.
    straggling = (ends.max() - np.median(ends)) / cycles
    doubt = (error + unpriced) * extra / cycles + straggling**2 + _unseen(trial, runs)
    return Estimate(trial, ends + extra, cycles, doubt)


def _spans(model: Model) -> Integers:
    """By [slot of a core, core]: the cycles for which it ran groups."""
    ends = cycles_of(column(model.slots, Slot.arrived))
    return (ends - model.machine[0].launch_cycles).reshape(-1, model.hierarchy.cores.size)


def _draining(model: Model) -> tuple[int, int]:
    """The cycles after the last core has finished, and how many of them are a backlog of stores.

    That would go on growing with the launch.
    """
    end = cycle_of(int(column(model.hierarchy.cores, Core.finished).max()))
    cycles = max(0, cycle_of(model.clock[0].drained) - end)
    return cycles, max(0, cycles - model.machine[0].dram_latency)


def _factors(trial: Trial, runs: Floats) -> Floats:
    return runs / np.maximum(1, runs_by_pc(trial.timer.engine))


def _unseen(trial: Trial, runs: Floats) -> float:
    """The share of all steps that are in code which the sample never ran."""
    return float(runs[runs_by_pc(trial.timer.engine) == 0].sum() / runs.sum())


def whole_accounts(estimate: Estimate, runs: Floats, cycles: int, cores: int) -> Accounts:
    """For a launch of so many cycles, on so many cores."""
    timer = estimate.trial.timer
    sample, factors = timer.accounts(), _factors(estimate.trial, runs)[:, None]
    start = min(timer.model.machine[0].launch_cycles, sample.cycles - 1)
    working = sample.core_cycles * 1.0
    working[:, Cause.IDLE] = 0
    working[:, Cause.DISPATCH] = np.maximum(0, working[:, Cause.DISPATCH] - start)
    idle = np.minimum(estimate.busy.max() - estimate.busy, cycles - start)
    working *= ((cycles - start - idle) / np.maximum(1e-9, working.sum(axis=1)))[:, None]
    working[:, Cause.DISPATCH] += start
    working[:, Cause.IDLE] = cycles - working.sum(axis=1)

    shares = sample.pc_cycles * np.maximum(factors, 1e-6)
    shares[-1, [Cause.DISPATCH, Cause.IDLE]] += 1
    counters = np.rint(sample.pc_counters * factors).astype(np.int64)
    return round_accounts(np.resize(np.maximum(working, 0), (cores, len(Cause))), shares, counters)

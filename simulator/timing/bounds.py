"""Names what most limits a launch, from where its cycles went."""

from collections.abc import Sequence

import numpy as np

from simtlab.simulator.machine import Machine
from simtlab.simulator.native import Integers, Table, column
from simtlab.simulator.timing.plan.code import Unit
from simtlab.simulator.timing.records import Bound, Cause, Counter, Occupancy
from simtlab.simulator.timing.tables import Operation

_CAUSES = {
    Bound.ISSUE: (Cause.ISSUE, Cause.UNIT_BUSY, Cause.SHARED_FETCH),
    Bound.LATENCY: (
        Cause.FETCH,
        Cause.BRANCH,
        Cause.DEPENDENCY,
        Cause.BARRIER,
        Cause.MEMORY_LATENCY,
        Cause.CACHE_MISS,
    ),
    Bound.BANKS: (Cause.BANK_CONFLICT,),
    Bound.BANDWIDTH: (Cause.BANDWIDTH, Cause.UNCOALESCED),
    Bound.DMA: (Cause.DMA_WAIT,),
    Bound.DISPATCH: (Cause.DISPATCH,),
    Bound.OCCUPANCY: (Cause.IDLE,),
}
# They are split between two bounds, so issue must outweigh them together.
_MEMORY_WAITS = (Cause.MEMORY_LATENCY, Cause.CACHE_MISS, Cause.BANDWIDTH, Cause.UNCOALESCED)
_ACTIVITIES = {
    Bound.ISSUE: "issuing instructions",
    Bound.LATENCY: "waiting, with nothing else to run",
    Bound.BANKS: "waiting for conflicting accesses to take their turns",
    Bound.BANDWIDTH: "waiting for data to move",
    Bound.DMA: "waiting for transfers",
    Bound.DISPATCH: "starting the launch and its groups",
    Bound.OCCUPANCY: "idling while other cores finish",
}
_LIMITS = {
    "warps": "as no second group would fit",
    "local memory": "for want of local memory",
    "registers": "for want of registers",
    "groups per core": "as the groups are small",
    "launch size": "as the launch is small",
}
# With no more than this share of the machine's warps resident, waiting is put down to that.
LOW_OCCUPANCY = 0.5
# When DRAM is this busy, nothing else would make the launch much faster.
SATURATED = 0.8
# Below this use of DRAM, waits for bandwidth are those of the caches.
BUSY = 0.3
PARTS_NAMED = 3
CORES = "the cores'"


def busiest_unit(operations: Table[Operation], pc_cycles: Integers) -> str:
    """The name of the one for which the cores waited longest, or "" if they never did."""
    names = [
        *(unit.name.lower().replace("special", "special-function") for unit in Unit),
        "load-store",
    ]
    is_access = column(operations, Operation.size) > 0
    units = np.where(is_access, len(Unit), column(operations, Operation.unit))
    # Of the operations of one pc, the one that holds its unit longest stands for all.
    order = np.argsort(np.where(is_access, 1 << 30, column(operations, Operation.busy)))
    by_pc = np.zeros(len(pc_cycles), np.int64)
    by_pc[column(operations, Operation.pc)[order]] = units[order]
    waits = np.bincount(by_pc, pc_cycles[:, Cause.UNIT_BUSY])
    return names[waits.argmax()] if waits.any() else ""


def find_bound(
    machine: Machine,
    core_cycles: Integers,
    occupancy: Occupancy,
    counters: Sequence[int],
    unit: str,
) -> tuple[Bound, str]:
    """The bound, and a sentence that gives its figures."""
    by_cause = (core_cycles.sum(axis=0) / core_cycles.sum()).tolist()
    shares = {bound: sum(by_cause[each] for each in causes) for bound, causes in _CAUSES.items()}
    bound = max(shares, key=shares.__getitem__)
    if bound is Bound.ISSUE and sum(by_cause[each] for each in _MEMORY_WAITS) > shares[bound]:
        bound = max(Bound.LATENCY, Bound.BANDWIDTH, key=shares.__getitem__)
    dram_use = counters[Counter.DRAM_BYTES] / machine.dram_bytes_per_cycle / core_cycles[0].sum()
    idle = ""
    if occupancy.cores_used <= LOW_OCCUPANCY * machine.cores:
        idle = f"The launch has groups for only {occupancy.cores_used} of {machine.cores} cores. "
    dram = f"DRAM is busy for {dram_use:.0%} of the launch"
    if bound not in (Bound.BANDWIDTH, Bound.DMA) and dram_use >= SATURATED:
        return Bound.BANDWIDTH, f"{idle}{dram}."

    activity = _ACTIVITIES[bound]
    if bound is Bound.ISSUE and by_cause[Cause.UNIT_BUSY] > by_cause[Cause.ISSUE]:
        activity = f"keeping the {unit} unit busy"
    elif bound is Bound.BANKS and counters[Counter.CONSTANT_PASSES] > counters[Counter.ACCESSES]:
        activity = "waiting for constant memory, which serves one address at a time"
    elif bound is Bound.BANKS and not counters[Counter.BANK_CONFLICTS]:
        activity = "waiting for atomics on one place to take their turns"
    elif bound is Bound.BANDWIDTH and by_cause[Cause.UNCOALESCED] > by_cause[Cause.BANDWIDTH]:
        activity = "waiting for uncoalesced accesses to move their data"
    reason = f"{shares[bound]:.0%} of {'their' if idle else CORES} cycles go to {activity}"
    reason += _list_parts({cause: by_cause[cause] for cause in _CAUSES[bound]}, unit)
    if bound is Bound.BANDWIDTH:
        has_caches = machine.cache_bytes or machine.l2_bytes
        reason += (
            "; the caches limit that, not DRAM" if has_caches and dram_use < BUSY else f"; {dram}"
        )
    elif bound is Bound.LATENCY and occupancy.fraction <= LOW_OCCUPANCY:
        bound = Bound.OCCUPANCY
        reason += f"; a core runs only {occupancy.warps_per_core} of its {machine.warps} warps, "
        reason += _LIMITS[occupancy.limited_by]
    return bound, f"{idle}{reason}."


def _list_parts(shares: dict[Cause, float], unit: str) -> str:
    """The causes that a bound adds up, so that it can be checked against a table of them."""
    largest = sorted(shares, key=shares.__getitem__, reverse=True)
    if f"{shares[largest[0]]:.0%}" == f"{sum(shares.values()):.0%}":
        return ""
    names = {cause: cause.name.lower().replace("_", " ") for cause in largest}
    names[Cause.UNIT_BUSY] = f"{unit} unit busy"
    parts = [f"{names[cause]} {shares[cause]:.0%}" for cause in largest[:PARTS_NAMED]]
    rest = sum(shares[cause] for cause in largest[PARTS_NAMED:])
    parts.append(f"others {rest:.0%}")
    return f" ({', '.join(part for part in parts if not part.endswith(' 0%'))})"

"""Names what most limits a launch, from where its cycles went."""

from simtlab.simulator.engine.state import Integers
from simtlab.simulator.machine import Machine
from simtlab.simulator.timing.records import Bound, Cause, Occupancy, Roofline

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
_ACTIVITIES = {
    Bound.ISSUE: "issuing instructions",
    Bound.LATENCY: "waiting for loads, results and branches, with nothing else to run",
    Bound.BANKS: "waiting for conflicting accesses to take their turns",
    Bound.BANDWIDTH: "waiting for the caches and DRAM to move data",
    Bound.DMA: "waiting for transfers",
    Bound.DISPATCH: "starting the launch and its groups",
    Bound.OCCUPANCY: "idling while other cores finish",
}
_ISSUE_WAITS = {Cause.UNIT_BUSY: "a busy unit", Cause.SHARED_FETCH: "the fetch that they share"}
_LIMITS = {
    "warps": "as no second group would fit",
    "local memory": "for want of local memory",
    "groups per core": "as the groups are small",
    "launch size": "as the launch is small",
}
# With no more than this share of the machine's warps resident, waiting is put down to that.
LOW_OCCUPANCY = 0.5
# When DRAM is this busy, nothing else would make the launch much faster.
SATURATED = 0.8
WORTH_NAMING = 0.05


def find_bound(
    machine: Machine, core_cycles: Integers, occupancy: Occupancy, roofline: Roofline
) -> tuple[Bound, str]:
    """The bound, and a sentence that gives its figures."""
    by_cause = (core_cycles.sum(axis=0) / core_cycles.sum()).tolist()
    shares = {bound: sum(by_cause[each] for each in causes) for bound, causes in _CAUSES.items()}
    bound = max(shares, key=shares.__getitem__)
    dram_use = roofline.dram_bytes / roofline.peak_bytes_per_cycle / core_cycles[0].sum()
    dram = f"DRAM is busy for {dram_use:.0%} of the launch"
    if bound not in (Bound.BANDWIDTH, Bound.DMA) and dram_use >= SATURATED:
        return Bound.BANDWIDTH, f"{dram}."

    reason = f"{shares[bound]:.0%} of the cores' cycles go to {_ACTIVITIES[bound]}"
    if bound is Bound.ISSUE:
        for cause, subject in _ISSUE_WAITS.items():
            if by_cause[cause] >= WORTH_NAMING:
                reason += f", or to waiting for {subject} ({by_cause[cause]:.0%})"
    elif bound is Bound.BANDWIDTH:
        reason += f"; {dram}"
    elif bound is Bound.LATENCY and occupancy.fraction <= LOW_OCCUPANCY:
        bound = Bound.OCCUPANCY
        reason += f"; a core runs only {occupancy.warps_per_core} of its {machine.warps} warps, "
        reason += _LIMITS[occupancy.limited_by]
    if bound is not Bound.DISPATCH and occupancy.cores_used <= LOW_OCCUPANCY * machine.cores:
        reason += f"; the launch has groups for {occupancy.cores_used} of {machine.cores} cores"
    return bound, f"{reason}."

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
    Bound.LATENCY: "waiting with no other warp ready",
    Bound.BANKS: "waiting for conflicting accesses to take their turns",
    Bound.BANDWIDTH: "waiting for the caches and DRAM to move data",
    Bound.DMA: "waiting for transfers",
    Bound.DISPATCH: "starting the launch and its groups",
    Bound.OCCUPANCY: "idling while other cores finish",
}
# With no more than this share of the machine's warps resident, waiting is put down to that.
LOW_OCCUPANCY = 0.5
# A queue this busy is what the waits are for, however short each is.
SATURATED = 0.7


def find_bound(
    machine: Machine, core_cycles: Integers, occupancy: Occupancy, roofline: Roofline
) -> tuple[Bound, str]:
    totals = core_cycles.sum(axis=0).tolist()
    shares = {
        bound: sum(totals[cause] for cause in causes) / sum(totals)
        for bound, causes in _CAUSES.items()
    }
    bound = max(shares, key=shares.__getitem__)
    dram_use = roofline.dram_bytes / roofline.peak_bytes_per_cycle / core_cycles[0].sum()
    if bound is Bound.LATENCY and dram_use >= SATURATED:
        return Bound.BANDWIDTH, f"DRAM is busy for {dram_use:.0%} of the launch."
    reason = f"{shares[bound]:.0%} of the cores' cycles go to {_ACTIVITIES[bound]}"
    if bound is Bound.BANDWIDTH:
        return bound, f"{reason}; DRAM is busy for {dram_use:.0%} of the launch."
    if bound is Bound.LATENCY and occupancy.fraction <= LOW_OCCUPANCY:
        resident = f"{occupancy.warps_per_core} of a core's {machine.warps} warps"
        return Bound.OCCUPANCY, f"{reason}, as the launch fills only {resident}."
    if bound is not Bound.DISPATCH and occupancy.cores_used <= LOW_OCCUPANCY * machine.cores:
        reason += f", and only {occupancy.cores_used} of {machine.cores} cores have a group"
    return bound, f"{reason}."

"""Ports, links and buses: whatever serves requests one after another, at a rate.

Requests are booked in the order in which the model meets them, which is only roughly the order in
which they arrive. So a booking takes up the resource from `floor`, the earliest that any later one
could arrive: a request that is far ahead then never holds up an earlier one, and the rate is kept.
"""

from simtlab.simulator.native import native
from simtlab.simulator.timing.records import Cause
from simtlab.simulator.timing.stamps import blame
from simtlab.simulator.timing.state import Request, Resource


@native
def book(resource: Resource, floor: int, arrival: int, cycles: float, reason: int) -> int:
    """Gives the cycle at which the request's turn comes."""
    begin = max(resource.free, floor)
    resource.free = begin + cycles
    # A running majority vote finds who has most of the backlog, to be blamed for others' waits.
    weight = min(resource.weight, begin - floor)
    weight += cycles if resource.culprit == reason else -cycles
    if weight < 0:
        resource.culprit = reason
    resource.weight = abs(weight)
    return max(arrival, int(begin))


@native
def transport(request: Request, resource: Resource, floor: int, arrival: int, cycles: float) -> int:
    """`book` for a memory request, which notes its longest wait."""
    cause = Cause.UNCOALESCED if request.is_wasteful else Cause.BANDWIDTH
    turn = book(resource, floor, arrival, cycles, blame(request.pc, cause))
    note_wait(request, turn - arrival, resource.culprit)
    return turn


@native
def note_wait(request: Request, cycles: int, reason: int) -> None:
    if cycles > request.longest_wait:
        request.longest_wait = cycles
        request.culprit = reason

"""Misused async copies and DMA. All that follows from one missing wait makes one finding."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from simtlab import ir
from simtlab.ir.spans import Span
from simtlab.simulator.checks.records import Problem
from simtlab.simulator.engine import shapes
from simtlab.simulator.findings.making import call_path, related_at
from simtlab.simulator.findings.observations import Observation
from simtlab.simulator.naming import describe_access, describe_place, innermost_element
from simtlab.simulator.results import Finding, FindingKind

KIND = FindingKind.ASYNC_COPY
OUT_OF_STEP = (Problem.DIFFERENT_CALLS, Problem.MISSED_CALL)

_ARGUMENTS = {
    shapes.DESTINATION: "destinations",
    shapes.SOURCE: "sources",
    shapes.SIZE: "sizes",
    shapes.EVENT: "events",
}
_EVENT_FAULTS = {
    Problem.UNSET_EVENT: (
        "an event that was never set",
        "pass 0 to start a copy with a new event, and wait for the event that the copy returns",
    ),
    Problem.ZERO_EVENT: (
        "the event 0, which belongs to no copy",
        "keep the event that the copy returns, and wait for that",
    ),
    Problem.SPENT_EVENT: (
        "an event that was already waited for",
        "wait once for each event, and check that this is the event of the copy that you mean",
    ),
}
_BAD_CALLS = (*OUT_OF_STEP, *_EVENT_FAULTS, Problem.ITEM_DMA_IN_GROUP)
_WHOLE_GROUP_FIX = "the whole group makes one copy, so every work-item must make the same call"


def explain_transfers(observations: Iterable[Observation]) -> Iterator[Finding]:
    unwaited: dict[Span, list[Observation]] = defaultdict(list)
    for each in sorted(observations, key=lambda each: each.actor.pc):
        if each.problem is Problem.TOUCHED_COPY:
            if each.is_selected(KIND, each.other_actor.location):
                unwaited[each.other_actor.location.span].append(each)
        elif each.problem is Problem.NEVER_WAITED and each.is_selected(KIND):
            unwaited[each.actor.location.span].append(each)
        elif each.problem in _BAD_CALLS and each.is_selected(KIND):
            yield _bad_call(each)
    yield from map(_missing_wait, unwaited.values())


def _wait_function(transfer: ir.Instruction) -> str:
    assert isinstance(transfer, ir.Transfer)
    return "wait_group_events" if transfer.by_group else "WaitWorkItemDmaEvents"


def _missing_wait(observations: Sequence[Observation]) -> Finding:
    touches = [each for each in observations if each.problem is Problem.TOUCHED_COPY]
    if not touches:
        copy = observations[0]._replace(times=sum(each.times for each in observations))
        return copy.finding(
            KIND,
            f"the kernel ends without waiting for this {copy.actor.location.builtin}, so the copy "
            "may never complete",
            f"pass the event that it returns to {_wait_function(copy.actor.instruction)}",
        )
    touch = min(touches, key=lambda each: isinstance(each.actor.instruction, ir.Transfer))
    access, transfer = touch.actor.instruction, touch.other_actor.instruction
    if isinstance(access, ir.Access):
        action = describe_access(access, touch.element(access.type.size))
    else:
        action = (
            f"starts a copy that uses {touch.element(innermost_element(touch.region.ctype).size)}"
        )
    place = describe_place(transfer.location.span, access.location.span)
    return touch._replace(times=sum(each.times for each in touches)).finding(
        KIND,
        f"{touch.who} {action} while the copy started {place} may still be "
        f"{'writing' if touch.row.other_writes else 'reading'} it",
        f"first pass that copy's event to {_wait_function(transfer)}",
        related_at(transfer.location.span, f"{transfer.location.builtin} starts the copy here"),
        *call_path(transfer.location),
    )


def _bad_call(call: Observation) -> Finding:
    builtin, size = (
        call.actor.location.builtin,
        call.engine.launch.ndrange.size_of(call.actor.group),
    )
    if call.problem in _EVENT_FAULTS:
        event, fix = _EVENT_FAULTS[call.problem]
        return call.finding(KIND, f"{call.who} calls {builtin} with {event}", fix)
    if call.problem is Problem.ITEM_DMA_IN_GROUP:
        message = f"{builtin} needs a work-group of one work-item, and this one has {size}"
        return call.finding(KIND, message, "launch with a local size of 1, or copy for the group")
    if call.problem is Problem.MISSED_CALL:
        message = f"only {call.row.number} of the group's {size} work-items call {builtin} here"
        return call.finding(KIND, f"{message}; {call.who} does not", _WHOLE_GROUP_FIX)
    return _different_calls(call)


def _different_calls(call: Observation) -> Finding:
    first, second = sorted((call.actor, call.other_actor), key=lambda each: (each.pc, each.item))
    call, builtin = call._replace(is_swapped=first != call.actor), first.location.builtin
    if first.pc != second.pc:
        place = describe_place(second.location.span, first.location.span)
        message = f"{call.who} calls {builtin} here, but {call.name(second)} makes a call {place}"
        note = related_at(second.location.span, f"{call.name(second)} makes this call instead")
        return call.finding(KIND, message, _WHOLE_GROUP_FIX, note, *call_path(second.location))
    is_wait = isinstance(first.instruction, ir.Wait)
    arguments = "events" if is_wait else _ARGUMENTS.get(call.row.number, "strides or line counts")
    message = f"{call.who} and {call.name(second)} pass different {arguments} to {builtin}"
    return call.finding(KIND, message, _WHOLE_GROUP_FIX)

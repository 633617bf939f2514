"""Findings for what the engine itself notices, which it does even with checks off."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simtlab import ir
from simtlab.ir.flow import FlowGraph
from simtlab.ir.types import AddressSpace, ArrayType, OpaqueType
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.pointers import ADDRESS_GUARD, OFFSET_BITS, allocation_of, offset_of
from simtlab.simulator.engine.regions import Region
from simtlab.simulator.engine.state import Fault, FaultKind, Stop
from simtlab.simulator.findings.comments import Selection
from simtlab.simulator.findings.making import (
    MOST_FURTHER_PLACES,
    access_to,
    call_path,
    make_finding,
    merge_findings,
    related_at,
)
from simtlab.simulator.naming import (
    describe_access,
    describe_place,
    innermost_element,
    name_element,
    spelling,
)
from simtlab.simulator.native import column
from simtlab.simulator.results import Finding, FindingKind, Related
from simtlab.simulator.vocabulary import describe_group, describe_item, vocabulary_of


def engine_findings(engine: Engine, selection: Selection) -> list[Finding]:
    return [
        *bad_accesses(engine, selection),
        *divergent_barriers(engine, selection),
        *launch_enders(engine, selection),
    ]


def launch_enders(engine: Engine, selection: Selection) -> list[Finding]:
    """No comment silences these, because the launch has no results."""
    return [] if selection.is_silenced else [*_failed_assertions(engine), *_step_limit(engine)]


def bad_accesses(
    engine: Engine, selection: Selection, explained: Collection[int] = ()
) -> Iterator[Finding]:
    """`explained` has the pcs of accesses whose faults only follow from another finding."""
    by_target: dict[object, list[Finding]] = defaultdict(list)
    for kind in (FaultKind.OUT_OF_BOUNDS, FaultKind.READONLY_WRITE):
        for pc, access, fault in _faults(engine, kind):
            if pc not in explained and selection.includes(FindingKind[kind.name], access.location):
                pointer = fault.pointer
                target = kind, allocation_of(pointer, len(engine.regions)), offset_of(pointer) < 0
                by_target[target].append(_bad_access(engine, pc, fault, kind))
    for findings in by_target.values():
        yield from _without_flood(findings)


def overrun_allocations(engine: Engine, explained: Collection[int]) -> set[int]:
    return {
        allocation_of(fault.pointer, len(engine.regions))
        for pc, _, fault in _faults(engine, FaultKind.OUT_OF_BOUNDS)
        if pc not in explained
    }


def _without_flood(findings: list[Finding]) -> list[Finding]:
    """When many places overrun one end of one array, the cause is its size or a shared index."""
    first = findings[0]
    others = [each for each in merge_findings(findings) if each.line != first.line]
    if len(others) <= MOST_FURTHER_PLACES:
        return findings
    notes = [
        Related(f.file, f.line, f.column, f.message, f.access) for f in others[:MOST_FURTHER_PLACES]
    ]
    return [
        replace(
            first,
            message=f"{first.message}; so do accesses at {len(others)} other places",
            count=sum(each.count for each in findings),
            related=(*first.related, *notes),
        )
    ]


def divergent_barriers(engine: Engine, selection: Selection) -> Iterator[Finding]:
    for _, barrier, fault in _faults(engine, FaultKind.BARRIER_DIVERGENCE):
        is_wait = isinstance(barrier, ir.Barrier) and barrier.awaits_copies
        kind = FindingKind.ASYNC_COPY if is_wait else FindingKind.BARRIER_DIVERGENCE
        if selection.includes(kind, barrier.location):
            yield _divergent_barrier(engine, barrier, fault, kind)
    for fault_kind in (FaultKind.COLLECTIVE_DIVERGENCE, FaultKind.OUTSIDE_OWN_MASK):
        for _, collective, fault in _faults(engine, fault_kind):
            if selection.includes(FindingKind.BARRIER_DIVERGENCE, collective.location):
                yield _divergent_collective(engine, collective, fault, fault_kind)


def _faults(engine: Engine, kind: FaultKind) -> Iterator[tuple[int, ir.Instruction, Fault]]:
    faults = engine.state.faults[:, kind]
    for pc in map(int, np.flatnonzero(column(faults, Fault.count))):
        yield pc, engine.code.instructions[pc], faults[pc]


def _bad_access(engine: Engine, pc: int, fault: Fault, kind: FaultKind) -> Finding:
    ndrange, access = engine.launch.ndrange, engine.code.instructions[pc]
    pointer, size = fault.pointer, fault.size
    number = allocation_of(pointer, len(engine.regions))
    region, offset = engine.regions[number], offset_of(pointer)
    is_transfer = isinstance(access, ir.Transfer)
    who = describe_item(engine.launch, fault.group, fault.item)
    if isinstance(access, ir.Transfer):
        size = min(size, innermost_element(region.ctype).size)
        who = describe_group(engine.launch, fault.group) if access.by_group else who

    def reaching(element: str) -> str:
        if is_transfer:
            return f"the {spelling(access)} of {who} reaches {element}"
        return f"{who} {describe_access(access, element)}"

    fix: str | None = "check the copy's size and strides, and their units" if is_transfer else None
    if fault.size == 0:
        message = f"the {spelling(access)} of {who} has an impossible size, width or stride"
    elif number == 0:
        is_null = abs(pointer) < ADDRESS_GUARD * 1024
        problem = "the pointer is null or made up" if is_null else "it is in no buffer or array"
        message = f"{reaching(f'address {pointer % 2**64:#x}')}; {problem}"
        fix = "check where the pointer comes from, and that its argument is a buffer"
        if (
            0 < pointer < 1 << OFFSET_BITS
            and not is_null
            and engine.launch.machine.address_bits == 64
        ):
            fix += "; a kernel cannot use a pointer to the host's own memory"
    elif region.is_freed:
        message = f"{reaching(name_element(region, offset, size))}, but {region.name} was freed"
        fix = "free it only after its last use"
    elif kind is FaultKind.READONLY_WRITE:
        message = f"{reaching(name_element(region, offset, size))}, but {region.name} is read-only"
        fix = "write to another buffer"
        if region.space is not AddressSpace.CONSTANT:
            fix += f", or pass {region.name} as a writable one"
    elif isinstance(region.ctype, OpaqueType) and region.buffer:
        message = reaching(name_element(region, offset, size))
        fix = "test the coordinates before the access, or read through a sampler that clamps"
    else:
        element = name_element(region, offset, size)
        element = f"{size} bytes from {element}" if 0 <= offset < region.size else element
        message = f"{reaching(element)}, {_describe_overrun(region, offset)}"
        fix = fix or _overrun_fix(region, offset)
    declared = region.declared
    return make_finding(
        FindingKind[kind.name],
        access.location,
        message,
        fault.count,
        ndrange.global_id(fault.group, fault.item),
        [related_at(declared, f"{region.name} is declared here")] if declared else [],
        fix,
        access_to(region, offset, size, pc, fault.group, fault.item) if number else None,
    )


def _describe_overrun(region: Region, offset: int) -> str:
    extent = f"{region.size:,} bytes"
    if isinstance(region.ctype, ArrayType):
        extent = f"{region.ctype}, {extent}"
    return f"{'before the start' if offset < 0 else 'past the end'} of {region.name} ({extent})"


def _overrun_fix(region: Region, offset: int) -> str:
    fix = "test or clamp the index before the access"
    if offset < 0:
        return fix
    return f"{fix}, or {'declare' if region.allocation else 'pass'} a larger {region.name}"


def _divergent_barrier(
    engine: Engine, barrier: ir.Instruction, fault: Fault, kind: FindingKind
) -> Finding:
    ndrange = engine.launch.ndrange
    absentee = describe_item(engine.launch, fault.group, fault.item)
    other = engine.code.instructions[fault.other_pc]
    words = vocabulary_of(engine.launch)
    fix = f"move it out of any branch or loop whose condition differs between {words.item}s"
    if not isinstance(other, ir.Barrier):
        instead, note = "has left the kernel", f"{absentee} leaves here"
        fix += ", and let none return before it"
    elif other.location.span == barrier.location.span:
        instead, note = "reaches it through another call", f"{absentee} waits here too"
    else:
        place = describe_place(other.location.span, barrier.location.span)
        instead, note = f"waits {place} instead", f"{absentee} waits here"
    return make_finding(
        kind,
        barrier.location,
        f"only {fault.arrived_items} of the {words.short_group}'s {fault.expected_items} "
        f"{words.item}s reach this "
        f"{barrier.location.builtin or 'barrier'}; {absentee} {instead}",
        fault.count,
        ndrange.global_id(fault.group, fault.item),
        [related_at(other.location.span, note), *call_path(other.location)],
        fix,
    )


def _divergent_collective(
    engine: Engine, collective: ir.Instruction, fault: Fault, kind: FaultKind
) -> Finding:
    ndrange, name = engine.launch.ndrange, collective.location.builtin or "collective"
    who = describe_item(engine.launch, fault.group, fault.item)
    if kind is FaultKind.OUTSIDE_OWN_MASK:
        message = (
            f"{who} runs this {name}, but its lane, {fault.item % engine.lanes}, is not in the mask"
        )
        fix = "name every lane that makes the call in the mask"
    else:
        has_left = engine.state.instructions[fault.other_pc].only_returns
        instead = "has left the kernel" if has_left else "took another path"
        message = (
            f"only {fault.arrived_items} of the {fault.expected_items} lanes that must run this "
            f"{name} together do; {who} {instead}"
        )
        fix = (
            "move it out of any branch or loop whose condition differs within a "
            f"{vocabulary_of(engine.launch).warp}"
        )
        if (
            isinstance(collective, ir.Collective)
            and collective.attendance is ir.Attendance.UNFINISHED
        ):
            fix += ", or pass the mask of the lanes that do make the call"
    work_item = ndrange.global_id(fault.group, fault.item)
    return make_finding(
        FindingKind.BARRIER_DIVERGENCE,
        collective.location,
        message,
        fault.count,
        work_item,
        [],
        fix,
    )


def _failed_assertions(engine: Engine) -> Iterator[Finding]:
    ndrange = engine.launch.ndrange
    for _, assertion, fault in _faults(engine, FaultKind.ASSERTION):
        if isinstance(assertion, ir.Assert):
            who = describe_item(engine.launch, fault.group, fault.item)
            yield make_finding(
                FindingKind.ASSERTION,
                assertion.location,
                f"{who} stopped the launch: {assertion.message}",
                fault.count,
                ndrange.global_id(fault.group, fault.item),
                [],
                None,
            )


def _step_limit(engine: Engine) -> Iterator[Finding]:
    if engine.control.stop not in (Stop.STEP_LIMIT, Stop.ENDLESS):
        return
    ndrange, warp = engine.launch.ndrange, engine.state.warps[engine.control.stopped_warp]
    group = engine.state.slots[warp.slot].group
    item = warp.first_item + engine.lanes_of(warp.active or warp.at_barrier)[0]
    last = engine.code.instructions[warp.pc]
    # Where in its loop a warp is stopped differs from machine to machine, so the loop is named.
    loops = list(_loops_around(engine.launch.kernel, last))
    fix = "look for a loop that cannot end; if the work is only long, raise max_steps"
    doing = f"is still running here after {warp.steps:,} instructions"
    if engine.control.stop is Stop.ENDLESS:
        doing = "can never leave this loop: all that its conditions depend on repeats"
        fix = "check its condition and what should change it; an unsigned value is never below 0"
    if loops and loops[0].polls:
        fix += (
            ". A loop cannot wait for a group that does not fit on the machine beside its own, "
            "or for a lane of its own warp, which stands still until the loop ends"
        )
    yield make_finding(
        FindingKind.STEP_LIMIT,
        loops[0].location if loops else last.location,
        f"{describe_item(engine.launch, group, item)} {doing}, so the launch was stopped",
        1,
        ndrange.global_id(group, item),
        [related_at(loop.location.span, "it is within this loop too") for loop in loops[1:]],
        fix,
    )


class _SourceLoop(NamedTuple):
    location: ir.Location
    polls: bool  # It may be waiting for another work-item.


def _loops_around(kernel: ir.Kernel, instruction: ir.Instruction) -> Iterator[_SourceLoop]:
    """The user's own, innermost first."""
    blocks = {block.label: block for block in kernel.blocks}
    label = next(block.label for block in kernel.blocks if instruction in block.instructions)
    loop = FlowGraph(kernel.blocks).innermost_loops.get(label)
    while loop:
        location = blocks[loop.latch].terminator.location
        body = [each for member in loop.blocks for each in blocks[member].instructions]
        polls = any(isinstance(each, ir.Access) and each.polls for each in body)
        if not location.builtin:
            yield _SourceLoop(location, polls)
        loop = loop.parent

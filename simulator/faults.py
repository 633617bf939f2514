"""Findings for what the engine itself notices, which it does even with checks off."""

from collections.abc import Iterator

import numpy as np

from simtlab.frontend import ir
from simtlab.frontend.types import AddressSpace, ArrayType
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.memory import Region
from simtlab.simulator.engine.pointers import ADDRESS_GUARD, allocation_of, offset_of
from simtlab.simulator.engine.state import FaultKind, Row
from simtlab.simulator.findings import call_path, make_finding, related_at
from simtlab.simulator.naming import name_cell
from simtlab.simulator.results import Finding, FindingKind


def engine_findings(engine: Engine) -> Iterator[Finding]:
    faults = engine.state.faults
    for pc, kind in np.argwhere(faults["count"]):
        instruction, fault = engine.code.instructions[pc], faults[pc, kind]
        if kind == FaultKind.BARRIER_DIVERGENCE:
            yield _divergent_barrier(engine, instruction, fault)
        else:
            yield _bad_access(engine, instruction, fault, FaultKind(kind))
    if engine.control["exhausted_warp"] >= 0:
        yield _step_limit(engine, engine.state.warps[engine.control["exhausted_warp"]])


def _bad_access(engine: Engine, access: ir.Instruction, fault: Row, kind: FaultKind) -> Finding:
    ndrange = engine.launch.ndrange
    pointer, size = int(fault["pointer"]), int(fault["size"])
    number = allocation_of(pointer, len(engine.regions))
    region = engine.regions[number]
    who = ndrange.describe_item(fault["group"], fault["item"])
    if isinstance(access, ir.Access):
        action = f"{access.text}: {who} {'reads' if isinstance(access, ir.Load) else 'writes'}"
    else:
        action = f"the copy that {who} starts reaches"

    fix = None
    if size == 0:
        message = f"the copy that {who} starts has an impossible size, width or stride"
    elif number == 0 and abs(pointer) < ADDRESS_GUARD * 1024:
        message = f"{action} address {pointer:#x}, through a null or made-up pointer"
    elif number == 0:
        message = f"{action} address {pointer % 2**64:#x}, which is in no buffer or array"
    elif kind is FaultKind.READONLY_WRITE:
        message = f"{action} {name_cell(region, offset_of(pointer), size)}, which is read-only"
        if region.space is not AddressSpace.CONSTANT:
            fix = f"write to another buffer, or pass {region.name} as a writable one"
    else:
        message = f"{action} {_describe_overrun(region, offset_of(pointer), size)}"
    declared = region.declared
    return make_finding(
        FindingKind[kind.name],
        access.location,
        message,
        fault["count"],
        ndrange.global_id(fault["group"], fault["item"]),
        [related_at(declared, f"{region.name} is declared here")] if declared else [],
        fix,
    )


def _describe_overrun(region: Region, offset: int, size: int) -> str:
    cell = name_cell(region, offset, size)
    if 0 <= offset < region.size:
        cell = f"{size} bytes from {cell}"
    extent = f"{region.size:,} bytes"
    if isinstance(region.ctype, ArrayType):
        extent = f"{region.ctype}, {extent}"
    return f"{cell}, {'before the start' if offset < 0 else 'past the end'} of {region.name} ({extent})"


def _divergent_barrier(engine: Engine, barrier: ir.Instruction, fault: Row) -> Finding:
    ndrange = engine.launch.ndrange
    absentee = ndrange.describe_item(fault["group"], fault["item"])
    other = engine.code.instructions[fault["other_pc"]]
    if isinstance(other, ir.Barrier):
        instead, note = "waits at another", f"{absentee} waits here instead"
    else:
        instead, note = "has left the kernel", f"{absentee} leaves here"
    return make_finding(
        FindingKind.BARRIER_DIVERGENCE,
        barrier.location,
        f"only {fault['arrived_items']} of the group's {ndrange.group_size} work-items reach this "
        f"{barrier.location.builtin or 'barrier'}; {absentee} {instead}",
        fault["count"],
        ndrange.global_id(fault["group"], fault["item"]),
        [related_at(other.location.span, note), *call_path(other.location)],
        "move it out of any branch or loop whose condition differs between work-items",
    )


def _step_limit(engine: Engine, warp: Row) -> Finding:
    ndrange = engine.launch.ndrange
    group = engine.state.slots[warp["slot"]]["group"]
    item = warp["first_item"] + engine.lanes_of(warp["active"] or warp["at_barrier"])[0]
    return make_finding(
        FindingKind.STEP_LIMIT,
        engine.code.instructions[warp["pc"]].location,
        f"{ndrange.describe_item(group, item)} is still running here after {warp['steps']:,} "
        "instructions, so the launch was stopped",
        1,
        ndrange.global_id(group, item),
        fix="look for a loop that cannot end; if the work is only long, raise max_steps",
    )

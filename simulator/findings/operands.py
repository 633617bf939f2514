"""Findings that one record is enough for. `_WORDINGS` has the kind and the words of each."""

from collections.abc import Iterable, Iterator

from simtlab import ir
from simtlab.simulator.checks.records import Problem
from simtlab.simulator.checks.samplers import sampler_fault
from simtlab.simulator.findings.making import related_at
from simtlab.simulator.findings.observations import Observation
from simtlab.simulator.naming import (
    describe_access,
    describe_place,
    name_overrun,
    spelling,
    verb_of,
)
from simtlab.simulator.results import Finding, FindingKind


def explain_operands(observations: Iterable[Observation]) -> Iterator[Finding]:
    for seen in sorted(observations, key=lambda each: each.actor.pc):
        if seen.problem in _WORDINGS:
            kind, wording = _WORDINGS[seen.problem]
            if seen.is_selected(kind):
                message, fix = wording(seen)
                region = seen.region
                notes = (
                    [related_at(region.declared, f"{region.name} is declared here")]
                    if region.declared and kind is not FindingKind.MISALIGNED
                    else []
                )
                yield seen.finding(kind, message, fix, *notes)


def _misaligned(seen: Observation) -> tuple[str, str]:
    access = seen.actor.instruction
    if isinstance(access, ir.Transfer):
        message = (
            f"{seen.who} passes {spelling(access)} a pointer to byte "
            f"{seen.offset:,} of {seen.region.name}, and the type needs a "
            f"multiple of {access.alignment}"
        )
        return message, "copy elements of a narrower type"
    assert isinstance(access, ir.Access)
    moved = access.type
    what = describe_access(access, f"{moved.size} bytes at {seen.element(moved.size)}")
    message = (
        f"{seen.who} {what}; that is byte {seen.offset:,} of "
        f"{seen.region.name}, and the type needs a multiple of {access.alignment}"
    )
    if moved.width > 1 and access.alignment >= moved.size:
        helper = f"{'vload' if isinstance(access, ir.Load) else 'vstore'}{moved.width}"
        return message, f"use {helper}, which needs only the alignment of one element"
    return message, f"keep the offset a multiple of {access.alignment} bytes, or copy byte by byte"


def _division_by_zero(seen: Observation) -> tuple[str, str]:
    division = seen.actor.instruction
    assert isinstance(division, ir.Compute)
    is_remainder = division.op in (ir.Op.SREM, ir.Op.UREM)
    action = "takes a remainder by zero" if is_remainder else "divides an integer by zero"
    where = f" in component {seen.row.number}" if division.divisor.type.width > 1 else ""
    message = f"{seen.who} {action}{where}; a device gives any value, and simtlab gives 0"
    return message, "test the divisor first"


def _bad_component(seen: Observation) -> tuple[str, str]:
    instruction = seen.actor.instruction
    verb = "reads" if isinstance(instruction, ir.Extract) else "writes"
    assert isinstance(instruction, ir.Extract | ir.Insert)
    width = instruction.vector.type.width
    message = f"{seen.who} {verb} component {seen.row.number} of a vector that has {width}"
    return message, f"keep the index between 0 and {width - 1}"


def _bad_subscript(seen: Observation) -> tuple[str, str]:
    access, check = seen.actor.instruction, seen.other_actor.instruction
    assert isinstance(access, ir.Access) and isinstance(check, ir.CheckIndex)
    index = seen.row.number
    element = name_overrun(seen.region, seen.offset, access.type.size, index, check.length)
    what = describe_access(access, element) if element else f"{verb_of(access)} {spelling(access)}"
    message = (
        f"{seen.who} {what}, {'before the start' if index < 0 else 'past the end'} of "
        f"`{check.array}`: the subscript is {index}, and dimension {check.dimension + 1} has "
        f"{check.length} elements"
    )
    return (
        message,
        f"keep that subscript between 0 and {check.length - 1}, or make the array larger",
    )


def _use_after_scope(seen: Observation) -> tuple[str, str]:
    access, name = seen.actor.instruction, seen.region.name
    assert isinstance(access, ir.Access)
    what = describe_access(access, seen.element(access.type.size))
    message = f"{seen.who} {what}, but the function that declares {name} has returned"
    return message, f"declare {name} in the caller, and pass its address"


def _write_only_read(seen: Observation) -> tuple[str, str]:
    access, name = seen.actor.instruction, seen.region.name
    size = access.type.size if isinstance(access, ir.Access) else 1
    message = f"{seen.who} {describe_access(access, seen.element(size))}, but {name} is write-only"
    if isinstance(access, ir.Atomic):
        message += ", and an atomic reads it too"
    return message, f"create {name} with CL_MEM_READ_WRITE"


def _image_read_and_written(seen: Observation) -> tuple[str, str]:
    access, other = seen.actor.instruction, seen.other_actor.instruction
    twin, place = (
        seen.engine.regions[seen.row.number].name,
        describe_place(other.location.span, access.location.span),
    )
    message = (
        f"{seen.who} {describe_access(access, seen.region.name)}, and the kernel {verb_of(other)} "
        f"the same image as {twin} {place}; a device's cache for images need not see the writes"
    )
    return message, "write to a separate image"


def _bad_sampler(seen: Observation) -> tuple[str, str]:
    read = seen.actor.instruction
    assert isinstance(read, ir.CheckSampler)
    fault, fix = sampler_fault(read, seen.row.number) or ("", "")
    return f"{seen.who} calls {spelling(read)} with {fault}, so the result is undefined", fix


_WORDINGS = {
    Problem.BAD_SAMPLER: (FindingKind.IMAGE_MISUSE, _bad_sampler),
    Problem.BAD_SUBSCRIPT: (FindingKind.OUT_OF_BOUNDS, _bad_subscript),
    Problem.USE_AFTER_SCOPE: (FindingKind.USE_AFTER_SCOPE, _use_after_scope),
    Problem.WRITEONLY_READ: (FindingKind.WRITEONLY_READ, _write_only_read),
    Problem.IMAGE_READ_AND_WRITTEN: (FindingKind.IMAGE_MISUSE, _image_read_and_written),
    Problem.MISALIGNED: (FindingKind.MISALIGNED, _misaligned),
    Problem.DIVISION_BY_ZERO: (FindingKind.DIVISION_BY_ZERO, _division_by_zero),
    Problem.BAD_COMPONENT: (FindingKind.OUT_OF_BOUNDS, _bad_component),
}

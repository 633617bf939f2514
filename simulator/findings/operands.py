"""Findings that concern one operand of one instruction."""

from collections.abc import Iterable, Iterator

from simtlab import ir
from simtlab.simulator.checks.records import Problem
from simtlab.simulator.findings.observations import Observation
from simtlab.simulator.naming import describe_access, spelling
from simtlab.simulator.results import Finding, FindingKind


def explain_operands(observations: Iterable[Observation]) -> Iterator[Finding]:
    for seen in sorted(observations, key=lambda each: each.actor.pc):
        if seen.problem in _WORDINGS:
            kind, wording = _WORDINGS[seen.problem]
            if seen.is_selected(kind):
                yield seen.finding(kind, *wording(seen))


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


_WORDINGS = {
    Problem.MISALIGNED: (FindingKind.MISALIGNED, _misaligned),
    Problem.DIVISION_BY_ZERO: (FindingKind.DIVISION_BY_ZERO, _division_by_zero),
    Problem.BAD_COMPONENT: (FindingKind.OUT_OF_BOUNDS, _bad_component),
}

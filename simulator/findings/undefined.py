"""Undefined values. The uses of one variable or array make one finding, at the first of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from simtlab import ir
from simtlab.ir.types import AddressSpace, ArrayType, StructType, VectorType
from simtlab.simulator.checks.records import UNDEFINED_USES, Problem
from simtlab.simulator.checks.undefined import Origin
from simtlab.simulator.engine.memory import Region
from simtlab.simulator.findings.making import MOST_FURTHER_PLACES, call_path, related_at
from simtlab.simulator.findings.observations import Observation
from simtlab.simulator.naming import describe_place, innermost_element, spelling
from simtlab.simulator.native import Table
from simtlab.simulator.results import Finding, FindingKind, Related

KIND = FindingKind.UNINITIALIZED


class _Origin(NamedTuple):
    instruction: ir.Instruction  # A declaration, or what met unwritten memory
    allocation: int


def explain_undefined(
    observations: Iterable[Observation], origins: Table[Origin], doubted: Collection[int]
) -> Iterator[Finding]:
    causes: dict[object, list[tuple[Observation, _Origin | None]]] = defaultdict(list)
    for use in observations:
        if use.problem not in UNDEFINED_USES:
            continue
        row = origins[use.row.partner]
        origin = _Origin(use.engine.code.instructions[row.pc], row.allocation)
        if not row.is_used:
            if not doubted and use.is_selected(KIND):
                causes[None].append((use, None))
        elif origin.allocation not in doubted and use.is_selected(
            KIND, origin.instruction.location
        ):
            region = use.engine.regions[origin.allocation]
            declared = region.declared if origin.allocation else origin.instruction.location.span
            causes[declared, region.name].append((use, origin))
    for uses in causes.values():
        yield _finding(sorted(uses, key=lambda each: (each[0].actor.pc, *each[0].actor[2:])))


def _finding(uses: Sequence[tuple[Observation, _Origin | None]]) -> Finding:
    use, origin = uses[0]
    message, fix = f"{use.who} {_describe_use(use)}", None
    related: list[Related] = []
    if origin:
        source, fix, related = _describe_origin(use, origin)
        message += f"; it comes from {source}"
    spans = dict.fromkeys(each.actor.location.span for each, _ in uses)
    further = list(spans)[1 : 1 + MOST_FURTHER_PLACES]
    related += [
        related_at(span, "an undefined value from there is used here too") for span in further
    ]
    total = use._replace(times=sum(each.times for each, _ in uses))
    return total.finding(KIND, message, fix, *related)


def _describe_use(use: Observation) -> str:
    instruction = use.actor.instruction
    builtin = instruction.location.builtin
    match use.problem:
        case Problem.UNDEFINED_DECISION if isinstance(instruction, ir.Branch):
            return "branches on an undefined value"
        case Problem.UNDEFINED_DECISION:
            return "prints an undefined value"
        case Problem.UNDEFINED_ADDRESS:
            return f"uses an undefined address in {spelling(instruction)}"
        case Problem.UNDEFINED_RESULT if builtin:
            return f"puts an undefined value in global memory with {builtin}"
        case Problem.UNDEFINED_RESULT:
            return f"stores an undefined value in {spelling(instruction)}"
        case Problem.UNDEFINED_MEMBER:
            return f"copies a struct, and so stores an undefined value in {use.element(1)}"
        case Problem.UNDEFINED_DIVISOR:
            return "divides by an undefined value"
        case Problem.UNDEFINED_INDEX:
            return "indexes a vector with an undefined value"
        case _:
            return f"passes an undefined value to {builtin}"


def _describe_origin(use: Observation, origin: _Origin) -> tuple[str, str, list[Related]]:
    """What it is, how to fix it, and the places to show."""
    instruction, here = origin.instruction, use.actor.location.span
    span = instruction.location.span
    if isinstance(instruction, ir.Undefine):
        return _describe_declaration(instruction, describe_place(span, here))
    region = use.engine.regions[origin.allocation]
    if use.allocation == origin.allocation and use.problem is not Problem.UNDEFINED_MEMBER:
        element = use.element(_unit(instruction))
    else:
        is_aggregate = isinstance(region.ctype, ArrayType | StructType | VectorType)
        element = f"{'a part of ' * is_aggregate}{region.name}"
    is_elsewhere = (span.file, span.line) != (here.file, here.line)
    related = [related_at(span, f"{spelling(instruction)} reads {element}")] if is_elsewhere else []
    related += call_path(instruction.location) if related else ()
    if region.declared:
        related.append(related_at(region.declared, f"{region.name} is declared here"))
    if region.buffer:
        fix = f"fill {region.name} before the launch, or write it before it is read"
    elif region.space is AddressSpace.LOCAL:
        fix = f"local memory starts undefined: write all of {region.name} that is read"
    else:
        fix = f"give {region.name} an initialiser, or write every part of it that is read"
    lack = "not fully written" if _may_be_partial(region, instruction) else "never written"
    return f"{element}, which is read {describe_place(span, here)} but was {lack}", fix, related


def _may_be_partial(region: Region, instruction: ir.Instruction) -> bool:
    """Whether the element that is named may have been written through a narrower type."""
    element = innermost_element(region.ctype)
    is_union = isinstance(element, StructType) and element.is_union
    return is_union or element.size < _unit(instruction)


def _describe_declaration(declaration: ir.Undefine, place: str) -> tuple[str, str, list[Related]]:
    name, span = declaration.name, declaration.location.span
    if name.endswith("()"):
        note = related_at(span, f"{name} can end without a value")
        return f"{name}, which ended without `return`", "return a value on every path", [note]
    assert declaration.result
    is_vector = declaration.result.type.width > 1
    return (
        f"{'a component of ' * is_vector}{name}, which is declared {place} and not set before use",
        f"give {name} a value where it is declared, or on every path to here",
        [related_at(span, f"{name} is declared here without a value")],
    )


def _unit(instruction: ir.Instruction) -> int:
    """The size of the element to name. A copy knows nothing of the members that it moves."""
    if isinstance(instruction, ir.Access) and not instruction.is_copy:
        return instruction.type.scalar.bits // 8
    return 1

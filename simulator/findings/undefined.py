"""Undefined values. The uses of one variable or array make one finding, at the first of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from simtlab import ir
from simtlab.ir.spans import Span
from simtlab.ir.types import AddressSpace, ArrayType, StructType, VectorType
from simtlab.simulator.carried import CarriedValue
from simtlab.simulator.checks.records import UNDEFINED_USES, Problem
from simtlab.simulator.checks.undefined import CARRIED, Origin
from simtlab.simulator.engine.regions import Region
from simtlab.simulator.engine.state import FaultKind
from simtlab.simulator.findings.making import MOST_FURTHER_PLACES, call_path, related_at
from simtlab.simulator.findings.observations import Observation
from simtlab.simulator.naming import describe_place, innermost_element, spelling
from simtlab.simulator.native import Table
from simtlab.simulator.results import Finding, FindingKind, Related

KIND = FindingKind.UNINITIALIZED
NOWHERE = Span("", 0, 0)  # From there, every place is named with its file.


class _Source(NamedTuple):
    """Where an undefined value began."""

    words: str
    fix: str | None
    notes: Sequence[Related]
    kernels: tuple[str, ...] = ()  # The earlier ones that have stored it


def explain_undefined(uses: Iterable[Observation], origins: Table[Origin]) -> Iterator[Finding]:
    causes: dict[object, list[Observation]] = defaultdict(list)
    for use in uses:
        origin, regions = origins[use.row.partner], use.engine.regions
        cause: object = origin.allocation
        if origin.is_used and origin.pc != CARRIED:
            region, span = (
                regions[origin.allocation],
                use.engine.code.instructions[origin.pc].location.span,
            )
            cause = region.declared if origin.allocation else span, region.name
        causes[cause].append(use)
    for own in causes.values():
        own.sort(key=lambda each: (each.actor.pc, each.actor.group, each.actor.item))
        yield _finding(
            own, _source(own[0], origins[own[0].row.partner], own[0].actor.location.span)
        )


def reportable_uses(
    observations: Iterable[Observation], origins: Table[Origin], doubted: Collection[int]
) -> Iterator[Observation]:
    """`doubted` has the allocations whose unwritten bytes another finding explains."""
    for use in observations:
        if use.problem not in UNDEFINED_USES:
            continue
        origin, code = origins[use.row.partner], use.engine.code.instructions
        if not origin.is_used or origin.pc == CARRIED:
            if (origin.is_used or not doubted) and use.is_selected(KIND):
                yield use
            continue
        follows_absence = use.engine.state.faults[origin.pc, FaultKind.COLLECTIVE_DIVERGENCE].count
        is_explained = origin.allocation in doubted or follows_absence
        if not is_explained and use.is_selected(KIND, code[origin.pc].location):
            yield use


def carry(store: Observation, origin: Origin) -> CarriedValue:
    """What later launches, and the host, are to know of a value that is left in a buffer."""
    name, source = store.engine.launch.kernel.name, _source(store, origin, NOWHERE)
    words = source.words if source.kernels else f"{source.words}, in kernel '{name}'"
    carried = _Source(
        words, source.fix, source.notes, tuple(dict.fromkeys((*source.kernels, name)))
    )
    message = (
        f"{store.who} {_describe_use(store)}, and the host reads it; {_describe_source(carried)}"
    )
    finding = store.finding(KIND, message, source.fix, *source.notes)
    return CarriedValue(words, source.fix, tuple(source.notes), carried.kernels, finding)


def _finding(uses: Sequence[Observation], source: _Source) -> Finding:
    use = uses[0]
    message = "; ".join(filter(None, [f"{use.who} {_describe_use(use)}", _describe_source(source)]))
    spans = dict.fromkeys(each.actor.location.span for each in uses)
    further = list(spans)[1 : 1 + MOST_FURTHER_PLACES]
    notes = [related_at(span, "an undefined value from there is used here too") for span in further]
    total = use._replace(times=sum(each.times for each in uses))
    return total.finding(KIND, message, source.fix, *source.notes, *notes)


def _describe_source(source: _Source) -> str:
    carriers = " and ".join(f"'{name}'" for name in source.kernels)
    return source.words and f"it comes from {source.words}{carriers and f', by way of {carriers}'}"


def _source(use: Observation, origin: Origin, here: Span) -> _Source:
    """As told to a reader who is at `here`."""
    if not origin.is_used:
        return _Source("", None, ())
    if origin.pc == CARRIED:
        assert use.engine.launch.carried
        value = use.engine.launch.carried[origin.allocation]
        return _Source(value.source, value.fix, value.notes, value.kernels)
    instruction = use.engine.code.instructions[origin.pc]
    place = describe_place(instruction.location.span, here)
    if isinstance(instruction, ir.Undefine):
        return _Source(*_describe_declaration(instruction, place))
    if isinstance(instruction, ir.ReadLane):
        name = instruction.location.builtin or "shuffle"
        note = related_at(instruction.location.span, f"{name} names a lane that takes no part")
        fix = "name only lanes that make the same call, or leave the result unused"
        return _Source(
            f"the {name} {place}, which reads a lane that is inactive or absent", fix, [note]
        )
    return _Source(*_describe_read(use, origin, here))


def _describe_use(use: Observation) -> str:
    instruction = use.actor.instruction
    builtin = instruction.location.builtin
    match use.problem:
        case Problem.UNDEFINED_DECISION if isinstance(instruction, ir.Branch):
            return "branches on an undefined value"
        case Problem.UNDEFINED_DECISION if isinstance(instruction, ir.Assert):
            return "asserts something of an undefined value"
        case Problem.UNDEFINED_DECISION:
            return "prints an undefined value"
        case Problem.UNDEFINED_ADDRESS:
            return f"uses an undefined address in {spelling(instruction)}"
        case Problem.UNDEFINED_RESULT | Problem.KEPT_RESULT if builtin:
            return f"puts an undefined value in global memory with {builtin}"
        case Problem.UNDEFINED_RESULT | Problem.KEPT_RESULT:
            return f"stores an undefined value in {spelling(instruction)}"
        case Problem.UNDEFINED_MEMBER | Problem.KEPT_MEMBER:
            return f"copies a struct, and so stores an undefined value in {use.element(1)}"
        case Problem.UNDEFINED_DIVISOR:
            return "divides by an undefined value"
        case Problem.UNDEFINED_INDEX:
            return "indexes a vector with an undefined value"
        case _:
            return f"passes an undefined value to {builtin}"


def _describe_read(use: Observation, origin: Origin, here: Span) -> tuple[str, str, list[Related]]:
    """What it is, how to fix it, and the places to show."""
    instruction = use.engine.code.instructions[origin.pc]
    span = instruction.location.span
    region = use.engine.regions[origin.allocation]
    is_member, access = use.problem in (Problem.UNDEFINED_MEMBER, Problem.KEPT_MEMBER), None
    if use.allocation == origin.allocation and not is_member:
        element = use.element(_unit(instruction))
        access = use.access_by(use.actor._replace(pc=origin.pc, instruction=instruction))
    else:
        is_aggregate = isinstance(region.ctype, ArrayType | StructType | VectorType)
        element = f"{'a part of ' * is_aggregate}{region.name}"
    is_elsewhere = (span.file, span.line) != (here.file, here.line)
    related = (
        [related_at(span, f"{spelling(instruction)} reads {element}", access)]
        if is_elsewhere
        else []
    )
    related += call_path(instruction.location) if related else ()
    if region.declared:
        related.append(related_at(region.declared, f"{region.name} is declared here"))
    if region.buffer:
        fix = f"fill {region.name} before the launch, or write it before it is read"
    elif region.space is AddressSpace.LOCAL:
        fix = (
            f"{use.words.memory(region.space)} starts undefined: write all of {region.name} that "
            "is read"
        )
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

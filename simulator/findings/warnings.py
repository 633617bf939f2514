"""Code that the language leaves undefined, but that commonly works."""

from collections.abc import Iterable, Iterator

from simtlab import ir
from simtlab.ir.points_to import PointsTo
from simtlab.simulator.checks.records import Problem
from simtlab.simulator.engine.handlers.jobs import RangeCheck, range_check
from simtlab.simulator.findings.making import related_at
from simtlab.simulator.findings.observations import Observation
from simtlab.simulator.naming import describe_access, describe_place, spelling, verb_of
from simtlab.simulator.results import Finding, WarningKind

_OPERATIONS = {ir.Op.ADD: "sum", ir.Op.SUB: "difference", ir.Op.MUL: "product"}


def explain_warnings(observations: Iterable[Observation]) -> Iterator[Finding]:
    """A value that is out of range, or a pair of pointers, is reported where it is first met."""
    causes: set[object] = set()
    for seen in sorted(observations, key=lambda each: each.actor.pc):
        if seen.problem is Problem.OUT_OF_RANGE:
            span = seen.actor.location.span
            is_infinite = _range_check(seen) is RangeCheck.FINITE_RESULT
            cause: object = "not finite" if is_infinite else (span.file, span.line)
            if seen.is_selected(WarningKind.OVERFLOW) and cause not in causes:
                causes.add(cause)
                yield seen.finding(WarningKind.OVERFLOW, *_out_of_range(seen))
        elif seen.problem in (Problem.RESTRICT_ALIASED, Problem.TYPE_PUNNED):
            cause = seen.problem, seen.allocation
            if (
                seen.is_selected(WarningKind.ALIASING, seen.other_actor.location)
                and cause not in causes
            ):
                causes.add(cause)
                yield _aliasing(seen)


def _range_check(seen: Observation) -> RangeCheck | None:
    return range_check(seen.engine.launch.kernel, seen.actor.instruction)


def _out_of_range(seen: Observation) -> tuple[str, str]:
    instruction, check = seen.actor.instruction, _range_check(seen)
    assert isinstance(instruction, ir.Compute) and instruction.result
    bits = instruction.result.type.scalar.bits
    if check is RangeCheck.SIGNED_OVERFLOW:
        message = (
            f"{seen.who} computes a {_OPERATIONS.get(instruction.op, 'product')} that overflows a "
            f"signed {bits}-bit integer"
        )
        return (
            f"{message}; it wraps here, but a compiler may assume that it cannot happen",
            "use an unsigned type, which wraps, or a wider one",
        )
    if check is RangeCheck.FITS_RESULT:
        kind = "a signed" if instruction.op is ir.Op.FLOAT_TO_SIGNED else "an unsigned"
        message = f"{seen.who} converts to {kind} {bits}-bit integer a value that it cannot hold"
        return (
            f"{message}; it saturates here, but devices differ",
            "clamp the value first, or use a saturating conversion",
        )
    if check is RangeCheck.FINITE_RESULT:
        message = (
            f"{seen.who} computes an infinity or a NaN, which the build options promise never "
            "occurs"
        )
        return (
            message,
            "avoid the value, or build without -cl-finite-math-only and -cl-fast-relaxed-math",
        )
    message = f"{seen.who} passes {spelling(instruction)} a factor of more than 24 bits"
    return f"{message}, for which devices differ", "multiply with `*`"


def _aliasing(seen: Observation) -> Finding:
    access, other = seen.actor.instruction, seen.other_actor.instruction
    assert isinstance(access, ir.Access) and isinstance(other, ir.Access)
    element = seen.element(min(access.type.size, other.type.size))
    place = describe_place(other.location.span, access.location.span)
    message = f"{seen.who} {describe_access(access, element)}"
    note = related_at(other.location.span, f"{spelling(other)} {verb_of(other)} it")
    if seen.problem is Problem.TYPE_PUNNED:
        message += (
            f" as {_type_name(access.type)}, but stored it {place} as {_type_name(other.type)}; a "
            "compiler may assume that the two differ, and read the old contents"
        )
        fix = "use one type for both, or reinterpret the value instead of the pointer"
        return seen.finding(WarningKind.ALIASING, message, fix, note)
    kernel, points_to = seen.engine.launch.kernel, PointsTo(seen.engine.launch.kernel)
    targets = points_to.targets(access.pointer) | points_to.targets(other.pointer)
    first, second = (each for each in kernel.parameters if each.register in targets)
    restricted = first if first.is_restrict else second
    message += (
        f", and {spelling(other)} {verb_of(other)} it {place}: {first.name} and {second.name} "
        f"point to the same memory, although {restricted.name} is restrict"
    )
    declared = related_at(restricted.declared, f"{restricted.name} is declared restrict here")
    return seen.finding(
        WarningKind.ALIASING, message, "pass separate buffers, or remove restrict", note, declared
    )


def _type_name(moved: ir.Type) -> str:
    return f"a {moved.scalar.bits}-bit {'float' if moved.scalar.is_float else 'integer'}"

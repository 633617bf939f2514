"""The likely fix for a data race."""

import numpy as np

from simtlab import ir
from simtlab.ir.types import AddressSpace
from simtlab.simulator.checks.records import Problem
from simtlab.simulator.checks.steps import Step
from simtlab.simulator.engine.state import Instruction, Kind
from simtlab.simulator.findings.observations import Observation
from simtlab.simulator.naming import describe_place
from simtlab.simulator.native import Table, column


def suggest_fix(race: Observation, steps: Table[Step]) -> str:
    """The race's first actor writes."""
    write, other, words = race.actor.instruction, race.other_actor.instruction, race.words
    space = AddressSpace.LOCAL if race.region.space is AddressSpace.LOCAL else AddressSpace.GLOBAL
    is_in_group = race.problem is Problem.RACE_IN_GROUP
    if isinstance(write, ir.Atomic) and isinstance(other, ir.Atomic):
        return (
            "give both atomics a scope that holds the whole "
            f"{words.group if is_in_group else 'device'}"
        )
    if (barrier := barrier_between(race)) and words.fence_flags:
        place = describe_place(barrier.location.span, write.location.span)
        return f"add {words.fence_flags[space]} to the flags of the barrier {place}"
    if write.location.span == other.location.span and race.other_actor.writes:
        fix = f"let only one {words.item} write it, or give each its own element"
        if isinstance(write, ir.Transfer):
            fix = "give each copy a range of its own"
    elif _judges_swap(write, other):
        return "judge the swap by the value that it returns, since memory may have changed again"
    elif isinstance(write, ir.Atomic) and isinstance(other, ir.Load) and not is_in_group:
        fix = f"read it in a later launch, or poll it with an atomic such as {words.atomic_read}"
    elif _is_update(write, other):
        fix = f"update it with an atomic function, or give each {words.item} its own element"
    elif is_in_group:
        fix = _place_barrier(race, words.call(words.barrier, space))
        lanes = race.engine.launch.machine.lanes
        if words.warp_barrier and race.actor.item // lanes == race.other_actor.item // lanes:
            fix += (
                f"; a warp need not run in lock step, but within one {words.warp_barrier} is enough"
            )
        elif isinstance(write, ir.Access) and write.is_volatile:
            fix += "; volatile and the lock step of a warp do not replace it"
    else:
        fix = (
            f"no barrier orders two {words.short_group}s: write to a separate buffer, or use two "
            "launches"
        )
    is_plain = not (isinstance(write, ir.Atomic) or isinstance(other, ir.Atomic))
    return fix + _hint_about_atomics(race, space, steps) * is_plain


def _hint_about_atomics(race: Observation, space: AddressSpace, steps: Table[Step]) -> str:
    is_legacy, words = column(steps, Step.is_legacy), race.words
    if race.row.is_from_rerun:
        return "; an atomic orders them only if the second waits for the first"
    if (column(steps, Step.is_atomic) & ~is_legacy).any():
        return (
            "; if an atomic hands it over, one side must release and the other acquire, in scopes "
            "that hold both"
        )
    if (column(steps, Step.acquires) & is_legacy).any():
        return (
            f"; if a lock or ticket guards it, call {words.call(words.fence, space)} before "
            "passing that on"
        )
    return ""


def barrier_between(race: Observation) -> ir.Barrier | None:
    """One of the user's that lacks the flag for the race's address space."""
    barrier = race.engine.code.instructions[race.row.barrier] if race.row.barrier >= 0 else None
    return barrier if isinstance(barrier, ir.Barrier) and not barrier.is_implicit else None


def _judges_swap(write: ir.Instruction, read: ir.Instruction) -> bool:
    is_swap = isinstance(write, ir.Atomic) and write.op is ir.AtomicOp.COMPARE_EXCHANGE
    return (
        is_swap
        and isinstance(read, ir.Load)
        and 0 <= read.location.span.line - write.location.span.line <= 1
    )


def _is_update(write: ir.Instruction, read: ir.Instruction) -> bool:
    """As in `sum[0] += x`."""
    if not (isinstance(write, ir.Store) and isinstance(read, ir.Load)):
        return False
    return write.text == read.text and write.location.span.line == read.location.span.line


def _place_barrier(race: Observation, barrier: str) -> str:
    first, last = sorted((race.actor, race.other_actor), key=lambda actor: actor.pc)
    code = race.engine.state.instructions
    loop = _loop_around(code, first.pc, last.pc)
    last_line = last.location.span.line
    if loop.size and _has_barrier(code[first.pc : last.pc]):
        return f"put {barrier} after line {last_line}, before the loop's next round begins"
    if first.location.span.line != last_line:
        rounds = "; they may be in different rounds of the loop" if loop.size else ""
        return f"put {barrier} between the two, where every {race.words.item} reaches it{rounds}"
    if loop.size and not _has_barrier(loop):
        return f"end each round of the loop with {barrier}"
    return f"read into a variable first, and put {barrier} before the write"


def _loop_around(code: Table[Instruction], first: int, last: int) -> Table[Instruction]:
    """The instructions of the innermost loop that holds both pcs, or none."""
    kinds, targets = column(code, Instruction.kind), column(code, Instruction.target)
    is_branch = kinds == Kind.BRANCH
    targets = np.where(
        is_branch, np.minimum(targets, column(code, Instruction.other_target)), targets
    )
    goes_back = (is_branch | (kinds == Kind.JUMP)) & (targets <= first)
    ends = last + np.flatnonzero(goes_back[last:])
    return code[targets[ends[0]] : ends[0]] if ends.size else code[:0]


def _has_barrier(code: Table[Instruction]) -> bool:
    return Kind.BARRIER in column(code, Instruction.kind)

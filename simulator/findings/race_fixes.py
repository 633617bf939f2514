"""The likely fix for a data race."""

import numpy as np

from simtlab import ir
from simtlab.ir.types import AddressSpace
from simtlab.simulator.checks.records import Problem
from simtlab.simulator.engine.state import Instruction, Kind
from simtlab.simulator.findings.observations import Observation
from simtlab.simulator.native import Table, column


def suggest_fix(race: Observation, has_acquirers: bool) -> str:
    """The race's first actor writes."""
    write, other = race.actor.instruction, race.other_actor.instruction
    flag = f"CLK_{'LOCAL' if race.region.space is AddressSpace.LOCAL else 'GLOBAL'}_MEM_FENCE"
    is_in_group = race.problem is Problem.RACE_IN_GROUP
    if is_in_group and race.row.is_past_barrier:
        return f"add {flag} to the flags of that barrier"
    if write.location.span == other.location.span and race.other_actor.writes:
        fix = "let only one work-item write it, or give each its own element"
        if isinstance(write, ir.Transfer):
            fix = "give each copy a range of its own"
    elif isinstance(write, ir.Atomic) and isinstance(other, ir.Load) and not is_in_group:
        fix = "read it in a later launch, or poll it with an atomic such as atomic_or(p, 0)"
    elif _is_update(write, other):
        fix = "update it with an atomic function, or give each work-item its own element"
    elif is_in_group:
        fix = _place_barrier(race, f"barrier({flag})")
        if isinstance(write, ir.Access) and write.is_volatile:
            fix += "; volatile and the lock step of a warp do not replace it"
    else:
        fix = "no barrier orders two groups: write to a separate buffer, or use two launches"
    if has_acquirers and not (isinstance(write, ir.Atomic) or isinstance(other, ir.Atomic)):
        fix += f"; if a lock or ticket guards it, call mem_fence({flag}) before passing that on"
    return fix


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
        return f"put {barrier} between the two, where every work-item reaches it{rounds}"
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

"""Joins copies into machine blocks. A short `if` is predicated, and so ends no block."""

from collections.abc import Sequence

from simtlab import ir
from simtlab.ir.types import AddressSpace
from simtlab.simulator.machine import Machine
from simtlab.simulator.timing.plan import costs
from simtlab.simulator.timing.plan.code import FREE, Block, Copy, Kind, Node

# The model holds the addresses of a whole block for each warp. Global ones take more room.
MOST_ACCESSES, MOST_GLOBAL_ACCESSES = 160, 112


def form_blocks(copies: Sequence[Copy], machine: Machine) -> list[Block]:
    for index, copy in enumerate(copies):
        copy.index = index
    blocks: list[Block] = []
    while (first := blocks[-1].copies[-1].index + 1 if blocks else 0) < len(copies):
        blocks.append(Block(list(copies[first : _end_of_block(copies, first, machine)])))
    for block in blocks:
        for copy in block.copies:
            _lower_phis(copy, copy is block.copies[0], machine)
        _add_jump(block.copies[-1])
    return blocks


def _end_of_block(copies: Sequence[Copy], first: int, machine: Machine) -> int:
    end, accesses, global_accesses = first, 0, 0
    while end < len(copies):
        copy = copies[end]
        is_entered = all(first <= each.index < end for each in copy.predecessors)
        is_full = accesses >= MOST_ACCESSES or global_accesses >= MOST_GLOBAL_ACCESSES
        if end > first and (is_full or not (is_entered and copy.predecessors)):
            break
        arms = _predicable_arms(copies, copy, machine)
        _predicate(copy, arms)
        places = [node.place for each in (copy, *arms) for node in each.nodes if node.place]
        accesses += len(places)
        global_accesses += sum(each.space is not AddressSpace.LOCAL for each in places)
        end += 1 + len(arms)
        if copy.end or (not arms and _targets(copy) != [end]):
            break
    return end


def _targets(copy: Copy) -> list[int]:
    return [each.index for each in copy.successors if each]


def _predicable_arms(copies: Sequence[Copy], branching: Copy, machine: Machine) -> list[Copy]:
    """The copies between a branch and the place where its ways meet, if they are few and plain."""
    targets = _targets(branching)
    if not machine.predicated_instructions or len(targets) < 2 or min(targets) <= branching.index:
        return []
    arms: list[Copy] = []
    size, join = 0, max(targets)
    while (index := branching.index + 1 + len(arms)) < join:
        arm, targets = copies[index], _targets(copies[index])
        is_entered = all(branching.index <= each.index < index for each in arm.predecessors)
        stops = arm.leaves_like or (arm.end and len(targets) < 2)
        size += sum(1 if node.place else node.cost.instructions for node in arm.nodes)
        if stops or not is_entered or min(targets, default=0) <= index:
            return []
        if size > machine.predicated_instructions or any(node.cost.stalls for node in arm.nodes):
            return []
        arms.append(arm)
        join = max(join, *targets)
    return arms


def _predicate(branching: Copy, arms: list[Copy]) -> None:
    for copy in (branching, *arms) if arms else ():
        if copy is not branching:
            way = copy.predecessors[-1]
            copy.guard = way.condition or way.guard
        if copy.end:
            copy.condition, copy.end = copy.end.sources[0], None
        for node in copy.nodes:
            if copy.guard and node.place and copy.guard not in node.sources:
                node.sources.append(copy.guard)


def _lower_phis(copy: Copy, starts_block: bool, machine: Machine) -> None:
    """Within a block, a choice is an instruction. Between blocks, each way moves its value in."""
    if starts_block:
        for phi in copy.phis:
            for way, value in phi.inputs:
                pc = way.pcs[-1] if way.pcs else min(way.pcs.start, phi.pc)
                move = Node(Kind.MOVE, pc, None, [value] if value else [], way)
                move.phi, move.is_live = phi, True
                way.nodes.append(move)
        return
    for phi in copy.phis:
        values = [value for _, value in phi.inputs]
        ways = [way.condition or way.guard for way, _ in phi.inputs]
        phi.kind, phi.name, phi.inputs = Kind.COMPUTE, "select", ()
        phi.sources = [*dict.fromkeys(each for each in (*values, *ways) if each)]
        # A predicated instruction can write the result itself.
        is_free = all(values) and any(each and each.copy.guard for each in values)
        phi.cost = FREE if is_free else costs.operation_cost(ir.Op.SELECT, ir.I32, False, machine)
    copy.nodes[:0], copy.phis = copy.phis, []


def _add_jump(last: Copy) -> None:
    targets = _targets(last)
    if not (last.end or last.guard) and targets and targets != [last.index + 1]:
        last.end = Node(Kind.BRANCH, last.pcs[-1] if last.pcs else last.pcs.start, None, [], last)
        last.end.name, last.end.is_live = "jump", True

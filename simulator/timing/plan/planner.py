"""The stages that make a plan, in order."""

from typing import NamedTuple

from simtlab import ir
from simtlab.simulator.machine import Machine
from simtlab.simulator.timing.plan import costs
from simtlab.simulator.timing.plan.blocks import form_blocks
from simtlab.simulator.timing.plan.code import Block, Kind, resolve
from simtlab.simulator.timing.plan.merging import merge_accesses
from simtlab.simulator.timing.plan.registers import Allocation, allocate
from simtlab.simulator.timing.plan.scheduling import registers_for, schedule
from simtlab.simulator.timing.plan.selection import select_instructions
from simtlab.simulator.timing.plan.source import Source
from simtlab.simulator.timing.plan.unrolling import Unrolled, unroll

# The remainder of a large inner loop is written out, and keeps its addresses across outer trips.
REMAINDER_REGISTERS = 8


class Plan(NamedTuple):
    source: Source
    machine: Machine
    unrolled: Unrolled
    blocks: list[Block]
    allocation: Allocation


def register_limit(machine: Machine, group_size: int) -> int:
    """The most for a work-item, with which a group of that size still fits a core. 0 for any."""
    if not machine.registers:
        return machine.max_registers
    warps = min(machine.warps, -(-group_size // machine.lanes))
    fitting = max(1, registers_for(machine, -(-warps // machine.schedulers)))
    return min(fitting, machine.max_registers or fitting)


def make_plan(kernel: ir.Kernel, machine: Machine, most_registers: int) -> Plan:
    source = Source(kernel)
    unrolled = unroll(source, machine)
    memory = unrolled.memory
    select_instructions(unrolled.copies, source, machine)
    blocks = form_blocks(unrolled.copies, machine)
    for block in blocks:
        if machine.reuses_loads:
            memory.drop_overwritten_stores(block.copies)
        if machine.merges_accesses:
            merge_accesses(block, memory)
    for block in blocks:
        _list_nodes(block)
    indexed = sum(array.ctype.size for array in memory.arrays.indexed - memory.arrays.in_memory)
    scratch = max((node.cost.scratch for block in blocks for node in block.nodes), default=0)
    remainders = sum(
        1
        for loop in unrolled.loops
        if loop.parent and loop.preheader.end and loop.unroll <= machine.unroll_large
    )
    scratch += REMAINDER_REGISTERS * min(2, remainders)
    fixed = machine.reserved_registers + indexed // costs.word_bytes(machine) + scratch
    aim = schedule(blocks, memory, fixed, most_registers) if machine.reorders else 0
    allocation = allocate(blocks, machine, fixed, most_registers)
    registers = max(machine.min_registers, min(allocation.registers, aim or allocation.registers))
    return Plan(source, machine, unrolled, blocks, allocation._replace(registers=registers))


def _list_nodes(block: Block) -> None:
    """In the source's order, but with the moves to other blocks at the end."""
    nodes = [node for copy in block.copies for node in copy.nodes]
    block.nodes = sorted(nodes, key=lambda node: node.kind is Kind.MOVE)
    if end := block.copies[-1].end:
        end.is_live = True
        block.nodes.append(end)
    for node in block.nodes:
        node.sources = [*dict.fromkeys(map(resolve, node.sources))]

"""Decides which threads each `__syncthreads()` waits for.

A thread that has left by a `return` holds nobody up, so `if (i >= n) return;` may come before a
barrier. But a barrier under a condition that differs among threads is undefined, even if those
that go around it happen to finish soon after.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from simtlab import ir
from simtlab.ir.flow import FlowGraph, reachable, varying_registers

_WORK = (ir.Access, ir.Branch, ir.Barrier, ir.Collective, ir.Print)


class SettledKernels(Mapping[str, ir.Kernel]):
    """Gives kernels CUDA's rules for waiting. `returning` names those with an early `return`."""

    def __init__(self, kernels: Mapping[str, ir.Kernel], returning: Collection[str]) -> None:
        self._given = kernels
        self._returning = returning
        self._settled: dict[str, ir.Kernel] = {}

    def __getitem__(self, name: str) -> ir.Kernel:
        if name not in self._settled:
            kernel = replace(self._given[name], has_independent_lanes=True)
            self._settled[name] = _excuse_returned(kernel) if name in self._returning else kernel
        return self._settled[name]

    def __contains__(self, name: object) -> bool:
        return name in self._given

    def __iter__(self) -> Iterator[str]:
        return iter(self._given)

    def __len__(self) -> int:
        return len(self._given)


def _excuse_returned(kernel: ir.Kernel) -> ir.Kernel:
    excusing = _blocks_with(kernel, ir.Barrier)
    if not excusing:
        return kernel
    excusing -= _bypassed(kernel, excusing)

    def settle(each: ir.Instruction) -> ir.Instruction:
        if isinstance(each, ir.Barrier):
            return replace(each, attendance=ir.Attendance.UNFINISHED)
        return each

    blocks = (
        block._replace(instructions=tuple(map(settle, block.instructions)))
        if block.label in excusing
        else block
        for block in kernel.blocks
    )
    return replace(kernel, blocks=tuple(blocks))


def _bypassed(kernel: ir.Kernel, barriers: set[int]) -> set[int]:
    """Those that some threads can go around, to carry on with the work that follows."""
    graph = FlowGraph(kernel.blocks)
    varying, working = varying_registers(kernel.blocks, graph), _blocks_with(kernel, *_WORK)
    bypassed = set()
    for block in kernel.blocks:
        if isinstance(branch := block.terminator, ir.Branch) and branch.condition in varying:
            first, second = (
                reachable([arm], graph.successors, block.label) for arm in branch.targets
            )
            for barrier in barriers & (first ^ second):
                if first & second & working & reachable([barrier], graph.successors, block.label):
                    bypassed.add(barrier)
    return bypassed


def _blocks_with(kernel: ir.Kernel, *kinds: type[ir.Instruction]) -> set[int]:
    return {b.label for b in kernel.blocks if any(isinstance(i, kinds) for i in b.instructions)}

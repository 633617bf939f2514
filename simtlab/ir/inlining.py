"""Replaces each Call with a copy of its function, in the same place among the blocks.

Calls may nest to any depth, so generators stand in for recursion: one yields another to have it
run first.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import NamedTuple

from simtlab import ir
from simtlab.base.errors import CompileError
from simtlab.ir.editing import rebuild
from simtlab.ir.spans import Span
from simtlab.ir.types import AddressSpace

MAX_INSTRUCTIONS = 4_000_000  # In a kernel, with every call inlined

Steps = Iterator["Steps"]


def inline_calls(kernel: ir.Kernel, *, copy_allocations: bool = False) -> ir.Kernel:
    """The result also lists every allocation that it reaches.

    Copies of a function share its allocations, unless `copy_allocations` is set.
    """
    summaries: dict[ir.Function, _Summary | None] = {}
    _run(_summarise(ir.Function(ir.Frame(kernel.name), (), kernel.blocks), summaries))
    if len(summaries) > 1:
        inliner = _Inliner(kernel, summaries, copy_allocations)
        _run(inliner.place(kernel.blocks))
        kernel = replace(kernel, blocks=tuple(inliner.blocks), variables=tuple(inliner.variables))
    return replace(kernel, allocations=_reached_allocations(kernel))


def _run(steps: Steps) -> None:
    stack = [steps]
    while stack:
        if inner := next(stack[-1], None):
            stack.append(inner)
        else:
            stack.pop()


class _Summary(NamedTuple):
    size: int  # Instructions, with calls inlined
    may_store_pointers: bool  # It or a callee turns one into an integer.
    assigned: set[ir.Register | None]
    returns: list[ir.Return]


def _summarise(function: ir.Function, summaries: dict[ir.Function, _Summary | None]) -> Steps:
    summaries[function] = None  # Until it is done, so that recursion shows
    size, may_store_pointers, returns = 0, False, []
    assigned: set[ir.Register | None] = set()
    to_integer = ir.Op.POINTER_TO_INTEGER
    for instruction in chain.from_iterable(block.instructions for block in function.blocks):
        size += 1
        assigned.add(instruction.result)
        if isinstance(instruction, ir.Compute):
            may_store_pointers |= instruction.op is to_integer
        elif isinstance(instruction, ir.Store):  # The importer converts its pointers later.
            may_store_pointers |= instruction.type == ir.PTR
        elif isinstance(instruction, ir.Return):
            returns.append(instruction)
        elif isinstance(instruction, ir.Call):
            callee, span = instruction.callee, instruction.location.span
            if callee not in summaries:
                yield _summarise(callee, summaries)
            if (inner := summaries[callee]) is None:
                raise _error(
                    span, f"'{callee.frame.function}' is recursive, which is not supported"
                )
            size += inner.size
            may_store_pointers |= inner.may_store_pointers
            assigned.update(instruction.results)
            if size > MAX_INSTRUCTIONS:
                limit = f"more than the limit of {MAX_INSTRUCTIONS:,} instructions"
                raise _error(span, f"with calls inlined, '{function.frame.function}' has {limit}")
    summaries[function] = _Summary(size, may_store_pointers, assigned, returns)


def _error(span: Span, message: str) -> CompileError:
    return CompileError(message, span.file, span.line, span.column)


class _Copy:
    """What a function's registers, allocations, labels and locations become at one call."""

    def __init__(self, call: ir.Call, labels: dict[int, int], exit: int) -> None:
        self.call = call
        self.labels = labels
        self.exit = exit
        self.values: dict[ir.Register, ir.Operand] = {}
        self.allocations: dict[ir.Allocation, ir.Allocation] = {}
        self._frames: dict[ir.Frame, ir.Frame] = {}

    def operand(self, operand: ir.Operand) -> ir.Operand:
        if isinstance(operand, ir.Register):
            if operand not in self.values:
                self.values[operand] = ir.Register(operand.type, operand.name)
            return self.values[operand]
        if isinstance(operand, ir.Address) and operand.allocation in self.allocations:
            return ir.Address(self.allocations[operand.allocation], operand.offset)
        return operand

    def register(self, register: ir.Register) -> ir.Register:
        renamed = self.operand(register)
        assert isinstance(renamed, ir.Register)
        return renamed

    def frame(self, frame: ir.Frame) -> ir.Frame:
        if frame not in self._frames:
            site = self.location(frame.call_site) if frame.call_site else self.call.location
            self._frames[frame] = ir.Frame(frame.function, site)
        return self._frames[frame]

    def location(self, location: ir.Location) -> ir.Location:
        if self.call.callee.is_library:
            return self.call.location
        return ir.Location(location.span, self.frame(location.frame), location.call)

    def instruction(self, original: ir.Instruction) -> ir.Instruction:
        changes: dict[str, object] = {}
        location = self.location(original.location)
        if isinstance(original, ir.Terminator):
            changes["targets"] = tuple(self.labels[target] for target in original.targets)
        elif isinstance(original, ir.Call):
            changes["results"] = tuple(map(self.register, original.results))
        elif isinstance(original, ir.Access) and location.call and self.call.callee.is_library:
            changes["text"] = location.call.text
        result = original.result and self.register(original.result)
        return rebuild(
            original, result, tuple(map(self.operand, original.operands)), location, **changes
        )

    def variable(self, variable: ir.Variable) -> ir.Variable:
        storage = variable.storage
        if isinstance(storage, ir.Register):
            storage = self.register(storage)
        else:
            storage = self.allocations.get(storage, storage)
        return variable._replace(
            storage=storage, frame=variable.frame and self.frame(variable.frame)
        )


class _Inliner:
    def __init__(
        self,
        kernel: ir.Kernel,
        summaries: dict[ir.Function, _Summary | None],
        copy_allocations: bool,
    ) -> None:
        self.blocks: list[ir.Block] = []
        self.variables = list(kernel.variables)
        self._summaries = summaries
        self._copy_allocations = copy_allocations
        self._library_allocations: dict[ir.Allocation, ir.Allocation] = {}
        self._labels = count(max(block.label for block in kernel.blocks) + 1)
        self._open = ir.Block(0, ())
        self._code: list[ir.Instruction] = []

    def place(self, blocks: Sequence[ir.Block], copy: _Copy | None = None) -> Steps:
        """The kernel's own blocks need no copying."""
        for block in blocks:
            self._open = block._replace(label=copy.labels[block.label]) if copy else block
            for original in block.instructions:
                instruction = copy.instruction(original) if copy else original
                if isinstance(instruction, ir.Call):
                    yield self._inline(instruction)
                elif copy and isinstance(instruction, ir.Return):
                    for result, value in zip(copy.call.results, instruction.operands, strict=True):
                        self._move(result, value, instruction.location)
                    self._end(ir.Jump(None, (), instruction.location, (copy.exit,)))
                elif isinstance(instruction, ir.Terminator):
                    self._end(instruction)
                else:
                    self._code.append(instruction)

    def _end(self, terminator: ir.Terminator) -> None:
        if isinstance(terminator, ir.Branch) and isinstance(terminator.condition, ir.Constant):
            target = terminator.targets[0 if terminator.condition.bits[0] else 1]
            terminator = ir.Jump(None, (), terminator.location, (target,))
        self.blocks.append(self._open._replace(instructions=(*self._code, terminator)))
        self._code = []

    def _move(self, register: ir.Register, value: ir.Operand, location: ir.Location) -> None:
        if register is not value:
            self._code.append(ir.Compute(register, (value,), location, ir.Op.MOVE))

    def _inline(self, call: ir.Call) -> Steps:
        function, summary = call.callee, self._summaries[call.callee]
        assert summary
        labels = {block.label: next(self._labels) for block in function.blocks}
        copy = _Copy(call, labels, next(self._labels))
        self._bind_registers(copy, summary)
        copy.allocations = {each: self._allocation(each, call) for each in function.allocations}
        if not function.is_library:
            self.variables += map(copy.variable, function.variables)
        may_leak = summary.may_store_pointers or any(each.type == ir.PTR for each in call.results)
        mortal = copy.allocations.values() if may_leak and not function.is_library else ()

        self._mark(mortal, call, is_alive=True)
        self._end(ir.Jump(None, (), call.location, (labels[function.blocks[0].label],)))
        yield self.place(function.blocks, copy)
        self._open = ir.Block(copy.exit, ())
        self._mark(mortal, call, is_alive=False)

    def _bind_registers(self, copy: _Copy, summary: _Summary) -> None:
        """Where nothing could tell the difference, arguments and results need no moves."""
        call, function = copy.call, copy.call.callee
        shown = {variable.storage for variable in function.variables}
        is_aliased = any(result in call.operands for result in call.results)
        for parameter, argument in zip(function.parameters, call.operands, strict=True):
            if parameter in summary.assigned or parameter in shown or is_aliased:
                self._move(copy.register(parameter), argument, call.location)
            else:
                copy.values[parameter] = argument
        if len(summary.returns) == 1:
            for value, result in zip(summary.returns[0].operands, call.results, strict=True):
                if isinstance(value, ir.Register):
                    copy.values.setdefault(value, result)

    def _allocation(self, original: ir.Allocation, call: ir.Call) -> ir.Allocation:
        if call.callee.is_library:
            # A finding must point at the user's source.
            own = replace(original, declared=call.location.span)
            if self._copy_allocations and original.space is AddressSpace.PRIVATE:
                return own
            return self._library_allocations.setdefault(original, own)
        return replace(original) if self._copy_allocations else original

    def _mark(self, allocations: Iterable[ir.Allocation], call: ir.Call, is_alive: bool) -> None:
        self._code += (
            ir.Lifetime(None, (ir.Address(each),), call.location, is_alive) for each in allocations
        )


def _reached_allocations(kernel: ir.Kernel) -> tuple[ir.Allocation, ...]:
    """Those that the kernel lists come first, in their order, which decides their addresses."""
    found = dict.fromkeys(kernel.allocations)
    for instruction in kernel.instructions():
        for operand in instruction.operands:
            if isinstance(operand, ir.Address):
                found[operand.allocation] = None
    found.update(
        (v.storage, None) for v in kernel.variables if isinstance(v.storage, ir.Allocation)
    )
    pending = list(found)
    while pending:
        for _, (allocation, _) in pending.pop().relocations:
            if allocation not in found:
                found[allocation] = None
                pending.append(allocation)
    return tuple(found)

"""The source's view of inlined code: call stacks, the starts of lines, and scopes."""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from simtlab import ir


class Line(NamedTuple):
    """A source line within one inlined call."""

    frame: ir.Frame
    file: str
    number: int


RESULT = "return"  # The name of the variable that holds what an inlined call returns
Locate = Callable[[str, int], tuple[str, int]]
Stack = tuple[Line, ...]  # From the kernel inward


def locations_of(location: ir.Location) -> list[ir.Location]:
    """A location and the calls that lead to it, from the kernel inward."""
    locations = [location]
    while site := locations[-1].frame.call_site:
        locations.append(site)
    return locations[::-1]


class LineTable:
    def __init__(self, kernel: ir.Kernel, locate: Locate = lambda file, line: (file, line)) -> None:
        """`locate` gives the file and line by which the user knows a line of the source."""
        self.locate = functools.cache(locate)
        self.kernel = kernel
        self.instructions = list(kernel.instructions())
        # CUDA's `extern __shared__` array is a declaration, which has no debug information.
        named = {variable.storage for variable in kernel.variables}
        self._variables = [
            ir.Variable(each.name, each.ctype, each, None, kernel.declared, kernel.declared)
            for each in kernel.allocations
            if each.is_dynamic and each not in named
        ] + list(kernel.variables)
        self._parameters = {(v.frame, v.declared) for v in kernel.variables if v.is_parameter}
        self.stacks = [self._stack(each.location) for each in self.instructions]
        self.files = list(dict.fromkeys(line.file for stack in self.stacks for line in stack))
        # By pc: the depth of the outermost frame in which it starts a line
        self.entries = dict(self._find_entries())
        self._first_writes: dict[object, int] = {}
        for pc, instruction in enumerate(self.instructions):
            self._first_writes.setdefault(instruction.result, pc)

    def _stack(self, location: ir.Location) -> Stack:
        locations = locations_of(location)
        # Passing arguments belongs to the caller, so a stop in a function finds them all set.
        if (location.frame, location.span) in self._parameters:
            locations.pop()
        return tuple(
            Line(each.frame, *self.locate(each.span.file, each.span.line)) for each in locations
        )

    def locations(self, pc: int) -> list[ir.Location]:
        """An instruction's place and the calls that lead to it, from the kernel inward."""
        return [
            each._replace(span=each.span._replace(file=file, line=line))
            for each in locations_of(self.instructions[pc].location)
            for file, line in [self.locate(each.span.file, each.span.line)]
        ]

    def _find_entries(self) -> Iterator[tuple[int, int]]:
        instructions = self.instructions
        working_lines = {
            line
            for stack, instruction in zip(self.stacks, instructions, strict=True)
            if not isinstance(instruction, ir.Jump)
            for line in stack
        }
        previous: Stack = ()
        starts_block = False
        for pc, stack in enumerate(self.stacks):
            starts_block |= isinstance(instructions[pc - 1], ir.Terminator)
            # Jumps merely join the pieces of a statement, unless they are all of it, as in `break`.
            if not stack or (isinstance(instructions[pc], ir.Jump) and stack[-1] in working_lines):
                continue
            shared = _shared_depth(stack, previous)
            if shared < len(stack):
                yield pc, shared
            elif starts_block and stack == previous:
                yield pc, len(stack) - 1
            previous, starts_block = stack, False

    def first_pcs(self, file: str, number: int) -> dict[int, int]:
        """Where each inlined copy of a line starts, and the depth of its frame."""
        firsts: dict[Line, tuple[int, int]] = {}
        for pc, entry_depth in self.entries.items():
            for depth, line in enumerate(self.stacks[pc][entry_depth:], entry_depth):
                if (line.file, line.number) == (file, number):
                    firsts.setdefault(line, (pc, depth))
        return dict(firsts.values())

    def lines_with_code(self) -> set[Line]:
        return {line for pc, depth in self.entries.items() for line in self.stacks[pc][depth:]}

    def variables(self, pc: int, depth: int) -> list[ir.Variable]:
        """Those in scope in one frame of an instruction's stack, the innermost last."""
        span, frame, _ = locations_of(self.instructions[pc].location)[depth]

        def is_in_scope(variable: ir.Variable) -> bool:
            if variable.name == RESULT:
                return False
            if variable.frame is not frame or variable.is_parameter:
                return variable.frame in (None, frame)
            start, end = variable.declared, variable.scope_end
            if start.line == span.line and start.file == span.file:
                has_begun = self._first_writes.get(variable.storage, -1) < pc
            else:
                has_begun = start.line < span.line or start.file != span.file
            has_ended = end.file == span.file and (end.line, end.column) < (span.line, span.column)
            return has_begun and not has_ended

        return list(filter(is_in_scope, self._variables))


def _shared_depth(first: Stack, second: Stack) -> int:
    pairs = zip(first, second, strict=False)
    return next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(first), len(second)))

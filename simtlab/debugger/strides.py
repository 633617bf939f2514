"""Where each kind of step ends: the pcs at which the work-item stops, with the depth to show."""

from collections.abc import Callable
from enum import Enum, auto

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.debugger.view import Focus, View
from simtlab.simulator.stepping.lines import Line

Ends = dict[int, int | None]  # None for the innermost frame


class Stride(Enum):
    INSTRUCTION = auto()
    INTO_CALLS = auto()
    OVER_CALLS = auto()
    PAST_LOOPS = auto()  # Over calls, to a later line
    OUT_OF_FUNCTION = auto()


def ends_of(view: View, focus: Focus, top_depth: int, stride: Stride) -> Ends:
    """A step into calls starts from the innermost frame shown, and others from the one in focus."""
    stacks = view.lines.stacks
    if stride is Stride.INSTRUCTION:
        return dict.fromkeys(range(len(stacks)))
    depth = top_depth if stride is Stride.INTO_CALLS else focus.depth
    here = stacks[view.pc_of(focus.item)][: depth + 1]
    if stride is Stride.OUT_OF_FUNCTION:
        if depth == 0:
            raise LaunchError("this is the kernel itself; `continue` runs it to its end")
        return {
            pc: min(depth, len(stack)) - 1
            for pc, stack in enumerate(stacks)
            if stack and all(line.frame is not here[-1].frame for line in stack)
        }

    def is_wanted(line: Line) -> bool:
        is_earlier = any(line.frame is own.frame and line.number < own.number for own in here[-1:])
        return line not in here and not (stride is Stride.PAST_LOOPS and is_earlier)

    return line_starts(view, focus, stride, is_wanted) | returns(view)


def line_starts(view: View, focus: Focus, stride: Stride, wanted: Callable[[Line], bool]) -> Ends:
    frames = {location.frame for location in view.frames(focus.item)[: focus.depth + 1]}
    return {
        pc: depth
        for pc, depth in view.lines.entries.items()
        if wanted(line := view.lines.stacks[pc][depth])
        and (stride is Stride.INTO_CALLS or line.frame in frames)
    }


def returns(view: View) -> Ends:
    return {pc: 0 for pc, each in enumerate(view.lines.instructions) if isinstance(each, ir.Return)}

"""One launch as the source sees it: where each work-item is, and what its variables hold."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from simtlab import ir
from simtlab.base.errors import CompileError, LaunchError
from simtlab.debugger.builds import Build
from simtlab.debugger.places import is_same_file
from simtlab.ir import types
from simtlab.ir.spans import Span
from simtlab.simulator.checks.pending import WHOLE_GROUP
from simtlab.simulator.engine.addresses import pointer_at
from simtlab.simulator.engine.paths import pc_of_lane
from simtlab.simulator.engine.pointers import allocation_of, make_pointer, offset_of
from simtlab.simulator.naming import name_element
from simtlab.simulator.stepping.lines import LineTable
from simtlab.simulator.stepping.probe import Probe, Value, memory_value, register_value
from simtlab.simulator.stepping.replay import Replay
from simtlab.simulator.vocabulary import describe_item, vocabulary_of


class Focus(NamedTuple):
    """A work-item of the resident group, and the depth of the frame that it is seen from."""

    group: int
    item: int
    depth: int


class LaneState(StrEnum):
    ACTIVE = "active"
    PARKED = "masked off"
    AT_BARRIER = "at a barrier"
    DONE = "done"


def is_own(variable: ir.Variable) -> bool:
    """Whether it is a function's, and not the program's. CUDA's shared arrays are static."""
    storage = variable.storage
    is_shared = isinstance(storage, ir.Allocation) and storage.space is types.AddressSpace.LOCAL
    return variable.frame is not None or is_shared


class View:
    def __init__(
        self, replay: Replay, lines: LineTable, build: Build, texts: Mapping[str, str]
    ) -> None:
        self.replay = replay
        self.engine = replay.engine
        self.launch = replay.engine.launch
        self.build = build
        self.sources = {**texts, **self.launch.sources}
        self.words = vocabulary_of(self.launch)
        self.lines = lines
        self._probes: dict[object, Probe] = {}

    @property
    def group(self) -> int:
        """The resident group, or the last one to have been."""
        control = self.engine.control
        return int(control.next_group - control.group_step) % self.launch.ndrange.group_count

    @property
    def group_size(self) -> int:
        return self.launch.ndrange.size_of(self.group)

    @property
    def warp_count(self) -> int:
        return -(-self.group_size // self.engine.lanes)

    def describe_item(self, item: int) -> str:
        return describe_item(self.launch, self.group, item)

    def span_at(self, pc: int) -> Span:
        return self.lines.locations(pc)[-1].span

    def state_of(self, item: int) -> LaneState:
        number, lane = divmod(item, self.engine.lanes)
        warp = self.engine.state.warps[number]
        masks = {
            LaneState.ACTIVE: warp.active,
            LaneState.PARKED: warp.parked | warp.sleeping,
            LaneState.AT_BARRIER: warp.at_barrier | warp.at_warp_barrier,
        }
        return next((state for state, mask in masks.items() if mask >> lane & 1), LaneState.DONE)

    def pc_of(self, item: int) -> int:
        number, lane = divmod(item, self.engine.lanes)
        if self.state_of(item) is LaneState.ACTIVE:
            return int(self.engine.state.warps[number].pc)
        return pc_of_lane(self.engine.state, number, lane)

    def items_of(self, warp: int) -> range:
        first = warp * self.engine.lanes
        return range(first, min(first + self.engine.lanes, self.group_size))

    def running_items(self) -> list[int]:
        """Those that run the next instruction."""
        number = self.replay.next_warp()
        items = () if number is None else self.items_of(number)
        return [item for item in items if self.state_of(item) is LaneState.ACTIVE]

    def frames(self, item: int) -> list[ir.Location]:
        """From the kernel inward."""
        pc = self.pc_of(item)
        return self.lines.locations(pc)[: max(1, len(self.lines.stacks[pc]))]

    def focus_on(self, item: int, depth: int | None = None) -> Focus:
        """By default, in the innermost frame."""
        return Focus(self.group, item, len(self.frames(item)) - 1 if depth is None else depth)

    def variables(self, focus: Focus) -> list[ir.Variable]:
        return self.lines.variables(self.pc_of(focus.item), focus.depth)

    def own_name(self, file: str) -> str:
        """The launch's name for a file that may have been named by another path."""
        return next((each for each in self.lines.files if is_same_file(each, file)), file)

    def read_memory(self, pointer: int, ctype: types.CType, item: int) -> Value:
        return memory_value(self.replay, pointer, ctype, item)

    def pointer_in(self, value: Value) -> int:
        """In memory, a pointer is the plain address that the machine or the host knows."""
        word = int.from_bytes(value.content.tobytes(), "little", signed=value.content.size == 8)
        return pointer_at(self.engine.state.address_ranges, word)

    def elements_at(self, value: Value, item: int) -> Value | None:
        """What a pointer points to, as an array that ends with its allocation."""
        assert isinstance(value.ctype, types.PointerType)
        pointer, element = self.pointer_in(value), value.ctype.pointee
        region = self.engine.regions[allocation_of(pointer, len(self.engine.regions))]
        if not (value.defined.all() and types.is_complete(element) and element.size):
            return None
        length = (region.size - offset_of(pointer)) // element.size
        is_inside = offset_of(pointer) >= 0 and length > 0
        return (
            self.read_memory(pointer, types.ArrayType(element, length), item) if is_inside else None
        )

    def name_at(self, pointer: int, size: int) -> str | None:
        """Such as `tile[3][4]`. None if the pointer is in no allocation."""
        number = allocation_of(pointer, len(self.engine.regions))
        return (
            name_element(self.engine.regions[number], offset_of(pointer), size) if number else None
        )

    def read(self, variable: ir.Variable, item: int) -> Value:
        storage, ctype = variable.storage, variable.ctype
        if isinstance(storage, ir.Allocation):
            pointer = make_pointer(self.launch.kernel.allocations.index(storage) + 1, 0)
            if storage.is_dynamic and isinstance(ctype, types.ArrayType):
                ctype = replace(ctype, length=self.launch.dynamic_local_bytes // ctype.element.size)
        elif types.is_aggregate(ctype):
            warp, lane = divmod(item, self.engine.lanes)
            pointer = int(self.engine.read_operand(warp, storage).view("int64")[0, lane])
        else:
            return register_value(self.replay, storage, ctype, item)
        return self.read_memory(pointer, ctype, item)

    def probe(self, text: str, pc: int, depth: int, *, as_value: bool = False) -> Probe:
        """`text`, compiled in the scope of one frame of an instruction."""
        variables = self.lines.variables(pc, depth)
        key = text, as_value, *map(id, variables)
        if key not in self._probes:
            file = self.lines.instructions[pc].location.span.file
            try:
                expression = self.build.inspector(file).compile(text, variables, as_value=as_value)
            except CompileError as error:
                raise LaunchError(error.message) from None
            self._probes[key] = Probe(self.replay, expression)
        return self._probes[key]

    def probe_at(self, text: str, focus: Focus) -> Probe:
        return self.probe(text, self.pc_of(focus.item), focus.depth)

    def evaluate(self, text: str, focus: Focus) -> Value:
        return self.probe_at(text, focus).value(focus.group, focus.item)

    def transfers(self) -> Iterator[str]:
        """Each side of each transfer in flight, in words."""
        engine, checker = self.engine, self.replay.checker
        if checker is None:
            yield "unknown, because checks are off"
            return
        pending = checker.state.pending
        for side in pending.sides[0, : pending.groups[0].side_count]:
            if side.allocation:
                region, span = engine.regions[side.allocation], self.span_at(side.pc)
                first = name_element(region, offset_of(side.pointer), region.size)
                owner = (
                    f"the {self.words.short_group}"
                    if side.owner == WHOLE_GROUP
                    else self.describe_item(side.owner)
                )
                yield (
                    f"event {side.event} {'writes' if side.writes else 'reads'} "
                    f"{side.size * side.planes:,} bytes from {first} on, "
                    f"started by {owner} on line {span.line}"
                )

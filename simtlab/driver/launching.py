"""Running a kernel on a host's memory."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from simtlab import ir
from simtlab.base.mangling import readable_name
from simtlab.driver import transfers
from simtlab.driver.allocations import Allocation
from simtlab.driver.boxes import Box, Bytes
from simtlab.driver.channel import WORD_SIZE
from simtlab.driver.hazards import Access, Kind, Runs, runs_by_kind
from simtlab.driver.order import Command
from simtlab.driver.session import caller
from simtlab.driver.storage import Part
from simtlab.ir import types
from simtlab.simulator import images
from simtlab.simulator.arguments import Binding
from simtlab.simulator.launch import Buffer, HostAllocation, Launch, NDRange
from simtlab.simulator.sizes import check_memory


class View(NamedTuple):
    """An argument that is some device memory."""

    part: Part
    is_readonly: bool = False
    is_writeonly: bool = False
    as_image: Callable[[Bytes], images.Image] | None = None


class _Use(NamedTuple):
    part: Part
    buffer: Buffer
    who: str
    parameter: ir.Parameter | None


def run_kernel(
    module: ir.Module,
    kernel: ir.Kernel,
    ndrange: NDRange,
    values: Sequence[object],
    variables: Iterable[Allocation] = (),
    dynamic_local_bytes: int = 0,
) -> int | None:
    """Gives the modelled nanoseconds.

    A value is a View, or anything that `Binding` takes. A plain pointer is an `ir.Constant`.
    """
    journal, command = caller().journal, caller().process.schedule.running
    assert command
    uses: list[_Use] = []
    given = [
        _open(value, kernel, parameter, uses) if isinstance(value, View) else value
        for parameter, value in zip(kernel.parameters, values, strict=True)
    ]
    heap = tuple(_open_heap(kernel, given, variables, uses))
    launch = Launch(
        kernel,
        module.sources,
        journal.machine,
        ndrange,
        Binding(kernel, given).arguments,
        journal.max_steps,
        module.recipes,
        heap=heap,
        carried=journal.carried,
        dynamic_local_bytes=dynamic_local_bytes,
    )
    check_memory(launch)
    find = caller().process.allocations.find
    milestones = {each.name: found.milestones for each in heap if (found := find(each.address))}
    outcome = journal.run(launch, command, caller().process.print, milestones)
    caller().process.launched(outcome)
    for use in uses if journal.is_checking else ():
        for access in _accesses(use, command):
            transfers.record(use.part.storage.history, access, use.part.storage.name)
    return outcome.timing and math.ceil(1000 * outcome.timing.cycles / journal.machine.clock_mhz)


def _accesses(use: _Use, command: Command) -> Iterator[Access]:
    part, buffer, who, parameter = use
    declared = parameter.declared if parameter else None
    if buffer.touched is None:  # Following every byte doubles the checker's time.
        kind = Kind.READS if _is_input(buffer, parameter) else Kind.WRITES
        yield Access(command, kind, Runs.of_box(part.box), who, declared, is_certain=False)
    elif buffer.touched.size:
        for kind, runs in runs_by_kind(buffer.touched, part.box.start).items():
            yield Access(command, kind, runs, who, declared)


def _open(
    view: View, kernel: ir.Kernel, parameter: ir.Parameter | None, uses: list[_Use]
) -> Buffer:
    """The result shares the storage's bytes."""
    storage, box, _ = view.part
    transfers.refresh(view.part, will_change=True)
    if view.as_image and parameter:
        buffer = images.as_buffer(view.as_image(box.within(storage.data)), str(parameter.ctype))
    else:
        buffer = Buffer(storage.data[box.start : box.end])
    is_followed = caller().journal.is_checking and caller().process.schedule.may_overlap
    buffer = buffer._replace(
        is_readonly=view.is_readonly,
        is_writeonly=view.is_writeonly,
        written=None if storage.written is None else storage.written[box.start : box.end],
        touched=np.zeros(box.span, np.uint8) if is_followed else None,
    )
    who = f"kernel '{readable_name(kernel.name)}'" + (
        f" (argument '{parameter.name}')" if parameter else ""
    )
    if not _is_input(buffer, parameter):
        storage.last_writer = who
    uses.append(_Use(view.part, buffer, who, parameter))
    return buffer


def _is_input(buffer: Buffer, parameter: ir.Parameter | None) -> bool:
    if buffer.is_readonly or not parameter:
        return buffer.is_readonly
    ctype = parameter.ctype
    if isinstance(ctype, types.PointerType):
        return ctype.to_const or ctype.space is types.AddressSpace.CONSTANT
    return parameter.image_access == "read_only"


def _open_heap(
    kernel: ir.Kernel, given: Sequence[object], variables: Iterable[Allocation], uses: list[_Use]
) -> Iterator[HostAllocation]:
    """Whatever the launch's pointers could reach, found as a conservative collector would."""
    allocations = caller().process.allocations
    parameters = _parameters_by_target(kernel, given)
    roots = [each.buffer.data.data for each in uses]
    for value in given:
        if isinstance(value, bytes):  # A struct may be packed.
            roots += [memoryview(value)[shift:] for shift in range(WORD_SIZE)]
    reached = list(dict.fromkeys([*parameters, *allocations.pointed_at(roots), *variables]))
    seen = set(reached)
    for each in reached:
        parameter = parameters.get(each)
        name = parameter.name if parameter else each.name
        if not each.storage:
            nothing = Buffer(np.broadcast_to(np.uint8(0), each.size))
            yield HostAllocation(name, each.address, nothing, is_freed=True)
            continue
        view = View(Part(each.storage, Box(0, each.size)), each.is_readonly, each.is_writeonly)
        buffer = _open(view, kernel, parameter, uses)
        yield HostAllocation(name, each.address, buffer, variable=each.variable)
        further = [new for new in allocations.pointed_at([buffer.data.data]) if new not in seen]
        reached += further
        seen.update(further)


def _parameters_by_target(
    kernel: ir.Kernel, given: Sequence[object]
) -> Mapping[Allocation, ir.Parameter]:
    targets: dict[Allocation, ir.Parameter] = {}
    for parameter, value in zip(kernel.parameters, given, strict=True):
        if isinstance(value, ir.Constant) and isinstance(parameter.ctype, types.PointerType):
            address = value.bits[0].to_bytes(WORD_SIZE, "little")
            for target in caller().process.allocations.pointed_at([address]):
                targets.setdefault(target, parameter)
    return targets

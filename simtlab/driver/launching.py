"""Running a kernel on a host's memory."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from simtlab import ir
from simtlab.driver import transfers
from simtlab.driver.boxes import Bytes
from simtlab.driver.channel import host
from simtlab.driver.session import caller
from simtlab.driver.storage import Part
from simtlab.simulator.arguments import Binding
from simtlab.simulator.images import Image
from simtlab.simulator.launch import Buffer, Launch, NDRange
from simtlab.simulator.sizes import check_memory


class View(NamedTuple):
    """An argument that is some device memory."""

    part: Part
    is_readonly: bool = False
    as_image: Callable[[Bytes], Image] | None = None


def run_kernel(
    module: ir.Module, kernel: ir.Kernel, ndrange: NDRange, values: Sequence[object]
) -> int | None:
    """Gives the modelled nanoseconds. A value is a View, or anything that `Binding` takes."""
    journal = caller().journal
    command = caller().process.schedule.running
    assert command
    given = {
        parameter.name: _open(kernel, parameter, value) if isinstance(value, View) else value
        for parameter, value in zip(kernel.parameters, values, strict=True)
    }
    binding = Binding(kernel, given)
    launch = Launch(
        kernel,
        module.sources,
        journal.machine,
        ndrange,
        binding.arguments,
        journal.max_steps,
        module.recipes,
    )
    check_memory(launch)
    outcome = journal.run(launch, {n: v for n, v in given.items() if isinstance(v, Image)}, command)
    binding.write_back()
    if outcome.output:
        host().print(outcome.output)
    return outcome.timing and math.ceil(1000 * outcome.timing.cycles / journal.machine.clock_mhz)


def _open(kernel: ir.Kernel, parameter: ir.Parameter, view: View) -> Buffer | Image:
    """The result shares the storage's bytes."""
    storage, box, _ = view.part
    transfers.refresh(view.part, will_change=True)
    content = box.within(storage.data)
    if not view.is_readonly and not getattr(parameter.ctype, "to_const", False):
        storage.last_writer = f"argument '{parameter.name}' of kernel '{kernel.name}'"
    if view.as_image:
        if parameter.image_access == "write_only":  # Which pixels it writes is not followed.
            storage.write(box, content)
        return view.as_image(content)
    written = storage.written_in(box)
    marks = None if written is None else written.reshape(-1)
    return Buffer(content.reshape(-1), view.is_readonly, marks)

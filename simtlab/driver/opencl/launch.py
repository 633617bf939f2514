"""Launching kernels (section 5.8)."""

from collections.abc import Sequence

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.driver.channel import host
from simtlab.driver.launching import View, run_kernel
from simtlab.driver.opencl.calls import UInt, entry
from simtlab.driver.opencl.device import LIMITS
from simtlab.driver.opencl.errors import ClError, Code, require
from simtlab.driver.opencl.event import Command, Ordering, enqueue
from simtlab.driver.opencl.image import Image
from simtlab.driver.opencl.kernel import Handle, Kernel, find_argument, space_of
from simtlab.driver.opencl.memory import Flags, Memory, Region
from simtlab.driver.opencl.queue import Queue
from simtlab.driver.opencl.sampler import Sampler
from simtlab.driver.session import caller
from simtlab.ir.types import AddressSpace
from simtlab.simulator import launch
from simtlab.simulator.sizes import can_count, make_ndrange
from simtlab.simulator.symbols import changes_variables

Sizes = Sequence[int]


@entry("clEnqueueNDRangeKernel")
def enqueue_ndrange(
    queue: Queue,
    kernel: Kernel,
    work_dim: UInt,
    global_work_offset: int,
    global_work_size: int,
    local_work_size: int,
    ordering: Ordering,
) -> None:
    require(1 <= work_dim <= 3, Code.INVALID_WORK_DIMENSION, f"work_dim is {work_dim}, not 1 to 3")
    offset, whole, group = (
        host().read_words(address, work_dim) if address else ()
        for address in (global_work_offset, global_work_size, local_work_size)
    )
    if not whole or not all(whole):
        caller().journal.warn(
            f"kernel '{kernel.name}' is launched with no work-items, an error before OpenCL 2.1"
        )
        queue.require_same_context(kernel)
        enqueue(queue, Command.NDRANGE_KERNEL, ordering)
        return
    ndrange = _ndrange(kernel.code, whole, group, offset)
    _enqueue(queue, Command.NDRANGE_KERNEL, ordering, kernel, ndrange)


@entry("clEnqueueTask")
def enqueue_task(queue: Queue, kernel: Kernel, ordering: Ordering) -> None:
    _enqueue(queue, Command.TASK, ordering, kernel, _ndrange(kernel.code, [1], [1], ()))


def _ndrange(code: ir.Kernel, whole: Sizes, group: Sizes, offset: Sizes) -> launch.NDRange:
    machine = caller().machine
    if code.required_group_size and not group:
        caller().journal.warn(
            f"kernel '{code.name}' has a reqd_work_group_size, so a local_work_size of NULL is an "
            "error before OpenCL 3.0"
        )
    try:
        return make_ndrange(code, machine, whole, group or None, offset or None)
    except LaunchError as error:
        if not can_count(machine, whole, [0] * len(whole)):
            failure = Code.INVALID_GLOBAL_WORK_SIZE
        elif offset and not can_count(machine, whole, offset):
            failure = Code.INVALID_GLOBAL_OFFSET
        elif any(size > most for size, most in zip(group, machine.max_group_shape, strict=False)):
            failure = Code.INVALID_WORK_ITEM_SIZE
        else:
            failure = Code.INVALID_WORK_GROUP_SIZE
        subject = f"kernel '{code.name}'"
        words = str(error) if subject in str(error) else f"{subject}: {error}"
        raise ClError(failure, words) from None


def _enqueue(
    queue: Queue, command: Command, ordering: Ordering, kernel: Kernel, ndrange: launch.NDRange
) -> None:
    queue.require_same_context(kernel)
    # Later calls may change the arguments, or release the kernel and build its program again.
    values = [_argument(kernel, index) for index in range(len(kernel.code.parameters))]
    code, (_, module) = kernel.code, kernel.program.executable
    if changes_variables(code):
        kernel.program.place_variables()
    variables = kernel.program.variables.values()
    _check_limits(code, values)

    def run() -> int | None:
        given = [_value(code, *each) for each in zip(code.parameters, values, strict=True)]
        try:
            return run_kernel(module, code, ndrange, given, variables)
        except LaunchError as error:
            raise ClError(Code.OUT_OF_RESOURCES, str(error)) from None

    enqueue(queue, command, ordering, run)


def _argument(kernel: Kernel, index: int) -> object:
    if index not in kernel.settings:
        raise ClError(Code.INVALID_KERNEL_ARGS, f"{kernel.describe(index)} has not been set")
    setting = kernel.settings[index]
    if not isinstance(setting, Handle):
        return setting
    try:
        return find_argument(kernel.parameter(index), setting.value, kernel.describe(index))
    except ClError as error:
        advice = "a kernel does not retain its arguments, so keep this one until the launch"
        raise ClError(Code.INVALID_KERNEL_ARGS, f"{error}; {advice}") from None


def _value(code: ir.Kernel, parameter: ir.Parameter, value: object) -> object:
    if not isinstance(value, Memory):
        return value.argument if isinstance(value, Sampler) else value
    part = Region(value, value.box).use(f"argument '{parameter.name}' of kernel '{code.name}'")
    as_image = value.as_argument if isinstance(value, Image) else None
    return View(part, Flags.READ_ONLY in value.flags, Flags.WRITE_ONLY in value.flags, as_image)


def _check_limits(code: ir.Kernel, values: Sequence[object]) -> None:
    given = list(zip(code.parameters, values, strict=True))
    constants = [
        value.size if isinstance(value, Memory) else 0
        for parameter, value in given
        if space_of(parameter) is AddressSpace.CONSTANT
    ]
    pointer_size = caller().machine.address_bits // 8
    accesses = [parameter.image_access for parameter in code.parameters]
    needs = {
        "MAX_PARAMETER_SIZE": sum(len(v) if isinstance(v, bytes) else pointer_size for v in values),
        "MAX_CONSTANT_BUFFER_SIZE": max(constants, default=0),
        "MAX_CONSTANT_ARGS": len(constants),
        "MAX_READ_IMAGE_ARGS": accesses.count("read_only"),
        "MAX_WRITE_IMAGE_ARGS": accesses.count("write_only"),
        "MAX_READ_WRITE_IMAGE_ARGS": accesses.count("write_only") + accesses.count("read_write"),
        "MAX_SAMPLERS": sum(isinstance(value, Sampler) for value in values),
    }
    for name, count in needs.items():
        most, what = LIMITS[name]
        require(
            count <= most,
            Code.OUT_OF_RESOURCES,
            f"kernel '{code.name}' has {count:,} {what}, and CL_DEVICE_{name} is {most:,}",
        )

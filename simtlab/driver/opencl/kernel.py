"""Kernels and their arguments (section 5.7)."""

import math
from typing import NamedTuple

from simtlab import ir
from simtlab.base.spelling import suggest
from simtlab.driver.channel import WORD_SIZE, host
from simtlab.driver.opencl.buffer import Buffer
from simtlab.driver.opencl.calls import (
    Listing,
    Query,
    UInt,
    as_handle,
    as_size,
    as_text,
    as_uint,
    entry,
    reference_counted,
)
from simtlab.driver.opencl.context import InContext
from simtlab.driver.opencl.errors import AbsentError, ClError, Code, require
from simtlab.driver.opencl.handles import Device, handles
from simtlab.driver.opencl.image import Image
from simtlab.driver.opencl.memory import Flags
from simtlab.driver.opencl.program import Program
from simtlab.driver.opencl.sampler import Sampler
from simtlab.driver.session import caller
from simtlab.ir import types
from simtlab.ir.types import AddressSpace
from simtlab.simulator.launch import LocalBuffer
from simtlab.simulator.sizes import largest_group

_ADDRESS_QUALIFIERS = {
    AddressSpace.GLOBAL: 0x119B,
    AddressSpace.LOCAL: 0x119C,
    AddressSpace.CONSTANT: 0x119D,
    AddressSpace.PRIVATE: 0x119E,
}
_ACCESS_QUALIFIERS = {"read_only": 0x11A0, "write_only": 0x11A1, "read_write": 0x11A2, None: 0x11A3}
_FINE_GRAIN_SYSTEM = 0x11B7
_EXEC_INFO = (0x11B6, _FINE_GRAIN_SYSTEM, *range(0x4200, 0x4204))
_CONST, _RESTRICT, _VOLATILE = 1, 2, 4


class Handle(NamedTuple):
    """A kernel does not retain its arguments, so each launch looks them up again."""

    value: int


Setting = bytes | LocalBuffer | Handle | ir.Constant | None  # The last two are plain pointers.


class Kernel(InContext):
    type_name, invalid = "cl_kernel", Code.INVALID_KERNEL

    def __init__(self, program: Program, name: str) -> None:
        super().__init__(program.context)
        self.program = program
        self.name = name
        self.settings: dict[int, Setting] = {}  # By the parameter's index
        program.kernel_count += 1

    def __del__(self) -> None:
        self.program.kernel_count -= 1

    @property
    def code(self) -> ir.Kernel:
        _, module = self.program.executable
        return module.kernels[self.name]

    def parameter(self, index: int) -> ir.Parameter:
        parameters = self.code.parameters
        require(
            index < len(parameters),
            Code.INVALID_ARG_INDEX,
            f"kernel '{self.name}' has {len(parameters)} arguments, and so none of index {index}",
        )
        return parameters[index]

    def describe(self, index: int) -> str:
        parameter = self.parameter(index)
        return f"argument {index} ({parameter.type_name} {parameter.name}) of kernel '{self.name}'"

    def declared_bytes(self, space: AddressSpace) -> int:
        return sum(each.ctype.size for each in self.code.allocations if each.space is space)


reference_counted(Kernel, "Kernel")


@entry("clCreateKernel")
def create_kernel(program: Program, kernel_name: int) -> Kernel:
    _, module = program.executable
    require(kernel_name, Code.INVALID_VALUE, "kernel_name is NULL")
    name = host().read_text(kernel_name)
    if name not in module.kernels:
        guess = suggest(name, module.kernels)
        offered = ", ".join(module.kernels) or "none"
        hint = f"did you mean '{guess}'?" if guess else f"it has: {offered}"
        # pyopencl looks for its programs' private attributes among their kernels.
        failure = AbsentError if name.startswith("_") and not guess else ClError
        raise failure(Code.INVALID_KERNEL_NAME, f"the program has no kernel '{name}'; {hint}")
    return Kernel(program, name)


@entry("clCreateKernelsInProgram")
def create_kernels_in_program(program: Program, listing: Listing) -> None:
    _, module = program.executable
    require(
        not listing.address or listing.room >= len(module.kernels),
        Code.INVALID_VALUE,
        f"the program has {len(module.kernels)} kernels, and the list has room for {listing.room}",
    )
    retain = handles().retain
    made = [retain(Kernel(program, name)) if listing.address else 0 for name in module.kernels]
    listing.answer([as_size(handle) for handle in made])


@entry("clSetKernelArg")
def set_kernel_arg(kernel: Kernel, index: UInt, size: int, address: int) -> None:
    parameter, name = kernel.parameter(index), kernel.describe(index)
    if space_of(parameter) is AddressSpace.LOCAL:
        require(not address, Code.INVALID_ARG_VALUE, f"{name} is local, so its value must be NULL")
        require(size, Code.INVALID_ARG_SIZE, f"{name} is local, so it needs a size")
        kernel.settings[index] = LocalBuffer(size)
        return
    is_pointer = isinstance(parameter.ctype, types.PointerType)
    is_handle = is_pointer or isinstance(parameter.ctype, types.OpaqueType)
    expected = WORD_SIZE if is_handle else parameter.ctype.size
    require(address or is_pointer, Code.INVALID_ARG_VALUE, f"{name} needs a value, not NULL")
    require(
        size == expected,
        Code.INVALID_ARG_SIZE,
        f"{name} takes {'a handle of ' * is_handle}{expected} bytes, not {size}",
    )
    if not is_handle:
        kernel.settings[index] = host().read(address, size)
        return
    (handle,) = host().read_words(address, 1) if address else (0,)
    if is_pointer and not handle:
        kernel.settings[index] = None
    else:
        kernel.require_same_context(find_argument(parameter, handle, name))
        kernel.settings[index] = Handle(handle)


@entry("clSetKernelArgSVMPointer", "clSetKernelArgMemPointerINTEL")
def set_pointer_argument(kernel: Kernel, index: UInt, pointer: int) -> None:
    parameter = kernel.parameter(index)
    require(
        isinstance(parameter.ctype, types.PointerType)
        and parameter.ctype.space is not AddressSpace.LOCAL,
        Code.INVALID_ARG_VALUE,
        f"{kernel.describe(index)} is not a global or constant pointer",
    )
    require(
        caller().machine.address_bits == 64,
        Code.INVALID_OPERATION,
        "a device with 32-bit addresses cannot share the host's pointers",
    )
    kernel.settings[index] = ir.Constant.of(ir.PTR, pointer) if pointer else None


@entry("clSetKernelExecInfo")
def set_exec_info(kernel: Kernel, name: UInt, size: int, address: int) -> None:
    """A launch finds for itself what the kernel's pointers reach."""
    require(name in _EXEC_INFO, Code.INVALID_VALUE, f"{name:#x} is not information for a kernel")
    require(address or not size, Code.INVALID_VALUE, "param_value is NULL")
    require(
        name != _FINE_GRAIN_SYSTEM or not any(host().read(address, size)),
        Code.INVALID_OPERATION,
        "this device has only coarse-grained SVM",
    )


@entry("clCloneKernel")
def clone_kernel(source_kernel: Kernel) -> Kernel:
    clone = Kernel(source_kernel.program, source_kernel.name)
    clone.settings = dict(source_kernel.settings)
    return clone


def find_argument(parameter: ir.Parameter, handle: int, name: str) -> Buffer | Image | Sampler:
    process = handles()
    if parameter.ctype == types.SAMPLER:
        return process.find(handle, Sampler, name)
    if not parameter.image_access:
        return process.find(handle, Buffer, name)
    image = process.find(handle, Image, name)
    require(
        image.kind == str(parameter.ctype), Code.INVALID_ARG_VALUE, f"{name} got an {image.kind}"
    )
    enough = {"read_only": Flags.READ_ONLY, "write_only": Flags.WRITE_ONLY}
    limits = Flags.READ_ONLY | Flags.WRITE_ONLY
    forbidden = image.flags & limits & ~enough.get(parameter.image_access, Flags(0))
    require(
        not forbidden,
        Code.INVALID_ARG_VALUE,
        f"{name} is {parameter.image_access}, and the image is CL_MEM_{forbidden.name}",
    )
    return image


def space_of(parameter: ir.Parameter) -> AddressSpace:
    if isinstance(parameter.ctype, types.PointerType):
        return parameter.ctype.space
    return AddressSpace.GLOBAL if parameter.image_access else AddressSpace.PRIVATE


@entry("clGetKernelInfo")
def get_kernel_info(kernel: Kernel, query: Query) -> None:
    answers = {
        "CL_KERNEL_FUNCTION_NAME": as_text(kernel.name),
        "CL_KERNEL_REFERENCE_COUNT": as_uint(kernel.references),
        "CL_KERNEL_CONTEXT": as_handle(kernel.context),
        "CL_KERNEL_PROGRAM": as_handle(kernel.program),
    }
    if query.name not in answers:  # Only now is the kernel lowered, which takes time.
        answers["CL_KERNEL_ATTRIBUTES"] = as_text(" ".join(kernel.code.attributes))
        answers["CL_KERNEL_NUM_ARGS"] = as_uint(len(kernel.code.parameters))
    query.answer(answers)


@entry("clGetKernelArgInfo")
def get_kernel_arg_info(kernel: Kernel, index: UInt, query: Query) -> None:
    parameter, (build, _) = kernel.parameter(index), kernel.program.executable
    if not all("-cl-kernel-arg-info" in unit.options for unit in build.units):
        # Many devices answer all the same, and hosts have come to rely on that.
        caller().journal.warn(
            "clGetKernelArgInfo fails on some devices unless the build has -cl-kernel-arg-info"
        )
    qualifiers, ctype = _RESTRICT * parameter.is_restrict, parameter.ctype
    if isinstance(ctype, types.PointerType):
        is_const = ctype.to_const or ctype.space is AddressSpace.CONSTANT
        qualifiers |= _CONST * is_const | _VOLATILE * ctype.to_volatile
    query.answer(
        {
            "CL_KERNEL_ARG_ADDRESS_QUALIFIER": as_uint(_ADDRESS_QUALIFIERS[space_of(parameter)]),
            "CL_KERNEL_ARG_ACCESS_QUALIFIER": as_uint(_ACCESS_QUALIFIERS[parameter.image_access]),
            "CL_KERNEL_ARG_TYPE_NAME": as_text(parameter.type_name),
            "CL_KERNEL_ARG_TYPE_QUALIFIER": as_size(qualifiers),
            "CL_KERNEL_ARG_NAME": as_text(parameter.name),
        }
    )


@entry("clGetKernelWorkGroupInfo")
def get_kernel_work_group_info(kernel: Kernel, device: Device | None, query: Query) -> None:
    machine, code = caller().machine, kernel.code
    given = sum(each.size for each in kernel.settings.values() if isinstance(each, LocalBuffer))
    query.answer(
        {
            "CL_KERNEL_WORK_GROUP_SIZE": as_size(largest_group(code, machine)),
            "CL_KERNEL_COMPILE_WORK_GROUP_SIZE": as_size(*code.required_group_size or (0, 0, 0)),
            "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE": as_size(machine.lanes),
            "CL_KERNEL_LOCAL_MEM_SIZE": as_size(kernel.declared_bytes(AddressSpace.LOCAL) + given),
            "CL_KERNEL_SPILL_MEM_SIZE_INTEL": as_size(0),
            "CL_KERNEL_PRIVATE_MEM_SIZE": as_size(kernel.declared_bytes(AddressSpace.PRIVATE)),
        }
    )


@entry("clGetKernelSubGroupInfo", "clGetKernelSubGroupInfoKHR")
def get_kernel_sub_group_info(
    kernel: Kernel,
    device: Device | None,
    name: int,
    input_size: int,
    input_value: int,
    room: int,
    address: int,
    size_address: int,
) -> None:
    query, machine = Query(iter([name, room, address, size_address])), caller().machine
    largest = largest_group(kernel.code, machine)
    answers = {
        "CL_KERNEL_MAX_NUM_SUB_GROUPS": as_size(-(-largest // machine.lanes)),
        "CL_KERNEL_COMPILE_NUM_SUB_GROUPS": as_size(0),
        "CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL": as_size(kernel.code.required_warp_width or 0),
    }
    if query.name not in answers:
        is_sound = input_value and input_size in (WORD_SIZE, 2 * WORD_SIZE, 3 * WORD_SIZE)
        require(is_sound, Code.INVALID_VALUE, "input_value must be one to three size_t")
        given = host().read_words(input_value, input_size // WORD_SIZE)
        items, wanted = math.prod(given), given[0] * machine.lanes
        shape = (wanted, 1, 1) if 0 < wanted <= largest else (0, 0, 0)
        answers = {
            "CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE": as_size(machine.lanes),
            "CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE": as_size(-(-items // machine.lanes)),
            "CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT": as_size(*shape[: room // WORD_SIZE or 3]),
        }
    query.answer(answers)

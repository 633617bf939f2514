"""Buffers and sub-buffers (section 5.2.1)."""

from simtlab.driver.boxes import Box
from simtlab.driver.channel import host
from simtlab.driver.opencl.calls import UInt, entry
from simtlab.driver.opencl.context import Context
from simtlab.driver.opencl.device import BUFFER_ALIGNMENT
from simtlab.driver.opencl.errors import Code, require
from simtlab.driver.opencl.memory import (
    Memory,
    checked_flags,
    inherited_flags,
    new_storage,
    no_properties,
)

_CREATE_TYPE_REGION = 0x1220


class Buffer(Memory):
    type_name, object_type = "cl_mem buffer", 0x10F0

    def locate(self, box: Box) -> Box:
        """Where some of this buffer's bytes lie in its storage."""
        require(box.width, Code.INVALID_VALUE, "the size is 0")
        require(
            box.end <= self.size,
            Code.INVALID_VALUE,
            f"bytes {box.start:,} to {box.end - 1:,} reach outside a buffer of {self.size:,} bytes",
        )
        return box.moved(self.box.start)


@entry("clCreateBuffer")
def create_buffer(context: Context, flags: int, size: int, host_ptr: int) -> Buffer:
    checked, box = checked_flags(flags), Box(0, size)
    require(size, Code.INVALID_BUFFER_SIZE, "the size is 0")
    storage, box = new_storage(checked, box, host_ptr, Code.INVALID_BUFFER_SIZE)
    return Buffer(context, checked, storage, box, None)


@entry("clCreateBufferWithProperties")
def create_buffer_with_properties(
    context: Context, properties: int, flags: int, size: int, host_ptr: int
) -> Buffer:
    listed = no_properties(properties)
    buffer = create_buffer(context, flags, size, host_ptr)
    buffer.properties = listed
    return buffer


@entry("clCreateSubBuffer")
def create_sub_buffer(buffer: Buffer, flags: int, create_type: UInt, create_info: int) -> Buffer:
    require(not buffer.parent, Code.INVALID_MEM_OBJECT, "the buffer is itself a sub-buffer")
    checked = inherited_flags(checked_flags(flags), buffer)
    require(
        create_type == _CREATE_TYPE_REGION and create_info,
        Code.INVALID_VALUE,
        "a sub-buffer needs CL_BUFFER_CREATE_TYPE_REGION and a cl_buffer_region",
    )
    origin, size = host().read_words(create_info, 2)
    require(size, Code.INVALID_BUFFER_SIZE, "the size is 0")
    box = buffer.locate(Box(origin, size))
    require(
        origin % BUFFER_ALIGNMENT == 0,
        Code.MISALIGNED_SUB_BUFFER_OFFSET,
        f"the origin {origin:,} is not a multiple of {BUFFER_ALIGNMENT} bytes "
        "(CL_DEVICE_MEM_BASE_ADDR_ALIGN)",
    )
    return Buffer(buffer.context, checked, buffer.storage, box, buffer)

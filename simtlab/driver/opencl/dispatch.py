"""The dispatch table, and the process that serves it. Importing a module defines its entries."""

from pathlib import Path

from simtlab.driver.channel import WORD_SIZE, host
from simtlab.driver.opencl import (  # noqa: F401
    buffer,
    context,
    device,
    event,
    image,
    image_transfers,
    kernel,
    launch,
    mapping,
    memory,
    pointers,
    program,
    queue,
    sampler,
    transfers,
    unsupported,
)
from simtlab.driver.opencl.calls import ENTRY_POINTS, Plain, entry, serve
from simtlab.driver.opencl.handles import Handles, Platform
from simtlab.driver.opencl.shim import host_environment

# The dispatch table of cl_khr_icd, in order
_SLOT_NAMES = """
    clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo clCreateContext
    clCreateContextFromType clRetainContext clReleaseContext clGetContextInfo clCreateCommandQueue
    clRetainCommandQueue clReleaseCommandQueue clGetCommandQueueInfo clSetCommandQueueProperty
    clCreateBuffer clCreateImage2D clCreateImage3D clRetainMemObject clReleaseMemObject
    clGetSupportedImageFormats clGetMemObjectInfo clGetImageInfo clCreateSampler clRetainSampler
    clReleaseSampler clGetSamplerInfo clCreateProgramWithSource clCreateProgramWithBinary
    clRetainProgram clReleaseProgram clBuildProgram clUnloadCompiler clGetProgramInfo
    clGetProgramBuildInfo clCreateKernel clCreateKernelsInProgram clRetainKernel clReleaseKernel
    clSetKernelArg clGetKernelInfo clGetKernelWorkGroupInfo clWaitForEvents clGetEventInfo
    clRetainEvent clReleaseEvent clGetEventProfilingInfo clFlush clFinish clEnqueueReadBuffer
    clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueReadImage clEnqueueWriteImage
    clEnqueueCopyImage clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage clEnqueueMapBuffer
    clEnqueueMapImage clEnqueueUnmapMemObject clEnqueueNDRangeKernel clEnqueueTask
    clEnqueueNativeKernel clEnqueueMarker clEnqueueWaitForEvents clEnqueueBarrier
    clGetExtensionFunctionAddress clCreateFromGLBuffer clCreateFromGLTexture2D
    clCreateFromGLTexture3D clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo
    clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects clGetGLContextInfoKHR
    clGetDeviceIDsFromD3D10KHR clCreateFromD3D10BufferKHR clCreateFromD3D10Texture2DKHR
    clCreateFromD3D10Texture3DKHR clEnqueueAcquireD3D10ObjectsKHR clEnqueueReleaseD3D10ObjectsKHR
    clSetEventCallback clCreateSubBuffer clSetMemObjectDestructorCallback clCreateUserEvent
    clSetUserEventStatus clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect
    clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT clCreateEventFromGLsyncKHR
    clCreateSubDevices clRetainDevice clReleaseDevice clCreateImage
    clCreateProgramWithBuiltInKernels clCompileProgram clLinkProgram clUnloadPlatformCompiler
    clGetKernelArgInfo clEnqueueFillBuffer clEnqueueFillImage clEnqueueMigrateMemObjects
    clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList
    clGetExtensionFunctionAddressForPlatform clCreateFromGLTexture clGetDeviceIDsFromD3D11KHR
    clCreateFromD3D11BufferKHR clCreateFromD3D11Texture2DKHR clCreateFromD3D11Texture3DKHR
    clCreateFromDX9MediaSurfaceKHR clEnqueueAcquireD3D11ObjectsKHR clEnqueueReleaseD3D11ObjectsKHR
    clGetDeviceIDsFromDX9MediaAdapterKHR clEnqueueAcquireDX9MediaSurfacesKHR
    clEnqueueReleaseDX9MediaSurfacesKHR clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR
    clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR clCreateCommandQueueWithProperties
    clCreatePipe clGetPipeInfo clSVMAlloc clSVMFree clEnqueueSVMFree clEnqueueSVMMemcpy
    clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap clCreateSamplerWithProperties
    clSetKernelArgSVMPointer clSetKernelExecInfo clGetKernelSubGroupInfoKHR clCloneKernel
    clCreateProgramWithIL clEnqueueSVMMigrateMem clGetDeviceAndHostTimer clGetHostTimer
    clGetKernelSubGroupInfo clSetDefaultDeviceCommandQueue clSetProgramReleaseCallback
    clSetProgramSpecializationConstant clCreateBufferWithProperties clCreateImageWithProperties
    clSetContextDestructorCallback
"""
SLOTS = dict(enumerate(_SLOT_NAMES.split()))
# Hosts ask for these by name. They fill the last slots, which no loader will call.
_EXTENSION_SLOTS = dict(
    enumerate(sorted(name for name in ENTRY_POINTS if name.endswith("INTEL")), start=0xC0)
)
_BY_NAME = {name: slot for slot, name in (SLOTS | _EXTENSION_SLOTS).items()}
_ALIASES = {
    "clIcdGetPlatformIDsKHR": "clGetPlatformIDs",
    "clCreateProgramWithILKHR": "clCreateProgramWithIL",
    # SYCL's runtime asks for this one by name.
    "clSetProgramSpecializationConstant": "clSetProgramSpecializationConstant",
}


@entry("clGetExtensionFunctionAddress")
def get_extension_function(func_name: int) -> Plain:
    name = host().read_text(func_name)
    is_ours = name in _ALIASES or (name.endswith(("INTEL", "KHR")) and name in _IMPLEMENTED)
    if not is_ours:
        return Plain(0)
    slot = _BY_NAME[_ALIASES.get(name, name)]
    return Plain(host().read_words(host().greeting.api_table + slot * WORD_SIZE, 1)[0])


@entry("clGetExtensionFunctionAddressForPlatform")
def get_extension_function_for_platform(platform: Platform, func_name: int) -> Plain:
    return get_extension_function(func_name)


_IMPLEMENTED = frozenset(ENTRY_POINTS)
unsupported.refuse(set(SLOTS.values()) - _IMPLEMENTED)


class OpenCLProcess(Handles):
    @classmethod
    def environment(cls, scratch: Path) -> dict[str, str | None]:
        return host_environment(scratch)

    def serve(self, slot: int, words: list[int]) -> int:
        self.call = SLOTS.get(slot) or _EXTENSION_SLOTS.get(slot, unsupported.LATER_CALL)
        result = serve(self.call, words)
        while self.chores:
            self.chores.pop()()
        return result

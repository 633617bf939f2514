"""The one platform and its one device (sections 4.1 to 4.3)."""

from functools import cache

from simtlab.base.version import VERSION
from simtlab.driver.opencl.calls import (
    Listing,
    Query,
    as_handle,
    as_size,
    as_text,
    as_uint,
    as_version,
    as_versions,
    entry,
)
from simtlab.driver.opencl.errors import AbsentError, ClError, Code, require
from simtlab.driver.opencl.handles import Device, Platform, handles
from simtlab.driver.session import caller
from simtlab.frontend.opencl.features import FEATURE_MACROS
from simtlab.frontend.opencl.preprocessor import extensions
from simtlab.ir import types
from simtlab.simulator.machine import Machine

BUFFER_ALIGNMENT = 128  # That of a long16
LARGEST_IMAGE = 16384  # Along one side, in one or two dimensions
LARGEST_IMAGE_3D = 2048  # Also the most layers
LARGEST_IMAGE_BUFFER = 1 << 27
# What one launch may be given: each query's name, its value, and what it counts
LIMITS = {
    "MAX_PARAMETER_SIZE": (4096, "bytes of arguments"),
    "MAX_CONSTANT_BUFFER_SIZE": (1 << 20, "bytes in one constant buffer"),
    "MAX_CONSTANT_ARGS": (64, "constant arguments"),
    "MAX_READ_IMAGE_ARGS": (128, "images to read"),
    "MAX_WRITE_IMAGE_ARGS": (64, "images to write"),
    "MAX_READ_WRITE_IMAGE_ARGS": (64, "images to write, or to read and write"),
    "MAX_SAMPLERS": (16, "samplers"),
}

_VERSION = f"OpenCL 3.0 simtlab {VERSION}"
_TYPE_DEFAULT, _TYPE_GPU, _KNOWN_TYPES, _TYPE_ALL = 1, 4, 0x1F, 0xFFFFFFFF
# Denormals, infinities and NaNs, rounding to nearest, and fused multiply-add
_FP_CONFIG = 1 | 2 | 4 | 32
_FP_DIRECTED_ROUNDING = 8 | 16  # The specification demands it for double; conversions have it.
_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 128
_READ_WRITE_CACHE, _DEDICATED_LOCAL_MEMORY, _EXECUTES_KERNELS = 2, 1, 1
_OUT_OF_ORDER_AND_PROFILING = 3
_COARSE_GRAINED, _ACCESS_AND_ATOMICS = 1, 3
_RELAXED, _ACQ_REL, _GROUP_SCOPE = 1, 2, 16
_OPTIONAL_ATOMICS = {
    "order_acq_rel": _ACQ_REL,
    "order_seq_cst": 4,
    "scope_device": 32,
    "scope_all_devices": 64,
}
_PACKED_AND_VECTOR_BYTES = 3
_FP_ATOMICS = 0x70007  # Load and store, add, and minimum and maximum; global and local
_SPIRV_VERSIONS = ("1.0", "1.1", "1.2", "1.3", "1.4", "1.5", "1.6")


def largest_allocation(machine: Machine) -> int:
    return 1 << (29 if machine.address_bits == 32 else 30)


def global_memory_size(machine: Machine) -> int:
    return 4 * largest_allocation(machine)


def require_room(size: int) -> None:
    used, most = handles().device_bytes, global_memory_size(caller().machine)
    require(
        used + size <= most,
        Code.MEM_OBJECT_ALLOCATION_FAILURE,
        f"{size:,} bytes do not fit beside the {used:,} in use, "
        f"of {most:,} (CL_DEVICE_GLOBAL_MEM_SIZE)",
    )


def check_device_type(device_type: int) -> None:
    require(
        device_type & _TYPE_ALL == _TYPE_ALL or 0 < device_type <= _KNOWN_TYPES,
        Code.INVALID_DEVICE_TYPE,
        f"{device_type:#x} is not a device type",
    )
    is_ours = device_type & (_TYPE_DEFAULT | _TYPE_GPU)
    caller().journal.wanted_another_device = not is_ours
    if not is_ours:
        raise AbsentError(Code.DEVICE_NOT_FOUND, "simtlab's device is a GPU")


def _answer_with_one(listing: Listing, handle: bytes) -> None:
    require(
        listing.address or listing.count_address,
        Code.INVALID_VALUE,
        "the list and the place for its length are both NULL",
    )
    listing.check().answer([handle])


@entry("clGetPlatformIDs")
def get_platform_ids(listing: Listing) -> None:
    _answer_with_one(listing, as_handle(handles().platform))


@entry("clGetPlatformInfo")
def get_platform_info(platform: Platform | None, query: Query) -> None:
    names = _extensions(caller().machine)
    query.answer(
        {
            "CL_PLATFORM_PROFILE": as_text("FULL_PROFILE"),
            "CL_PLATFORM_VERSION": as_text(_VERSION),
            "CL_PLATFORM_NAME": as_text("simtlab"),
            "CL_PLATFORM_VENDOR": as_text("simtlab"),
            "CL_PLATFORM_NUMERIC_VERSION": as_version("3.0"),
            "CL_PLATFORM_EXTENSIONS": as_text(" ".join(names)),
            "CL_PLATFORM_EXTENSIONS_WITH_VERSION": as_versions((name, "1.0") for name in names),
            "CL_PLATFORM_HOST_TIMER_RESOLUTION": as_size(0),
            "CL_PLATFORM_ICD_SUFFIX_KHR": as_text("SIMTLAB"),
        }
    )


@entry("clGetDeviceIDs")
def get_device_ids(platform: Platform | None, device_type: int, listing: Listing) -> None:
    try:
        check_device_type(device_type)
    except ClError:
        # Hosts often read the count without looking at the error code.
        listing.answer([])
        raise
    _answer_with_one(listing, as_handle(handles().device))


@entry("clRetainDevice", "clReleaseDevice")
def count_device_reference(device: Device) -> None:
    """A root device is not counted."""


@entry("clCreateSubDevices")
def create_sub_devices(in_device: Device) -> None:
    raise ClError(Code.INVALID_VALUE, "this device cannot be partitioned")


@entry("clGetDeviceInfo")
def get_device_info(device: Device, query: Query) -> None:
    platform = as_handle(handles().platform)
    query.answer({**_describe(caller().machine), "CL_DEVICE_PLATFORM": platform})


@cache
def _describe(machine: Machine) -> dict[str, bytes]:
    answers = {**_identity(machine), **_execution(machine), **_memory(machine), **_IMAGES}
    answers |= _language(machine) | _pointers(machine) | _ABSENT
    for scalar in (types.CHAR, types.SHORT, types.INT, types.LONG, *types.FLOATS):
        width = as_uint(max(1, machine.vector_bytes // scalar.size))
        for sense in ("PREFERRED", "NATIVE"):
            answers[f"{sense}_VECTOR_WIDTH_{scalar.name.upper()}"] = width
    for name, (most, _) in LIMITS.items():
        answers[name] = as_size(most) if name.endswith("SIZE") else as_uint(most)
    named = {f"CL_DEVICE_{name}": answer for name, answer in answers.items()}
    return {**named, "CL_DRIVER_VERSION": as_text(VERSION)}


def _extensions(machine: Machine) -> list[str]:
    of_hosts = ["cl_khr_icd", "cl_khr_il_program"]
    of_hosts += ["cl_intel_unified_shared_memory"] * (machine.address_bits == 64)
    # Hosts such as OpenCV take this one to mean an Intel GPU, with sub-groups of 8.
    of_kernels = (name for name in extensions(machine.target) if name != "cl_intel_subgroups")
    return list(dict.fromkeys([*of_kernels, *of_hosts]))


def _language(machine: Machine) -> dict[str, bytes]:
    names = [name for group in FEATURE_MACROS.values() for name in group]

    def has(feature: str) -> bool:
        return f"__opencl_c_{feature}" in names

    atomics = sum(bit for feature, bit in _OPTIONAL_ATOMICS.items() if has(f"atomic_{feature}"))
    # As a device with OpenCL C 2.0 has pipes, that version is not listed, though it compiles.
    versions = [("OpenCL C", each) for each in ("1.0", "1.1", "1.2", "3.0")]
    variable_bytes = largest_allocation(machine) * has("program_scope_global_variables")
    return {
        "OPENCL_C_ALL_VERSIONS": as_versions(versions),
        "OPENCL_C_FEATURES": as_versions((name, "3.0") for name in names),
        "ATOMIC_MEMORY_CAPABILITIES": as_size(_RELAXED | _GROUP_SCOPE | atomics),
        "ATOMIC_FENCE_CAPABILITIES": as_size(_RELAXED | _ACQ_REL | _GROUP_SCOPE | atomics),
        "GENERIC_ADDRESS_SPACE_SUPPORT": as_uint(has("generic_address_space")),
        "WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT": as_uint(has("work_group_collective_functions")),
        "NON_UNIFORM_WORK_GROUP_SUPPORT": as_uint(True),
        "MAX_GLOBAL_VARIABLE_SIZE": as_size(variable_bytes),
        "GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE": as_size(variable_bytes),
        "MAX_NUM_SUB_GROUPS": as_uint(-(-machine.max_group_size // machine.lanes)),
        "SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS": as_uint(True),
        "INTEGER_DOT_PRODUCT_CAPABILITIES_KHR": as_size(_PACKED_AND_VECTOR_BYTES),
        "SINGLE_FP_ATOMIC_CAPABILITIES_EXT": as_size(_FP_ATOMICS),
        "DOUBLE_FP_ATOMIC_CAPABILITIES_EXT": as_size(_FP_ATOMICS),
        "HALF_FP_ATOMIC_CAPABILITIES_EXT": as_size(_FP_ATOMICS),
        "SUB_GROUP_SIZES_INTEL": as_size(machine.lanes),
        "PREFERRED_WORK_GROUP_SIZE_MULTIPLE": as_size(machine.lanes),
    }


def _pointers(machine: Machine) -> dict[str, bytes]:
    """The host's pointers do not fit in 32 bits."""
    can_share = machine.address_bits == 64
    unified = as_size(_ACCESS_AND_ATOMICS * can_share)
    return {
        "SVM_CAPABILITIES": as_size(_COARSE_GRAINED * can_share),
        "HOST_MEM_CAPABILITIES_INTEL": unified,
        "DEVICE_MEM_CAPABILITIES_INTEL": unified,
        "SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL": unified,
        "CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL": as_size(0),
        "SHARED_SYSTEM_MEM_CAPABILITIES_INTEL": as_size(0),
    }


def _identity(machine: Machine) -> dict[str, bytes]:
    return {
        "TYPE": as_size(_TYPE_GPU),
        "NAME": as_text(f"simtlab {machine.name}"),
        "VENDOR": as_text("simtlab"),
        "VENDOR_ID": as_uint(0),
        "PROFILE": as_text("FULL_PROFILE"),
        "VERSION": as_text(_VERSION),
        "OPENCL_C_VERSION": as_text("OpenCL C 1.2 simtlab"),
        "NUMERIC_VERSION": as_version("3.0"),
        "LATEST_CONFORMANCE_VERSION_PASSED": as_text("v0000-01-01-00"),  # None
        "EXTENSIONS": as_text(" ".join(_extensions(machine))),
        "EXTENSIONS_WITH_VERSION": as_versions((name, "1.0") for name in _extensions(machine)),
        "IL_VERSION": as_text(" ".join(f"SPIR-V_{each}" for each in _SPIRV_VERSIONS)),
        "ILS_WITH_VERSION": as_versions(("SPIR-V", each) for each in _SPIRV_VERSIONS),
        "BUILT_IN_KERNELS_WITH_VERSION": b"",
        "AVAILABLE": as_uint(True),
        "COMPILER_AVAILABLE": as_uint(True),
        "LINKER_AVAILABLE": as_uint(True),
        "BUILT_IN_KERNELS": as_text(""),
        "REFERENCE_COUNT": as_uint(1),
        "PARENT_DEVICE": as_handle(None),
        "PARTITION_MAX_SUB_DEVICES": as_uint(0),
        "PARTITION_PROPERTIES": as_size(0),
        "PARTITION_AFFINITY_DOMAIN": as_size(0),
        "PARTITION_TYPE": as_size(0),
        "PREFERRED_INTEROP_USER_SYNC": as_uint(True),
    }


def _execution(machine: Machine) -> dict[str, bytes]:
    return {
        "MAX_COMPUTE_UNITS": as_uint(machine.cores),
        "MAX_CLOCK_FREQUENCY": as_uint(round(machine.clock_mhz)),
        "MAX_WORK_ITEM_DIMENSIONS": as_uint(3),
        "MAX_WORK_GROUP_SIZE": as_size(machine.max_group_size),
        "MAX_WORK_ITEM_SIZES": as_size(*machine.max_group_shape),
        "HALF_FP_CONFIG": as_size(_FP_CONFIG),
        "SINGLE_FP_CONFIG": as_size(_FP_CONFIG | _FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        "DOUBLE_FP_CONFIG": as_size(_FP_CONFIG | _FP_DIRECTED_ROUNDING),
        "EXECUTION_CAPABILITIES": as_size(_EXECUTES_KERNELS),
        "QUEUE_PROPERTIES": as_size(_OUT_OF_ORDER_AND_PROFILING),
        "PROFILING_TIMER_RESOLUTION": as_size(1),
        "PRINTF_BUFFER_SIZE": as_size(1 << 20),
    }


def _memory(machine: Machine) -> dict[str, bytes]:
    return {
        "ADDRESS_BITS": as_uint(machine.address_bits),
        "ENDIAN_LITTLE": as_uint(True),
        "GLOBAL_MEM_SIZE": as_size(global_memory_size(machine)),
        "MAX_MEM_ALLOC_SIZE": as_size(largest_allocation(machine)),
        "MEM_BASE_ADDR_ALIGN": as_uint(8 * BUFFER_ALIGNMENT),
        "MIN_DATA_TYPE_ALIGN_SIZE": as_uint(BUFFER_ALIGNMENT),
        "GLOBAL_MEM_CACHE_TYPE": as_uint(_READ_WRITE_CACHE if machine.cache_bytes else 0),
        "GLOBAL_MEM_CACHELINE_SIZE": as_uint(machine.line_bytes),
        "GLOBAL_MEM_CACHE_SIZE": as_size(machine.cache_bytes),
        "LOCAL_MEM_TYPE": as_uint(_DEDICATED_LOCAL_MEMORY),
        "LOCAL_MEM_SIZE": as_size(machine.max_group_local_bytes),
        "ERROR_CORRECTION_SUPPORT": as_uint(False),
        "HOST_UNIFIED_MEMORY": as_uint(False),
    }


_IMAGES = {
    "IMAGE_SUPPORT": as_uint(True),
    "IMAGE2D_MAX_WIDTH": as_size(LARGEST_IMAGE),
    "IMAGE2D_MAX_HEIGHT": as_size(LARGEST_IMAGE),
    "IMAGE3D_MAX_WIDTH": as_size(LARGEST_IMAGE_3D),
    "IMAGE3D_MAX_HEIGHT": as_size(LARGEST_IMAGE_3D),
    "IMAGE3D_MAX_DEPTH": as_size(LARGEST_IMAGE_3D),
    "IMAGE_MAX_ARRAY_SIZE": as_size(LARGEST_IMAGE_3D),
    "IMAGE_MAX_BUFFER_SIZE": as_size(LARGEST_IMAGE_BUFFER),
    # A 2D image cannot be made from a buffer.
    "IMAGE_PITCH_ALIGNMENT": as_uint(0),
    "IMAGE_BASE_ADDRESS_ALIGNMENT": as_uint(0),
}

# Pipes and device-side enqueue; an alignment of 0 means the type's own.
_ABSENT = {
    **dict.fromkeys(("QUEUE_ON_DEVICE_PROPERTIES", "DEVICE_ENQUEUE_CAPABILITIES"), as_size(0)),
    **dict.fromkeys(("QUEUE_ON_DEVICE_PREFERRED_SIZE", "QUEUE_ON_DEVICE_MAX_SIZE"), as_uint(0)),
    **dict.fromkeys(("MAX_ON_DEVICE_QUEUES", "MAX_ON_DEVICE_EVENTS", "PIPE_SUPPORT"), as_uint(0)),
    **dict.fromkeys(
        ("MAX_PIPE_ARGS", "PIPE_MAX_ACTIVE_RESERVATIONS", "PIPE_MAX_PACKET_SIZE"), as_uint(0)
    ),
    **{f"PREFERRED_{s}_ATOMIC_ALIGNMENT": as_uint(0) for s in ("PLATFORM", "GLOBAL", "LOCAL")},
}

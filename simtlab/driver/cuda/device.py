"""The device, and what a program can ask of it."""

from simtlab.driver.channel import host
from simtlab.driver.cuda.calls import Code, Int, entry, give, require
from simtlab.driver.cuda.process import process
from simtlab.driver.session import caller
from simtlab.simulator.machine import Machine

VERSION = 13000
MEMORY_BYTES = 8 << 30
LARGEST_GRID = ((1 << 31) - 1, 65535, 65535)
DEFAULT_SHARED_BYTES = 48 << 10  # A kernel must opt in to more.
_BUS_BITS = 4096  # No profile has the bus's width. Its clock is chosen to give the bandwidth.
_PRESENT = """
    deviceOverlap asyncEngineCount concurrentKernels canMapHostMemory unifiedAddressing
    managedMemory concurrentManagedAccess
"""


def shared_bytes_with_opt_in(machine: Machine) -> int:
    return machine.local_memory_bytes - machine.reserved_local_bytes


def _properties(machine: Machine) -> dict[str, int | tuple[int, ...]]:
    """Any other is zero."""
    kilohertz = round(machine.clock_mhz * 1000)
    return {
        "major": 9,
        "multiProcessorCount": machine.cores,
        "warpSize": machine.lanes,
        "maxThreadsPerBlock": machine.max_group_size,
        "maxThreadsPerMultiProcessor": machine.warps * machine.lanes,
        "maxBlocksPerMultiProcessor": machine.max_groups_per_core,
        "maxThreadsDim": tuple(machine.max_group_shape),
        "maxGridSize": LARGEST_GRID,
        "regsPerBlock": 1 << 16,
        "regsPerMultiprocessor": 1 << 16,
        "totalGlobalMem": MEMORY_BYTES,
        "totalConstMem": 64 << 10,
        "sharedMemPerBlock": min(DEFAULT_SHARED_BYTES, shared_bytes_with_opt_in(machine)),
        "sharedMemPerBlockOptin": shared_bytes_with_opt_in(machine),
        "sharedMemPerMultiprocessor": machine.local_memory_bytes,
        "reservedSharedMemPerBlock": machine.reserved_local_bytes,
        "memPitch": (1 << 31) - 1,
        "textureAlignment": 512,
        "l2CacheSize": machine.l2_bytes,
        "clockRate": kilohertz,
        # Two transfers in each cycle
        "memoryClockRate": round(machine.dram_bytes_per_cycle * kilohertz * 8 / _BUS_BITS / 2),
        "memoryBusWidth": _BUS_BITS,
        **dict.fromkeys(_PRESENT.split(), 1),
    }


@entry("cudaSetDevice")
def check_device(device: Int) -> None:
    require(device == 0, f"there is no device {device}; the only one is 0", Code.InvalidDevice)


@entry("cudaGetDeviceProperties", is_forwarded=False)
def get_property(device: Int, member: int, index: Int, answer: int, size: int) -> None:
    check_device(device)
    name, machine = host().read_text(member), caller().machine
    if name == "name":
        give(answer, f"{size - 1}sx", f"simtlab {machine.name}".encode())
        return
    value = _properties(machine).get(name, 0)
    number = value[index] if isinstance(value, tuple) else value
    give(answer, "Q" if size == 8 else "i", min(number, (1 << 8 * size - 1) - 1))


@entry("cudaGetDeviceCount")
def get_device_count(count: int) -> None:
    give(count, "i", 1)


@entry("cudaGetDevice", "cudaChooseDevice", "cudaDeviceCanAccessPeer")
def give_zero(answer: int) -> None:
    give(answer, "i", 0)


@entry("cudaDriverGetVersion", "cudaRuntimeGetVersion")
def get_version(version: int) -> None:
    give(version, "i", VERSION)


@entry("cudaDeviceSynchronize", "cudaThreadSynchronize")
def synchronise() -> None:
    process().wait_for_device()


@entry("cudaDeviceSetLimit")
def set_limit(limit: Int, value: int) -> None:
    require(limit in process().limits, f"{limit} is not a cudaLimit")
    process().limits[limit] = value


@entry("cudaDeviceGetLimit")
def get_limit(value: int, limit: Int) -> None:
    require(limit in process().limits, f"{limit} is not a cudaLimit")
    give(value, "Q", process().limits[limit])


@entry("cudaSetDeviceFlags", "cudaDeviceSetCacheConfig", "cudaDeviceSetSharedMemConfig")
@entry("cudaFuncSetCacheConfig", "cudaProfilerStart", "cudaProfilerStop")
@entry("cudaMemAdvise", "cudaStreamAttachMemAsync")
@entry("status", is_forwarded=False)
def take_hint() -> None:
    """A device is free to ignore these too."""

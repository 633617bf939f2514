"""Every key of a machine profile, with its unit, meaning and range.

A default stands for "this mechanism is absent", so that a profile written before a key existed
keeps its meaning.
"""

from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple, NoReturn

from simtlab.base.errors import LaunchError
from simtlab.ir.target import Target
from simtlab.simulator.machine.kinds import Entry, Setting, Value, resolve

FORMAT = 1
OVERRIDDEN = "overridden"  # The source of an override


def _number(default: float, unit: str, meaning: str, least: float, most: float) -> Any:
    return Setting(default, unit, meaning, least, most)


def _latency(meaning: str, default: int = 1) -> Any:
    return Setting(default, "cycles", meaning, default, 100_000)


def _instructions(meaning: str, default: int = 1) -> Any:
    return Setting(default, "instructions", meaning, default, 1000)


def _rate(meaning: str) -> Any:
    return Setting(1e6, "bytes/cycle", meaning, 0.01, 1_000_000)


def _choice(unit: str, meaning: str, *choices: Value) -> Any:
    return Setting(choices[0], unit, meaning, choices=choices)


def _flag(meaning: str) -> Any:
    return Setting(False, "", meaning)


class Row(NamedTuple):
    """One key of a machine, for people to read."""

    key: str
    value: Value
    unit: str
    meaning: str
    source: str  # It starts with "assumed" if there is none
    formula: str | None


class Machine:
    """An immutable machine profile. Each key of the profile is an attribute."""

    name: str
    about: str
    caveat: str  # What to keep in mind when reading this machine's cycles
    entries: Mapping[str, Entry]

    # Shape
    cores: int = _number(1, "cores", "Cores, each running whole groups", 1, 1024)
    warps: int = _number(1, "warps", "Warps resident on a core", 1, 1024)
    lanes: int = _number(1, "lanes", "Work-items in a warp", 1, 64)
    address_bits: int = _choice("bits", "Width of a pointer and of size_t", 64, 32)
    max_group_size: int = _number(1, "work-items", "Largest work-group", 1, 65536)
    max_group_depth: int = _number(65536, "work-items", "Largest z size of a group", 1, 65536)
    local_memory_bytes: int = _number(16384, "bytes", "Local memory of a core", 0, 1 << 30)
    reserved_local_bytes: int = _number(0, "bytes", "Of that, kept for each group", 0, 1 << 30)
    local_memory_holds_private: bool = _flag("Private memory is part of local memory")
    allows_misaligned: bool = _flag("A misaligned access is legal")
    has_dma: bool = _flag("Copies run on DMA engines, and the DMA built-ins exist")
    has_shave_builtins: bool = _flag("The __builtin_shave functions exist")
    clock_mhz: float = _number(1000.0, "MHz", "Only for the event times of a host", 1, 100_000)

    # Dispatch
    max_groups_per_core: int = _number(1024, "groups", "Groups resident on a core", 1, 1024)
    dispatch: str = _choice("", "Groups go to a free core, or are split ahead", "dynamic", "static")
    launch_cycles: int = _latency("From the launch to its first group", 0)
    group_start_cycles: int = _latency("From a free place to a new group's first instruction", 0)
    dispatch_interval: float = _number(0.0, "cycles", "Between any two groups' starts", 0, 100_000)
    launcher_instructions: int = _instructions("Run by each warp before the kernel", 0)
    launcher_per_argument: int = _instructions("More of those for each argument", 0)
    launcher_per_dimension: int = _instructions("More for each dimension after the first", 0)
    launcher_branches: int = _instructions("Branches besides those", 0)

    # Issue
    lanes_per_cycle: int = _number(0, "lanes", "That a unit executes in a cycle; 0 for all", 0, 64)
    schedulers: int = _number(
        1, "schedulers", "In a core, each with its own warps and units", 1, 16
    )
    issue_width: int = _choice("instructions", "What a scheduler issues in a cycle", 1, 2, 4, 8)
    issue_policy: str = _choice("", "The ready warp that goes first", "oldest", "lowest")
    fetch_interval: int = _latency("Between two instructions of one warp", 0)
    cores_per_socket: int = _number(1, "cores", "Share a cache and one fetch a cycle", 1, 16)
    look_ahead: int = _instructions("Of one warp, that may be waiting for their operands")
    code_miss_cycles: float = _number(
        0.0, "cycles", "To fetch an instruction that is new to a core", 0, 1000
    )
    code_prefetch_cycles: int = _latency("How far ahead of need that may begin", 0)

    # Registers
    registers: int = _number(
        0, "registers", "Of a core, for all its lanes; 0 for any number", 0, 1 << 24
    )
    max_registers: int = _number(0, "registers", "Of a work-item; 0 for any number", 0, 4096)
    min_registers: int = _number(0, "registers", "That a work-item gets in any case", 0, 4096)
    register_step: int = _number(1, "registers", "A work-item gets a multiple of this", 1, 64)
    reserved_registers: int = _number(0, "registers", "Of a work-item, that hold no value", 0, 64)
    register_bits: int = _choice("bits", "Width of a register, if addresses are as wide", 64, 32)

    # The compiler
    reuses_loads: bool = _flag("It drops a load whose value it has, and hoists one out of a loop")
    merges_accesses: bool = _flag("It makes one wide access of aligned neighbours")
    predicated_instructions: int = _instructions("Longest `if` that needs no branch", 0)
    reorders: bool = _flag("The compiler moves independent instructions past waiting ones")
    unroll: int = _number(
        1,
        "iterations",
        "The most that it unrolls without a pragma",
        1,
        256,
    )
    unroll_large: int = _number(
        256, "iterations", "Instead, for a large body and unknown trips", 1, 256
    )
    unroll_small_instructions: int = _instructions("Longest body that is not large", 0)
    unroll_instructions: int = _number(
        0, "instructions", "Longest code into which it unrolls a loop", 0, 65536
    )

    # Control flow
    branch_latency: int = _latency("From a branch or jump to the warp's next instruction")
    barrier_latency: int = _latency("From the last arrival at a barrier to the next instruction")
    barrier_interval: int = _latency("Between two warps of a core that arrive at barriers", 0)
    fuses_compare_and_branch: bool = _flag("A uniform branch compares two integers itself")
    split_instructions: int = _instructions("Added to a branch on which lanes may differ", 0)
    divergence_instructions: int = _instructions("Added when they do differ", 0)
    loop_mask_instructions: int = _instructions(
        "Added instead to such a branch that ends a loop", 0
    )

    # Arithmetic. A latency runs from an operation's issue to that of one that needs its result.
    vector_bytes: int = _choice("bytes", "Width of a work-item's vector unit", 0, 4, 8, 16, 32, 64)
    fuses_integer_multiply_add: bool = _flag("A multiply or shift and an add are one instruction")
    fuses_three_operands: bool = _flag("So are two adds, or two logic operations")
    register_array_bytes: int = _number(
        0, "bytes", "Largest array in registers that is indexed at run time", 0, 65536
    )
    query_latency: int = _latency("A work-item function")
    global_id_instructions: int = _instructions("get_global_id")
    select_instructions: int = _instructions("A choice between two values")
    integer_latency: int = _latency("Integer add, logic, shift and compare")
    logic_interval: int = _latency("Between a scheduler's logic, right shifts and comparisons")
    multiply_latency: int = _latency("Integer multiply")
    multiply_interval: int = _latency("Between two of those of a scheduler")
    divide_instructions: int = _instructions("Integer divide by a variable")
    divide_latency: int = _latency("All of those")
    invariant_divide_instructions: int = _instructions(
        "Instead, where a loop keeps the divisor's reciprocal; 0 for never", 0
    )
    float_latency: int = _latency("Float add, multiply and multiply-add")
    float_divide_instructions: int = _instructions("Float divide and square root")
    float_divide_latency: int = _latency("All of those")
    double_instructions: int = _instructions("For each that the same float operation takes")
    double_latency: int = _latency("Double add, multiply and multiply-add")
    double_interval: int = _latency("Between two double operations of a scheduler")
    convert_latency: int = _latency("Conversion to or from a float type, and rounding")
    native_math_instructions: int = _instructions("native_sin and its like")
    native_math_latency: int = _latency("All of those")
    special_interval: int = _latency("Between two conversions or native functions of a scheduler")
    library_instructions: int = _instructions("A typical function of the math library")
    library_latency: int = _latency("All of those")
    math_library: str = _choice("", "How the functions differ from that", "uniform", "cuda")
    shuffle_latency: int = _latency("Reading another lane's value")
    shuffle_interval: int = _latency("Between two of those of a scheduler")
    vote_latency: int = _latency("A ballot or vote")
    fence_latency: int = _latency("A fence for the whole device")

    # Local memory
    widest_access_bytes: int = _choice("bytes", "Widest load or store of a lane", 16, 4, 8, 32, 64)
    banks: int = _number(1, "banks", "Banks of local memory", 1, 256)
    bank_bytes: int = _choice("bytes", "Width of a bank", 4, 8, 16)
    broadcasts: bool = _flag("Lanes that touch one word of a bank share a pass")
    pairs_wide_loads: bool = _flag("Wide loads whose lanes pair up are served twice as fast")
    local_latency: int = _latency("A local load without a conflict")
    outstanding_loads: int = _number(0, "loads", "In flight on a core; 0 for any number", 0, 4096)

    memory_queue_cycles: int = _latency("Backlog of the load-store unit that stops no warp", 0)
    constant_interval: int = _latency(
        "For each address in a load of constant memory; 0 for no such cache", 0
    )
    constant_latency: int = _latency("Such a load, of one address")

    # Global memory
    blocking_loads: bool = _flag("A warp stops until its global load returns")
    segment_bytes: int = _choice("bytes", "Size of a transaction", 32, 4, 8, 16, 64, 128, 256)
    line_bytes: int = _choice("bytes", "Size of a cache line", 256, 16, 32, 64, 128)
    fill_bytes: int = _choice("bytes", "Least that a miss brings in", 4, 8, 16, 32, 64, 128, 256)
    segments_per_cycle: int = _number(1, "segments", "Served by a socket's cache", 1, 64)
    lines_per_cycle: int = _number(1, "lines", "Looked up in that cache", 1, 64)
    private_interleave_bytes: int = _number(
        4, "bytes", "From a lane's stack to the next", 4, 1 << 20
    )
    cache_bytes: int = _number(0, "bytes", "First-level cache of a socket", 0, 1 << 24)
    cache_ways: int = _number(4, "ways", "Its associativity", 1, 64)
    cache_holds_local_memory: bool = _flag("Local memory in use is taken out of that cache")
    cache_shares_banks: bool = _flag("An access to that cache takes passes, as a local one does")
    cache_latency: int = _latency("A load that hits it")
    cache_interval: float = _number(
        1.0, "cycles", "Least that an access of several lines takes", 1, 1000
    )
    miss_registers: int = _number(0, "segments", "Its misses in flight; 0 for any number", 0, 4096)
    hashes_sets: bool = _flag("Caches scatter lines over their sets")
    l2_bytes: int = _number(0, "bytes", "Second-level cache, shared and write-back", 0, 1 << 30)
    l2_ways: int = _number(8, "ways", "Its associativity", 1, 64)
    l2_latency: int = _latency("A load that hits it")
    l2_bytes_per_cycle: float = _rate("Read from it by all cores")
    l2_link_bytes_per_cycle: float = _rate("Read from it by one socket")
    l2_writes_early: bool = _flag("It passes new data on to DRAM without waiting to evict them")
    l2_write_cost: float = _number(1.0, "ratio", "A byte written against a byte read", 0, 100)
    l2_write_header_bytes: int = _number(0, "bytes", "Sent with each line written", 0, 256)
    atomic_cycles: float = _number(0.0, "cycles", "Between global atomics on one word", 0, 100_000)
    dram_latency: int = _latency("A load that misses every cache")
    latency_spread: float = _number(
        0.0, "ratio", "Of that and `l2_latency`, the part that varies by address", 0, 1
    )
    spread_bytes: int = _number(0, "bytes", "Smaller data vary less, in proportion", 0, 1 << 40)
    dram_bytes_per_cycle: float = _rate("Sustained by DRAM, for all cores")
    dram_burst_bytes: int = _choice("bytes", "Least that DRAM moves", 4, 8, 16, 32, 64, 128, 256)
    dram_banks: int = _number(1, "banks", "Each keeps one row open", 1, 4096)
    dram_row_bytes: int = _number(4096, "bytes", "Consecutive bytes in a row", 256, 1 << 24)
    dram_row_miss_cycles: int = _latency("To open another row of a bank", 0)

    # DMA
    dma_engines: int = _number(1, "engines", "Shared by all cores", 1, 1024)
    dma_instructions: int = _instructions("To describe and start a transfer")
    dma_latency: int = _latency("Added to each transfer, beyond DRAM's latency", 0)
    dma_bytes_per_cycle: float = _rate("Moved by one engine")
    dma_row_cycles: int = _latency("Taken by an engine to begin each contiguous run", 0)

    def __init__(
        self, name: str, about: str, caveat: str, entries: Mapping[str, Entry], file: str = ""
    ) -> None:
        where = file or f"machine {name}"
        vars(self).update(resolve(SETTINGS, entries, where))
        if self.segment_bytes > self.line_bytes:
            raise LaunchError(
                f"{where}: segment_bytes ({self.segment_bytes}) must not be more than "
                f"line_bytes ({self.line_bytes})"
            )
        for key in ("cache_bytes", "l2_bytes"):
            if 0 < getattr(self, key) < self.line_bytes:
                raise LaunchError(
                    f"{where}: {key} ({getattr(self, key)}) holds less than one line of "
                    f"{self.line_bytes} bytes; give the size in bytes, or 0 for no cache"
                )
        vars(self).update(name=name, about=about, caveat=caveat)
        vars(self).update(entries=MappingProxyType(dict(entries)))

    def __setattr__(self, key: str, value: object) -> NoReturn:
        raise AttributeError(f"a Machine is immutable; use load_machine(machine, {key}=...)")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Machine) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        return f"<Machine {self.name}: {self.cores} x {self.warps} warps x {self.lanes} lanes>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets `copy` and worker processes rebuild a machine."""
        return Machine, (self.name, self.about, self.caveat, dict(self.entries))

    @cached_property
    def _identity(self) -> tuple[Value, ...]:
        return self.name, *(getattr(self, key) for key in SETTINGS)

    @property
    def target(self) -> Target:
        return Target(self.address_bits, self.has_dma, self.has_shave_builtins)

    @property
    def max_group_shape(self) -> tuple[int, int, int]:
        """The largest size of a group in each dimension."""
        size = self.max_group_size
        return size, size, min(size, self.max_group_depth)

    @property
    def max_group_local_bytes(self) -> int:
        return max(0, self.local_memory_bytes - self.reserved_local_bytes)

    def overridden_keys(self) -> list[str]:
        return [key for key, entry in self.entries.items() if entry.source == OVERRIDDEN]

    def rows(self) -> list[Row]:
        """Every key with its value, unit, meaning and source."""
        rows = []
        for key, setting in SETTINGS.items():
            given, source = self.entries.get(key, Entry(setting.default, "default"))
            value = getattr(self, key)
            follows = isinstance(given, str) and given.lower() != str(value).lower()
            formula = str(given) if follows else None
            rows.append(Row(key, value, setting.unit, setting.meaning, source, formula))
        return rows

    def to_data(self) -> dict[str, Any]:
        """The profile as plain JSON data, which `load_machine` takes back."""
        header = {"format": FORMAT, "name": self.name, "about": self.about, "caveat": self.caveat}
        return header | {key: entry._asdict() for key, entry in self.entries.items()}


SETTINGS: Mapping[str, Setting] = {
    key: setting for key, setting in vars(Machine).items() if isinstance(setting, Setting)
}

"""What a trace file holds. The names of these fields are the keys of its JSON.

Causes, counters and profile keys go by name, never by position, so a file outlives changes to the
timing model. A *pc* is an index into `LaunchRecord.instructions`. A table is a record of columns.
A reader ignores keys that it does not know, so a field may be added if it has a default.
"""

from msgspec import Struct, field

from simtlab.simulator.results import Finding
from simtlab.traces.container import Array

Triple = tuple[int, int, int]


class Source(Struct):
    file: str
    text: str


class Instruction(Struct):
    """An IR instruction. The last of a launch, whose `ir` is empty, is the launch itself."""

    file: str
    line: int
    column: int
    ir: str
    operation: str = ""  # This and the rest are for memory accesses.
    text: str = ""
    space: str = ""
    size: int = 0


class MachineRecord(Struct):
    name: str
    about: str
    cores: int
    warps: int
    lanes: int
    banks: int
    bank_bytes: int
    segment_bytes: int
    settings: dict[str, bool | int | float | str]  # Every key of the profile


class CauseRecord(Struct):
    name: str
    meaning: str


class Issues(Struct):
    """A row for each warp instruction, in order of time."""

    cycle: Array
    cycles: Array  # At least 1
    waited: Array
    cause: Array  # Of the wait: an index into `TimingRecord.causes`
    pc: Array
    blamed_pc: Array
    core: Array
    context: Array
    group: Array
    warp: Array
    mask: Array
    access: Array  # A row of `DetailRecord.accesses`, or -1


class AccessTable(Struct):
    cycle: Array
    done: Array
    pc: Array
    group: Array
    warp: Array
    region: Array
    is_banked: Array
    used: Array  # Passes if `is_banked`, else transactions
    fewest: Array
    piece: Array  # Bytes at each address: fewer than the access's size if it moves in pieces
    addresses: Array  # [row, lane], -1 for a lane that took no part
    served_by: Array  # [row, lane]


class Barriers(Struct):
    first_arrival: Array
    released: Array
    pc: Array
    core: Array
    group: Array


class Transfers(Struct):
    cycle: Array
    start: Array
    end: Array
    bytes: Array
    is_write: Array
    pc: Array
    core: Array
    engine: Array
    group: Array


class WindowRecord(Struct):
    """Each range is its first number and the one after its last. None stands for all."""

    cores: tuple[int, int] | None
    groups: tuple[int, int] | None
    cycles: tuple[int, int] | None
    max_events: int
    cut_at: int | None
    is_partial: bool


class DetailRecord(Struct):
    window: WindowRecord
    issues: Issues
    accesses: AccessTable
    barriers: Barriers
    transfers: Transfers


class Advice(Struct):
    file: str
    line: int
    pc: int
    message: str


class Occupancy(Struct):
    groups_per_core: int
    warps_per_core: int
    fraction: float
    cores_used: int
    limited_by: str
    registers: int = 0  # For each work-item; 0 in a trace from before they were modelled
    spilled_bytes: int = 0


class Roofline(Struct):
    flops: int
    dram_bytes: int
    peak_flops_per_cycle: float
    peak_bytes_per_cycle: float
    peak_instructions_per_cycle: float = 0.0


class Region(Struct):
    name: str
    space: str
    address: int
    size: int


class Remark(Struct):
    """A line of text about the machine code that was priced."""

    pc: int  # The instruction that it stands for, or -1 for a heading
    text: str


class TimingRecord(Struct):
    cycles: int
    causes: list[CauseRecord]
    counters: list[str]
    result_counters: list[str]  # Those of `counters` that a Result has
    core_cycles: Array  # [core, cause]
    pc_cycles: Array  # [pc, cause]
    pc_counters: Array  # [pc, counter]
    bound: str
    bound_reason: str
    advice: list[Advice]
    caveats: list[str]
    occupancy: Occupancy
    roofline: Roofline
    regions: list[Region]
    worst_accesses: AccessTable
    detail: DetailRecord | None
    busy_unit: str = ""  # The one that most `unit_busy` cycles wait for
    plan_notes: list[Remark] = []  # What the compiler did to loops, branches and accesses
    plan_listing: list[Remark] = []  # The machine's instructions, in their blocks
    timed_groups: int | None = None  # If the totals are an estimate, from so many groups


class LaunchRecord(Struct):
    kernel: str
    machine: MachineRecord
    dimensions: int
    global_size: Triple
    local_size: Triple
    global_offset: Triple
    sources: list[Source]
    instructions: list[Instruction]
    was_checked: bool
    findings: list[Finding]
    output: str
    timing: TimingRecord | None
    options: tuple[str, ...] = ()  # Those that shape the code, such as "-D PAD=1"
    language: str = "opencl"  # In whose words the launch is described
    warnings: list[Finding] = field(default_factory=list)
    silenced: list[Finding] = field(default_factory=list)  # By `simtlab: ignore` comments
    is_strict: bool = False  # A warning fails the run.


class Expectation(Struct, frozen=True):
    """Whether a run gave what its launch file expects: of one buffer, or else of the findings."""

    buffer: str | None
    met: bool
    message: str
    mismatches: tuple[str, ...] = ()  # The first few


class Document(Struct):
    launches: list[LaunchRecord]
    expectations: list[Expectation] = field(default_factory=list)

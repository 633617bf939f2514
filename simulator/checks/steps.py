"""What the checker does at each pc. planner.py works it out."""

from enum import IntEnum, auto
from typing import NamedTuple

from simtlab import ir
from simtlab.ir.points_to import Target
from simtlab.simulator.native import Bytes, Index, Integers, Row, Table


class Action(IntEnum):
    NOTHING = 0
    COMPUTE = auto()
    DECIDE = auto()  # A branch, an assertion or printf
    ACCESS = auto()
    DIVIDE = auto()
    INDEX = auto()  # Into a vector
    SUBSCRIPT = auto()  # Of a row or a member array
    SAMPLE = auto()
    UNDEFINE = auto()
    END_LIFETIME = auto()
    READ_LANE = auto()
    BALLOT = auto()
    REDUCE = auto()
    BARRIER = auto()
    WARP_BARRIER = auto()
    FENCE = auto()
    TRANSFER = auto()
    WAIT = auto()


class Duty(IntEnum):
    """When a step has work, while all of a warp's registers are defined."""

    NEVER = 0
    IF_OUT_OF_RANGE = 1
    ALWAYS = 2


class AccessKind(IntEnum):
    READ = 0
    WRITE = 1
    ATOMIC_READ = 2  # Also a failed compare-and-swap, and a plain read whose value one verifies
    ATOMIC_WRITE = 3
    # Atomics whose scope leaves out some of the work-items that share their memory
    SCOPED_READ = 4
    SCOPED_WRITE = 5


# Sets of kinds, with a bit for each
READ, WRITE, ATOMIC_READ, ATOMIC_WRITE, SCOPED_READ, SCOPED_WRITE = (
    1 << kind for kind in AccessKind
)
WRITING = WRITE | ATOMIC_WRITE | SCOPED_WRITE
SCOPED = SCOPED_READ | SCOPED_WRITE
ATOMIC = ATOMIC_READ | ATOMIC_WRITE | SCOPED


class Rule(IntEnum):
    """Which bits of its operands each bit of a result depends on."""

    COMPONENT = 0  # All of the same component
    EVERYTHING = auto()
    TRUTH = auto()  # Likewise, but only the lowest bit of the result can be other than zero
    MOVE = auto()
    XOR = auto()  # The one in the same position
    AND = auto()  # Likewise, unless one of the two settles the result alone
    OR = auto()
    CARRY = auto()  # That one and all below it
    RESIZE = auto()
    SIGN_EXTEND = auto()
    SHIFT_LEFT = auto()
    SHIFT_RIGHT = auto()
    SHIFT_RIGHT_SIGNED = auto()
    ROTATE = auto()
    SELECT = auto()
    SHUFFLE = auto()
    EXTRACT = auto()
    INSERT = auto()


VALUE, EXPECTED = 1, 2  # The positions of an access's operands
# The bits of a Buffer's `touched`
TOUCH_READ, TOUCH_WRITE, TOUCH_ATOMIC = 1, 2, 4


class Step(Row):
    action: Action
    checks_range: bool  # The engine says which lanes are out of range.
    first_operand: Index  # These eight are as in the engine's Instruction.
    operand_count: int
    result: int
    offset: int
    size: int
    by_group: bool
    is_scan: bool
    is_inclusive: bool

    # Undefined values
    rule: Rule
    picks: int  # SHUFFLE: the address of an (operand, component) pair for each component
    # Within a built-in, an undefined index or address is not the user's mistake yet. It makes the
    # result undefined.
    is_internal: bool
    join: int  # A branch that steering.py follows: the pc where its arms meet
    arms: int  # The address of the first pc and the end of each of their blocks
    arm_blocks: int
    sets_variable: bool  # A register that outlives its block, or a fixed place in private memory

    # Accesses
    access_kind: AccessKind
    failure_kind: AccessKind  # Of a compare-and-swap that finds another value
    touch: int
    misaligned_bits: int  # Those that must be clear in an address
    writes: bool
    is_copy: bool
    is_watched: bool  # See watching.py.
    is_quiet: bool  # See quiet.py.
    is_restrict: bool
    parameter: int  # The one that its pointer surely derives from, counted from 1
    scalar: int  # If C's rule on aliasing applies: a number for its type
    is_atomic: bool
    is_swap: bool
    is_legacy: bool  # As in ir.Atomic
    overwrites: bool  # An atomic whose new value does not depend on the old

    # Subscripts
    length: int
    is_signed: bool
    access_pc: int

    valid_samplers: int  # A bit for each value that suits an image read

    # Atomics, fences, and barriers that are also fences for a wider scope than their own
    scope: int = int(ir.Scope.DEVICE)
    releases: bool
    acquires: bool
    acquires_on_failure: bool
    awaits_copies: bool  # The barrier that opens wait_group_events

    # The loops whose trips are counted have numbers from 1. An edge that repeats one has that
    # number, and an edge that enters one its negative.
    edge: int  # To a terminator's first target
    other_edge: int
    loop: int  # The innermost around a barrier


class KnownUse(NamedTuple):
    """An access whose pointer has just one possible target."""

    target: Target
    writes: bool
    is_restrict: bool
    scalar: int
    element_size: int


class Plan(NamedTuple):
    steps: Table[Step]
    duties: Bytes  # [pc]: a Duty
    lists: Integers  # What the steps' `picks` and `arms` point into
    outer_loops: Integers  # [counted loop]: the next around it, or 0
    uses: set[tuple[Target, AccessKind]]  # How the kernel may use each array
    known_uses: set[KnownUse]

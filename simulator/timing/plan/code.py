"""What the stages of planning work on: nodes, in copies of the IR's blocks, in machine blocks."""

from __future__ import annotations

from enum import Enum, IntEnum, auto
from typing import NamedTuple

from simtlab import ir
from simtlab.ir.points_to import Target
from simtlab.ir.types import AddressSpace


class Unit(IntEnum):
    """Each scheduler has one of each."""

    INTEGER = 0
    FLOAT = 1
    DOUBLE = 2
    SPECIAL = 3
    VECTOR = 4
    LOGIC = 5
    SHUFFLE = 6


class Cost(NamedTuple):
    instructions: int
    latency: int = 0
    unit: Unit = Unit.INTEGER
    busy: int = 0  # Cycles for which it holds the unit, if more than one for each instruction
    stalls: bool = False  # It has branches of its own, so nothing of its warp overlaps with it.

    @property
    def scratch(self) -> int:
        """Roughly the registers that it needs for its own work."""
        each = (
            min(6, self.instructions // 3)
            if self.unit in (Unit.SPECIAL, Unit.DOUBLE, Unit.INTEGER)
            else 0
        )
        return 2 * each if self.unit is Unit.DOUBLE else each

    def times(self, count: int) -> Cost:
        """That many independent copies, as for the components of a vector."""
        busy = max(self.busy, self.instructions)
        latency = self.latency + (count - 1) * (self.latency if self.stalls else busy)
        return Cost(self.instructions * count, latency, self.unit, busy * count, self.stalls)


FREE = Cost(0)


class Kind(Enum):
    INPUT = auto()  # Always there, and in no register: a parameter, an array's address
    ALIAS = auto()  # Its one source under another name, such as a component of a wide load
    PHI = auto()  # A value that depends on the way by which control came
    MOVE = auto()  # Gives a PHI its value, on one of those ways
    COMPUTE = auto()
    EFFECT = auto()  # Stays where it is, and stays if nobody reads it: a fence, a `printf`
    LOAD = auto()
    STORE = auto()
    ATOMIC = auto()
    # Each of these ends a machine block.
    TRANSFER = auto()
    WAIT = auto()
    BRANCH = auto()
    BARRIER = auto()
    RETURN = auto()


class Value(NamedTuple):
    """A node's result plus a constant, or the constant alone. That of a float is its bits.

    The addition costs nothing until something needs the sum, as an access has its own offset.
    """

    node: Node | None
    offset: int = 0


# What a register holds: a Value for each component, or one for all that are packed together
Values = tuple[Value, ...]
# A sum of multiples of nodes. Integers with the same terms are equal, however they were computed.
Terms = frozenset[tuple["Node", int]]


class Place(NamedTuple):
    """The memory that an access touches."""

    space: AddressSpace
    base: Node | None
    offset: int
    size: int

    @property
    def root(self) -> Target:
        return self.base.root if self.base else None


class Node:
    """A machine instruction, or a few that belong together, and the value that it makes."""

    # Most nodes keep most of these defaults.
    op: ir.Op | None = None
    name = ""  # For a listing, if `op` does not say it
    cost = FREE
    words = 0  # The registers that its result takes
    operands: Values = ()
    terms: Terms | None = None
    root: Target = None  # The array or parameter that it points into, if that is known
    zeros = 0  # How many of its lowest bits are known to be zero
    position = 0  # In the order of the whole plan
    is_live = False
    parts_read: frozenset[Node] = frozenset()  # Its components that anything needs
    # A PHI has a value for each way in, which is None for a constant. A MOVE has its PHI.
    inputs: tuple[tuple[Copy, Node | None], ...] = ()
    start: Value | None = None  # Of a loop's PHI: its value before the loop, and after each trip
    following: Value | None = None
    phi: Node | None = None
    # Accesses
    place: Place | None = None
    shift = 0  # From the address that its instruction has in the log to its own
    is_hoisted = False  # It stands outside its loop, and so runs on the first trip only.
    is_spill = False
    has_neighbours = False  # With those that follow it, it would fill a wide access.

    def __init__(
        self, kind: Kind, pc: int, type: ir.Type | None, sources: list[Node], copy: Copy
    ) -> None:
        self.kind, self.pc, self.type, self.sources, self.copy = kind, pc, type, sources, copy


class Copy:
    """One copy of a Piece of the IR. Unrolling makes several."""

    index = 0  # In the order of the whole plan
    is_discarded = False
    # In an unrolled loop, the test between two trips is gone. A warp that leaves there all the
    # same runs the loop's remainder instead, and goes on where the last trip's Copy would.
    leaves_like: Copy | None = None
    guard: Node | None = None  # The condition under which it runs, if it is predicated
    condition: Node | None = None  # That of its own branch, if predication has replaced that

    def __init__(
        self, serial: int, pcs: range, scope: int, dominators: int, loop: Loop | None
    ) -> None:
        self.serial = serial  # Grows with each copy made
        self.pcs = pcs  # Empty for one that stands for no IR, such as a loop's preheader
        # A straight run of copies is one scope. Each has a bit, set in all that it dominates.
        self.scope, self.dominators = scope, dominators
        self.loop = loop
        self.phis: list[Node] = []
        self.nodes: list[Node] = []
        self.end: Node | None = None
        self.predecessors: list[Copy] = []
        self.successors: list[Copy | None] = [None, None]  # As the targets of its terminator

    def dominates(self, later: Copy) -> bool:
        return not self.is_discarded and bool(self.scope & later.dominators)


class Loop:
    """A loop that is still one in the plan."""

    def __init__(self, preheader: Copy, pc: int) -> None:
        self.preheader = preheader
        self.pc = pc  # Of its backward branch
        self.parent = preheader.loop
        self.depth: int = self.parent.depth + 1 if self.parent else 0
        self.copies: list[Copy] = []  # Those of inner loops too
        self.unroll = 1

    def is_invariant(self, node: Node | None) -> bool:
        return node is None or node.copy.serial <= self.preheader.serial


class Block:
    """Copies that a warp runs as one piece of straight code, in the order of `nodes`."""

    def __init__(self, copies: list[Copy]) -> None:
        self.copies = copies
        self.nodes: list[Node] = []


def resolve(node: Node) -> Node:
    while node.kind is Kind.ALIAS:
        node = node.sources[0]
    return node

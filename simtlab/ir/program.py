"""Blocks, functions, kernels and modules."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from simtlab.ir.instructions import Instruction, Terminator
from simtlab.ir.locations import Frame
from simtlab.ir.spans import Span
from simtlab.ir.target import Target
from simtlab.ir.types import CType
from simtlab.ir.values import Allocation, Register, immutable

UNROLL_FULLY = 0


class Block(NamedTuple):
    label: int
    instructions: tuple[Instruction, ...]  # The last, and only the last, is a Terminator.
    # On a loop's header: the count of its `#pragma unroll`, UNROLL_FULLY if it gives none.
    unroll: int | None = None

    @property
    def terminator(self) -> Terminator:
        return self.instructions[-1]  # type: ignore[return-value]


class Parameter(NamedTuple):
    """A kernel's parameter. No instruction assigns its register.

    For a struct, the register points to constant memory that holds the argument.
    """

    name: str
    ctype: CType
    register: Register
    declared: Span
    type_name: str  # As written, typedef and all, without qualifiers: `real4*`
    is_restrict: bool = False
    image_access: str | None = None  # "read_only", "write_only" or "read_write"


class Variable(NamedTuple):
    """For the debugger. Passes do not keep registers faithful to these."""

    name: str
    ctype: CType
    storage: Register | Allocation
    frame: Frame | None  # None at program scope
    declared: Span
    scope_end: Span
    is_parameter: bool = False


@dataclass(eq=False)
class Function:
    """What a Call runs. It may be made first and given its body later."""

    frame: Frame  # The outermost of its locations, with no call site
    parameters: tuple[Register, ...]
    blocks: tuple[Block, ...] = ()  # The first is the entry.
    allocations: tuple[Allocation, ...] = ()  # Its private variables
    variables: tuple[Variable, ...] = ()
    is_library: bool = False  # Its instructions take the location of the call.


@immutable
class Call(Instruction):
    """The operands are the arguments. The simulator never sees one."""

    callee: Function
    results: tuple[Register, ...] = ()  # One for each operand of the callee's Return; no `result`


@dataclass(frozen=True, eq=False)
class Kernel:
    """A front end makes one, and pipeline.py puts it in the shape that the simulator needs.

    From then on the order of the blocks matters. The first is the entry, and lanes that have parted
    run the earliest block first. So a join comes after both of its arms, and a loop's blocks stand
    together, with its one backward edge last and its exits after that.
    """

    name: str
    declared: Span
    parameters: tuple[Parameter, ...]
    blocks: tuple[Block, ...]
    allocations: tuple[Allocation, ...]  # All that it can reach, through relocations too
    variables: tuple[Variable, ...] = ()
    required_group_size: tuple[int, int, int] | None = None
    has_dma_companions: bool = False
    attributes: tuple[str, ...] = ()  # For a host to read: `vec_type_hint(float4)`
    required_warp_width: int | None = None
    max_group_size: int | None = None  # In work-items
    allows_uneven_groups: bool = False  # The local size need not divide the global size.
    has_independent_lanes: bool = False  # A lane may wait for another of its own warp.
    assumes_finite_math: bool = False  # Infinities and NaNs are outside its build options.
    language: str = "opencl"  # Chooses the words of reports, and never what anything does

    def instructions(self) -> Iterator[Instruction]:
        return chain.from_iterable(block.instructions for block in self.blocks)


class Recipe(NamedTuple):
    """How one translation unit was compiled."""

    file: str
    options: str


@dataclass(frozen=True, eq=False)
class Module:
    kernels: Mapping[str, Kernel]
    target: Target
    sources: Mapping[str, str]  # The text of each of the user's files, by the name in its spans
    warnings: tuple[str, ...] = ()
    recipes: tuple[Recipe, ...] = ()
    # The allocations that a host may read and write between launches, by their symbols
    symbols: Mapping[str, Allocation] = field(default_factory=dict)

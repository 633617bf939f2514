"""What the checker does at each pc, worked out once for a kernel."""

from enum import IntEnum, auto
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from simtlab import ir
from simtlab.ir.points_to import Target
from simtlab.ir.types import AddressSpace
from simtlab.simulator.checks.flows import Flows
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.engine.encoding import Code
from simtlab.simulator.native import Integers, Row, Table, as_array, column, new_table


class Action(IntEnum):
    NOTHING = 0
    COMPUTE = auto()
    DECIDE = auto()  # A branch or printf
    ACCESS = auto()
    DIVIDE = auto()
    INDEX = auto()  # Into a vector
    UNDEFINE = auto()
    BARRIER = auto()
    FENCE = auto()
    TRANSFER = auto()
    WAIT = auto()


class AccessKind(IntEnum):
    READ = 0
    WRITE = 1
    ATOMIC = 2
    GUESS = 3  # A plain read whose value a compare-and-swap verifies


class Rule(IntEnum):
    """Which bytes of its operands each byte of a result depends on."""

    COMPONENT = 0  # All of the same component
    EVERYTHING = 1
    BYTE = 2  # The one in the same position
    AND = 3  # Likewise, unless one of the two settles the result alone
    OR = 4
    RESIZE = 5
    SIGN_EXTEND = 6
    SHIFT_LEFT = 7
    SHIFT_RIGHT = 8
    SHIFT_RIGHT_SIGNED = 9
    SELECT = 10
    SHUFFLE = 11
    EXTRACT = 12
    INSERT = 13


_RULES: dict[object, Rule] = {
    ir.Op.MOVE: Rule.BYTE,
    ir.Op.XOR: Rule.BYTE,
    ir.Bitcast: Rule.BYTE,
    ir.Op.AND: Rule.AND,
    ir.Op.OR: Rule.OR,
    ir.Op.TRUNCATE: Rule.RESIZE,
    ir.Op.ZERO_EXTEND: Rule.RESIZE,
    ir.Op.SIGN_EXTEND: Rule.SIGN_EXTEND,
    ir.Op.SHL: Rule.SHIFT_LEFT,
    ir.Op.LSHR: Rule.SHIFT_RIGHT,
    ir.Op.ASHR: Rule.SHIFT_RIGHT_SIGNED,
    ir.Op.SELECT: Rule.SELECT,
    ir.Shuffle: Rule.SHUFFLE,
    ir.Extract: Rule.EXTRACT,
    ir.Insert: Rule.INSERT,
    ir.SumComponents: Rule.EVERYTHING,
}

_ACTIONS: dict[type, Action] = {
    ir.Extract: Action.INDEX,
    ir.Insert: Action.INDEX,
    ir.Branch: Action.DECIDE,
    ir.Print: Action.DECIDE,
    ir.Load: Action.ACCESS,
    ir.Store: Action.ACCESS,
    ir.Atomic: Action.ACCESS,
    ir.Undefine: Action.UNDEFINE,
    ir.Barrier: Action.BARRIER,
    ir.Fence: Action.FENCE,
    ir.Transfer: Action.TRANSFER,
    ir.Wait: Action.WAIT,
}

_AS_IN_ENGINE = ("first_operand", "operand_count", "result", "offset", "size", "by_group")


class Step(Row):
    action: Action
    only_propagates: bool  # It has no work while all of a warp's registers are defined.
    first_operand: int  # These six are as in the engine's Instruction.
    operand_count: int
    result: int
    offset: int
    size: int
    by_group: bool
    rule: Rule
    picks: int  # SHUFFLE: the address of an (operand, component) pair for each component
    # Within a built-in, an undefined condition, index or address is not the user's mistake yet.
    # It makes the result undefined.
    is_internal: bool
    join: int  # An internal branch: the pc where its two arms meet
    access_kind: AccessKind
    misaligned_bits: int  # Those that must be clear in an address
    is_copy: bool
    overwrites: bool  # An atomic whose new value does not depend on the old
    acquires: bool  # An atomic whose result can decide a branch, as a lock's or a ticket's does
    awaits_copies: bool  # The barrier that opens wait_group_events


class Plan(NamedTuple):
    steps: Table[Step]
    picks: Integers
    uses: set[tuple[Target, AccessKind]]  # How the kernel may use each array


_plans: WeakKeyDictionary[ir.Kernel, dict[tuple[bool, bool], Plan]] = WeakKeyDictionary()


def plan_checks(kernel: ir.Kernel, code: Code, options: CheckOptions, is_aligned: bool) -> Plan:
    """`is_aligned` says whether the machine demands aligned accesses."""
    plans, key = _plans.setdefault(kernel, {}), (options.compare_and_swap_races, is_aligned)
    if key not in plans:
        plans[key] = _Planner(kernel, code, *key).plan()
    return plans[key]


class _Planner:
    def __init__(self, kernel: ir.Kernel, code: Code, reports_guesses: bool, is_aligned: bool):
        self.code = code
        self.is_aligned = is_aligned
        self.flows = Flows(kernel)
        self.guesses = set() if reports_guesses else self.flows.guesses()
        self.labels = {block.terminator: block.label for block in kernel.blocks}
        self.picks: list[int] = []
        self.uses: set[tuple[Target, AccessKind]] = set()

    def plan(self) -> Plan:
        steps = new_table(Step, len(self.code.instructions))
        for field in _AS_IN_ENGINE:
            as_array(steps)[field] = as_array(self.code.instruction_table)[field]
        for step, instruction in zip(steps, self.code.instructions, strict=True):
            self._fill(step, instruction)
        idle = Action.NOTHING, Action.COMPUTE, Action.DECIDE
        column(steps, Step.only_propagates)[:] = np.isin(column(steps, Step.action), idle)
        picks, starts = np.array(self.picks, np.int64), column(steps, Step.picks)
        starts[:] = picks.ctypes.data + picks.itemsize * starts
        return Plan(steps, picks, self.uses)

    def _fill(self, step: Step, instruction: ir.Instruction) -> None:
        kind = type(instruction)
        step.action = _ACTIONS.get(kind, Action.COMPUTE if instruction.result else Action.NOTHING)
        step.rule = _RULES.get(getattr(instruction, "op", kind), Rule.COMPONENT)
        step.is_internal = instruction.location.is_internal
        if self.is_aligned and isinstance(instruction, ir.Access | ir.Transfer):
            step.misaligned_bits = instruction.alignment - 1
        match instruction:
            case ir.Compute(op=op) if op in ir.INTEGER_DIVISIONS:
                divisor = instruction.divisor
                if not (isinstance(divisor, ir.Constant) and all(divisor.bits)):
                    step.action = Action.DIVIDE
            case ir.Access():
                self._fill_access(step, instruction)
            case ir.Shuffle():
                step.picks = self._add_picks(instruction)
            case ir.Branch() if instruction.location.call:
                join = self.flows.graph.immediate_post_dominators.get(self.labels[instruction], -1)
                step.join = self.code.block_starts.get(join, 0)
            case ir.Barrier():
                step.awaits_copies = instruction.awaits_copies
            case ir.Transfer():
                self._note_use(instruction.destination, AccessKind.WRITE)
                self._note_use(instruction.source, AccessKind.READ)

    def _fill_access(self, step: Step, access: ir.Access) -> None:
        step.is_copy = access.is_copy
        if isinstance(access, ir.Atomic):
            step.access_kind = AccessKind.ATOMIC
            step.overwrites = access.op is ir.AtomicOp.EXCHANGE
            step.acquires = access in self.flows.steering_accesses
        elif isinstance(access, ir.Store):
            step.access_kind = AccessKind.WRITE
        elif access.location in self.guesses:
            step.access_kind = AccessKind.GUESS
        if access.space is not AddressSpace.PRIVATE:
            self._note_use(access.pointer, step.access_kind)

    def _note_use(self, pointer: ir.Operand, kind: AccessKind) -> None:
        self.uses.update((target, kind) for target in self.flows.points_to.targets(pointer))

    def _add_picks(self, shuffle: ir.Shuffle) -> int:
        components = [
            (position, component)
            for position, operand in enumerate(shuffle.operands)
            for component in range(operand.type.width)
        ]
        first = len(self.picks)
        self.picks += [number for pick in shuffle.picks for number in components[pick]]
        return first

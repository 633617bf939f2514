"""What the checker does at each pc, worked out once for a kernel."""

from enum import IntEnum
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from simtlab import ir
from simtlab.ir.points_to import Target
from simtlab.ir.types import AddressSpace
from simtlab.simulator.checks.flows import Flows
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.engine.encoding import Code
from simtlab.simulator.engine.state import Integers, Table, row_type


class Action(IntEnum):
    NOTHING = 0
    # These two have no work while all of a warp's registers are defined.
    COMPUTE = 1
    DECIDE = 2  # A branch or printf
    ACCESS = 3
    DIVIDE = 4
    INDEX = 5  # Into a vector
    UNDEFINE = 6
    BARRIER = 7
    FENCE = 8
    TRANSFER = 9
    WAIT = 10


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
    ir.Jump: Action.NOTHING,
    ir.Return: Action.NOTHING,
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
STEP = row_type(
    "action",
    *_AS_IN_ENGINE,
    "rule",
    "picks",  # SHUFFLE: the address of an (operand, component) pair for each component
    # Within a built-in, an undefined condition, index or address is not the user's mistake yet.
    # It makes the result undefined.
    "is_internal",
    "join",  # An internal branch: the pc where its two arms meet
    "access_kind",
    "misaligned_bits",  # Those that must be clear in an address
    "is_copy",
    "overwrites",  # An atomic whose new value does not depend on the old
    "acquires",  # An atomic whose result can decide a branch, as a lock's or a ticket's does
    "is_meeting",  # The barrier that opens wait_group_events
)


class Plan(NamedTuple):
    steps: Table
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
        steps = np.zeros(len(self.code.instructions), STEP)
        columns = {field: [0] * steps.size for field in STEP.names or ()}
        for pc, instruction in enumerate(self.code.instructions):
            for field, value in self._fields(instruction).items():
                columns[field][pc] = value
        for field, column in columns.items():
            steps[field] = self.code.instruction_table[field] if field in _AS_IN_ENGINE else column
        picks = np.array(self.picks, np.int64)
        steps["picks"] = picks.ctypes.data + picks.itemsize * steps["picks"]
        return Plan(steps, picks, self.uses)

    def _fields(self, instruction: ir.Instruction) -> dict[str, int]:
        kind = type(instruction)
        builtin = instruction.location.builtin
        fields: dict[str, int] = {
            "action": _ACTIONS.get(kind, Action.COMPUTE),
            "rule": _RULES.get(getattr(instruction, "op", kind), Rule.COMPONENT),
            "is_internal": builtin is not None and not builtin.startswith(("vload", "printf")),
        }
        if self.is_aligned and isinstance(instruction, ir.Access | ir.Transfer):
            fields["misaligned_bits"] = instruction.alignment - 1
        match instruction:
            case ir.Compute(op=op, operands=(_, divisor)) if op in ir.INTEGER_DIVISIONS:
                if not (isinstance(divisor, ir.Constant) and all(divisor.bits)):
                    fields["action"] = Action.DIVIDE
            case ir.Extract() | ir.Insert():
                fields["action"] = Action.INDEX
            case ir.Access():
                fields |= self._access_fields(instruction)
            case ir.Shuffle():
                fields["picks"] = self._add_picks(instruction)
            case ir.Branch() if builtin:
                join = self.flows.graph.immediate_post_dominators.get(self.labels[instruction], -1)
                fields["join"] = self.code.block_starts.get(join, 0)
            case ir.Barrier():
                fields["is_meeting"] = builtin == "wait_group_events"
            case ir.Transfer(operands=(destination, source, *_)):
                self._note_use(destination, AccessKind.WRITE)
                self._note_use(source, AccessKind.READ)
        return fields

    def _access_fields(self, access: ir.Access) -> dict[str, int]:
        fields: dict[str, int] = {"is_copy": access.is_copy}
        if isinstance(access, ir.Atomic):
            kind = AccessKind.ATOMIC
            fields["overwrites"] = access.op is ir.AtomicOp.EXCHANGE
            fields["acquires"] = access in self.flows.steering_accesses
        elif isinstance(access, ir.Store):
            kind = AccessKind.WRITE
        else:
            kind = AccessKind.GUESS if access.location in self.guesses else AccessKind.READ
        if access.space is not AddressSpace.PRIVATE:
            self._note_use(access.operands[0], kind)
        return fields | {"access_kind": kind}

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

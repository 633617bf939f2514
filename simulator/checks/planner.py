"""Works out, once for a kernel, what the checker does at each pc."""

from weakref import WeakKeyDictionary

import numpy as np

from simtlab import ir
from simtlab.ir.flow import EXIT, Loop
from simtlab.ir.points_to import Target
from simtlab.ir.types import AddressSpace
from simtlab.simulator.checks.flows import Flows, sets_private_variable
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.checks.quiet import quiet_loads
from simtlab.simulator.checks.samplers import SAMPLERS, sampler_fault
from simtlab.simulator.checks.steps import (
    TOUCH_ATOMIC,
    TOUCH_READ,
    TOUCH_WRITE,
    AccessKind,
    Action,
    Duty,
    KnownUse,
    Plan,
    Rule,
    Step,
)
from simtlab.simulator.engine.encoding import Code
from simtlab.simulator.engine.handlers.jobs import range_check
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.native import as_array, column, new_table

_RULES: dict[object, Rule] = {
    ir.Op.MOVE: Rule.MOVE,
    ir.Bitcast: Rule.MOVE,
    **dict.fromkeys((ir.Op.XOR, ir.AtomicOp.XOR), Rule.XOR),
    **dict.fromkeys((ir.Op.AND, ir.AtomicOp.AND), Rule.AND),
    **dict.fromkeys((ir.Op.OR, ir.AtomicOp.OR), Rule.OR),
    **dict.fromkeys(
        (ir.Op.ADD, ir.Op.SUB, ir.Op.MUL, ir.AtomicOp.ADD, ir.AtomicOp.SUB), Rule.CARRY
    ),
    ir.Op.ROTATE: Rule.ROTATE,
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
}

_ACTIONS: dict[type, Action] = {
    ir.Extract: Action.INDEX,
    ir.Insert: Action.INDEX,
    ir.Branch: Action.DECIDE,
    ir.Print: Action.DECIDE,
    ir.Assert: Action.DECIDE,
    ir.CheckIndex: Action.SUBSCRIPT,
    ir.CheckSampler: Action.SAMPLE,
    ir.ReadLane: Action.READ_LANE,
    ir.Ballot: Action.BALLOT,
    ir.Reduce: Action.REDUCE,
    ir.Load: Action.ACCESS,
    ir.Store: Action.ACCESS,
    ir.Atomic: Action.ACCESS,
    ir.Undefine: Action.UNDEFINE,
    ir.Barrier: Action.BARRIER,
    ir.WarpBarrier: Action.WARP_BARRIER,
    ir.Fence: Action.FENCE,
    ir.Transfer: Action.TRANSFER,
    ir.Wait: Action.WAIT,
}

_AS_IN_ENGINE = (
    "first_operand",
    "operand_count",
    "result",
    "offset",
    "size",
    "by_group",
    "is_scan",
    "is_inclusive",
)
_COMPARISONS = ir.Form.COMPARE_INTEGER, ir.Form.COMPARE_FLOAT
_SCALARS = {scalar: number for number, scalar in enumerate(ir.Scalar, start=1)}


_plans: WeakKeyDictionary[ir.Kernel, dict[object, Plan]] = WeakKeyDictionary()


def plan_checks(engine: Engine, options: CheckOptions) -> Plan:
    kernel, is_aligned = engine.launch.kernel, not engine.launch.machine.allows_misaligned
    plans, key = _plans.setdefault(kernel, {}), (options.compare_and_swap_races, is_aligned)
    if key not in plans:
        plans[key] = _Planner(kernel, engine.code, *key).plan()
    return plans[key]


class _Planner:
    def __init__(self, kernel: ir.Kernel, code: Code, reports_guesses: bool, is_aligned: bool):
        self.kernel, self.code, self.is_aligned = kernel, code, is_aligned
        self.parameters: dict[Target, int] = {
            each.register: n for n, each in enumerate(kernel.parameters, 1)
        }
        self.known_uses: set[KnownUse] = set()
        self.flows = Flows(kernel)
        self.guesses = set() if reports_guesses else self.flows.guesses()
        self.labels = {each: block.label for block in kernel.blocks for each in block.instructions}
        self.loops = {
            loop: n for n, loop in enumerate(self.flows.loops_that_can_skip_a_barrier(), 1)
        }
        self.quiet = quiet_loads(kernel, self.flows.points_to)
        self.lists: list[int] = []
        self.uses: set[tuple[Target, AccessKind]] = set()

    def plan(self) -> Plan:
        steps = new_table(Step, len(self.code.instructions))
        for field in _AS_IN_ENGINE:
            as_array(steps)[field] = as_array(self.code.instruction_table)[field]
        for step, instruction in zip(steps, self.code.instructions, strict=True):
            self._fill(step, instruction)
        idle = Action.NOTHING, Action.COMPUTE, Action.DECIDE
        counts_trips = (column(steps, Step.edge) | column(steps, Step.other_edge)) != 0
        only_propagates = np.isin(column(steps, Step.action), idle) & ~counts_trips
        idle_duties = column(steps, Step.checks_range) * Duty.IF_OUT_OF_RANGE
        duties = np.where(only_propagates, idle_duties, Duty.ALWAYS).astype(np.uint8)
        outer_loops = np.array([0, *(self._counted(loop.parent) for loop in self.loops)])
        lists = np.array(self.lists, np.int64)
        for starts in (column(steps, Step.picks), column(steps, Step.arms)):
            starts[:] = lists.ctypes.data + lists.itemsize * starts
        accesses = np.flatnonzero(column(steps, Step.action) == Action.ACCESS)
        subscripts = np.flatnonzero(column(steps, Step.action) == Action.SUBSCRIPT)
        column(steps, Step.access_pc)[subscripts] = accesses[np.searchsorted(accesses, subscripts)]
        return Plan(steps, duties, lists, outer_loops, self.uses, self.known_uses)

    def _fill(self, step: Step, instruction: ir.Instruction) -> None:
        kind = type(instruction)
        step.action = _ACTIONS.get(kind, Action.COMPUTE if instruction.result else Action.NOTHING)
        # An operation keeps components apart. Of another class, assume the worst.
        may_mix = step.action is Action.COMPUTE and not isinstance(instruction, ir.Compute)
        default = Rule.EVERYTHING if may_mix else Rule.COMPONENT
        step.rule = _RULES.get(getattr(instruction, "op", kind), default)
        step.is_internal = instruction.location.is_internal
        step.checks_range = range_check(self.kernel, instruction) is not None
        result = instruction.result
        step.sets_variable = (
            result not in self.code.temporaries if result else sets_private_variable(instruction)
        )
        if self.is_aligned and isinstance(instruction, ir.Access | ir.Transfer):
            step.misaligned_bits = instruction.alignment - 1
        if self.loops and isinstance(instruction, ir.Terminator):
            edges = [self._edge(self.labels[instruction], to) for to in instruction.targets]
            step.edge, step.other_edge = (*edges, 0, 0)[:2]
        match instruction:
            case ir.Compute(op=op) if op in ir.INTEGER_DIVISIONS:
                divisor = instruction.divisor
                if not (isinstance(divisor, ir.Constant) and all(divisor.bits)):
                    step.action = Action.DIVIDE
            case ir.Compute(op=op) if op.form in _COMPARISONS and result and result.type.width == 1:
                step.rule = Rule.TRUTH
            case ir.CheckIndex():
                step.length, step.is_signed = instruction.length, instruction.is_signed
            case ir.CheckSampler():
                step.valid_samplers = sum(
                    1 << bits for bits in range(SAMPLERS) if not sampler_fault(instruction, bits)
                )
            case ir.Lifetime():
                step.action = Action.UNDEFINE if instruction.is_alive else Action.END_LIFETIME
            case ir.Access():
                self._fill_access(step, instruction)
            case ir.Shuffle():
                step.picks = self._add_picks(instruction)
            case ir.Branch():
                self._fill_arms(step, instruction)
            case ir.Barrier() | ir.WarpBarrier() | ir.Fence():
                self._fill_synchronisation(step, instruction)
            case ir.Transfer():
                self._note_use(instruction.destination, AccessKind.WRITE)
                self._note_use(instruction.source, AccessKind.READ)

    def _fill_synchronisation(self, step: Step, instruction: ir.Instruction) -> None:
        match instruction:
            case ir.Barrier():
                step.awaits_copies, step.scope = instruction.awaits_copies, instruction.scope
                step.releases = step.acquires = instruction.scope > ir.Scope.WORK_GROUP
                if self.loops:
                    step.loop = self._counted(
                        self.flows.graph.innermost_loops.get(self.labels[instruction])
                    )
            case ir.WarpBarrier(scope=scope):
                step.scope = scope
                step.releases = step.acquires = scope > ir.Scope.SUB_GROUP
            case ir.Fence(order=order, scope=scope):
                step.scope, step.releases, step.acquires = scope, order.releases, order.acquires

    def _counted(self, loop: Loop | None) -> int:
        """The number of this loop, or else of the next around it whose trips are counted."""
        while loop and loop not in self.loops:
            loop = loop.parent
        return self.loops[loop] if loop else 0

    def _edge(self, source: int, target: int) -> int:
        loop = self.flows.graph.innermost_loops.get(target)
        if loop is None or loop.header != target:
            return 0
        return self.loops.get(loop, 0) * (1 if source in loop.blocks else -1)

    def _fill_access(self, step: Step, access: ir.Access) -> None:
        step.is_copy, step.writes = access.is_copy, len(access.operands) > 1
        if isinstance(access, ir.Atomic):
            self._fill_atomic(step, access)
        elif isinstance(access, ir.Store):
            step.access_kind = AccessKind.WRITE
        elif access.location in self.guesses:
            step.access_kind = AccessKind.ATOMIC_READ
        step.is_quiet = access in self.quiet
        reads = access.result is not None
        step.touch = TOUCH_READ * reads | (
            TOUCH_ATOMIC if step.is_atomic and step.writes else TOUCH_WRITE * step.writes
        )
        self._note_known_use(step, access)
        if access.space is not AddressSpace.PRIVATE:
            self._note_use(access.pointer, step.access_kind)
            if step.is_swap:
                self._note_use(access.pointer, step.failure_kind)

    def _fill_atomic(self, step: Step, atomic: ir.Atomic) -> None:
        sharers = ir.Scope.WORK_GROUP if atomic.space is AddressSpace.LOCAL else ir.Scope.DEVICE
        read, write = AccessKind.ATOMIC_READ, AccessKind.ATOMIC_WRITE
        if atomic.scope < sharers:
            read, write = AccessKind.SCOPED_READ, AccessKind.SCOPED_WRITE
        step.access_kind, step.failure_kind = read if atomic.op is ir.AtomicOp.LOAD else write, read
        step.is_atomic, step.is_swap = True, atomic.op is ir.AtomicOp.COMPARE_EXCHANGE
        step.is_legacy, step.scope = atomic.is_legacy, atomic.scope
        step.overwrites = atomic.op in (ir.AtomicOp.EXCHANGE, ir.AtomicOp.STORE)
        is_tested = atomic.is_legacy and atomic in self.flows.steering_accesses
        step.releases = atomic.order.releases and step.writes
        step.acquires = is_tested or (atomic.order.acquires and atomic.result is not None)
        step.acquires_on_failure = is_tested or atomic.failure_order.acquires

    def _fill_arms(self, step: Step, branch: ir.Branch) -> None:
        label = self.labels[branch]
        arms = self.flows.arms_without_effects(label)
        if arms is not None:
            join = self.flows.graph.immediate_post_dominators.get(label, EXIT)
            step.join, step.arms = self.code.block_starts.get(join, -1), len(self.lists)
            step.arm_blocks = len(arms)
            for block in arms:
                start = self.code.block_starts[block.label]
                self.lists += start, start + len(block.instructions)

    def _note_known_use(self, step: Step, access: ir.Access) -> None:
        targets = self.flows.points_to.targets(access.pointer)
        if len(targets) != 1 or None in targets:
            return
        (target,), scalar = targets, access.type.scalar
        step.parameter = self.parameters.get(target, 0)
        step.is_restrict = (
            step.parameter > 0 and self.kernel.parameters[step.parameter - 1].is_restrict
        )
        if access.is_typed and not access.is_volatile and scalar is not ir.Scalar.I8:
            step.scalar = _SCALARS[scalar]
        self.known_uses.add(
            KnownUse(target, step.writes, step.is_restrict, step.scalar, scalar.bits // 8)
        )

    def _note_use(self, pointer: ir.Operand, kind: AccessKind) -> None:
        self.uses.update((target, kind) for target in self.flows.points_to.targets(pointer))

    def _add_picks(self, shuffle: ir.Shuffle) -> int:
        components = [
            (position, component)
            for position, operand in enumerate(shuffle.operands)
            for component in range(operand.type.width)
        ]
        first = len(self.lists)
        self.lists += [number for pick in shuffle.picks for number in components[pick]]
        return first

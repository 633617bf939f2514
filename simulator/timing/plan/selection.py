"""Instruction selection: drops the nodes that nobody needs, prices the rest, and fuses some."""

from collections import defaultdict
from collections.abc import Sequence

from simtlab import ir
from simtlab.ir import Form, Op
from simtlab.ir.types import AddressSpace, PointerType
from simtlab.simulator.machine import Machine
from simtlab.simulator.timing.plan import costs
from simtlab.simulator.timing.plan.code import FREE, Copy, Kind, Node, resolve
from simtlab.simulator.timing.plan.source import Source

_FLOAT_SUMS = (Op.FADD, Op.FSUB)
_SUMS = (Op.ADD, Op.SUB)
_BITWISE = (Op.AND, Op.OR, Op.XOR)
_COMPARISONS = (Form.COMPARE_INTEGER, Form.COMPARE_FLOAT)

Readers = dict[Node, list[Node]]


def select_instructions(copies: Sequence[Copy], source: Source, machine: Machine) -> None:
    readers = remove_dead_nodes(copies, source, machine)
    selector = _Selector(source, machine, readers)
    nodes = [node for copy in copies for node in (*copy.phis, *copy.nodes)]
    for node in reversed(nodes):
        selector.find_use(node)
    for node in nodes:
        selector.price(node)
    for node in nodes:
        if node.op and node.cost.instructions:
            selector.fuse(node)
    for copy in copies:
        copy.nodes = [node for node in copy.nodes if node.is_live]


def remove_dead_nodes(copies: Sequence[Copy], source: Source, machine: Machine) -> Readers:
    """Also looks through aliases. Gives each node's readers."""

    def must_stay(node: Node) -> bool:
        if node.kind is Kind.LOAD:
            access = source.instructions[node.pc]
            return not machine.reuses_loads or (isinstance(access, ir.Access) and access.polls)
        return node.is_live or node.kind not in (Kind.COMPUTE, Kind.ALIAS)

    pending = [n for copy in copies for n in (*copy.nodes, copy.end) if n and must_stay(n)]
    for node in pending:
        node.is_live = True
    readers: Readers = defaultdict(list)
    while pending:
        node = pending.pop()
        for each in node.sources or [each for _, each in node.inputs if each]:
            if each.kind is Kind.ALIAS:
                resolve(each).parts_read |= {each}
        if node.inputs:
            node.inputs = tuple((way, each and resolve(each)) for way, each in node.inputs)
        node.sources = [*dict.fromkeys(map(resolve, node.sources))]
        for each in node.sources or [each for _, each in node.inputs if each]:
            readers[each].append(node)
            if not each.is_live:
                each.is_live = True
                pending.append(each)
    for copy in copies:
        copy.phis = [node for node in copy.phis if node.is_live]
        copy.nodes = [node for node in copy.nodes if node.is_live]
    return readers


class _Selector:
    def __init__(self, source: Source, machine: Machine, readers: Readers) -> None:
        self.source, self.machine, self.readers = source, machine, readers
        self.instructions = source.instructions
        # The nodes that only make addresses, with whether any of those is in global memory
        self.addresses: dict[Node, bool] = {}
        self.fused: set[Node] = set()
        self.divisors: set[Node | None] = set()
        # Our built-ins may work in double to be exact, which a device's library would not.
        computes = [each for each in self.instructions if isinstance(each, ir.Compute)]
        self.widening_calls = {n.location.call for n in computes if _widens(n)} - {None}
        self.function_calls = {
            each.location.call
            for each in computes
            if each.location.call and each.location.call.math and each.op.form is Form.LIBRARY
        }

    def find_use(self, node: Node) -> None:
        """After its readers, but for those that it reaches round a loop."""
        if not (node.op in (*_SUMS, Op.SHL, Op.MUL) or node.type == ir.PTR):
            return
        is_global = False
        for reader in self.readers[node]:
            if reader.place and reader.place.base is node:
                is_global |= reader.place.space is AddressSpace.GLOBAL
            elif reader in self.addresses:
                is_global |= self.addresses[reader]
            elif node.type != ir.PTR:
                return
            elif node.root:
                is_global |= self._space(node) is AddressSpace.GLOBAL
        self.addresses[node] = is_global

    def _space(self, pointer: Node) -> AddressSpace | None:
        if isinstance(pointer.root, ir.Allocation):
            return pointer.root.space
        parameters = self.source.kernel.parameters
        ctype = next(each.ctype for each in parameters if each.register is pointer.root)
        return ctype.space if isinstance(ctype, PointerType) else None

    def price(self, node: Node) -> None:
        machine, instruction = self.machine, self.instructions[node.pc]
        if isinstance(instruction, ir.Ballot) and node.op is None and machine.lanes <= 32:
            node.type = node.type and ir.I32
        if node in self.addresses and not (node.root and self.addresses[node]):
            node.type = ir.I32 if node.kind is not Kind.LOAD else node.type
        if node.type:
            node.words = costs.words_of(node.type, machine)
            if node.parts_read:
                node.words = -(-node.words * len(node.parts_read) // node.type.width)
        if node.kind not in (Kind.COMPUTE, Kind.EFFECT):
            return
        if node.op is None or node.type is None:
            node.cost = costs.other_cost(node, instruction, machine)
        else:
            self._price_operation(node, node.op, node.type, instruction)

    def _price_operation(
        self, node: Node, op: Op, type: ir.Type, instruction: ir.Instruction
    ) -> None:
        machine, call = self.machine, instruction.location.call
        if call and call.is_absorbed:
            return
        if call in self.function_calls and not costs.is_function(op):
            return  # A device has the whole function, at the price of the one that this calls.
        if isinstance(instruction, ir.Compute) and instruction.op is op and op is not Op.SELECT:
            given = instruction.source.type.scalar
            if given.bits > type.scalar.bits or op.form in _COMPARISONS:
                type = type._replace(scalar=given)
        if type.scalar is ir.Scalar.F64 and call in self.widening_calls:
            if op is Op.FLOAT_TO_FLOAT:
                return
            type = node.type = type._replace(scalar=ir.Scalar.F32)
            node.words = costs.words_of(type, machine)
        if node in self.addresses or self._is_narrow(node, op, type):
            type = ir.I32
        if op.form in _COMPARISONS and machine.predicated_instructions:
            node.words = 0  # Predicates have registers of their own.
        node.cost = costs.operation_cost(op, type, bool(call and call.is_approximate), machine)
        if op is Op.FDIV and node.operands[0].node is None and node.cost.stalls:
            node.cost = costs.reciprocal_cost(type, machine) or node.cost
        if op in ir.INTEGER_DIVISIONS:
            divisor, loop = node.operands[-1].node, node.copy.loop
            if divisor is None or divisor in self.divisors or (loop and loop.is_invariant(divisor)):
                node.cost = costs.with_reciprocal(node.cost, machine)
            self.divisors.add(divisor)

    def _is_narrow(self, node: Node, op: Op, type: ir.Type) -> bool:
        """Whether a 64-bit operation has only 32-bit operands, as sizes and indices mostly do."""
        if type != ir.I64 or op in (Op.SMUL_HI, Op.UMUL_HI):
            return False
        is_small = all(each.node or abs(each.offset) >> 32 == 0 for each in node.operands)
        return is_small and all(
            (each.type and each.type.size <= 4) or isinstance(self.instructions[each.pc], ir.Query)
            for each in node.sources
        )

    def fuse(self, node: Node) -> None:
        """Make it part of each of its readers, if all can take it."""
        readers = self.readers[node]
        names = [self._fused_name(node, reader) for reader in readers]
        is_cheap = node.op in (Op.FMUL, Op.SHL) or len(readers) == 1 or not any(names)
        if not (readers and is_cheap) or None in names:
            return
        node.is_live = False
        for reader, name in zip(readers, names, strict=True):
            others = [each for each in reader.sources if each is not node]
            reader.sources = [*dict.fromkeys(others + node.sources)]
            for each in node.sources:
                self.readers[each] = [n for n in self.readers[each] if n is not node] + [reader]
            if name:
                self.fused.add(reader)
                reader.name = name
                if node.op is Op.MUL:
                    reader.cost = node.cost._replace(instructions=max(node.cost[0], reader.cost[0]))

    def _fused_name(self, node: Node, reader: Node) -> str | None:
        """Empty if the reader stays what it was, and None if it cannot take the node in."""
        machine, op = self.machine, node.op
        if reader.copy.loop is not node.copy.loop or op is None:
            return None
        if reader.kind is Kind.BRANCH:
            is_uniform = not may_diverge(reader, self.source, machine)
            fuses = op.form is Form.COMPARE_INTEGER and machine.fuses_compare_and_branch
            return "" if fuses and is_uniform else None
        if isinstance(self.instructions[reader.pc], ir.ReadLane) and reader.op is None:
            # A shuffle works out its partner itself.
            return (
                ""
                if op in (Op.XOR, *_SUMS) and node is reader.sources[-1] and len(reader.sources) > 1
                else None
            )
        if reader.op is None or reader.cost is FREE:
            return None
        if op is Op.FNEG or (op is Op.FABS and machine.fuses_three_operands):
            return "" if reader.op.form in (Form.FLOAT, Form.LIBRARY, Form.COMPARE_FLOAT) else None
        if reader in self.fused or node in self.fused:
            return None
        return _three_operand_name(op, reader.op, machine)


def _three_operand_name(first: Op, second: Op, machine: Machine) -> str | None:
    if first is Op.FMUL and second in _FLOAT_SUMS:
        return "fma"
    if first in (Op.MUL, Op.SHL) and second in _SUMS and machine.fuses_integer_multiply_add:
        return "mad"
    if machine.fuses_three_operands:
        if first in _SUMS and second in _SUMS:
            return "add3"
        if (first in _BITWISE or first.form in _COMPARISONS) and second in _BITWISE:
            return "logic3"
    return None


def may_diverge(branch: Node, source: Source, machine: Machine) -> bool:
    instruction = source.instructions[branch.pc]
    return machine.lanes > 1 and not source.varying.isdisjoint(instruction.operands)


def _widens(instruction: ir.Compute) -> bool:
    is_to_double = instruction.result and instruction.result.type.scalar is ir.Scalar.F64
    call = instruction.location.call
    return bool(instruction.op is Op.FLOAT_TO_FLOAT and is_to_double and call and call.math)

"""What a compiler's back end would make of the IR: the instructions that it fuses or drops.

The IR still runs as written, so results keep their rounding. Only the price changes.
"""

from collections import defaultdict
from collections.abc import Iterator

from simtlab import ir
from simtlab.ir import Form, Op, flow
from simtlab.ir.types import AddressSpace
from simtlab.simulator.machine import Machine

_EXTENSIONS = (Op.SIGN_EXTEND, Op.ZERO_EXTEND)


def op_of(instruction: ir.Instruction | None) -> Op | None:
    return instruction.op if isinstance(instruction, ir.Compute) else None


class Backend:
    def __init__(self, kernel: ir.Kernel, machine: Machine) -> None:
        self.kernel, self.machine = kernel, machine
        self.graph = flow.FlowGraph(kernel.blocks)
        self.varying = flow.varying_registers(kernel.blocks, self.graph)
        # The instruction that alone reads each one's result, if it is in the same block
        self.sole_readers: dict[ir.Instruction, ir.Instruction] = {}
        self.free: set[ir.Instruction] = set()
        live_out = flow.liveness(kernel.blocks, self.graph).live_out
        for block in kernel.blocks:
            self._scan(block, live_out[block.label])
        self.register_arrays = self._find_register_arrays()
        self._fuse()
        self.invariant_divisions = set(self._find_invariant_divisions())

    def may_diverge(self, branch: ir.Instruction) -> bool:
        return self.machine.lanes > 1 and branch.operands[0] in self.varying

    def _scan(self, block: ir.Block, live_out: set[ir.Register]) -> None:
        """Backwards, keeping the readers of each live register. None stands for other blocks."""
        named = {r for each in block.instructions for r in (each.result, *each.operands)}
        readers: dict[ir.Operand, set[ir.Instruction | None]]
        readers = {register: {None} for register in live_out.intersection(named)}
        for instruction in reversed(block.instructions):
            if instruction.result:
                first, *others = readers.pop(instruction.result, {None})
                if first and not others:
                    self.sole_readers[instruction] = first
            if op_of(instruction) is Op.MOVE:
                source = instruction.operands[0]
                if isinstance(source, ir.Register) and source not in readers:
                    self.free.add(instruction)  # The two can share a register.
            for operand in flow.registers_read(instruction):
                readers.setdefault(operand, set()).add(instruction)

    def _fuse(self) -> None:
        has_multiply: set[ir.Instruction] = set()
        for instruction, reader in self.sole_readers.items():  # Readers come first.
            op = op_of(instruction)
            while op_of(reader) in _EXTENSIONS and reader in self.sole_readers:
                reader = self.sole_readers[reader]
            if self._is_multiply_add(op, op_of(reader)) and reader not in has_multiply:
                has_multiply.add(reader)
                self.free.add(instruction)
            elif op and self._folds_into(op, reader):
                self.free.add(instruction)

    def _is_multiply_add(self, first: Op | None, second: Op | None) -> bool:
        if first is Op.FMUL:
            return second in (Op.FADD, Op.FSUB)
        is_integer = first in (Op.MUL, Op.SHL) and second in (Op.ADD, Op.POINTER_ADD)
        return is_integer and self.machine.fuses_integer_multiply_add

    def _folds_into(self, op: Op, reader: ir.Instruction) -> bool:
        if op is Op.FNEG:
            return op_of(reader) in (Op.FADD, Op.FSUB, Op.FMUL, Op.FMA)
        if op.form is Form.COMPARE_INTEGER and isinstance(reader, ir.Branch):
            return self.machine.fuses_compare_and_branch and not self.may_diverge(reader)
        # The index of an array in registers is a constant, once its loop is unrolled.
        is_scaling = op in (Op.SHL, Op.MUL) and op_of(reader) is Op.POINTER_ADD
        return is_scaling and reader in self.free

    def _find_invariant_divisions(self) -> Iterator[ir.Instruction]:
        """The integer divisions whose divisor does not change in their loop."""
        changed: dict[flow.Loop, set[ir.Operand | None]] = {}
        blocks = {block.label: block.instructions for block in self.kernel.blocks}
        for label, loop in self.graph.innermost_loops.items():
            for division in (n for n in blocks[label] if op_of(n) in ir.INTEGER_DIVISIONS):
                if loop not in changed:
                    changed[loop] = {each.result for n in loop.blocks for each in blocks[n]}
                if division.operands[1] not in changed[loop]:
                    yield division

    def _find_register_arrays(self) -> dict[ir.Instruction, ir.Allocation]:
        """The accesses to private arrays whose indices are constants, or would be once unrolled."""
        targets = self._private_targets()
        in_memory: set[ir.Allocation] = set()
        uses = list(self._uses_of(targets))
        for instruction, pointer in uses:
            if isinstance(instruction, ir.Undefine) or _makes_pointer(instruction):
                continue
            is_plain = isinstance(instruction, ir.Load | ir.Store) and not instruction.is_volatile
            array, *others = targets[pointer]
            is_small = array.ctype.size <= self.machine.register_array_bytes
            is_known = isinstance(pointer, ir.Address) or (is_small and pointer not in self.varying)
            if others or not (is_plain and is_known):
                in_memory |= targets[pointer]
        accesses: dict[ir.Instruction, ir.Allocation] = {}
        for instruction, pointer in uses:
            if not targets[pointer] & in_memory:
                self.free.add(instruction)
                if isinstance(instruction, ir.Access):
                    (accesses[instruction],) = targets[pointer]
        return accesses

    def _private_targets(self) -> dict[ir.Operand, set[ir.Allocation]]:
        """The private arrays into which each pointer may point."""
        targets: dict[ir.Operand, set[ir.Allocation]] = defaultdict(set)
        derived: dict[ir.Operand, list[ir.Register]] = defaultdict(list)
        for instruction in self.kernel.instructions():
            for operand in instruction.operands:
                array = operand.allocation if isinstance(operand, ir.Address) else None
                if array and array.space is AddressSpace.PRIVATE:
                    targets[operand].add(array)
                if instruction.result and _makes_pointer(instruction) and operand.type == ir.PTR:
                    derived[operand].append(instruction.result)
        pending = list(targets)
        while pending:
            pointer = pending.pop()
            for register in derived[pointer]:
                if not targets[pointer] <= targets[register]:
                    targets[register] |= targets[pointer]
                    pending.append(register)
        return targets

    def _uses_of(
        self, pointers: dict[ir.Operand, set[ir.Allocation]]
    ) -> Iterator[tuple[ir.Instruction, ir.Operand]]:
        if pointers:
            for instruction in self.kernel.instructions():
                yield from (
                    (instruction, each) for each in instruction.operands if each in pointers
                )


def _makes_pointer(instruction: ir.Instruction) -> bool:
    return op_of(instruction) in (Op.MOVE, Op.POINTER_ADD, Op.SELECT)

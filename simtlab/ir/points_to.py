"""Which arrays and parameters each pointer may derive from, whatever the order of instructions."""

from collections import defaultdict

from simtlab import ir

# A declared array, a parameter's register, or None for a pointer that was made from an integer
Target = ir.Allocation | ir.Register | None


class PointsTo:
    def __init__(self, kernel: ir.Kernel) -> None:
        self._targets: dict[ir.Operand, set[Target]] = defaultdict(set)
        for parameter in kernel.parameters:
            self._targets[parameter.register].add(parameter.register)
        derived: dict[ir.Operand, list[ir.Register]] = defaultdict(list)
        for instruction in kernel.instructions():
            sources = [each for each in instruction.operands if each.type == ir.PTR]
            for source in sources:
                if isinstance(source, ir.Address):
                    self._targets[source].add(source.allocation)
            result = instruction.result
            if result and result.type == ir.PTR and not isinstance(instruction, ir.Undefine):
                for source in sources:
                    derived[source].append(result)
                if not sources:
                    self._targets[result].add(None)

        pending = list(self._targets)
        while pending:
            source = pending.pop()
            for register in derived[source]:
                if not self._targets[source] <= self._targets[register]:
                    self._targets[register] |= self._targets[source]
                    pending.append(register)

    def targets(self, pointer: ir.Operand) -> set[Target]:
        """Empty for a null or undefined pointer, and for what is no pointer."""
        return self._targets.get(pointer, set())

    def may_alias(self, first: ir.Access, second: ir.Access) -> bool:
        """Two parameters count as distinct, although a launch may pass one buffer for both."""
        ours, theirs = self.targets(first.pointer), self.targets(second.pointer)
        return first.space is second.space and bool(ours & theirs or None in ours | theirs)

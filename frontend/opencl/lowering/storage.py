"""The memory and the functions that one kernel uses."""

from collections.abc import Hashable

from simtlab import ir
from simtlab.frontend.opencl.lowering.memory import Memory
from simtlab.frontend.opencl.semantics.constants import StaticAddress, constant_image
from simtlab.frontend.opencl.semantics.linking import Program
from simtlab.frontend.opencl.semantics.typed import Function, Symbol
from simtlab.ir import types
from simtlab.ir.spans import Span
from simtlab.ir.types import AddressSpace


def lives_in_register(symbol: Symbol) -> bool:
    is_private = symbol.space is AddressSpace.PRIVATE
    return is_private and not symbol.is_addressed and not types.is_aggregate(symbol.type)


class Storage:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.allocations: dict[Hashable, ir.Allocation] = {}
        self.functions: dict[Function, ir.Function] = {}
        self.has_gotos = False
        self._unrelocated: list[tuple[ir.Allocation, dict[int, StaticAddress]]] = []

    def allocation(self, symbol: Symbol) -> ir.Allocation:
        symbol = self.program.variables.get(symbol, symbol)
        if symbol not in self.allocations:
            initial, pointers = constant_image(symbol) if symbol.is_lasting else (None, {})
            allocation = self.allocations[symbol] = ir.Allocation(
                symbol.name,
                symbol.type,
                symbol.space,
                symbol.alignment,
                symbol.span,
                initial,
                symbol=symbol.host_name,
            )
            self._unrelocated.append((allocation, pointers))
        return self.allocations[symbol]

    def memory(self, symbol: Symbol) -> Memory:
        pointer = ir.Address(self.allocation(symbol))
        return Memory(pointer, 0, symbol.space, symbol.alignment, symbol.name, symbol.span)

    def temporary(
        self,
        node: object,
        name: str,
        type: types.CType,
        span: Span,
        space: AddressSpace = AddressSpace.PRIVATE,
    ) -> Memory:
        """Room for the value that `node` yields."""
        new = ir.Allocation(name, type, space, type.alignment, span)
        allocation = self.allocations.setdefault(id(node), new)
        return Memory(ir.Address(allocation), 0, space, type.alignment, name, span)

    def finish(self) -> tuple[ir.Allocation, ...]:
        """Fill in relocations. That has to wait, since constants may point to each other."""
        while self._unrelocated:
            allocation, pointers = self._unrelocated.pop()
            relocations = tuple(
                (at, ir.Address(self.allocation(symbol), offset))
                for at, (symbol, offset) in sorted(pointers.items())
                if symbol
            )
            object.__setattr__(allocation, "relocations", relocations)
        return tuple(self.allocations.values())

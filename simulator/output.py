"""Serves the warps that have stopped at a `printf`, and collects what they write."""

import numpy as np

from simtlab import ir
from simtlab.ir.types import AddressSpace, CType, PointerType, ScalarType, VectorType
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.pointers import allocation_of, offset_of
from simtlab.simulator.engine.state import Warp, WarpStatus
from simtlab.simulator.native import column

# OpenCL devices also drop what overflows their printf buffer, which is 1 MiB or more.
MOST_CHARACTERS = 4 << 20
# Each call counts as at least this long, so that an endless loop of empty ones also fills it.
LEAST_CHARACTERS_PER_CALL = 8


class Output:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.pieces: list[str] = []
        self.room = MOST_CHARACTERS

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def serve(self) -> None:
        engine = self.engine
        if not engine.control.printing_warps:
            return
        for number in np.flatnonzero(
            column(engine.state.warps, Warp.status) == WarpStatus.PRINTING
        ):
            self._print(int(number))
            engine.state.warps[number].status = WarpStatus.READY
        engine.control.printing_warps = 0
        if self.room < 0:
            self.pieces.append("\n[printf's buffer is full; later output is dropped]\n")
            engine.control.prints = 0

    def _print(self, number: int) -> None:
        from simtlab.simulator.printf import Argument, format_call

        warp = self.engine.state.warps[number]
        call = self.engine.code.instructions[warp.pc - 1]
        assert isinstance(call, ir.Print)
        columns = [self.engine.read_operand(number, operand) for operand in call.operands]
        for lane in self.engine.lanes_of(warp.active):
            values: list[Argument] = []
            for ctype, by_lane in zip(call.argument_types, columns, strict=True):
                bits = by_lane[:, lane].copy()
                element = ctype.element if isinstance(ctype, VectorType) else ctype
                if isinstance(element, ScalarType):
                    values.append(bits.view(element.dtype))
                else:
                    values.append(self._pointed_at(ctype, int(bits[0]), warp, lane))
            self.pieces.append(format_call(call.format, call.argument_types, values))
            self.room -= max(len(self.pieces[-1]), LEAST_CHARACTERS_PER_CALL)

    def _pointed_at(self, ctype: CType, pointer: int, warp: Warp, lane: int) -> bytes | int:
        """The characters of a string in constant memory; else the address."""
        number = allocation_of(pointer, len(self.engine.regions))
        offset = offset_of(pointer)
        if not number or not isinstance(ctype, PointerType):
            return pointer
        if ctype.space is AddressSpace.CONSTANT and ctype.pointee.size == 1 and offset >= 0:
            content = self.engine.read_region(number, warp.slot, warp.first_item + lane)
            return content[offset : offset + MOST_CHARACTERS].tobytes().partition(b"\0")[0]
        if ctype.bits == 32:
            return int(self.engine.state.allocations[number].address) + offset
        return pointer

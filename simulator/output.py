"""Serves the warps that have stopped at a `printf`, and passes on the bytes that they write."""

import functools
import re
from collections.abc import Callable

import numpy as np

from simtlab import ir
from simtlab.ir.types import ScalarType, VectorType
from simtlab.simulator.engine.addresses import address_of_pointer
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.pointers import allocation_of, offset_of
from simtlab.simulator.engine.state import Warp, WarpStatus
from simtlab.simulator.native import column

Sink = Callable[[bytes], object]

WORK_PER_CALL = 1000  # Formatting one call takes Python about as long as this many steps.


def serve_printf(engine: Engine, sink: Sink) -> None:
    if not engine.control.printing_warps:
        return
    warps = engine.state.warps
    for number in np.flatnonzero(column(warps, Warp.status) == WarpStatus.PRINTING).tolist():
        sink(_print(engine, number))
        warps[number].status = WarpStatus.READY
    engine.control.printing_warps = 0


def _print(engine: Engine, number: int) -> bytes:
    from simtlab.simulator.printf import Argument, Pointer, format_call

    warp = engine.state.warps[number]
    call = engine.code.instructions[warp.pc - 1]
    assert isinstance(call, ir.Print)
    operands = [engine.read_operand(number, operand) for operand in call.operands]
    texts = []
    for lane in engine.lanes_of(warp.active):
        values: list[Argument] = []
        for ctype, by_lane in zip(call.argument_types, operands, strict=True):
            bits = by_lane[:, lane].copy()
            element = ctype.element if isinstance(ctype, VectorType) else ctype
            if isinstance(element, ScalarType):
                values.append(bits.view(element.dtype))
                continue
            pointer = int(bits.astype(np.int64)[0])
            address = address_of_pointer(engine.state, pointer) % (1 << 8 * ctype.size)
            read = functools.partial(_string_at, engine, pointer, warp.slot, warp.first_item + lane)
            values.append(Pointer(address, read))
        format, types = call.format_bytes, call.argument_types
        if call.is_indirect and isinstance(given := values.pop(0), Pointer):
            format, types = given.read_string() or b"", types[1:]
        texts.append(format_call(format, types, values))
    engine.control.work += WORK_PER_CALL * len(texts)
    return b"".join(texts)


def _string_at(engine: Engine, pointer: int, slot: int, item: int) -> bytes | None:
    """It ends with its allocation at the latest."""
    number, offset = allocation_of(pointer, len(engine.regions)), offset_of(pointer)
    if not 0 <= offset < engine.regions[number].size:
        return None
    string = re.match(rb"[^\0]*", engine.read_region(number, slot, item)[offset:].data)
    return string and bytes(string[0])

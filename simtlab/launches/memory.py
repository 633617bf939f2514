"""The buffers of one run of a launch file, which pass from launch to launch."""

from collections.abc import Mapping

import numpy as np

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.ir import types
from simtlab.launches.arguments import BufferUse, NamedBuffer
from simtlab.launches.numbers import Array
from simtlab.simulator import images
from simtlab.simulator.launch import Buffer, HostAllocation
from simtlab.simulator.symbols import changes_variables, program_variables


class Memory:
    def __init__(self, buffers: Mapping[str, NamedBuffer]) -> None:
        self._named = buffers
        self.arrays: dict[str, Array] = {}
        self._written: dict[str, Array] = {}
        self._variables: dict[ir.Module, dict[str, HostAllocation]] = {}
        try:
            for name, named in buffers.items():
                self._make(name, named)
        except MemoryError:
            raise LaunchError("the buffers do not fit in this computer's memory") from None

    def argument(self, use: BufferUse, ctype: types.CType) -> object:
        named = self._named[use.name]
        buffer = Buffer(_bytes_of(self.arrays[use.name]))
        if isinstance(ctype, types.OpaqueType):
            image = images.Image(self.arrays[use.name], *(named.image or ()))
            if not (use.name in self._written or named.within):
                return image
            buffer = images.as_buffer(image, str(ctype))
        return self._marked(buffer, use)

    def heap(self, module: ir.Module, kernel: ir.Kernel) -> tuple[HostAllocation, ...]:
        """What plain pointers reach, and the program's own variables."""
        has_symbols = any(each.placement and each.placement.symbol for each in self._named.values())
        if module not in self._variables and (has_symbols or changes_variables(kernel)):
            self._variables[module] = program_variables(module)
        heap = dict(self._variables.get(module, {}))
        for name, named in self._named.items():
            if place := named.placement:
                buffer = self._marked(Buffer(_bytes_of(self.arrays[name])), BufferUse(name))
                variable = heap[place.symbol].variable if place.symbol in heap else None
                placed = HostAllocation(name, place.address, buffer, place.is_freed, variable)
                heap[place.symbol or f"constant at {place.address:#x}"] = placed
        return tuple(heap.values())

    def _make(self, name: str, named: NamedBuffer) -> None:
        if named.within:
            whole, offset, strides = named.within
            dtype, shape, _ = named.contents
            view = np.ndarray(shape, dtype, _bytes_of(self.arrays[whole]).data, offset, strides)
            self.arrays[name] = view
            if whole in self._written:
                self._written[name] = self._written[whole][offset : offset + _bytes_of(view).size]
            return
        self.arrays[name] = named.contents.make()
        if named.written is not True:
            self._written[name] = np.full(named.contents.nbytes, named.written, np.uint8)

    def _marked(self, buffer: Buffer, use: BufferUse) -> Buffer:
        named = self._named[use.name]
        return buffer._replace(
            is_readonly=use.is_readonly or named.is_readonly,
            is_writeonly=use.is_writeonly or named.is_writeonly,
            written=self._written.get(use.name),
        )


def _bytes_of(array: Array) -> Array:
    """From its first to its last, with any gaps."""
    if array.flags.c_contiguous:
        return array.reshape(-1).view(np.uint8)
    start, end = np.lib.array_utils.byte_bounds(array)
    first = array[(slice(1),) * array.ndim].reshape(1).view(np.uint8)
    return np.lib.stride_tricks.as_strided(first, (end - start,), (1,))

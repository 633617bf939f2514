"""A program's own variables, which a caller sets by name, as with `cudaMemcpyToSymbol`."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.ir import types
from simtlab.simulator.arguments import Bytes, needed_dtype
from simtlab.simulator.launch import HostAllocation
from simtlab.simulator.machine.kinds import did_you_mean
from simtlab.simulator.symbols import changes_variables, program_variables

Symbols = Mapping[str, object]


class Variables:
    """They keep their values from launch to launch, and are made when one first needs them."""

    def __init__(self) -> None:
        self._by_symbol: dict[str, HostAllocation] = {}

    def heap(
        self, module: ir.Module, kernel: ir.Kernel, symbols: Symbols
    ) -> tuple[HostAllocation, ...]:
        """For a launch of `kernel`, with the values in `symbols` put in."""
        if not isinstance(symbols, Mapping):
            raise LaunchError("symbols must be a dict of names and values")
        if not self._by_symbol and (symbols or changes_variables(kernel)):
            self._by_symbol = program_variables(module)
        for name, value in symbols.items():
            assign(find_variable(self._by_symbol, name)[1], value)
        return tuple(self._by_symbol.values())

    def write_back(self, symbols: Symbols) -> None:
        """Arrays are updated in place, as arguments are."""
        for name, value in symbols.items():
            array = value.array if isinstance(value, Bytes) else value
            if isinstance(array, np.ndarray) and array.flags.writeable:
                held = find_variable(self._by_symbol, name)[1].buffer.data[: array.nbytes]
                array[...] = held.view(array.dtype.newbyteorder("<")).reshape(array.shape)


def find_variable(variables: Mapping[str, HostAllocation], name: str) -> tuple[str, HostAllocation]:
    """By its symbol, or by its name in the source. Gives the symbol too."""
    named = {
        symbol: each for symbol, each in variables.items() if each.variable and each.variable.symbol
    }
    matches = (
        [name] if name in named else [symbol for symbol, each in named.items() if each.name == name]
    )
    if len(matches) == 1:
        return matches[0], named[matches[0]]
    known = matches or [each.name for each in named.values()]
    hint = did_you_mean(str(name), known) or f"; it has: {', '.join(known) or 'none'}"
    raise LaunchError(f"the program has no {'one ' * bool(matches)}variable '{name}'{hint}")


def assign(variable: HostAllocation, value: object) -> None:
    """Fill it from its start with an array, a number or a list of numbers."""
    assert variable.variable
    ctype, data = variable.variable.ctype, variable.buffer.data
    where = f"the variable '{variable.name}' ({ctype})"
    array = value.array if isinstance(value, Bytes) else value
    if not isinstance(array, np.ndarray):
        array = _converted(value, ctype, where)
    elif array.dtype.hasobject or array.dtype.kind in "UT":
        raise LaunchError(f"{where} needs numbers or records, not {array.dtype}")
    elif not isinstance(value, Bytes) and (needed := needed_dtype(array.dtype, ctype)):
        raise LaunchError(f"{where} needs values of {needed}, not of {array.dtype.name}")
    if array.nbytes > data.size:
        raise LaunchError(f"{where} has {data.size:,} bytes, too few for {array.nbytes:,}")
    data[: array.nbytes] = np.frombuffer(
        array.astype(array.dtype.newbyteorder("<")).tobytes(), np.uint8
    )


def _converted(value: object, ctype: types.CType, where: str) -> NDArray[Any]:
    while isinstance(ctype, types.ArrayType):
        ctype = ctype.element
    if element := types.element_of(ctype):
        with (
            suppress(ArithmeticError, TypeError, ValueError),
            np.errstate(all="raise", under="ignore"),
        ):
            given = np.array(value)
            array = given.astype(element.dtype)
            if given.dtype.kind in "biuf" and (element.is_float or np.array_equal(array, given)):
                return array
    raise LaunchError(f"{where} cannot hold {value!r:.60}")

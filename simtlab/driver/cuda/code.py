"""A program's kernels and variables, by their addresses in the host."""

from __future__ import annotations

import copy
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from simtlab import ir
from simtlab.driver.allocations import Allocation
from simtlab.driver.channel import host
from simtlab.driver.cuda.calls import Code, require
from simtlab.driver.session import caller
from simtlab.driver.storage import Storage
from simtlab.driver.variables import new_variables

if TYPE_CHECKING:
    from simtlab.frontend.cuda.units import Unit


class Registered(NamedTuple):
    unit: int  # Its address
    symbol: str


class Loaded(NamedTuple):
    """A unit's code. Relocatable units share their module and its variables."""

    module: ir.Module
    names: dict[str, str]  # Of the unit's symbols, in the module
    managed: Sequence[str]
    variables: dict[str, Allocation]

    def __deepcopy__(self, memo: dict[int, object]) -> Loaded:
        return self._replace(variables=copy.deepcopy(self.variables, memo))


class Mirror(NamedTuple):
    """Memory that has one address in the host and another on the device."""

    host_address: int
    allocation: Allocation


class DeviceCode:
    def __init__(self) -> None:
        self.units: dict[int, Unit] = {}
        self.kernels: dict[int, Registered] = {}
        self.variables: dict[int, Registered] = {}
        self.shared_limits: dict[int, int] = {}  # The dynamic bytes that a kernel has opted in to
        self.mirrors: list[Mirror] = []
        self._loaded: dict[int, Loaded] = {}

    @property
    def has_stream_per_thread(self) -> bool:
        return any(each.has_stream_per_thread for each in self.units.values())

    def add_variable(self, shadow: int, variable: Registered) -> None:
        """The host uses a managed variable in place, and may do so before its first call."""
        self.variables[shadow] = variable
        unit = self.units[variable.unit]
        if unit.has_managed_variables:
            (alone,) = _load([unit])
            if variable.symbol in alone.managed:
                host().write(
                    shadow, alone.module.symbols[alone.names[variable.symbol]].initial or b""
                )

    def kernel(self, stub: int) -> tuple[Loaded, ir.Kernel]:
        require(stub in self.kernels, f"{stub:#x} is not a kernel", Code.InvalidDeviceFunction)
        unit, symbol = self.kernels[stub]
        loaded = self._module_of(unit)
        words = f"the kernel {symbol} was compiled for the host but not for the device"
        require(symbol in loaded.names, words, Code.InvalidDeviceFunction)
        return loaded, loaded.module.kernels[loaded.names[symbol]]

    def variable(self, shadow: int) -> Allocation:
        words = (
            "the symbol is not a __device__ or __constant__ variable; name one, without & or quotes"
        )
        require(shadow in self.variables, words, Code.InvalidSymbol)
        unit, symbol = self.variables[shadow]
        loaded = self._module_of(unit)
        require(symbol in loaded.names, words, Code.InvalidSymbol)
        return loaded.variables[loaded.names[symbol]]

    def on_device(self, address: int) -> int:
        for start, allocation in self.mirrors:
            if start <= address < start + allocation.size:
                return address - start + allocation.address
        return address

    def in_host(self, address: int) -> int:
        for start, allocation in self.mirrors:
            if allocation.address <= address < allocation.address + allocation.size:
                return address - allocation.address + start
        return address

    def load_managed_variables(self) -> None:
        """One file's may be passed to another's kernel."""
        for address, unit in self.units.items():
            if unit.has_managed_variables:
                self._module_of(address)

    def reset(self) -> None:
        """Variables start again from their initialisers."""
        self.shared_limits.clear()
        self.mirrors.clear()
        self._loaded.clear()

    def _module_of(self, address: int) -> Loaded:
        if address not in self._loaded:
            waiting = {at: each for at, each in self.units.items() if at not in self._loaded}
            linked = [at for at, each in waiting.items() if each.is_relocatable]
            linked = linked if address in linked else [address]
            loaded = _load([waiting[at] for at in linked])
            # Its symbols are all listed, so no kernel need be imported to find them.
            variables = new_variables(
                replace(loaded[0].module, kernels={}),
                caller().journal.is_checking,
                caller().process.allocations,
            )
            for at, each in zip(linked, loaded, strict=True):
                self._loaded[at] = each._replace(variables=variables)
            for shadow, (unit, symbol) in self.variables.items():
                if unit in linked and symbol in self._loaded[unit].managed:
                    allocation = self.variable(shadow)
                    allocation.storage = Storage(allocation.size, False, shadow)
                    allocation.storage.name = allocation.name
                    self.mirrors.append(Mirror(shadow, allocation))
        return self._loaded[address]


def _load(units: Sequence[Unit]) -> list[Loaded]:
    from simtlab.frontend.cuda.pipeline import link_units

    module, exports = link_units(units, caller().machine.target)
    # A capture or the debugger compiles a kernel's own file again.
    recipes = [ir.Recipe(os.path.normpath(unit.file), unit.options) for unit in units]
    return [
        Loaded(replace(module, recipes=(recipe,)), *each, {})
        for recipe, each in zip(recipes, exports, strict=True)
    ]

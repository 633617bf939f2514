"""Program-scope variables, which keep their values from launch to launch."""

from collections.abc import Callable

import numpy as np

from simtlab import ir
from simtlab.ir.types import AddressSpace
from simtlab.simulator.launch import Buffer, HostAllocation
from simtlab.simulator.native import Bytes

# A variable may point to another, so each has an address that is the same in every launch. By the
# machine's address bits, these lie where neither small integers nor a host's own pointers do.
_FIRST_ADDRESS = {32: 1 << 20, 64: 1 << 44}
_SPACING = 1 << 16


def changes_variables(kernel: ir.Kernel) -> bool:
    """Whether it could. Until one does, there is no need to lower the others to find them all."""
    return any(each.symbol and each.space is AddressSpace.GLOBAL for each in kernel.allocations)


def program_variables(module: ir.Module) -> dict[str, HostAllocation]:
    """Freshly initialised, by symbol. Whoever keeps them puts them all in each launch's heap."""
    bits = module.target.address_bits
    addresses: dict[ir.Allocation, int] = {}
    used = (
        each for kernel in module.kernels.values() for each in kernel.allocations if each.symbol
    )
    # A module that lists its variables is spared the lowering of all of its kernels.
    pending, address = list(module.symbols.values() or used), _FIRST_ADDRESS[bits]
    for variable in pending:  # It grows by the constants that they point to.
        if variable not in addresses:
            addresses[variable] = address
            address += (variable.ctype.size // _SPACING + 2) * _SPACING
            pending += [target.allocation for _, target in variable.relocations]
    return {
        variable.symbol or f"constant at {address:#x}": HostAllocation(
            variable.name,
            address,
            Buffer(initial_content(variable, bits, addresses.__getitem__)),
            variable=variable,
        )
        for variable, address in addresses.items()
    }


def initial_content(
    variable: ir.Allocation, address_bits: int, address_of: Callable[[ir.Allocation], int]
) -> Bytes:
    content = bytearray((variable.initial or b"").ljust(variable.ctype.size, b"\0"))
    size = address_bits // 8
    for offset, target in variable.relocations:
        address = (address_of(target.allocation) + target.offset) % (1 << address_bits)
        content[offset : offset + size] = address.to_bytes(size, "little")
    return np.frombuffer(content, np.uint8)

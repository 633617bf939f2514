"""A program's own variables, which keep their values from launch to launch."""

from simtlab import ir
from simtlab.driver.allocations import Allocation, Allocations, Placement
from simtlab.driver.boxes import Box
from simtlab.driver.storage import Storage
from simtlab.simulator.symbols import initial_content, program_variables


def new_variables(
    module: ir.Module, is_checked: bool, among: Allocations | None = None
) -> dict[str, Allocation]:
    """By symbol. The host's own pointers can name them only if they are `among` its allocations."""
    placed, addresses = {}, {}
    for symbol, (name, address, buffer, _, variable) in program_variables(module).items():
        size = buffer.data.size
        if among:
            new = among.allocate(max(size, 1), Placement.DEVICE, name, is_checked)
        else:
            new = Allocation(name, address, Storage(size, is_checked), Placement.DEVICE)
        assert new.storage
        new.name = new.storage.name = name
        new.variable = variable
        placed[symbol], addresses[variable] = new, new.address
    for each in placed.values():
        assert each.storage and each.variable
        content = initial_content(each.variable, module.target.address_bits, addresses.__getitem__)
        each.storage.write(Box(0, content.size), content)
    return placed

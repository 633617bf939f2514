"""What each function of a math library costs, from the tables in profiles/libraries."""

from functools import cache
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

from simtlab.base.documents import read_toml
from simtlab.simulator.machine.settings import Machine

_TABLES = Path(__file__).parent.parent / "profiles" / "libraries"


class FunctionCost(NamedTuple):
    instructions: int
    cycles: int  # Of a scheduler, when many warps call it
    latency: int
    branches: bool


def function_cost(
    machine: Machine, name: str, is_double: bool, divides: bool
) -> FunctionCost | None:
    """In proportion to the profile's figures for a typical function, or for a division."""
    if machine.math_library == "uniform":
        return None
    table = _table(machine.math_library)
    instructions, cycles, latency, branches = table["double" if is_double else "float"][name]
    stem = "float_divide" if divides else "library"
    count, time = (
        getattr(machine, key) / table[key] for key in (f"{stem}_instructions", f"{stem}_latency")
    )
    return FunctionCost(
        ceil(instructions * count), ceil(cycles * count), ceil(latency * time), branches
    )


@cache
def _table(name: str) -> dict[str, Any]:
    return read_toml(_TABLES / f"{name}.toml")

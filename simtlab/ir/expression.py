"""An expression that the user typed in the debugger, compiled."""

from typing import NamedTuple

from simtlab.ir import types
from simtlab.ir.program import Block
from simtlab.ir.values import Register


class Expression(NamedTuple):
    """Blocks that read the kernel's registers and memory, and change neither."""

    ctype: types.CType
    blocks: tuple[Block, ...]
    result: Register
    is_in_memory: bool  # Then `result` is its address, and else its value.
    variable: Register | None  # The register that it names, or names a part of

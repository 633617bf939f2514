"""Handlers: small functions of machine code that each do one instruction's work for a warp.

There are too many combinations of operation, type and warp width to compile ahead, so each is
generated when a kernel first needs it, and cached. All have the signature

    handler(registers, constants_end, arguments, mask, lane_words) -> mask

where `arguments` lists the places of the result, if there is one, and then of the operands.
"""

import functools
import hashlib
from pathlib import Path
from typing import Any

from simtlab.simulator.engine.handlers.jobs import Handler
from simtlab.simulator.native import loader


@functools.cache
def handler_address(handler: Handler) -> int:
    def build(symbol: str) -> Any:
        from simtlab.simulator.engine.handlers.generate import generate

        return generate(handler, symbol)

    description = f"{handler} {generator_digest()}"
    return loader.function_address(loader.load(handler.job, description, build))


@functools.cache
def generator_digest() -> str:
    folder = Path(__file__).parent
    arithmetic = [folder.parent / name for name in ("operations.py", "elementary.py", "vectors.py")]
    sources = [*sorted(folder.glob("*.py")), *arithmetic]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()

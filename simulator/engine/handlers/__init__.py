"""Handlers: small functions of machine code that each do one instruction's work for a warp.

There are too many combinations of operation, type and warp width to compile ahead, so each is
generated when a kernel first needs it, and cached. All have the signature

    handler(registers, constants_end, arguments, mask, lane_words) -> mask

where `arguments` lists the places of the result, if there is one, and then of the operands.
"""

import functools
import hashlib
from enum import StrEnum, auto
from pathlib import Path
from typing import Any, NamedTuple

from simtlab import ir
from simtlab.simulator.native import loader


class Job(StrEnum):
    # These work on all lanes at once, and may be allowed to overwrite the inactive ones.
    COMPUTE = auto()
    SHUFFLE = auto()  # Its operands are single components.
    DELIVER = auto()  # Stores `lane_words` as the result.
    TEST = auto()  # Gives the mask of the lanes whose operand is not zero.
    # These go through the active lanes in order. `lane_words` has their host addresses.
    LOAD = auto()
    STORE = auto()
    ATOMIC = auto()
    LIBRARY = auto()
    EXTRACT = auto()
    INSERT = auto()
    BITCAST = auto()
    SUM = auto()


WHOLE_WARP_JOBS = frozenset({Job.COMPUTE, Job.SHUFFLE, Job.DELIVER, Job.TEST})


class Handler(NamedTuple):
    job: Job
    op: ir.Op | ir.AtomicOp | None
    result: ir.Type | None
    operands: tuple[ir.Type, ...]
    lanes: int


@functools.cache
def handler_address(handler: Handler) -> int:
    def build(symbol: str) -> Any:
        from simtlab.simulator.engine.handlers.generate import generate

        return generate(handler, symbol)

    description = f"{handler} {_generator_digest()}"
    return loader.function_address(loader.load(handler.job, description, build))


@functools.cache
def _generator_digest() -> str:
    folder = Path(__file__).parent
    sources = [*sorted(folder.glob("*.py")), folder.parent / "operations.py"]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()

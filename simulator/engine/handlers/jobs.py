"""What a handler is asked to do."""

from enum import StrEnum, auto
from typing import NamedTuple

from simtlab import ir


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

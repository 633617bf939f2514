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


# The library functions that elementary.py computes for whole vectors of floats or halves
VECTORISED = frozenset(
    ir.Op[name]
    for name in ("EXP2", "EXP", "LOG2", "LOG", "LOG10", "POW", "SIN", "COS", "TAN", "TANH")
)


def job_of(op: ir.Op, result: ir.Type) -> Job:
    is_vectorised = op in VECTORISED and result.scalar is not ir.Scalar.F64
    return Job.LIBRARY if op.form is ir.Form.LIBRARY and not is_vectorised else Job.COMPUTE


class RangeCheck(StrEnum):
    """Has a handler give the lanes for which the source's language does not define the result."""

    SIGNED_OVERFLOW = auto()
    FITS_RESULT = auto()
    SIGNED_24_BITS = auto()
    UNSIGNED_24_BITS = auto()
    FINITE_RESULT = auto()


def range_check(kernel: ir.Kernel, instruction: ir.Instruction) -> RangeCheck | None:
    if (
        not isinstance(instruction, ir.Compute)
        or not instruction.result
        or instruction.is_speculative
    ):
        return None
    if instruction.domain:
        return RangeCheck(instruction.domain)
    if instruction.location.is_internal:
        return None
    if instruction.no_signed_wrap and instruction.op in (
        ir.Op.ADD,
        ir.Op.SUB,
        ir.Op.MUL,
        ir.Op.SHL,
    ):
        return RangeCheck.SIGNED_OVERFLOW
    makes_float = instruction.result.type.scalar.is_float
    if (
        kernel.assumes_finite_math
        and makes_float
        and instruction.op not in (ir.Op.MOVE, ir.Op.SELECT)
    ):
        return RangeCheck.FINITE_RESULT
    return None


class Handler(NamedTuple):
    job: Job
    op: ir.Op | ir.AtomicOp | None
    result: ir.Type | None
    operands: tuple[ir.Type, ...]
    lanes: int
    check: RangeCheck | None = None

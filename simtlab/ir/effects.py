"""Which instructions a pass may move, copy, share or drop."""

from collections.abc import Sequence

from simtlab import ir

_ALWAYS_PURE = (ir.Shuffle, ir.Bitcast, ir.SumComponents, ir.Query, ir.SpaceOf)


def is_pure(instruction: ir.Instruction, operands: Sequence[object] | None = None) -> bool:
    """Whether it only computes a result and cannot cause a finding, perhaps with other operands.

    Everything else stays where the source put it, even a load whose result is never used: the
    checker judges the source as written.
    """
    if type(instruction) is ir.Compute:
        if instruction.op not in ir.INTEGER_DIVISIONS:
            return True
        _, divisor = operands or instruction.operands
        return isinstance(divisor, ir.Constant) and 0 not in divisor.bits
    return isinstance(instruction, _ALWAYS_PURE)

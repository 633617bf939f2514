"""Relational functions and shuffles (OpenCL 1.2, 6.12.6 and 6.12.12)."""

import math
from functools import partial

from simtlab import ir
from simtlab.frontend.opencl.builtins.call import Call
from simtlab.frontend.opencl.builtins.family import Family
from simtlab.frontend.opencl.builtins.generics import NUMBERS
from simtlab.ir import Op, Operand
from simtlab.ir.types import CHAR, FLOATS, INT, LONG, SHORT, VectorType, integer_type

FAMILY = Family()

_SIGNED = (CHAR, SHORT, INT, LONG)
_SMALLEST_NORMAL = {16: 2.0**-14, 32: 2.0**-126, 64: 2.0**-1022}
_SHUFFLE_WIDTHS = (2, 4, 8, 16)


def _holds(op: Op, call: Call, x: Operand, y: Operand) -> Operand:
    return call.compare(op, x, y)


def _holds_reversed(op: Op, call: Call, x: Operand, y: Operand) -> Operand:
    return call.compare(op, y, x)


for _name, _emitter in {
    "isequal": partial(_holds, Op.FEQ),
    "isnotequal": partial(_holds, Op.FNE),
    "isless": partial(_holds, Op.FLT),
    "islessequal": partial(_holds, Op.FLE),
    "isgreater": partial(_holds_reversed, Op.FLT),
    "isgreaterequal": partial(_holds_reversed, Op.FLE),
}.items():
    FAMILY.add(f"truth {_name}(gentype, gentype)", _emitter, FLOATS)


@FAMILY.define("truth islessgreater(gentype, gentype)", FLOATS)
def _islessgreater(call: Call, x: Operand, y: Operand) -> Operand:
    return call.op(Op.OR, call.compare(Op.FLT, x, y), call.compare(Op.FLT, y, x))


@FAMILY.define("truth isordered(gentype, gentype)", FLOATS)
def _isordered(call: Call, x: Operand, y: Operand) -> Operand:
    return call.op(Op.AND, call.compare(Op.FEQ, x, x), call.compare(Op.FEQ, y, y))


@FAMILY.define("truth isunordered(gentype, gentype)", FLOATS)
def _isunordered(call: Call, x: Operand, y: Operand) -> Operand:
    return call.op(Op.OR, _isnan(call, x), _isnan(call, y))


@FAMILY.define("truth isnan(gentype)", FLOATS)
def _isnan(call: Call, x: Operand) -> Operand:
    return call.compare(Op.FNE, x, x)


@FAMILY.define("truth isinf(gentype)", FLOATS)
def _isinf(call: Call, x: Operand) -> Operand:
    return call.compare(Op.FEQ, call.op(Op.FABS, x), math.inf)


@FAMILY.define("truth isfinite(gentype)", FLOATS)
def _isfinite(call: Call, x: Operand) -> Operand:
    return call.compare(Op.FLT, call.op(Op.FABS, x), math.inf)


@FAMILY.define("truth isnormal(gentype)", FLOATS)
def _isnormal(call: Call, x: Operand) -> Operand:
    magnitude = call.op(Op.FABS, x)
    is_large_enough = call.compare(Op.FLE, _SMALLEST_NORMAL[call.scalar.bits], magnitude)
    return call.op(Op.AND, is_large_enough, call.compare(Op.FLT, magnitude, math.inf))


@FAMILY.define("truth signbit(gentype)", FLOATS)
def _signbit(call: Call, x: Operand) -> Operand:
    return call.compare(Op.SLT, call.bits_of(x), 0)


@FAMILY.define("int any(gentype)", _SIGNED)
def _any(call: Call, x: Operand) -> Operand:
    return call.compare(Op.SLT, call.reduce(Op.OR, x), 0)


@FAMILY.define("int all(gentype)", _SIGNED)
def _all(call: Call, x: Operand) -> Operand:
    return call.compare(Op.SLT, call.reduce(Op.AND, x), 0)


@FAMILY.define("gentype bitselect(gentype, gentype, gentype)", NUMBERS)
def _bitselect(call: Call, *operands: Operand) -> Operand:
    a, b, mask = map(call.bits_of, operands)
    kept = call.op(Op.AND, a, call.op(Op.XOR, mask, -1))
    return call.bitcast(call.op(Op.OR, kept, call.op(Op.AND, b, mask)), call.result_type)


@FAMILY.define("gentype select(gentype, gentype, ugentype)", NUMBERS)
@FAMILY.define("gentype select(gentype, gentype, igentype)", NUMBERS)
def _select(call: Call, if_false: Operand, if_true: Operand, condition: Operand) -> Operand:
    return call.select(condition, if_true, if_false)


# The prelude's `?:`. It never branches, and it takes a comparison of components of any size.
for _condition in _SIGNED:
    FAMILY.add(f"gentype __simtlab_if({_condition}n, gentype, gentype)", Call.select, NUMBERS)


def _shuffle(call: Call, *operands: Operand) -> Operand:
    """(x, mask) or (x, y, mask). Only as many of the mask's low bits count as are needed."""
    *sources, mask = operands
    if isinstance(mask, ir.Constant):
        picks = tuple(bits % (call.width * len(sources)) for bits in mask.bits)
        return call.builder.shuffle(picks, *sources)
    indexes = call.components(call.op(Op.AND, mask, call.width - 1))
    from_x, *from_y = (_gather(call, source, indexes) for source in sources)
    if not from_y:
        return from_x
    is_from_y = call.compare(Op.NE, call.op(Op.AND, mask, call.width), 0)
    return call.select(is_from_y, from_y[0], from_x)


def _gather(call: Call, source: Operand, indexes: list[Operand]) -> Operand:
    picked = [ir.Register(ir.Type(source.type.scalar)) for _ in indexes]
    for component, index in zip(picked, indexes, strict=True):
        call.builder.emit(ir.Extract(component, (source, index), call.location))
    return call.builder.shuffle(tuple(range(len(picked))), *picked)


for _scalar in NUMBERS:
    for _width in _SHUFFLE_WIDTHS:
        _result = VectorType(_scalar, _width)
        _mask = VectorType(integer_type(_scalar.bits, signed=False), _width)
        for _call in (f"shuffle(gentype, {_mask})", f"shuffle2(gentype, gentype, {_mask})"):
            FAMILY.add(f"{_result} {_call}", _shuffle, (_scalar,), _SHUFFLE_WIDTHS)

"""Common functions, and the geometric ones that need no scaling (OpenCL 1.2, 6.12.4, 6.12.5).

`min`, `max` and `clamp` are here for the integers too.
"""

import math

from simtlab.frontend.opencl.builtins.call import Call
from simtlab.frontend.opencl.builtins.family import Family
from simtlab.frontend.opencl.builtins.generics import NUMBERS
from simtlab.ir import Constant, Op, Operand
from simtlab.ir.types import FLOAT, FLOATS

FAMILY = Family()

_GEOMETRIC_WIDTHS = (1, 2, 3, 4)


@FAMILY.define("gentype min(gentype, sgentype)", NUMBERS)
@FAMILY.define("gentype min(gentype, gentype)", NUMBERS)
def _min(call: Call, x: Operand, y: Operand | float) -> Operand:
    return call.op(Op.FMIN if call.scalar.is_float else call.by_sign(Op.SMIN, Op.UMIN), x, y)


@FAMILY.define("gentype max(gentype, sgentype)", NUMBERS)
@FAMILY.define("gentype max(gentype, gentype)", NUMBERS)
def _max(call: Call, x: Operand, y: Operand | float) -> Operand:
    return call.op(Op.FMAX if call.scalar.is_float else call.by_sign(Op.SMAX, Op.UMAX), x, y)


@FAMILY.define("gentype clamp(gentype, sgentype, sgentype)", NUMBERS)
@FAMILY.define("gentype clamp(gentype, gentype, gentype)", NUMBERS)
def _clamp(call: Call, x: Operand, low: Operand | float, high: Operand | float) -> Operand:
    return _min(call, _max(call, x, low), high)


@FAMILY.define("gentype degrees(gentype)", FLOATS)
def _degrees(call: Call, radians: Operand) -> Operand:
    return call.op(Op.FMUL, radians, 180 / math.pi)


@FAMILY.define("gentype radians(gentype)", FLOATS)
def _radians(call: Call, degrees: Operand) -> Operand:
    return call.op(Op.FMUL, degrees, math.pi / 180)


@FAMILY.define("gentype mix(gentype, gentype, sgentype)", FLOATS)
@FAMILY.define("gentype mix(gentype, gentype, gentype)", FLOATS)
def _mix(call: Call, x: Operand, y: Operand, share: Operand) -> Operand:
    return call.op(Op.FADD, x, call.op(Op.FMUL, call.op(Op.FSUB, y, x), share))


@FAMILY.define("gentype step(sgentype, gentype)", FLOATS)
@FAMILY.define("gentype step(gentype, gentype)", FLOATS)
def _step(call: Call, edge: Operand, x: Operand) -> Operand:
    return call.select(call.compare(Op.FLT, x, edge), 0, Constant.of(x.type, 1))


@FAMILY.define("gentype smoothstep(sgentype, sgentype, gentype)", FLOATS)
@FAMILY.define("gentype smoothstep(gentype, gentype, gentype)", FLOATS)
def _smoothstep(call: Call, low: Operand, high: Operand, x: Operand) -> Operand:
    ratio = call.op(Op.FDIV, call.op(Op.FSUB, x, low), call.op(Op.FSUB, high, low))
    t = _clamp(call, ratio, 0, 1)
    return call.op(Op.FMUL, call.op(Op.FMUL, t, t), call.op(Op.FSUB, 3, call.op(Op.FADD, t, t)))


@FAMILY.define("gentype sign(gentype)", FLOATS)
def _sign(call: Call, x: Operand) -> Operand:
    """A zero keeps its sign, and a NaN gives 0."""
    unit = call.select(call.compare(Op.FEQ, x, 0), x, call.op(Op.COPYSIGN, 1, x))
    return call.select(call.compare(Op.FNE, x, x), 0, unit)


@FAMILY.define("sgentype dot(gentype, gentype)", FLOATS, _GEOMETRIC_WIDTHS)
def _dot(call: Call, p: Operand, q: Operand) -> Operand:
    return call.reduce(Op.FADD, call.op(Op.FMUL, p, q))


@FAMILY.define("gentype cross(gentype, gentype)", FLOATS, (3, 4))
def _cross(call: Call, p: Operand, q: Operand) -> Operand:
    shuffle, yzx, zxy = call.builder.shuffle, (1, 2, 0), (2, 0, 1)
    forward = call.op(Op.FMUL, shuffle(yzx, p), shuffle(zxy, q))
    backward = call.op(Op.FMUL, shuffle(zxy, p), shuffle(yzx, q))
    xyz = call.op(Op.FSUB, forward, backward)
    return xyz if call.width == 3 else shuffle((0, 1, 2, 3), xyz, Constant.of(xyz.type, 0))


@FAMILY.define("sgentype fast_length(gentype)", (FLOAT,), _GEOMETRIC_WIDTHS)
def _fast_length(call: Call, p: Operand) -> Operand:
    return call.op(Op.SQRT, _dot(call, p, p))


@FAMILY.define("sgentype fast_distance(gentype, gentype)", (FLOAT,), _GEOMETRIC_WIDTHS)
def _fast_distance(call: Call, p: Operand, q: Operand) -> Operand:
    return _fast_length(call, call.op(Op.FSUB, p, q))


@FAMILY.define("gentype fast_normalize(gentype)", (FLOAT,), _GEOMETRIC_WIDTHS)
def _fast_normalize(call: Call, p: Operand) -> Operand:
    square = _dot(call, p, p)
    scale = call.select(call.compare(Op.FEQ, square, 0), 1, call.op(Op.RSQRT, square))
    return call.op(Op.FMUL, p, call.builder.splat(scale, call.width))

"""`convert_<type>` and `as_<type>` (OpenCL 1.2, 6.2.3 and 6.2.4)."""

from functools import partial

from simtlab import ir
from simtlab.frontend.opencl.builtins.call import Call
from simtlab.frontend.opencl.builtins.family import Family
from simtlab.frontend.opencl.builtins.generics import ALL_WIDTHS, NUMBERS
from simtlab.frontend.opencl.builtins.rounding import Rounding, convert
from simtlab.ir import Op, Operand
from simtlab.ir.types import ScalarType, vector_of

FAMILY = Family()


def _convert(to: ScalarType, rounding: Rounding, call: Call, x: Operand) -> Operand:
    return convert(call, x, to, rounding, saturates=False)


def _convert_saturating(to: ScalarType, rounding: Rounding, call: Call, x: Operand) -> Operand:
    if not call.scalar.is_float:  # From a float, the IR's conversion always saturates.
        own, allowed = _range_of(call.scalar), _range_of(to)
        if own.start < allowed.start:
            x = call.op(Op.SMAX, x, allowed.start)
        if own.stop > allowed.stop:
            x = call.op(call.by_sign(Op.SMIN, Op.UMIN), x, allowed.stop - 1)
    return convert(call, x, to, rounding)


def _range_of(integer: ScalarType) -> range:
    count = 1 << integer.bits
    return range(-count // 2, count // 2) if integer.is_signed else range(count)


def _reinterpret(call: Call, x: Operand) -> Operand:
    # Every type has an overload, or else an implicit conversion would hide a wrong size.
    if call.gentype.size != call.result.size:
        raise call.error(
            f"cannot reinterpret '{call.gentype}' as '{call.result}': "
            f"their sizes differ ({call.gentype.size} and {call.result.size} bytes)"
        )
    to = call.result_type
    if call.width == 3 and to.width != 3:
        x = call.builder.shuffle((0, 1, 2, 3), x, ir.Constant.of(x.type, 0))
    if call.width != 3 and to.width == 3:
        return call.builder.shuffle((0, 1, 2), call.bitcast(x, ir.Type(to.scalar, 4)))
    return call.bitcast(x, to)


def _add_conversions(to: ScalarType, width: int) -> None:
    name = str(vector_of(to, width))
    FAMILY.add(f"{name} as_{name}(gentype)", _reinterpret, NUMBERS)
    forms = {"": _convert} if to.is_float else {"": _convert, "_sat": _convert_saturating}
    for saturation, emitter in forms.items():
        for rounding in Rounding:
            signature = f"{name} convert_{name}{saturation}{rounding}(gentype)"
            FAMILY.add(signature, partial(emitter, to, rounding), NUMBERS, (width,))


for _to in NUMBERS:
    for _width in ALL_WIDTHS:
        _add_conversions(_to, _width)
for _name in ("size_t", "ptrdiff_t", "intptr_t", "uintptr_t"):
    FAMILY.add(f"{_name} as_{_name}(gentype)", _reinterpret, NUMBERS)

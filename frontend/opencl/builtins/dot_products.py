"""`cl_khr_integer_dot_product`: four products of bytes, summed in 32 bits."""

from functools import partial

from simtlab import ir
from simtlab.frontend.opencl.builtins.call import Call
from simtlab.frontend.opencl.builtins.family import Family
from simtlab.frontend.opencl.features import Feature
from simtlab.ir import Op, Operand

FAMILY = Family(Feature.DOT_PRODUCTS)

_EXTENSIONS = {"s": Op.SIGN_EXTEND, "u": Op.ZERO_EXTEND}
_VECTORS = {"s": "char4", "u": "uchar4"}


def _dot(signs: str, call: Call, a: Operand, b: Operand, addend: Operand | None = None) -> Operand:
    """The products and their sum cannot overflow, so only the last addition saturates."""
    factors = (
        call.builder.compute(
            _EXTENSIONS[sign], call.bitcast(x, ir.integer(8, 4)), type=ir.integer(32, 4)
        )
        for sign, x in zip(signs, (a, b), strict=True)
    )
    total = call.reduce(Op.ADD, call.op(Op.MUL, *factors))
    if addend is None:
        return total
    return call.op(Op.UADD_SAT if signs == "uu" else Op.SADD_SAT, total, addend)


for _signs in ("uu", "ss", "us", "su"):
    _sum = "uint" if _signs == "uu" else "int"
    _vectors = ", ".join(_VECTORS[sign] for sign in _signs)
    for _name, _addend in (("dot", ""), ("dot_acc_sat", f", {_sum}")):
        FAMILY.add(f"{_sum} {_name}({_vectors}{_addend})", partial(_dot, _signs))
        _packed = f"{_name}_4x8packed_{_signs}_{_sum}(uint, uint{_addend})"
        FAMILY.add(f"{_sum} {_packed}", partial(_dot, _signs))

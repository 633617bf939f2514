"""The math functions that take an instruction or two (OpenCL 1.2, 6.12.2).

The others are in prelude/math.cl.
"""

from simtlab.frontend.opencl.builtins.call import Call
from simtlab.frontend.opencl.builtins.family import Family, GenericEmitter, operation
from simtlab.ir import Form, Op, Operand
from simtlab.ir.types import FLOAT, FLOATS

FAMILY = Family()


def _signature(name: str, arity: int) -> str:
    return f"gentype {name}({', '.join(['gentype'] * arity)})"


_OPERATORS = (Op.FADD, Op.FSUB, Op.FMUL, Op.FDIV, Op.FNEG)
for _op in Op:
    if _op.form in (Form.FLOAT, Form.LIBRARY) and _op not in _OPERATORS:
        FAMILY.add(_signature(_op.mnemonic, _op.arity), operation(_op), FLOATS)
FAMILY.add("gentype fmin(gentype, sgentype)", operation(Op.FMIN), FLOATS)
FAMILY.add("gentype fmax(gentype, sgentype)", operation(Op.FMAX), FLOATS)


@FAMILY.define("gentype mad(gentype, gentype, gentype)", FLOATS)
def _mad(call: Call, a: Operand, b: Operand, c: Operand) -> Operand:
    return call.op(Op.FADD, call.op(Op.FMUL, a, b), c)


@FAMILY.define("gentype exp10(gentype)", FLOATS)
def _exp10(call: Call, x: Operand) -> Operand:
    return call.op(Op.POW, 10, x)


@FAMILY.define("gentype fdim(gentype, gentype)", FLOATS)
def _fdim(call: Call, x: Operand, y: Operand) -> Operand:
    return call.select(call.compare(Op.FLE, x, y), 0, call.op(Op.FSUB, x, y))


def _add_fast_forms(name: str, arity: int, emitter: GenericEmitter) -> None:
    """They may be less accurate than the full function, but here they differ only in cost."""
    for prefix in ("half", "native"):
        FAMILY.add(_signature(f"{prefix}_{name}", arity), emitter, (FLOAT,))


for _op in (Op.COS, Op.SIN, Op.TAN, Op.EXP, Op.EXP2, Op.LOG, Op.LOG2, Op.LOG10, Op.SQRT, Op.RSQRT):
    _add_fast_forms(_op.mnemonic, 1, operation(_op))
_add_fast_forms("exp10", 1, _exp10)
_add_fast_forms("recip", 1, lambda call, x: call.op(Op.FDIV, 1, x))
_add_fast_forms("divide", 2, operation(Op.FDIV))
# Only half_powr, in the prelude, has edge values to keep.
FAMILY.add("gentype native_powr(gentype, gentype)", operation(Op.POW), (FLOAT,))

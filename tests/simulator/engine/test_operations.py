"""Each entry of the operation table against numpy, or against Python's exact integers."""

import math
import operator
import os
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

from simtlab import ir
from simtlab.ir import Op, Scalar
from simtlab.simulator.engine.elementary import ELEMENTARY_FUNCTIONS
from simtlab.simulator.engine.handlers import handler_address
from simtlab.simulator.engine.handlers.jobs import VECTORISED, Handler, job_of
from simtlab.simulator.engine.operations import ATOMIC_OPERATIONS, OPERATIONS
from simtlab.simulator.native.primitives import call_address

LANES = 32
INTEGERS = [Scalar.I8, Scalar.I16, Scalar.I32, Scalar.I64]
FLOATS = [Scalar.F16, Scalar.F32, Scalar.F64]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def dtype(scalar, kind="i"):
    return np.dtype(f"{'f' if scalar.is_float else kind}{scalar.bits // 8}")


def scalar_of(array):
    return Scalar(f"{'f' if array.dtype.kind == 'f' else 'i'}{8 * array.itemsize}")


def apply(op, result_dtype, *operands):
    """The operation on each element, by calling its handler directly."""
    count = len(operands[0])
    padded = -(-count // LANES) * LANES
    arrays = [np.zeros(padded, result_dtype), *(np.resize(each, padded) for each in operands)]
    result_type, *types = (ir.Type(scalar_of(array)) for array in arrays)
    job = job_of(op, result_type)
    handler = handler_address(Handler(job, op, result_type, tuple(types), LANES))
    for start in range(0, padded, LANES):
        places = np.array([array[start:].ctypes.data for array in arrays])
        call_address(handler, 0, 0, places.ctypes.data, -1, 0)
    return arrays[0][:count]


def samples(scalar, arity):
    """Every combination of the edge values, and then random bits."""
    if scalar.is_float:
        limits = np.finfo(dtype(scalar))
        edges = [0, 0.5, 1, 1.5, 2.5, limits.smallest_subnormal, limits.tiny, limits.max, np.inf]
        edges = np.array([*edges, *(-float(edge) for edge in edges), np.nan], dtype(scalar))
    else:
        limits = np.iinfo(dtype(scalar))
        edges = [0, 1, -1, 2, 7, -7, scalar.bits, scalar.bits + 1, limits.min, limits.max]
        edges = np.array(edges, dtype(scalar))
    generator = np.random.default_rng(arity)
    columns = []
    for grid in np.meshgrid(*[edges] * arity):
        noise = np.frombuffer(generator.bytes(300 * edges.itemsize), edges.dtype)
        modest = generator.uniform(-100, 100, 300).astype(edges.dtype)
        columns.append(np.concatenate([grid.ravel(), noise, modest]))
    return columns


def assert_identical(actual, expected):
    np.testing.assert_array_equal(actual, expected)
    if actual.dtype.kind == "f":
        numbers = ~np.isnan(actual)
        np.testing.assert_array_equal(np.signbit(actual[numbers]), np.signbit(expected[numbers]))


def quotient(x, y):
    return int(Fraction(x, y)) if y else 0


def clamp(value, bits, signed):
    lowest = -(1 << bits - 1) if signed else 0
    return max(lowest, min(value, lowest + (1 << bits) - 1))


# How the operands are read ("i" or "u"), and the result from the number of bits and the operands
INTEGER_REFERENCES = {
    Op.MOVE: ("i", lambda n, x: x),
    Op.ADD: ("i", lambda n, x, y: x + y),
    Op.SUB: ("i", lambda n, x, y: x - y),
    Op.MUL: ("i", lambda n, x, y: x * y),
    Op.SDIV: ("i", lambda n, x, y: quotient(x, y)),
    Op.UDIV: ("u", lambda n, x, y: quotient(x, y)),
    Op.SREM: ("i", lambda n, x, y: x - quotient(x, y) * y if y else 0),
    Op.UREM: ("u", lambda n, x, y: x % y if y else 0),
    Op.AND: ("i", lambda n, x, y: x & y),
    Op.OR: ("i", lambda n, x, y: x | y),
    Op.XOR: ("i", lambda n, x, y: x ^ y),
    Op.SHL: ("i", lambda n, x, y: x << y % n),
    Op.LSHR: ("u", lambda n, x, y: x >> y % n),
    Op.ASHR: ("i", lambda n, x, y: x >> y % n),
    Op.ROTATE: ("u", lambda n, x, y: x << y % n | x >> n - y % n),
    Op.SMIN: ("i", lambda n, x, y: min(x, y)),
    Op.UMIN: ("u", lambda n, x, y: min(x, y)),
    Op.SMAX: ("i", lambda n, x, y: max(x, y)),
    Op.UMAX: ("u", lambda n, x, y: max(x, y)),
    Op.ABS: ("i", lambda n, x: abs(x)),
    Op.CLZ: ("u", lambda n, x: n - x.bit_length()),
    Op.POPCOUNT: ("u", lambda n, x: x.bit_count()),
    Op.SMUL_HI: ("i", lambda n, x, y: x * y >> n),
    Op.UMUL_HI: ("u", lambda n, x, y: x * y >> n),
    Op.SADD_SAT: ("i", lambda n, x, y: clamp(x + y, n, True)),
    Op.UADD_SAT: ("u", lambda n, x, y: clamp(x + y, n, False)),
    Op.SSUB_SAT: ("i", lambda n, x, y: clamp(x - y, n, True)),
    Op.USUB_SAT: ("u", lambda n, x, y: clamp(x - y, n, False)),
    Op.EQ: ("i", lambda n, x, y: x == y),
    Op.NE: ("i", lambda n, x, y: x != y),
    Op.SLT: ("i", lambda n, x, y: x < y),
    Op.SLE: ("i", lambda n, x, y: x <= y),
    Op.ULT: ("u", lambda n, x, y: x < y),
    Op.ULE: ("u", lambda n, x, y: x <= y),
    Op.SELECT: ("i", lambda n, condition, x, y: x if condition else y),
}

FLOAT_REFERENCES = {
    Op.FADD: operator.add,
    Op.FSUB: operator.sub,
    Op.FMUL: operator.mul,
    Op.FDIV: operator.truediv,
    Op.FNEG: operator.neg,
    Op.FABS: np.abs,
    Op.FMIN: lambda x, y: np.where((y < x) | np.isnan(x), y, x),  # OpenCL 1.2, table 6.8
    Op.FMAX: lambda x, y: np.where((x < y) | np.isnan(x), y, x),
    Op.COPYSIGN: np.copysign,
    Op.SQRT: np.sqrt,
    Op.FLOOR: np.floor,
    Op.CEIL: np.ceil,
    Op.TRUNC: np.trunc,
    Op.RINT: np.rint,
    Op.ROUND: lambda x: np.copysign(np.floor(abs(x)) + (abs(x) % 1 >= 0.5), x),
    Op.FEQ: operator.eq,
    Op.FNE: operator.ne,
    Op.FLT: operator.lt,
    Op.FLE: operator.le,
}


def test_every_operation_is_defined():
    assert set(OPERATIONS) == set(Op)
    assert set(ELEMENTARY_FUNCTIONS) == VECTORISED
    assert set(ATOMIC_OPERATIONS) == set(ir.AtomicOp) - {ir.AtomicOp.LOAD, ir.AtomicOp.STORE}


@pytest.mark.parametrize("op", INTEGER_REFERENCES, ids=lambda op: op.mnemonic)
def test_integer_operation(op):
    kind, reference = INTEGER_REFERENCES[op]
    for scalar in INTEGERS:
        operands = [each.view(dtype(scalar, kind)) for each in samples(scalar, op.arity)]
        rows = zip(*(each.tolist() for each in operands), strict=True)
        expected = [reference(scalar.bits, *row) % (1 << scalar.bits) for row in rows]
        assert apply(op, dtype(scalar, "u"), *operands).tolist() == expected


@pytest.mark.parametrize("op", FLOAT_REFERENCES, ids=lambda op: op.mnemonic)
def test_float_operation(op):
    for scalar in FLOATS:
        operands = samples(scalar, op.arity)
        expected = FLOAT_REFERENCES[op](*operands)
        result_dtype = np.int32 if expected.dtype == bool else expected.dtype
        assert_identical(apply(op, result_dtype, *operands), expected)


@pytest.mark.parametrize("scalar", FLOATS)
def test_fused_multiply_add_rounds_once(scalar):
    x, y = np.random.default_rng(0).uniform(1, 2, (2, 500)).astype(dtype(scalar))
    rounded = x * y
    # The error of a product is exactly representable, and only a fused operation finds it.
    rows = zip(x.tolist(), y.tolist(), rounded.tolist(), strict=True)
    errors = [float(Fraction(a) * Fraction(b) - Fraction(c)) for a, b, c in rows]
    assert apply(Op.FMA, x.dtype, x, y, -rounded).tolist() == errors


def test_every_half_converts_to_float_and_back():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    floats = apply(Op.FLOAT_TO_FLOAT, np.float32, halves)
    assert_identical(floats, halves.astype(np.float32))
    assert_identical(apply(Op.FLOAT_TO_FLOAT, np.float16, floats), halves)


@pytest.mark.parametrize("wide", [np.float32, np.float64])
def test_half_rounding_at_and_beside_ties(wide):
    halves = np.arange(0, 0x7C00, dtype=np.uint16).view(np.float16).astype(wide)
    ties = np.append((halves[1:] + halves[:-1])[::7] / 2, wide(65520))
    near = [ties, -ties, np.nextafter(ties, wide(0)), np.nextafter(ties, wide(np.inf))]
    values = np.concatenate([*near, *samples(scalar_of(ties), 1)])
    assert_identical(apply(Op.FLOAT_TO_FLOAT, np.float16, values), values.astype(np.float16))


@pytest.mark.parametrize("scalar", INTEGERS)
@pytest.mark.parametrize("kind", "iu")
def test_conversions_between_integers_and_floats(scalar, kind):
    to_float = Op.SIGNED_TO_FLOAT if kind == "i" else Op.UNSIGNED_TO_FLOAT
    to_integer = Op.FLOAT_TO_SIGNED if kind == "i" else Op.FLOAT_TO_UNSIGNED
    integers = samples(scalar, 1)[0].view(dtype(scalar, kind))
    for other in FLOATS:
        assert_identical(apply(to_float, dtype(other), integers), integers.astype(dtype(other)))
        floats = np.concatenate([*samples(other, 1), integers.astype(dtype(other))])
        expected = [
            0 if math.isnan(value) else int(clamp(value, scalar.bits, kind == "i"))
            for value in floats.tolist()
        ]
        assert apply(to_integer, integers.dtype, floats).tolist() == expected


@pytest.mark.parametrize(
    "op",
    [op for op in Op if op.form is ir.Form.LIBRARY and op is not Op.LOGB],
    ids=lambda op: op.mnemonic,
)
def test_library_function(op):
    reference = getattr(math, {"tgamma": "gamma"}.get(op.mnemonic, op.mnemonic))
    low = 1.1 if op is Op.ACOSH else 0.1
    operands = np.random.default_rng(0).uniform(low, low + 0.8, (op.arity, 64)).astype(np.float32)
    expected = np.array([reference(*row) for row in operands.T.tolist()], np.float32)
    np.testing.assert_array_max_ulp(apply(op, np.float32, *operands), expected, 1)


def test_a_cpu_without_half_or_fused_instructions_gives_the_same():
    selection = "half or fused_multiply or fadd or round or floor"
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", f"({selection}) and not cpu"]
    environment = os.environ | {"SIMTLAB_GENERIC_CPU": "1"}
    finished = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout


@pytest.mark.parametrize("scalar", [Scalar.F16, Scalar.F32])
@pytest.mark.parametrize("op", sorted(VECTORISED, key=str), ids=lambda op: op.mnemonic)
def test_vector_math_is_all_but_correctly_rounded(op, scalar):
    generator, count = np.random.default_rng(3), 200_000
    magnitudes = 2 ** generator.uniform(-30, 22, count)
    near_multiples = np.arange(1, count + 1) * np.pi / 2
    spread = [generator.uniform(-110, 110, count), magnitudes, -magnitudes, near_multiples]
    spread = np.concatenate([*spread, 10.0 ** np.arange(11), np.arange(-150, 130)])
    extras = [spread, generator.uniform(-4, 4, spread.size)]
    operands = [
        np.concatenate([edges, extra.astype(edges.dtype)])
        for edges, extra in zip(samples(scalar, op.arity), extras, strict=False)
    ]
    reference = getattr(np, "power" if op is Op.POW else op.mnemonic)
    exact = reference(*(each.astype(np.float64) for each in operands))
    actual, expected = apply(op, dtype(scalar), *operands), exact.astype(dtype(scalar))
    # Only a value that is all but halfway between two numbers may round the other way.
    halfway = (actual.astype(np.float64) + expected) / 2
    is_clear = ~np.isclose(exact, halfway, rtol=1e-11, atol=0) | (actual == expected)
    assert is_clear.mean() > 0.9999
    assert_identical(actual[is_clear], expected[is_clear])

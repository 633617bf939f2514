import math
from fractions import Fraction

import numpy as np
import pytest

import simtlab
from tests.support.builtins import (
    DTYPES,
    FLOATS,
    INTEGERS,
    assert_exact,
    exactly,
    instances,
    run,
    samples,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

TO_WHOLE = {
    "": math.trunc,
    "_rtz": math.trunc,
    "_rte": round,
    "_rtp": math.ceil,
    "_rtn": math.floor,
}


def near_limits(dtype):
    """Samples, and the numbers at which some other type overflows or starts to round."""
    powers = [2**bits for bits in (7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64)] + [65504, 65520]
    numbers = [
        sign * (each + step) for each in powers for step in (-1, 0, 1, 3) for sign in (1, -1)
    ]
    if dtype.kind == "f":
        limits = np.array(numbers, float).astype(dtype)
    else:
        limits = np.array([each % 2**64 for each in numbers], np.uint64).astype(dtype)
    return np.concatenate([*samples(dtype, count=150), limits])


def saturated(x, dtype, to_whole):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return exactly(lambda v: 0 if v != v else to_whole(min(max(v, low), high)), dtype, x)


def round_to_float(number, dtype, mode):
    """By the definition: count in units of the last place, and round that count."""
    if number == 0 or not math.isfinite(number):
        return float(number)
    limits, exact = np.finfo(dtype), Fraction(number)
    exponent = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
    unit = Fraction(2) ** (max(exponent, limits.minexp) - limits.nmant)
    magnitude = abs(TO_WHOLE[mode or "_rte"](exact / unit) * unit)
    if magnitude > float(limits.max):
        stops_short = mode in ("_rtz", "_rtp" if number < 0 else "_rtn")
        magnitude = float(limits.max) if stops_short else math.inf
    return math.copysign(magnitude, number)


def rounded(x, dtype, mode):
    return np.array([round_to_float(number, dtype, mode) for number in x.tolist()], dtype)


@pytest.mark.parametrize(("name", "width"), instances(DTYPES, ("float", 4), ("int", 3)))
def test_conversions_to_integers(name, width):
    x = near_limits(DTYPES[name])
    expected = {}
    for to, dtype in INTEGERS.items():
        for mode, to_whole in TO_WHOLE.items():
            if name in FLOATS or mode in ("", "_rtp"):
                expected[f"convert_{to}#_sat{mode}(x)"] = saturated(x, dtype, to_whole)
        if name in INTEGERS:
            expected[f"convert_{to}#(x)"] = x.astype(dtype)
    assert_exact(expected, width, x=x)


@pytest.mark.parametrize("name", FLOATS)
def test_rounding_to_integers_without_saturation(name):
    x = np.arange(-4, 4.25, 0.25, FLOATS[name])
    expected = {
        f"convert_int{mode}(x)": exactly(to_whole, np.int32, x)
        for mode, to_whole in TO_WHOLE.items()
    }
    assert_exact(expected, 1, x=x)


@pytest.mark.parametrize(("name", "width"), instances(DTYPES, ("float", 4), ("long", 2)))
def test_conversions_to_floats(name, width):
    x = near_limits(DTYPES[name])
    expected = {
        f"convert_{to}#{mode}(x)": rounded(x, dtype, mode)
        for to, dtype in FLOATS.items()
        for mode in TO_WHOLE
    }
    assert_exact(expected, width, x=x)


@pytest.mark.parametrize("name", ["float", "double"])
@pytest.mark.parametrize("mode", TO_WHOLE)
def test_half_stores_round_as_they_are_told(name, mode):
    x = near_limits(FLOATS[name])[:256]
    scalars, vectors = np.zeros((2, len(x)), np.float16)
    source = f"""kernel void test(global {name} *x, global half *scalars, global half *vectors) {{
        size_t i = get_global_id(0);
        vstore_half{mode}(x[i], i, scalars);
        if (i % 4 == 0)
            vstorea_half4{mode}(vload4(i / 4, x), i / 4, vectors);
    }}"""
    run(source, [x, scalars, vectors], (len(x),))
    np.testing.assert_array_equal(scalars, rounded(x, np.float16, mode))
    np.testing.assert_array_equal(vectors, scalars)


@pytest.mark.parametrize(
    ("source", "to", "meaningful_bytes"),
    [
        ("float", "uint", 4),
        ("uint", "uchar4", 4),
        ("half8", "short8", 16),
        ("char8", "double", 8),
        ("int3", "float3", 12),
        ("float4", "int3", 12),
        ("int3", "short8", 12),
        ("long2", "float3", 12),
        ("double", "size_t", 8),
    ],
)
def test_reinterpreting_keeps_the_bytes(source, to, meaningful_bytes):
    before, after = np.arange(1, 17, dtype=np.uint8), np.zeros(16, np.uint8)
    run(
        f"kernel void test(global {source} *a, global {to} *b) {{ *b = as_{to}(*a); }}",
        [simtlab.Bytes(before), simtlab.Bytes(after)],
    )
    np.testing.assert_array_equal(after[:meaningful_bytes], before[:meaningful_bytes])


@pytest.mark.parametrize("call", ["as_float((short)1)", "as_int(1L)", "as_int4(1.0f).x"])
def test_reinterpreting_refuses_another_size(call):
    with pytest.raises(simtlab.CompileError, match="sizes differ") as error:
        simtlab.compile(f"kernel void test(global int *out) {{\n*out = {call};\n}}")
    assert error.value.line == 2

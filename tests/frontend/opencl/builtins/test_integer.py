import numpy as np
import pytest

from tests.support.builtins import (
    INTEGERS,
    assert_exact,
    exactly,
    first_of_each,
    instances,
    samples,
)


@pytest.mark.parametrize(("name", "width"), instances(INTEGERS, ("char", 16), ("ulong", 3)))
def test_integer_functions_match_unbounded_arithmetic(name, width):
    dtype = INTEGERS[name]
    bits, low, high = np.iinfo(dtype).bits, np.iinfo(dtype).min, np.iinfo(dtype).max
    unsigned = np.dtype(f"uint{bits}")
    x, y, z = samples(dtype, dtype, dtype)

    def saturate(value):
        return min(max(value, low), high)

    def rotate(value, count):
        return (value % 2**bits * (2**bits + 1)) >> (bits - count % bits)

    expected = {
        "abs(x)": exactly(abs, unsigned, x),
        "abs_diff(x, y)": exactly(lambda a, b: abs(a - b), unsigned, x, y),
        "add_sat(x, y)": exactly(lambda a, b: saturate(a + b), dtype, x, y),
        "sub_sat(x, y)": exactly(lambda a, b: saturate(a - b), dtype, x, y),
        "hadd(x, y)": exactly(lambda a, b: (a + b) >> 1, dtype, x, y),
        "rhadd(x, y)": exactly(lambda a, b: (a + b + 1) >> 1, dtype, x, y),
        "clz(x)": exactly(lambda a: bits - (a % 2**bits).bit_length(), dtype, x),
        "popcount(x)": exactly(lambda a: (a % 2**bits).bit_count(), dtype, x),
        "rotate(x, y)": exactly(rotate, dtype, x, y),
        "mul_hi(x, y)": exactly(lambda a, b: a * b >> bits, dtype, x, y),
        "mad_hi(x, y, z)": exactly(lambda a, b, c: (a * b >> bits) + c, dtype, x, y, z),
        "mad_sat(x, y, z)": exactly(lambda a, b, c: saturate(a * b + c), dtype, x, y, z),
        "min(x, y)": np.minimum(x, y),
        "max(x, y)": np.maximum(x, y),
        "clamp(x, min(y, z), max(y, z))": np.clip(x, np.minimum(y, z), np.maximum(y, z)),
        f"clamp(x, ({name})3, ({name})100)": np.clip(x, 3, 100),
    }
    if width > 1:
        expected["min(x, y.s0)"] = np.minimum(x, first_of_each(y, width))
        expected["max(x, y.s0)"] = np.maximum(x, first_of_each(y, width))
    if bits < 64:
        wide = np.dtype(f"{dtype.kind}{2 * dtype.itemsize}")
        text = f"upsample(x, as_u{name.removeprefix('u')}#(y))"
        expected[text] = exactly(lambda a, b: a * 2**bits + b % 2**bits, wide, x, y)
    assert_exact(expected, width, x=x, y=y, z=z)


@pytest.mark.parametrize(("name", "width"), instances(("int", "uint")))
def test_24_bit_products_wrap(name, width):
    dtype = INTEGERS[name]
    x, y, z = samples(dtype, dtype, dtype)
    x, y = x >> 8, y >> 8
    expected = {
        "mul24(x, y)": exactly(lambda a, b: a * b, dtype, x, y),
        "mad24(x, y, z)": exactly(lambda a, b, c: a * b + c, dtype, x, y, z),
    }
    assert_exact(expected, width, x=x, y=y, z=z)

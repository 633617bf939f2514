import numpy as np
import pytest

from tests.support.builtins import (
    INTEGERS,
    assert_exact,
    exactly,
    first_of_each,
    instances,
    run,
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


def test_dot_products():
    source = """kernel void test(global uint *a, global uint *b, global int *c, global long *out) {
        int i = get_global_id(0);
        char4 x = as_char4(a[i]);
        uchar4 y = as_uchar4(b[i]);
        out += 5 * i;
        out[0] = dot(x, y);
        out[1] = dot_4x8packed_us_int(a[i], b[i]);
        out[2] = dot_acc_sat(y, y, (uint)c[i]);
        out[3] = dot_acc_sat_4x8packed_ss_int(a[i], b[i], c[i]);
        out[4] = dot((float2)(i, 1), (float2)(2, 3));
    }"""
    a, b, c = samples(np.dtype(np.uint32), np.dtype(np.uint32), np.dtype(np.int32))
    out = np.zeros((len(a), 5), np.int64)
    run(
        "#pragma OPENCL EXTENSION cl_khr_integer_dot_product : enable\n" + source,
        [a, b, c, out],
        len(a),
    )

    def dot(x, x_type, y, y_type):
        return (x.view(x_type).astype(np.int64) * y.view(y_type)).reshape(-1, 4).sum(axis=1)

    expected = [
        dot(a, np.int8, b, np.uint8),
        dot(a, np.uint8, b, np.int8),
        np.minimum(dot(b, np.uint8, b, np.uint8) + c.view(np.uint32), 2**32 - 1),
        np.clip(dot(a, np.int8, b, np.int8) + c, -(2**31), 2**31 - 1),
        2 * np.arange(len(a)) + 3,
    ]
    np.testing.assert_array_equal(out.T, expected)


@pytest.mark.parametrize(("name", "width"), [("uchar", 4), ("uint", 1), ("ulong", 2)])
def test_trailing_zeros_and_bit_fields(name, width):
    dtype = INTEGERS[name]
    bits = 8 * dtype.itemsize
    x, y = samples(dtype, dtype)
    functions = {
        "ctz(x)": lambda x, y: (f"{x:0{bits}b}"[::-1] + "1").index("1"),
        "bit_reverse(x)": lambda x, y: int(f"{x:0{bits}b}"[::-1], 2),
        "bitfield_insert(x, y, 2, 3)": lambda x, y: x & ~0b11100 | y % 8 << 2,
        f"bitfield_insert(x, y, 0, {bits})": lambda x, y: y,
        "bitfield_insert(x, y, 3, 0)": lambda x, y: x,
        "bitfield_extract_unsigned(x, 1, 4)": lambda x, y: x // 2 % 16,
        f"as_{name}#(bitfield_extract_signed(x, 1, 4))": lambda x, y: (x // 2 + 8) % 16 - 8,
    }
    expected = {text: exactly(function, dtype, x, y) for text, function in functions.items()}
    assert_exact(expected, width, x=x, y=y)

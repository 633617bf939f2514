import numpy as np
import pytest

from tests.support.builtins import (
    DTYPES,
    FLOATS,
    INTEGERS,
    assert_exact,
    evaluate,
    instances,
    random_values,
    run,
    samples,
)


@pytest.mark.parametrize(("name", "width"), instances(FLOATS, ("half", 8), ("double", 2)))
def test_true_is_one_in_a_scalar_and_all_ones_in_a_vector(name, width):
    x, y = samples(FLOATS[name], FLOATS[name])
    truths = {
        "isequal(x, y)": x == y,
        "isnotequal(x, y)": x != y,
        "isless(x, y)": x < y,
        "islessequal(x, y)": x <= y,
        "isgreater(x, y)": x > y,
        "isgreaterequal(x, y)": x >= y,
        "islessgreater(x, y)": (x < y) | (x > y),
        "isordered(x, y)": ~np.isnan(x) & ~np.isnan(y),
        "isunordered(x, y)": np.isnan(x) | np.isnan(y),
        "isnan(x)": np.isnan(x),
        "isinf(x)": np.isinf(x),
        "isfinite(x)": np.isfinite(x),
        "isnormal(x)": np.isfinite(x) & (np.abs(x) >= np.finfo(x.dtype).tiny),
        "signbit(x)": np.signbit(x),
    }
    true = np.int32(1) if width == 1 else np.dtype(f"i{x.itemsize}").type(-1)
    assert_exact({text: truth * true for text, truth in truths.items()}, width, x=x, y=y)


@pytest.mark.parametrize(
    ("name", "width"), instances(("char", "short", "int", "long"), ("char", 3), ("long", 4))
)
def test_any_and_all_look_at_top_bits(name, width):
    x = random_values(INTEGERS[name], 960, seed=0)
    results = evaluate({"any(x)": None, "all(x)": None}, width, x=x)
    is_negative = x.reshape(-1, width) < 0
    np.testing.assert_array_equal(results["any(x)"], is_negative.any(axis=1))
    np.testing.assert_array_equal(results["all(x)"], is_negative.all(axis=1))


@pytest.mark.parametrize(("name", "width"), instances(DTYPES, ("uchar", 4), ("float", 4)))
def test_select_and_bitselect(name, width):
    dtype = DTYPES[name]
    signed, unsigned = np.dtype(f"i{dtype.itemsize}"), np.dtype(f"u{dtype.itemsize}")
    x, y, z = (random_values(dtype, 200, seed) for seed in range(3))
    c = random_values(signed, 200, seed=3) * (np.arange(200) % 3 > 0)
    chosen = np.where(c != 0 if width == 1 else c < 0, y, x)
    mask = z.view(unsigned)
    expected = {
        "select(x, y, c)": chosen,
        "select(x, y, u)": chosen,
        "bitselect(x, y, z)": (x.view(unsigned) & ~mask | y.view(unsigned) & mask).view(dtype),
    }
    assert_exact(expected, width, x=x, y=y, z=z, c=c, u=c.view(unsigned))


@pytest.mark.parametrize(
    ("name", "mask_name", "given", "wanted"),
    [("float", "uint", 4, 8), ("char", "uchar", 16, 2), ("half", "ushort", 2, 16)],
)
def test_shuffles_use_the_low_bits_of_the_mask(name, mask_name, given, wanted):
    pair = np.arange(2 * given).astype(DTYPES[name])
    mask = random_values(DTYPES[mask_name], wanted, seed=0)
    literal = f"({mask_name}{wanted})({', '.join(f'{each}u' for each in mask)})"
    out = np.zeros((4, wanted), pair.dtype)
    source = f"""kernel void test(
        global {name}{given} *pair, global {mask_name}{wanted} *mask, global {name}{wanted} *out
    ) {{
        out[0] = shuffle(pair[0], *mask);
        out[1] = shuffle(pair[0], {literal});
        out[2] = shuffle2(pair[0], pair[1], *mask);
        out[3] = shuffle2(pair[0], pair[1], {literal});
    }}"""
    run(source, [pair, mask, out])
    np.testing.assert_array_equal(out, [mask % given] * 2 + [mask % (2 * given)] * 2)

import numpy as np
import pytest

from tests.support.builtins import EXHAUSTIVE, FLOATS, run

INSTANCES = [("float", 1), ("float", 3), ("float", 4), ("half", 4), ("double", 2)]
if EXHAUSTIVE:
    INSTANCES = [(name, width) for name in FLOATS for width in (1, 2, 3, 4)]


def apply(expressions, name, p, q=None):
    """Each expression for each row of p and q. A scalar result fills its row."""
    count, width = p.shape
    gentype = name + ("" if width == 1 else str(width))
    padding = ((0, 0), (0, int(width == 3)))
    p, q = (np.pad(each, padding).astype(FLOATS[name]) for each in (p, p if q is None else q))
    out = np.zeros((len(expressions), *p.shape), p.dtype)
    stores = "".join(f"out[{at * count} + i] = {text};" for at, text in enumerate(expressions))
    source = f"""kernel void test(
        global {gentype} *ps, global {gentype} *qs, global {gentype} *out
    ) {{
        size_t i = get_global_id(0);
        {gentype} p = ps[i], q = qs[i];
        {stores}
    }}"""
    run(source, [p, q, out], (count,))
    return out[..., :width].astype(np.longdouble)


def length(vectors):
    return np.sqrt(np.sum(vectors.astype(np.longdouble) ** 2, axis=1, keepdims=True))


@pytest.mark.parametrize(("name", "width"), INSTANCES)
def test_everyday_vectors(name, width):
    p, q = np.random.default_rng(0).uniform(-2, 2, (2, 100, width)).astype(FLOATS[name])
    expected = {
        "dot(p, q)": np.sum(p.astype(np.longdouble) * q, axis=1, keepdims=True),
        "length(p)": length(p),
        "distance(p, q)": length(p - q),
        "normalize(p)": p / length(p),
    }
    if name == "float":
        expected |= {f"fast_{text}": each for text, each in expected.items() if "dot" not in text}
    if width >= 3:
        expected["cross(p, q)"] = np.pad(np.cross(p[:, :3], q[:, :3]), ((0, 0), (0, width - 3)))
    for text, actual in zip(expected, apply(expected, name, p, q), strict=True):
        assert np.abs(actual - expected[text]).max() <= 16 * np.finfo(p.dtype).eps, text


@pytest.mark.parametrize(("name", "width"), INSTANCES)
def test_lengths_neither_overflow_nor_underflow(name, width):
    limits = np.finfo(FLOATS[name])
    exponents = np.linspace(limits.minexp - limits.nmant, limits.maxexp - 3, 300).astype(int)
    significands = np.random.default_rng(0).uniform(1, 2, (300, width))
    p = np.ldexp(significands, exponents[:, None]).astype(FLOATS[name])
    lengths, units = apply(["length(p)", "normalize(p)"], name, p)
    assert (
        np.abs(lengths - length(p)) <= 3 * length(p) * limits.eps + limits.smallest_subnormal
    ).all()
    assert np.abs(units - p / length(p)).max() <= 3 * limits.eps


@pytest.mark.parametrize("name", FLOATS)
def test_normalizing_zeros_infinities_and_nans(name):
    inf, nan = np.inf, np.nan
    p = np.array([[0, 0, 0, 0], [3, -inf, 0, 1], [inf, inf, -inf, inf], [1, nan, inf, 0]])
    (units,) = apply(["normalize(p)"], name, p)
    expected = [[0, 0, 0, 0], [0, -1, 0, 0], [0.5, 0.5, -0.5, 0.5], [nan] * 4]
    np.testing.assert_array_equal(units, expected)


def test_fast_normalize_keeps_a_zero_vector():
    assert not apply(["fast_normalize(p)"], "float", np.zeros((1, 4))).any()

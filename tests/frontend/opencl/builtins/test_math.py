"""The limits are those of OpenCL 1.2, 7.4, and the references are in extended precision."""

import math
from fractions import Fraction

import numpy as np
import pytest

from tests.support.builtins import (
    FLOATS,
    INTEGERS,
    assert_exact,
    assert_none,
    differs,
    evaluate,
    first_of_each,
    instances,
    random_values,
    samples,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
every_float = pytest.mark.parametrize(("name", "width"), instances(FLOATS, ("float", 3)))

PI = 4 * np.arctan(np.longdouble(1))
INT = INTEGERS["int"]


def assert_close(expected, width, **inputs):
    """`expected` maps each expression to its limit in ulps, and its exact values."""
    dtype = inputs["x"].dtype
    name = next(name for name, each in FLOATS.items() if each == dtype)
    results = evaluate(dict.fromkeys(expected, name), width, **inputs)
    for text, (limit, exact) in expected.items():
        actual, rounded = results[text], exact.astype(dtype)
        limit = min(limit, 2) if name == "half" else limit
        ulp = np.spacing(np.minimum(np.abs(rounded), np.finfo(dtype).max / 2))
        is_near = np.abs(actual - exact) <= limit * ulp.astype(np.longdouble)
        is_wrong = differs(actual, rounded) & (~is_near | (exact == 0))
        assert_none(is_wrong, text, actual, exact, inputs)


def in_python(function, x, at_pole):
    def guarded(value):
        try:
            return function(value)
        except OverflowError:
            return math.inf if function is math.lgamma else math.copysign(math.inf, value)
        except ValueError:
            return at_pole(value)

    return np.array([guarded(value) for value in x.tolist()], np.longdouble)


def sinpi(x):
    whole = np.rint(x)
    value = np.sin(PI * (x - whole)) * np.where(whole % 2 == 0, 1, -1)
    return np.where(np.isfinite(x) & (x == whole), np.copysign(0, x), value)


def cospi(x):
    angle = np.fmod(np.abs(x), 2)
    return np.where(angle % 1 == 0.5, 0, sinpi(0.5 - angle))


def powr(x, y):
    return np.where(np.isnan(np.exp(y * np.log(x))), np.nan, np.abs(x) ** y)


def rootn(x, n):
    root = np.abs(x) ** (1 / n.astype(np.longdouble))
    return np.where(n % 2 == 1, np.copysign(root, x), np.where((x < 0) | (n == 0), np.nan, root))


@every_float
def test_functions_of_one_argument_are_within_their_limits(name, width):
    (x,) = samples(FLOATS[name], count=1500)
    wide = x.astype(np.longdouble)
    expected = {
        "acos(x)": (4, np.arccos(wide)),
        "acosh(x)": (4, np.arccosh(wide)),
        "acospi(x)": (5, np.arccos(wide) / PI),
        "asin(x)": (4, np.arcsin(wide)),
        "asinh(x)": (4, np.arcsinh(wide)),
        "asinpi(x)": (5, np.arcsin(wide) / PI),
        "atan(x)": (5, np.arctan(wide)),
        "atanh(x)": (5, np.arctanh(wide)),
        "atanpi(x)": (5, np.arctan(wide) / PI),
        "cbrt(x)": (2, np.cbrt(wide)),
        "cos(x)": (4, np.cos(wide)),
        "cosh(x)": (4, np.cosh(wide)),
        "cospi(x)": (4, cospi(wide)),
        "degrees(x)": (2, wide * 180 / PI),
        "erf(x)": (16, in_python(math.erf, x, None)),
        "erfc(x)": (16, in_python(math.erfc, x, None)),
        "exp(x)": (3, np.exp(wide)),
        "exp2(x)": (3, np.exp2(wide)),
        "exp10(x)": (3, 10**wide),
        "expm1(x)": (3, np.expm1(wide)),
        "log(x)": (3, np.log(wide)),
        "log2(x)": (3, np.log2(wide)),
        "log10(x)": (3, np.log10(wide)),
        "log1p(x)": (2, np.log1p(wide)),
        "radians(x)": (2, wide * PI / 180),
        "rsqrt(x)": (2, 1 / np.sqrt(wide)),
        "sin(x)": (4, np.sin(wide)),
        "sincos(x, &whole)": (4, np.sin(wide)),
        "sincos(x, &whole), whole": (4, np.cos(wide)),
        "sinh(x)": (4, np.sinh(wide)),
        "sinpi(x)": (4, sinpi(wide)),
        "sqrt(x)": (0.5, np.sqrt(wide)),
        "tan(x)": (5, np.tan(wide)),
        "tanh(x)": (5, np.tanh(wide)),
        "tanpi(x)": (6, sinpi(wide) / cospi(wide)),
        "tgamma(x)": (16, in_python(math.gamma, x, lambda v: np.nan if v else 1 / np.float64(v))),
    }
    assert_close(expected, width, x=x)


@every_float
def test_functions_of_two_arguments_are_within_their_limits(name, width):
    x, y = samples(FLOATS[name], FLOATS[name])
    wide_x, wide_y = x.astype(np.longdouble), y.astype(np.longdouble)
    expected = {
        "atan2(x, y)": (6, np.arctan2(wide_x, wide_y)),
        "atan2pi(x, y)": (6, np.arctan2(wide_x, wide_y) / PI),
        "hypot(x, y)": (4, np.hypot(wide_x, wide_y)),
        "pow(x, y)": (16, wide_x**wide_y),
        "powr(x, y)": (16, powr(wide_x, wide_y)),
    }
    assert_close(expected, width, x=x, y=y)


@every_float
def test_functions_with_an_integer_argument(name, width):
    x, n = samples(FLOATS[name], INT, count=3000)
    n[-2000:] = np.random.default_rng(0).integers(-9, 9, 2000)
    n[-1000:] *= np.random.default_rng(1).integers(1, np.finfo(x.dtype).maxexp // 4, 1000, INT)
    wide = x.astype(np.longdouble)
    expected = {"pown(x, n)": (16, wide**n), "rootn(x, n)": (16, rootn(wide, n))}
    assert_close(expected, width, x=x, n=n)
    scaled = {"ldexp(x, n)": np.ldexp(x, n), "ldexp(x, -3)": np.ldexp(x, -3)}
    assert_exact(scaled, width, x=x, n=n)


@every_float
def test_functions_that_take_a_number_apart_are_exact(name, width):
    (x,) = samples(FLOATS[name], count=1500)
    significand, exponent = np.frexp(x)
    exponent[~np.isfinite(x)] = 0
    zero, whole = np.copysign(0, x), np.trunc(x)
    below_one = 1 - np.finfo(x.dtype).epsneg
    logb = np.select([x == 0, np.isfinite(x)], [-np.inf, exponent - 1], np.abs(x))
    ilogb = np.select([x == 0, np.isfinite(x)], [-(2**31), exponent - 1], 2**31 - 1)
    expected = {
        "ceil(x)": np.ceil(x),
        "floor(x)": np.floor(x),
        "trunc(x)": whole,
        "rint(x)": np.rint(x),
        "round(x)": np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole),
        "fabs(x)": np.abs(x),
        "sign(x)": np.select([np.isnan(x), x == 0], [0, x], np.sign(x)),
        "frexp(x, &number)": significand,
        "frexp(x, &number), number": exponent,
        "logb(x)": logb.astype(x.dtype),
        "ilogb(x)": ilogb.astype(INT),
        "modf(x, &whole)": np.modf(x)[0],
        "modf(x, &whole), whole": whole,
        "fract(x, &whole)": np.where(
            np.isinf(x) | (x == 0), zero, np.minimum(x - np.floor(x), below_one)
        ),
        "fract(x, &whole), whole": np.floor(x),
    }
    assert_exact(expected, width, x=x)


def remquo(x, y):
    if not math.isfinite(x) or math.isnan(y) or y == 0:
        return math.nan, 0
    quotient = 0 if math.isinf(y) else round(Fraction(x) / Fraction(y))
    return math.remainder(x, y), abs(quotient) % 128 * (-1 if quotient < 0 else 1)


@every_float
def test_exact_functions_of_two_arguments(name, width):
    x, y = samples(FLOATS[name], FLOATS[name])
    remainders, quotients = zip(*map(remquo, x.tolist(), y.tolist()), strict=True)
    larger, smaller = np.abs(x) > np.abs(y), np.abs(x) < np.abs(y)
    # Adding zero hides which of two zeros is chosen, since either may be.
    unsigned = f" + ({name})0"
    expected = {
        "copysign(x, y)": np.copysign(x, y),
        "fdim(x, y)": np.where(np.isnan(x) | np.isnan(y) | (x > y), x - y, 0),
        "fmod(x, y)": np.fmod(x, y),
        "nextafter(x, y)": np.where(x == y, y, np.nextafter(x, y)),
        "remainder(x, y)": np.array(remainders, x.dtype),
        "remquo(x, y, &number)": np.array(remainders, x.dtype),
        "remquo(x, y, &number), number": np.array(quotients, INT),
        "step(x, y)": np.where(y < x, 0, 1).astype(x.dtype),
        "fmax(x, y)" + unsigned: np.fmax(x, y) + 0,
        "fmin(x, y)" + unsigned: np.fmin(x, y) + 0,
        "maxmag(x, y)" + unsigned: np.select([larger, smaller], [x, y], np.fmax(x, y)) + 0,
        "minmag(x, y)" + unsigned: np.select([larger, smaller], [y, x], np.fmin(x, y)) + 0,
    }
    if width > 1:
        expected["fmax(x, y.s0)" + unsigned] = np.fmax(x, first_of_each(y, width)) + 0
        expected["step(x.s0, y)"] = np.where(y < first_of_each(x, width), 0, 1).astype(x.dtype)
    assert_exact(expected, width, x=x, y=y)


@every_float
def test_fma_rounds_once_and_mad_twice(name, width):
    x, y = np.random.default_rng(0).uniform(1, 2, (2, 500)).astype(FLOATS[name])
    z = -(x * y)
    rows = zip(x.tolist(), y.tolist(), z.tolist(), strict=True)
    errors = [float(Fraction(a) * Fraction(b) + Fraction(c)) for a, b, c in rows]
    expected = {"fma(x, y, z)": np.array(errors, x.dtype), "mad(x, y, z)": np.zeros_like(x)}
    assert_exact(expected, width, x=x, y=y, z=z)


@every_float
def test_common_functions_follow_their_formulas(name, width):
    x, y, z = np.random.default_rng(0).uniform(-2, 2, (3, 500)).astype(FLOATS[name])
    low, high = np.minimum(y, z), np.maximum(y, z) + 1
    t = np.clip((x - low) / (high - low), 0, 1)
    expected = {
        "min(x, low)": np.minimum(x, low),
        "max(x, low)": np.maximum(x, low),
        "clamp(x, low, high)": np.clip(x, low, high),
        f"clamp(x, ({name})0, ({name})1)": np.clip(x, 0, 1),
        "mix(low, high, x)": low + (high - low) * x,
        f"mix(low, high, ({name})0.25f)": low + (high - low) * 0.25,
        "smoothstep(low, high, x)": t * t * (3 - 2 * t),
    }
    assert_exact(expected, width, x=x, low=low, high=high)


@every_float
def test_log_gamma_gives_the_sign_of_gamma(name, width):
    x = np.array([-3.5, -2.5, -1.25, -0.5, 0.5, 1, 7.25, 0, -1, -2], FLOATS[name])
    results = evaluate(
        {"lgamma(x)": name, "lgamma_r(x, &number)": name, "lgamma_r(x, &number), number": "int"},
        width,
        x=x,
    )
    *magnitudes, signs = results.values()
    exact = in_python(math.lgamma, x, lambda _: math.inf).astype(float)
    for magnitude in magnitudes:
        np.testing.assert_allclose(magnitude, exact, rtol=64 * np.finfo(x.dtype).eps)
    assert signs.tolist() == [1, -1, 1, -1, 1, 1, 1, 0, 0, 0]


@every_float
def test_every_code_gives_a_nan(name, width):
    (code,) = samples(np.dtype(f"u{FLOATS[name].itemsize}"))
    assert_exact({"nan(x)": np.full(len(code), np.nan, FLOATS[name])}, width, x=code)


@pytest.mark.parametrize("prefix", ["half", "native"])
def test_fast_forms_are_as_accurate_as_the_full_ones(prefix):
    x, y = (np.abs(random_values(FLOATS["float"], 500, seed)) % 50 + 0.1 for seed in (1, 2))
    wide = x.astype(np.longdouble)
    references = {
        f"{name}(x)": getattr(np, name)(wide)
        for name in ("cos", "sin", "tan", "exp", "exp2", "log", "log2", "log10", "sqrt")
    } | {
        "exp10(x)": 10**wide,
        "rsqrt(x)": wide**-0.5,
        "recip(x)": 1 / wide,
        "divide(x, y)": wide / y,
        "powr(x, y)": wide**y,
    }
    expected = {f"{prefix}_{text}": (4, exact) for text, exact in references.items()}
    assert_close(expected, 1, x=x, y=y)


@pytest.mark.parametrize("name", FLOATS)
def test_the_specifications_edge_values(name):
    """Section 7.5.1, spelled out, as a check on the references above too."""
    inf, nan = math.inf, math.nan
    edges = {
        "acospi(x)": [(1, 0, 0.0), (-1, 0, 1), (2, 0, nan)],
        "atanpi(x)": [(-0.0, 0, -0.0), (-inf, 0, -0.5)],
        "atan2pi(x, y)": [(-0.0, -0.0, -1), (3, 0, 0.5), (inf, -inf, 0.75), (-inf, inf, -0.25)],
        "cospi(x)": [(-0.0, 0, 1), (0.5, 0, 0.0), (-1.5, 0, 0.0), (3, 0, -1), (inf, 0, nan)],
        "sinpi(x)": [(-0.0, 0, -0.0), (3, 0, 0.0), (-3, 0, -0.0), (1.5, 0, -1), (inf, 0, nan)],
        "tanpi(x)": [(2, 0, 0.0), (-2, 0, -0.0), (1, 0, -0.0), (-1, 0, 0.0), (1.5, 0, -inf)],
        "exp10(x)": [(-0.0, 0, 1), (-inf, 0, 0.0), (3, 0, 1000)],
        "fdim(x, y)": [(1, nan, nan), (inf, inf, 0.0)],
        "fract(x, &whole)": [(-inf, 0, -0.0), (-0.0, 0, -0.0), (-0.25, 0, 0.75)],
        "powr(x, y)": [(0, 0, nan), (inf, 0, nan), (1, inf, nan), (-0.0, -3, inf), (-1, 2, nan)],
        "pown(x, convert_int(y))": [(nan, 0, 1), (-0.0, -3, -inf), (-0.0, 2, 0.0)],
        "rootn(x, convert_int(y))": [(-8, 3, -2), (-4, 2, nan), (2, 0, nan), (-0.0, -3, -inf)],
    }
    for text, rows in edges.items():
        x, y, expected = np.array(rows, FLOATS[name]).T
        assert_exact({text: expected}, 1, x=x, y=y)

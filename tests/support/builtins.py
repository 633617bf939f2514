"""Runs expressions over arrays of inputs, to test the built-in functions by execution.

The suite samples the vector widths. With SIMTLAB_EXHAUSTIVE=1 it takes them all.
"""

import itertools
import os

import numpy as np

import simtlab
from simtlab.ir import types

EXHAUSTIVE = os.environ.get("SIMTLAB_EXHAUSTIVE") == "1"
WIDTHS = (1, 2, 3, 4, 8, 16)
INTEGERS = {each.name: np.dtype(each.dtype) for each in types.INTEGERS}
FLOATS = {each.name: np.dtype(each.dtype) for each in types.FLOATS}
DTYPES = INTEGERS | FLOATS
NAMES = {dtype: name for name, dtype in DTYPES.items()}


def instances(names, *sample):
    """Pairs of a type and a width: each scalar and the sampled vectors, or else all."""
    if EXHAUSTIVE:
        return list(itertools.product(names, WIDTHS))
    return [(name, 1) for name in names] + list(sample)


def run(source, arguments, global_size=(1,), local_size=None, machine="vortex", options=""):
    """Run the kernel `test`, which must give no finding."""
    result = run_unchecked(source, arguments, global_size, local_size, machine, options)
    assert not result.findings, result.findings
    return result


def run_unchecked(
    source, arguments, global_size=(1,), local_size=None, machine="vortex", options=""
):
    program = simtlab.compile(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + source, options, machine
    )
    return program.run("test", global_size, local_size, arguments, timing=False)


def evaluate(expressions, width, **inputs):
    """Map each expression over the inputs, `width` elements at a time.

    `expressions` maps text to the scalar type of its result, or to None for one whose result is
    an int whatever the width. `#` in the text is the width's suffix, as in `convert_int#`.
    Expressions may put a second result in `whole`, of the type of `x`, or in `number`, an int.
    """
    suffix = "" if width == 1 else str(width)
    count = len(inputs["x"])
    items = -(-count // width)
    inputs = {name: np.resize(values, items * width) for name, values in inputs.items()}
    outputs = [
        np.zeros(items * width, DTYPES[name]) if name else np.zeros(items, np.int32)
        for name in expressions.values()
    ]
    parameters, lines = [], [f"{NAMES[inputs['x'].dtype]}# whole; int# number;"]
    for name, values in inputs.items():
        parameters.append(f"global {NAMES[values.dtype]} *{name}s")
        load = f"{name}s[i]" if width == 1 else f"vload#(i, {name}s)"
        lines.append(f"{NAMES[values.dtype]}# {name} = {load};")
    for index, (text, name) in enumerate(expressions.items()):
        parameters.append(f"global {name or 'int'} *out{index}")
        is_vector = name and width > 1
        lines.append(
            f"vstore#(({text}), i, out{index});" if is_vector else f"out{index}[i] = ({text});"
        )
    body = "\n".join(lines).replace("#", suffix)
    source = (
        f"kernel void test({', '.join(parameters)}) {{\nsize_t i = get_global_id(0);\n{body}\n}}"
    )
    run(source, [*inputs.values(), *outputs], (items,), options="-cl-std=CL3.0")
    return {text: output[:count] for text, output in zip(expressions, outputs, strict=True)}


def assert_exact(expected, width, **inputs):
    """`expected` maps each expression to its values, whose dtype is the result's type."""
    results = evaluate(
        {text: NAMES[each.dtype] for text, each in expected.items()}, width, **inputs
    )
    for text, values in expected.items():
        assert_none(differs(results[text], values), text, results[text], values, inputs)


def differs(actual, expected):
    """Zeros differ by their signs, and all NaNs are alike."""
    if expected.dtype.kind != "f":
        return actual != expected
    same = (actual == expected) & (np.signbit(actual) == np.signbit(expected))
    return ~(same | np.isnan(actual) & np.isnan(expected))


def assert_none(is_wrong, text, actual, expected, inputs):
    examples = [
        f"{ {name: values[at].item() for name, values in inputs.items()} } "
        f"gave {actual[at]!r}, not {expected[at]!r}"
        for at in np.flatnonzero(is_wrong)[:5]
    ]
    assert not examples, f"{text} is wrong {is_wrong.sum()} times:\n" + "\n".join(examples)


def edge_values(dtype):
    if dtype.kind != "f":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        edges = {
            low,
            low + 1,
            low // 2,
            -2,
            -1,
            0,
            1,
            2,
            7,
            high // 2,
            high // 2 + 1,
            high - 1,
            high,
        }
        return np.array(sorted(each for each in edges if each >= low), dtype)
    limits = np.finfo(dtype)
    small = [0, limits.smallest_subnormal, limits.tiny, limits.eps, 0.25, 0.5, 1 - limits.epsneg]
    large = [1, 1.5, 2, 2.5, 3, 10, 1 / limits.eps + 1, limits.max, np.inf]
    magnitudes = np.array(small + large, dtype)
    return np.concatenate([magnitudes, -magnitudes, np.array([np.nan], dtype)])


def random_values(dtype, count, seed):
    """Half are any bit pattern. The others are of everyday size, or else of any size alike."""
    random = np.random.default_rng(seed)
    patterns = random.integers(0, 256, count * dtype.itemsize, np.uint8).view(dtype)
    if dtype.kind == "f":
        patterns[np.isnan(patterns)] = np.nan  # Signalling NaNs are beyond OpenCL.
        moderate = random.normal(0, 3, count).astype(dtype)
    else:
        moderate = patterns >> random.integers(0, 8 * dtype.itemsize, count).astype(dtype)
    return np.where(random.random(count) < 0.5, patterns, moderate)


def samples(*dtypes, count=600):
    """An array for each dtype: every mix of their edge values, and then random ones."""
    mixes = np.meshgrid(*map(edge_values, dtypes))
    return [
        np.concatenate([mix.ravel(), random_values(mix.dtype, count, seed)])
        for seed, mix in enumerate(mixes)
    ]


def exactly(function, dtype, *arrays):
    """Apply a function of Python's unbounded integers, and wrap its results to `dtype`."""
    rows = zip(*(array.tolist() for array in arrays), strict=True)
    return np.array([function(*row) % 2**64 for row in rows], np.uint64).astype(dtype)


def first_of_each(values, width):
    """What `v.s0` gives each component, when `values` are taken `width` at a time."""
    return np.repeat(values[::width], width)[: len(values)]

"""Results and findings do not depend on the passes."""

import re

import numpy as np
import pytest

import simtlab
from tests.conformance.random_kernels.kernels import generate
from tests.support import workloads
from tests.support.outside import shared_path

OFF = "-cl-opt-disable"


def summary(findings):
    return sorted(
        (x.kind, x.line, x.column, x.count, x.message, [place.line for place in x.related])
        for x in findings
    )


def run(body, options, machine="vortex"):
    """`never` was never written. Everything but the findings and `out` is thrown away."""
    source = f"""kernel void k(global int *out, global int *never, int n, int zero) {{
        int id = get_local_id(0), unset, other;
        {body}
    }}"""
    out = np.arange(64, dtype=np.int32)
    arguments = [out, simtlab.Uninitialized(np.zeros(64, np.int32)), 4, 0]
    result = simtlab.compile(source, options, machine).run("k", (4,), (4,), arguments, timing=False)
    return summary(result.findings), out.tolist()


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("out[id] = unset * 0;", "uninitialized"),
        ("out[id] = unset - unset;", "uninitialized"),
        ("out[id] = unset % 1;", "uninitialized"),
        ("int factor = 0; out[id] = never[id] * factor;", "uninitialized"),
        ("int mask = 0; out[id] = unset & mask;", ""),
        ("out[id + unset - unset] = 1;", "uninitialized"),
        ("out[id] = (never[id] + unset) * (unset + never[id]);", "uninitialized"),
        ("out[id] = !(unset < other);", "uninitialized"),
        ("out[id] = unset ? 1 : 1;", "uninitialized"),
        ("if (unset) {} else {}", ""),
        ("other = 1; if (unset) other = 2; out[id] = other;", "uninitialized"),
        ("other = id; if (unset) other = n * id; out[id] = other;", "uninitialized"),
        ("if (id > 1) unset = 1; out[id] = unset;", "uninitialized"),
        ("for (int i = 0; i < n + unset; i++) out[id] = i;", "uninitialized"),
        ("for (int i = 0; i < n; i++) out[i * 4 + id + i * unset] = 1;", "uninitialized"),
        ("for (int i = 0; i < n; i++) { int t; if (!i) t = 1; out[id] = t; }", "uninitialized"),
        ("for (int i = 0; i < zero; i++) out[id] = unset * 3 + n / zero;", ""),
        ("int4 v; v.xy = id; out[id] = v.wzyx.w;", ""),
        ("int4 v; v.xy = id; out[id] = v.wzyx[1];", "uninitialized"),
        ("out[id] = sign(as_float(unset)) * 0;", "uninitialized"),
        ("out[id] = nextafter((float)id, as_float(unset));", "uninitialized"),
        ("int unused = n / zero; unused = n / zero;", "division-by-zero division-by-zero"),
        ("for (int i = 0; i < 2 + n % zero; i++) out[id] = i;", "division-by-zero"),
        ("int unused = out[id - 1];", "out-of-bounds"),
        ("for (int i = 0; i <= n; i++) out[i * 16 + id] = 0;", "out-of-bounds"),
        ("for (int i = 0; i < n; i++) out[0] += id;", "data-race"),
        ("for (int i = 0; i < id; i++) barrier(CLK_LOCAL_MEM_FENCE);", "barrier-divergence"),
    ],
)
def test_a_bug_is_neither_hidden_nor_invented(body, kinds):
    findings, out = run(body, "")
    assert (findings, out) == run(body, OFF)
    assert {finding[0] for finding in findings} == set(kinds.split())


@pytest.mark.parametrize("machine", ["vortex", "vortex-mini"])
@pytest.mark.parametrize("type", ["int", "uint", "ulong"])
def test_an_index_may_be_the_difference_of_huge_numbers(type, machine):
    body = f"""{type} start = ({type})0x200000001ffffffe + zero;
        for ({type} t = start; t != start + n; t++) out[(t - start) * 4 + id] = -1;"""
    assert run(body, "", machine) == ([], [-1] * 16 + list(range(16, 64)))


@pytest.mark.parametrize("start", ["0x7ffffffe", "0xfffffffe"])
@pytest.mark.parametrize("cast", ["", "(int)"])
def test_an_unsigned_counter_may_wrap_within_an_index(start, cast):
    body = f"""uint start = {start} + zero;
        for (uint t = start + id; t != start + n; t++) out[{cast}(t - start) * 4 + id] = -1;"""
    expected = [-1 if i % 4 <= i // 4 < 4 else i for i in range(64)]
    assert run(body, "") == ([], expected)


def test_variables_that_trade_values_keep_them_apart():
    body = """int a = 1, b = 2, c = 3, before = 0, i = 0;
        do { int t = a; a = b; b = c; c = t; before = i++; } while (i <= id);
        out[id] = ((a * 10 + b) * 10 + c) * 10 + before;"""
    assert run(body, "")[1][:4] == [2310, 3121, 1232, 2313]


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.uint32, np.int64, np.uint64])
def test_division_by_constants_is_exact(dtype):
    limits = np.iinfo(dtype)
    name = "u" * (limits.min == 0) + {8: "char", 32: "int", 64: "long"}[limits.bits]
    divisors = [1, 2, 3, 5, 6, 7, 14, 19, 33, 64, 127, limits.max // 3, limits.max // 2, limits.max]
    near = [d * k + e for d in divisors for k in (1, -1, limits.max // d) for e in (-1, 0, 1)]
    values = [x for x in (*near, *range(-128, 256), limits.min) if limits.min <= x <= limits.max]
    # In a vector a char is not promoted to int.
    lines = (
        f"out[{i}] = ({name}2)((x / ({name}){d}u).x, (x % ({name}){d}u).y);"
        for i, d in enumerate(divisors)
    )
    source = f"""kernel void k(global {name} *in, global {name}2 *out) {{
        {name}2 x = in[get_global_id(0)];
        out += get_global_id(0) * {len(divisors)};
        {"".join(lines)}
    }}"""
    out = np.zeros((len(values), len(divisors), 2), dtype)
    arguments = [np.array(values, dtype), out]
    simtlab.compile(source).run("k", (len(values),), None, arguments, check=False, timing=False)
    assert out.tolist() == [
        [[part if x >= 0 else -part for part in divmod(abs(x), d)] for d in divisors]
        for x in values
    ]


@pytest.mark.parametrize(
    "make",
    [
        lambda: workloads.eltwise(8, 260),
        lambda: workloads.integral(16, 264),
        lambda: workloads.sad(1, 1),
        lambda: workloads.correlate(20, 6, 13, 3, 3, 2, 2, 1),
    ],
    ids=["eltwise", "integral", "sad", "correlate"],
)
def test_seeds(make):
    seeds = make(), make()
    for seed, options in zip(seeds, ("", OFF), strict=True):
        results = seed.run(seed.compile(options=options), timing=False)
        assert [finding for result in results for finding in result.findings] == []
        seed.verify()
    on, off = ([x.tobytes() for call in seed.calls for x in call.args] for seed in seeds)
    assert on == off


def test_cases():
    files = sorted(shared_path("cases").glob("*.json"))
    assert files
    for file in files:
        on, off = (simtlab.load_launch(file, options=x).run(timing=False) for x in ("", OFF))
        assert summary(on.findings) == summary(off.findings), file.name
        np.testing.assert_equal(dict(on.buffers), dict(off.buffers), file.name)


def findings_when_broken(seed, options):
    """A random kernel that has lost some initialisers, and most of its input."""
    kernel = generate(2 * seed)  # In OpenCL C 1.2
    source = re.sub(r"; v\d+ = .*;| = in\[gid\];", ";", kernel.source)
    words, *others = kernel.arguments()
    sizes = kernel.global_size, kernel.local_size
    program = simtlab.compile(source, options)
    return summary(program.run(kernel.name, *sizes, [words[:40], *others], timing=False).findings)


@pytest.mark.parametrize("seed", range(4))
def test_broken_random_kernels(seed):
    """An undefined value may be blamed on another origin, or reported only where it ends up."""
    on, off = ({x[:3] for x in findings_when_broken(seed, each)} for each in ("", OFF))
    assert {kind for kind, *_ in on} == {"uninitialized", "out-of-bounds"}
    assert on <= off
    assert {kind for kind, *_ in off - on} <= {"uninitialized"}

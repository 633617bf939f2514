"""Variables of unoptimised C++ become registers, and no bug in them is lost."""

import numpy as np
import pytest

import simtlab
from simtlab import ir
from tests.support.spirv import write_module

WORDS = np.array([0x01020304, 0xF1F2F3F4, 0x80000001, 5], np.uint32)
COMMON = """
struct Pair {
    uint first, second;
    uint &at(int i) { return i ? second : first; }
    Pair swapped() const { return {second, first}; }
};
struct Row { uint cells[2]; uint after; uint &operator[](int i) { return cells[i]; } };
struct Mixed { uchar small; uint large; };
union Word { uint whole; uchar bytes[4]; ushort halves[2]; };
union Wide { Mixed mixed; uint2 both; };
template <typename F> uint twice(F f) { return f() + f(); }
uint *dangling(uint x) { uint own = x; return &own; }
void escape(uint **where) { uint own = 1; *where = &own; }
"""
KERNEL = """
kernel void k(global uint *in, global uint *out) {
    uint x = in[get_global_id(0)], y;
    BODY
    out[get_global_id(0)] = y;
}"""


def run(tmp_path, body, options=""):
    source = COMMON + KERNEL.replace("BODY", body)
    program = simtlab.compile_file(write_module(tmp_path, source, "-cl-std=clc++ -O0 -g"), options)
    out = np.zeros_like(WORDS)
    return program, out, program.run("k", len(WORDS), None, [WORDS, out], timing=False).findings


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Pair p = {x, 1}; y = p.swapped().swapped().first;", WORDS),
        ("Row r; r[0] = 2; r[1] = x; y = r[1] - r[0];", WORDS - 2),
        ("uint n = 0; y = twice([&] { return x + n++; });", 2 * WORDS + 1),
        (
            "Word w; w.whole = x; w.bytes[1] = 0; y = w.halves[0] + w.bytes[3];",
            (WORDS & 255) + (WORDS >> 24),
        ),
        ("Wide a; a.both = (uint2)(x, 1); Wide b = a; y = b.both.x;", WORDS),
        (
            "Mixed m; m.small = x; m.large = 1; Mixed n = m; y = n.small + n.large;",
            (WORDS & 255) + 1,
        ),
        ("uint a[3] = {}; a[1] = x; y = a[0] + a[1];", WORDS),
        ("Pair p = *(global Pair *)in; y = p.second;", [WORDS[1]] * 4),
    ],
)
def test_no_private_memory_is_left(body, expected, tmp_path):
    for options in ("-cl-opt-disable", ""):
        program, out, findings = run(tmp_path, body, options)
        assert (out.tolist(), findings) == (list(expected), [])
    allocations = program.module.kernels["k"].allocations
    assert [each.name for each in allocations if each.space is ir.types.AddressSpace.PRIVATE] == []


@pytest.mark.parametrize("options", ["", "-cl-opt-disable"])
def test_a_reference_to_either_of_two_members(options, tmp_path):
    _, out, findings = run(tmp_path, "Pair p = {3, 4}; p.at(x & 1) += 10; y = p.first;", options)
    assert (out.tolist(), findings) == (np.where(WORDS & 1, 3, 13).tolist(), [])


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("Pair p; p.first = x; y = p.swapped().first;", "uninitialized"),
        ("y = 0; for (int i = 0; i < 2; i++) { uint t; if (!i) t = x; y += t; }", "uninitialized"),
        ("uint *p; if (x == 5) p = &x; y = 1; if (x > 5) y = *p;", "uninitialized"),
        ("Word w; w.bytes[0] = 1; y = w.halves[0];", "uninitialized"),
        ("uint a[2] = {x, x}; y = *(a + 2);", "out-of-bounds"),
        ("Row r = {{1, 2}, 3}; y = r.cells[2];", "out-of-bounds"),
        ("Pair p = {x, x}; y = *(uint *)((uchar *)&p + 1);", "misaligned"),
        ("y = *dangling(x);", "use-after-scope"),
        ("uint *p; escape(&p); y = *p;", "use-after-scope"),
        ("y = [](uint n) -> uint { if (n > 5) return n; }(x);", "assertion"),
        ("y = x; uint unused = in[4];", "out-of-bounds"),
    ],
)
def test_bugs_are_still_found(body, kind, tmp_path):
    for options in ("", "-cl-opt-disable"):
        *_, findings = run(tmp_path, body, options)
        assert kind in [each.kind for each in findings]

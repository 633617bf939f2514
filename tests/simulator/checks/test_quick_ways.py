"""Bugs that lie just beside what quiet.py, shortcuts.py and ranges.py pass over."""

import numpy as np
import pytest

import simtlab

KERNEL = """kernel void k(global int *a, global int *b, int n) {
    local int t[64], u[64];
    int l = get_local_id(0), s = 0;
    %s
    b[get_global_id(0)] = s;
}"""
MEET = "barrier(CLK_LOCAL_MEM_FENCE);"
CASES = {
    "two barriers": (f"for (int r = 0; r < n; r++) {{ t[l] = r; {MEET} s += t[63 - l]; {MEET} }}",),
    "a write after the backward branch": (
        f"for (int r = 0; r < n; r++) {{ t[l] = r; {MEET} s += t[63 - l]; }}",
        "data-race",
    ),
    "a barrier that may be skipped": (
        f"t[l] = 1; {MEET} s = t[63 - l]; if (n > 9) {MEET} t[l] = 2;",
        "data-race",
    ),
    "a barrier for global memory": (
        "t[l] = 1; barrier(CLK_GLOBAL_MEM_FENCE); s = t[63 - l];",
        "data-race",
    ),
    "flags that are a variable": ("t[l] = 1; barrier(n - 1); s = t[63 - l];", "data-race"),
    "a write through a chosen pointer": (
        f"t[l] = 1; {MEET} s = t[63 - l]; (n > 1 ? t : u)[l] = 2;",
        "data-race",
    ),
    "a write through an integer": (
        f"t[l] = 1; {MEET} s = t[63 - l]; *(local int *)((size_t)t + 4 * l + n - 3) = 2;",
        "data-race",
    ),
    "one unwritten element": (
        f"if (l != 40) t[l] = 1; {MEET} for (int r = 0; r < 64; r++) s += t[r];",
        "uninitialized",
    ),
    "an array that becomes undefined": (
        f"""for (int r = 0; r < n; r++) {{
            t[l] = r < 2 ? r : u[l]; {MEET} s += t[63 - l]; {MEET} }}""",
        "uninitialized",
    ),
    "a later trip reaches an unwritten array": (
        f"t[l] = 1; {MEET} for (int r = 0; r < n; r++) s += (r < 2 ? t : u)[l];",
        "uninitialized",
    ),
    "a later trip is misaligned": (
        "for (int r = 0; r < n; r++) s += *(global int *)((global char *)(a + l) + r / 2);",
        "misaligned",
    ),
    "a range that overlaps another warp's": ("t[l - l / 32] = l;", "data-race"),
    "a range that another group reads": (
        "s = a[64 + l]; a[get_global_id(0)] = s + 1;",
        "data-race",
    ),
    "ranges of one value": ("a[l] = 7;",),
    "wide lanes that differ in one word": (
        "((global int4 *)a)[l] = (int4)(0, 0, 0, l == 9 ? get_group_id(0) : 0);",
        "data-race",
    ),
    "a value that changes, and then is written again": (
        "for (int r = get_group_id(0) * 2; r < n; r++) a[l] = r;",
        "data-race",
    ),
}


@pytest.mark.parametrize("timing", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_findings(name, timing):
    body, *expected = CASES[name]
    args = [np.zeros(256, np.int32), np.zeros(128, np.int32), 3]
    result = simtlab.compile(KERNEL % body).run("k", 128, 64, args, timing=timing)
    assert sorted({each.kind for each in result.findings}) == expected

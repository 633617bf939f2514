"""Endless loops are found early, and loops that are only long are left alone."""

import numpy as np
import pytest

import simtlab
from simtlab.simulator import progress

MAX_STEPS = 3_000_000
TEMPLATE = """kernel void k(global int *out, volatile global int *flag, uint n) {{
    local int tile[1024], more;
    int l = get_local_id(0);
    tile[l] = l; if (l == 0) more = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    {}
    out[get_global_id(0)] = tile[l];
}}"""
SYNC = "barrier(CLK_LOCAL_MEM_FENCE);"
REPEATING = [
    f"for (uint s = n / 2; s >= 0; s >>= 1) {{ if (l < s) tile[l] += tile[l + s]; {SYNC} }}",
    f"for (int i = 0, j = 0; i < n; j++) {{ if (tile[l] & j) tile[l] += j; {SYNC} }}",
    f"for (uchar i = 0; i < 300 + n; i++) {{ {SYNC} }}",
    f"while (more) {{ tile[l]++; {SYNC} if (!l) more = 0; {SYNC} if (l == 1) more = 1; {SYNC} }}",
    "while (*flag == 0) out[get_global_id(0)]++;",
    'while (n) printf("x");',
]


class Steps(progress.Listener):
    most = 0

    def running(self, status):
        self.most = max(self.most, status.warp_instructions)


def run(loop, machine="vortex", size=256, groups=2, **switches):
    """Gives the result, and the steps of all warps."""
    program, steps = simtlab.compile(TEMPLATE.format(loop), machine=machine), Steps()
    args = [np.zeros(size * groups, np.int32), np.zeros(1, np.int32), size]
    token = progress.listener.set(steps)
    try:
        return program.run("k", size * groups, size, args, **switches), steps.most
    finally:
        progress.listener.reset(token)


@pytest.mark.parametrize(
    ("loop", "machine"), [*((loop, "vortex") for loop in REPEATING), (REPEATING[0], "myriad")]
)
def test_a_loop_whose_state_repeats_ends_at_once(loop, machine):
    result, steps = run(loop, machine, 1024 if machine == "myriad" else 256, timing=False)
    (finding,) = result.findings
    assert (finding.kind, finding.line) == ("step-limit", 6)
    assert "repeats" in finding.message
    assert steps < 4_000_000


@pytest.mark.parametrize(("machine", "size"), [("hopper", 1024), ("myriad", 1024), ("vortex", 128)])
def test_a_loop_that_counts_for_ever_costs_one_warp(machine, size):
    loop = f"for (long i = 0; i < n; i--) {{ if (tile[l] & 1) tile[l] += i; {SYNC} }}"
    result, steps = run(loop, machine, size, max_steps=MAX_STEPS)
    assert [finding.kind for finding in result.findings] == ["step-limit"]
    assert steps < MAX_STEPS + 5_000_000


@pytest.mark.parametrize(
    "loop",
    [
        f"for (int i = 0; i < 60000; i++) {{ tile[l]++; {SYNC} }}",
        f"while (more < 60000) {{ {SYNC} if (l == 255) more++; {SYNC} }}",
        f"for (int i = 0, j = 0; !i; j++) {{ if (j == 60000 + n) i = 1; {SYNC} }}",
        f"int a[2] = {{0, 0}}; while (a[n & 1] < 60000) {{ a[n >> 20]++; {SYNC} }}",
        "if (l == 255) for (int i = 0; i < 400000; i++) *flag = i; "
        "else if (l < 200) while (*flag < 399999);",
    ],
)
def test_a_long_loop_is_not_stopped(loop):
    result, steps = run(loop, groups=1, check=False, timing=False)
    assert result.findings == []
    assert steps > 1_500_000


def test_looking_ahead_leaves_no_mark(monkeypatch):
    loop = f'for (int i = 0; i < 30000; i++) {{ tile[l] += i & 3; {SYNC} }} if (!l) printf("done");'
    plain, _ = run(loop, size=128, groups=1, max_steps=None)
    monkeypatch.setattr("simtlab.simulator.endless.lookahead.WORK_BEFORE_LOOKING", 1000)
    monkeypatch.setattr("simtlab.simulator.endless.lookahead.SLICE", 1000)
    looked, _ = run(loop, size=128, groups=1)
    assert (looked.cycles, looked.counters, looked.output) == (plain.cycles, plain.counters, "done")
    assert looked.findings == []

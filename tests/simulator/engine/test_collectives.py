"""The warp's primitives, with the masks and kinds of attendance that only imported code has."""

from dataclasses import replace

import numpy as np
import pytest

from simtlab import ir
from simtlab.simulator.run import Switches, simulate
from tests.support.ir import launch_of

UNWATCHED = Switches(None, timing=False)
VALUES = np.arange(40, dtype=np.int32) * 7 % 13


def run(body, edit=lambda instruction: instruction, switches=UNWATCHED, **fields):
    """On one warp and a quarter. `edit` may replace each instruction."""
    source = f"""kernel void k(global int *data) {{
        int i = get_global_id(0), x = data[i], lane = get_sub_group_local_id();
        {body}
    }}"""
    data = VALUES.copy()
    launch = launch_of(source, 40, 40, [data], "-cl-std=CL3.0", max_steps=1_000_000)
    blocks = [
        b._replace(instructions=tuple(map(edit, b.instructions))) for b in launch.kernel.blocks
    ]
    launch = replace(launch, kernel=replace(launch.kernel, blocks=tuple(blocks), **fields))
    return simulate(launch, switches).findings, data


def as_cuda(mask=-1):
    def edit(instruction):
        if isinstance(instruction, ir.Collective):
            operands = (*instruction.operands[:-1], ir.Constant.of(ir.I64, mask))
            instruction = replace(instruction, operands=operands)
        if isinstance(instruction, ir.Collective | ir.Barrier):
            return replace(instruction, attendance=ir.Attendance.UNFINISHED)
        return instruction

    return edit


def by_warp(function):
    return np.concatenate([function(VALUES[:32]), function(VALUES[32:])]).tolist()


@pytest.mark.parametrize("switches", [UNWATCHED, Switches(), Switches(seed=3)])
@pytest.mark.parametrize(
    ("call", "reference"),
    [
        ("sub_group_reduce_add(x)", lambda v: v * 0 + v.sum()),
        ("sub_group_scan_inclusive_max(x)", np.maximum.accumulate),
        ("sub_group_scan_exclusive_add((float)x)", lambda v: v.cumsum() - v),
        ("sub_group_shuffle_xor(x, 5)", lambda v: v[np.arange(v.size) ^ 5]),
        ("sub_group_clustered_reduce_add(x, 4)", lambda v: v.reshape(-1, 4).sum(1).repeat(4)),
        ("popcount(sub_group_ballot(x > 4).x)", lambda v: v * 0 + (v > 4).sum()),
    ],
)
def test_a_sub_group_is_a_warp(call, reference, switches):
    findings, data = run(f"x = {call}; data[i] = x;", switches=switches)
    assert (findings, data.tolist()) == ([], by_warp(reference))


def test_a_collective_that_some_lanes_miss():
    (finding,), _ = run("if (lane < 8) x = sub_group_reduce_add(x); data[i] = x;")
    assert (finding.kind, finding.work_item) == ("barrier-divergence", (8, 0, 0))
    assert "only 8 of the 32 lanes" in finding.message


@pytest.mark.parametrize(
    ("body", "mask", "problem"),
    [
        ("if (lane >= 4) return; data[i] = sub_group_reduce_add(x);", -1, None),
        ("if (lane < 4) x = sub_group_reduce_add(x); data[i] = x;", 0xF, None),
        ("if (lane < 4) x = sub_group_reduce_add(x); data[i] = x;", -1, "took another path"),
        ("if (lane < 4) x = sub_group_reduce_add(x); data[i] = x;", 0x7, "not in the mask"),
        ("if (i > 20) return; barrier(0); data[i] = 0;", -1, None),
        ("if (i > 20) barrier(0); else barrier(1);", -1, "instead"),
        ("if (lane < 4) sub_group_barrier(0); data[i] = 0;", -1, "4 of the"),
    ],
)
def test_lanes_that_have_finished_need_not_attend(body, mask, problem):
    findings, _ = run(body, as_cuda(mask))
    assert [problem in each.message for each in findings] == ([True] if problem else [])


def test_lanes_meet_at_warp_barriers_in_different_arms():
    body = """if (lane & 1) { sub_group_barrier(1); data[i] = data[i - 1]; }
              else { data[i] = x + 100; sub_group_barrier(2); }"""
    findings, data = run(body, as_cuda())
    assert (findings, data.tolist()) == ([], (VALUES[::2] + 100).repeat(2).tolist())


@pytest.mark.parametrize("switches", [UNWATCHED, Switches()])
def test_a_failed_assertion_ends_the_launch(switches):
    def edit(instruction):
        if isinstance(instruction, ir.Print):
            return ir.Assert(None, instruction.operands, instruction.location, "i < 5")
        return instruction

    (finding,), data = run(
        'printf("%d", i < 5 || i > 31); if (i < 32) data[i] = -1;', edit, switches
    )
    assert (finding.kind, finding.work_item, finding.count) == ("assertion", (5, 0, 0), 27)
    assert (data == VALUES).all()


CLEAR = "local int lock; data[i] = lock = 0; barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);"
LOCKED = """while (atomic_cmpxchg(&lock, 0, 1));
    mem_fence(CLK_GLOBAL_MEM_FENCE); data[0] += x; mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(&lock, 0);"""
TOTAL = VALUES.sum()


@pytest.mark.parametrize("switches", [UNWATCHED, Switches(None)])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (LOCKED, TOTAL),
        (f"for (int n = 0; n < 3; n++) {{ {LOCKED} }}", 3 * TOTAL),
        (f"{LOCKED} sub_group_barrier(0); atomic_add(data + 1, sub_group_reduce_add(x));", TOTAL),
        (f"if (i) {{ {LOCKED} }} x = sub_group_reduce_add(x); if (i) data[i] = x;", TOTAL),
        ("while (atomic_or(&lock, 0) != 39 - i); data[0] = i + 5; atomic_inc(&lock);", 5),
    ],
)
def test_independent_lanes_may_wait_for_each_other(body, expected, switches):
    findings, data = run(CLEAR + body, as_cuda(), switches, has_independent_lanes=True)
    assert (findings, data[0]) == ([], expected)
    findings, _ = run(CLEAR + body, as_cuda(), switches)
    assert [each.kind for each in findings] == ["step-limit"]

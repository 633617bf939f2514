"""One work-item writes data and sets a flag. Another waits for the flag and reads the data.

The verdicts follow OpenCL 3.0's memory model: the flag orders the data only if one side releases,
the other acquires, and every scope that takes part holds both work-items.
"""

import itertools

import numpy as np
import pytest

import simtlab

LANES, GROUP_SIZE = 4, 8
SCOPES = ["sub_group", "work_group", "device"]
# The reader that the writer, work-item 0, shares a scope with. A lane cannot wait for its own warp,
# so that reader comes later in the program.
READERS = {"sub_group": 1, "work_group": LANES, "device": GROUP_SIZE}
KERNEL = """
kernel void k(global int *data, volatile global atomic_int *flag, int reader) {{
    if (get_global_id(0) == 0) {{
        data[0] = 42;
        {before};
        atomic_store_explicit(flag, 1, memory_order_{store}, memory_scope_{store_scope});
    }}
    if (get_global_id(0) == reader) {{
        while (!atomic_load_explicit(flag, memory_order_{load}, memory_scope_{load_scope})) {{}}
        {after};
        data[1] = data[0];
    }}
}}"""
PLAIN = {"before": "", "after": "", "store": "relaxed", "load": "relaxed"}
WIDE = {"store_scope": "device", "load_scope": "device"}


def fence(order, scope="device"):
    return (
        f"atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_{order}, memory_scope_{scope})"
    )


def is_race(distance, **parts):
    source = KERNEL.format(**PLAIN | WIDE | parts)
    program = simtlab.compile(source, "-cl-std=CL2.0", simtlab.load_machine("vortex", lanes=LANES))
    data, flag = np.zeros(2, np.int32), np.zeros(1, np.int32)
    result = program.run(
        "k", 2 * GROUP_SIZE, GROUP_SIZE, [data, flag, READERS[distance]], timing=False
    )
    assert data[1] == 42
    assert {each.kind for each in result.findings} <= {"data-race"}
    return any("data[0]" in each.message for each in result.findings)


@pytest.mark.parametrize("store", ["relaxed", "release", "seq_cst"])
@pytest.mark.parametrize("load", ["relaxed", "acquire", "seq_cst"])
def test_orders(store, load):
    for distance in SCOPES:
        assert is_race(distance, store=store, load=load) == ("relaxed" in (store, load)), distance


@pytest.mark.parametrize("scopes", list(itertools.product(SCOPES, repeat=2)), ids=" ".join)
def test_scopes_of_the_atomics(scopes):
    parts = {
        "store": "release",
        "load": "acquire",
        "store_scope": scopes[0],
        "load_scope": scopes[1],
    }
    for distance in SCOPES:
        is_too_narrow = min(map(SCOPES.index, scopes)) < SCOPES.index(distance)
        assert is_race(distance, **parts) == is_too_narrow, distance


@pytest.mark.parametrize("scopes", list(itertools.product(SCOPES, repeat=2)), ids=" ".join)
def test_scopes_of_the_fences(scopes):
    parts = {"before": fence("release", scopes[0]), "after": fence("acquire", scopes[1])}
    for distance in SCOPES:
        is_too_narrow = min(map(SCOPES.index, scopes)) < SCOPES.index(distance)
        assert is_race(distance, **parts) == is_too_narrow, distance


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"before": fence("release"), "load": "acquire"}, False),
        ({"store": "release", "after": fence("acquire")}, False),
        ({"before": fence("acq_rel"), "after": fence("seq_cst")}, False),
        (dict.fromkeys(("before", "after"), "mem_fence(CLK_GLOBAL_MEM_FENCE)"), False),
        (dict.fromkeys(("before", "after"), "mem_fence(CLK_LOCAL_MEM_FENCE)"), True),
        ({"before": fence("release")}, True),
        ({"after": fence("acquire")}, True),
        ({"before": fence("acquire"), "after": fence("release")}, True),
        ({"before": fence("relaxed"), "load": "acquire"}, True),
        ({"before": fence("release"), "after": fence("acquire"), "load_scope": "work_group"}, True),
    ],
)
def test_fences_with_atomics(parts, expected):
    assert is_race("device", **parts) == expected

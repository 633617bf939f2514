import numpy as np
import pytest

from tests.support.builtins import run

QUANTITIES = [
    "global_id",
    "local_id",
    "group_id",
    "global_size",
    "local_size",
    "num_groups",
    "global_offset",
]


@pytest.mark.parametrize("machine", ["vortex", "myriad"])
@pytest.mark.parametrize("hidden_zero", ["0", "zero"], ids=["constant", "run-time"])
def test_each_dimension_and_those_beyond(machine, hidden_zero):
    stores = "".join(
        f"*out++ = get_{quantity}({dimension} + {hidden_zero});"
        for quantity in QUANTITIES
        for dimension in (0, 1, 2, 3, -1)
    )
    source = f"""kernel void test(global int *out, uint zero) {{
        if (get_global_id(0) != 5 || get_global_id(1) != 7)
            return;
        {stores}
        *out = get_work_dim();
    }}"""
    out = np.full(36, -1, np.int32)
    run(source, [out, 0], (6, 12), (2, 3), machine)
    assert dict(zip(QUANTITIES, out[:-1].reshape(7, 5).tolist(), strict=True)) == {
        "global_id": [5, 7, 0, 0, 0],
        "local_id": [1, 1, 0, 0, 0],
        "group_id": [2, 2, 0, 0, 0],
        "global_size": [6, 12, 1, 1, 1],
        "local_size": [2, 3, 1, 1, 1],
        "num_groups": [3, 4, 1, 1, 1],
        "global_offset": [0, 0, 0, 0, 0],
    }
    assert out[-1] == 2


def test_a_barrier_orders_warps_and_fences_are_accepted():
    source = """kernel void test(global int *out) {
        local int shared[128];
        shared[get_local_id(0)] = get_local_id(0);
        write_mem_fence(CLK_LOCAL_MEM_FENCE);
        barrier(CLK_LOCAL_MEM_FENCE);
        read_mem_fence(CLK_LOCAL_MEM_FENCE);
        out[get_local_id(0)] = shared[127 - get_local_id(0)];
        mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }"""
    out = np.zeros(128, np.int32)
    run(source, [out], (128,), (128,))
    np.testing.assert_array_equal(out, np.arange(128)[::-1])

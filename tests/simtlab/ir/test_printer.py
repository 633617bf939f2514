import pytest

from simtlab import ir
from simtlab.base.errors import CompileError
from simtlab.ir.editing import own_fields
from simtlab.ir.printer import format_instructions, format_kernel
from simtlab.ir.reader import read_kernel
from simtlab.ir.verifier import verify
from tests.support.ir import compile_kernel

SOURCE = """kernel void k(global float *out, int n) {
    local float2 tile[4];
    tile[1] = (float2)(0.1f, -2);
    #pragma unroll 4
    for (int i = 0; i < n; i++) out[0] = n; // \x1b[31m
    { int n = get_local_id(1); atomic_inc((global int *)out + n); }
}"""


def test_instructions_use_the_names_in_the_source():
    kernel = compile_kernel(SOURCE)
    texts = format_instructions(kernel)
    assert len(texts) == len(list(kernel.instructions()))
    assert {"store local [@tile+8], (0.1, -2.0)", "%i = i32 add %i, 1", "return"} <= set(texts)
    assert "%n.1 = i32 local_id 1" in format_instructions(
        compile_kernel(SOURCE.replace("out + n", "out + n * n"))
    )


def test_source_lines_stand_beside_their_instructions():
    kernel = compile_kernel(SOURCE)
    listing = format_kernel(kernel, {"k.cl": SOURCE})
    (store,) = (line for line in listing.splitlines() if "store local" in line)
    assert store.endswith("; 3: tile[1] = (float2)(0.1f, -2);")
    assert listing.startswith("kernel k(ptr %out, i32 %n)\n")
    assert ": unroll 4\n" in listing
    assert "\x1b" not in listing
    assert ";" not in format_kernel(kernel)


EVERYTHING = r"""
int helper(int *p, int i) { struct { int row[4], last; } s = {{*p}}; return s.row[i]; }
kernel void k(global atomic_int *flag, global float4 *v, local int *tile, float x, int n) {
    event_t copy = async_work_group_copy(tile, (global int *)flag, 4, 0);
    wait_group_events(1, &copy);
    int own[2];
    int expected = helper(n ? (int *)tile : own, n) + sub_group_scan_exclusive_min(n);
    atomic_compare_exchange_weak_explicit(
        flag, &expected, 2, memory_order_acq_rel, memory_order_acquire, memory_scope_work_group);
    atomic_store(flag, sub_group_shuffle(n, 3) + sub_group_ballot(n).x + mul24(n, n));
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    #pragma unroll
    for (int i = 0; i < n; i++) (*v)[i] = ((volatile global float *)v)[-3] * x + 1e-300 * n;
    v[1] = (float4)(-NAN, INFINITY, as_float(0x7fc00123), -0.0f) + v[n].wzyx;
    printf("a \"{;}\", %d\xff\n", n);
}"""


@pytest.mark.parametrize("options", ["", "-cl-opt-disable"])
def test_the_detailed_text_reads_back(options):
    kernel = compile_kernel(EVERYTHING, f"-cl-std=CL3.0 {options}")
    text = format_kernel(kernel, is_detailed=True)
    copy = read_kernel(format_kernel(kernel, {"k.cl": EVERYTHING}, is_detailed=True))
    verify(copy)
    assert format_kernel(copy, is_detailed=True) == text
    for ours, theirs in zip(kernel.instructions(), copy.instructions(), strict=True):
        assert type(ours) is type(theirs)
        for name in set(own_fields(type(ours))) - {"argument_types"}:
            assert getattr(ours, name) == getattr(theirs, name)
        for one, other in zip(ours.operands, theirs.operands, strict=True):
            assert one == other if isinstance(one, ir.Constant) else one.type == other.type


@pytest.mark.parametrize("line", ["%x = i33 move 1", "frobnicate 1", "store global [%q], 1", "?"])
def test_unreadable_text_is_located(line):
    with pytest.raises(CompileError, match=r"k.ir:3:1: error: cannot read"):
        read_kernel(f"kernel k()\nb0:\n{line}\nreturn", "k.ir")

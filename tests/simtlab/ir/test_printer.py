from simtlab.ir.printer import format_instructions, format_kernel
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

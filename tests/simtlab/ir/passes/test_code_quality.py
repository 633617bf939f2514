"""The passes leave the instructions that a real compiler would."""

import re

import pytest

from simtlab import ir
from simtlab.ir.flow import FlowGraph
from tests.support.ir import compile_kernel, inner_loop, mnemonics
from tests.support.outside import shared_path

# The kernels whose innermost loop is one block of the listing
LISTED = (
    "alu_chain alu_independent barrier_loop div_chain fdiv_sqrt_chain fma_chain gmem_store "
    "gmem_stride lmem_stride loop_uniform matmul_naive matmul_tiled mul_chain"
)
PARAMETERS = "global int *p, global float4 *v, int n, uint u, float x"


def kernel_with(body, address_bits=64):
    return compile_kernel(f"kernel void k({PARAMETERS}) {{ {body} }}", address_bits=address_bits)


@pytest.mark.parametrize("name", LISTED.split())
def test_an_inner_loop_is_as_long_as_clang_makes_it(name):
    listing = shared_path(f"measured/vortex/listings/{name}.s").read_text()
    listed = re.findall(r"^(\.LBB\w+):\n((?:\t.*\n)*?\tb\w+\t.*\1)$", listing, re.MULTILINE)[-1][1]
    source = shared_path(f"measured/vortex/kernels/{name}.cl").read_text()
    loop = inner_loop(compile_kernel(source, address_bits=32))
    # RISC-V compares and branches in one instruction, where the IR takes two.
    assert len(loop) - 1 == len(listed.splitlines())


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("int a = 3, b = a * 4; if (b < 12) b = n; *p = b;", "store"),
        ("int unused = n * n; for (int i = 0; 0;) unused++;", ""),
        ("*p = (n + u) * (u + n);", "add mul store"),
        ("*p = u * 8 + u / 16 + u % 4;", "shl lshr add and add store"),
        ("*p = u / 10;", "umul_hi lshr store"),
        ("*p = n / 4;", "ashr and add ashr store"),
        ("*p = (n - n) + n * 0 + (n + 1) + 2;", "add store"),
        ("*p = get_global_id(0);", "query store"),
        ("*p = get_group_id(0) * 32;", "query shl store"),
        ("*p = !(n < 3);", "sle store"),
        ("if (!((n & 1) != 0)) *p = 0;", "and branch store jump"),
        ("*p = as_int(x / 4);", "fmul bitcast store"),
        ("*p = as_int(x / 3);", "fdiv bitcast store"),
        ("*v = (*v).wzyx.wzyx;", "load store"),
        ("float4 w; w.x = x; w.y = 1; w[2] = x; w.w = x; *v = w;", "shuffle store"),
        ("p[n - 1] = p[n + 1];", "sign_extend shl pointer_add load store"),
    ],
)
def test_straight_code(body, expected):
    assert mnemonics(kernel_with(body).instructions()) == [*expected.split(), "return"]


@pytest.mark.parametrize("address_bits", [32, 64])
def test_a_signed_index_becomes_a_moving_pointer(address_bits):
    body = "int j = u; for (int i = 0; i < n; i++) p[(i + 2) * n + j] = p[(i + 2) * n + j + 1];"
    loop = inner_loop(kernel_with(body, address_bits))
    assert mnemonics(loop) == ["load", "store", "add", "pointer_add", "slt", "branch"]


def test_an_unsigned_index_still_wraps_at_32_bits():
    loop = inner_loop(kernel_with("for (uint i = u; i != 3; i++) p[i + 4] = 0;"))
    assert "zero_extend" in mnemonics(loop)


def test_accesses_and_doubtful_divisions_stay_in_their_loop():
    body = "for (int i = 0; i < p[0]; i++) { p[1]; p[1]; int unused = 7 / n; }"
    loop = mnemonics(inner_loop(kernel_with(body)))
    assert [each for each in loop if each in ("load", "sdiv")] == ["load"] * 3 + ["sdiv"]
    assert mnemonics(kernel_with(body).instructions()).count("load") == 3


def test_hoisted_code_keeps_its_line_and_the_loop_its_pragma():
    kernel = kernel_with("\n#pragma unroll 4\nfor (int i = 0; i < n; i++)\n*p = u * u;")
    (product,) = (x for x in kernel.instructions() if getattr(x, "op", None) is ir.Op.MUL)
    assert product not in inner_loop(kernel)
    assert product.location.span.line == 4
    (loop,) = FlowGraph(kernel.blocks).loops
    assert {x.label: x.unroll for x in kernel.blocks if x.unroll} == {loop.header: 4}


def test_chains_may_be_far_longer_than_the_python_stack():
    steps = "".join(f"if (n > {i}) sum += p[sum + {i}];" for i in range(1100))
    terms = " + n" * 1100
    kernel = kernel_with(f"int sum = 0; {steps} for (int i = 0; i < n; i++) p[i {terms}] = sum;")
    assert mnemonics(kernel.instructions()).count("load") == 1100

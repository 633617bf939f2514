"""Linking, the choice of machine, and the limits."""

import gc
import sys

import numpy as np
import pytest

import simtlab
from simtlab.frontend.limits import MAX_NESTING
from simtlab.frontend.opencl.dialects import uses_vpu_intrinsics
from simtlab.frontend.opencl.pipeline import (
    compile_source,
    compile_unit,
    link_units,
)
from simtlab.ir.target import Target

KERNEL = "kernel void k(global int *p, int n) {\n%s\n}"


def link(*texts):
    units = [compile_unit(text, f"{number}.cl", "", Target()) for number, text in enumerate(texts)]
    return link_units(units, Target())


def test_units_share_what_is_not_static():
    common = "typedef struct { int x; } box; int unbox(box b);"
    module = link(
        f"""{common} extern constant int table[]; static int own() {{ return 1; }}
        uint popcount(uint);
        kernel void k(global int *p) {{ *p = unbox((box){{table[1]}}) + own() + popcount(3u); }}""",
        f"""{common} constant int table[] = {{0, 40}}; static int own() {{ return 500; }}
        int unbox(box b) {{ return b.x + own(); }}""",
    )
    out = np.zeros(1, np.int32)
    simtlab.Program(module, simtlab.load_machine("vortex")).run("k", 1, 1, [out], timing=False)
    assert out[0] == 543
    assert set(module.sources) >= {"0.cl", "1.cl"}


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ("void f() {}", "void f() {}", "defined more than once"),
        ("constant int c = 1;", "constant int c = 1;", "defined more than once"),
        ("static void f() {}", "void f(); kernel void k() { f(); }", "never defined"),
        ("void f(int x) {}", "void f(float x);", "other types"),
        ("constant int c = 1;", "extern constant float c; float f() { return c; }", "as 'int'"),
    ],
)
def test_link_errors(first, second, words):
    with pytest.raises(simtlab.CompileError, match=words) as caught:
        link(first, second)
    assert caught.value.file == "1.cl"


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("int x;", "", False),
        ("// WaitWorkItemDmaEvents", "", False),
        ("#ifdef VPU\nWaitWorkItemDmaEvents\n#endif", "", False),
        ("#ifdef VPU\nWaitWorkItemDmaEvents\n#endif", "-D VPU", True),
        ("SUM(x)", "-D SUM=__builtin_shave_sau_sumx_f16_r", True),
        ("kernel void __dma_preload_k() {}", "", True),
    ],
)
def test_uses_vpu_intrinsics(text, options, expected):
    assert uses_vpu_intrinsics(text, "k.cl", options) is expected


def calls(count, body):
    """Functions f0 to f<count>, each of which calls the one before as `body` says."""
    chain = (
        f"int f{i + 1}(int x) {{ return {body.replace('f', f'f{i}')}; }}\n" for i in range(count)
    )
    return "int f0(int x) { return x; }\n" + "".join(chain) + KERNEL % f"*p = f{count}(n);"


LONG = MAX_NESTING + 1
LARGE = {
    "sum": KERNEL % f"*p = {' + '.join(['n'] * LONG)};",
    "conjunction": KERNEL % f"*p = {' && '.join(['n'] * LONG)};",
    "else if": KERNEL % " else ".join(["if (n);"] * LONG),
    "cases": KERNEL % f"switch (n) {{ {''.join(f'case {i}:' for i in range(LONG))}; }}",
    "indices": KERNEL % f"*p = {'p[' * (MAX_NESTING - 9)}0{']' * (MAX_NESTING - 9)};",
    "arguments": KERNEL % f"*p = {'min(n, ' * (MAX_NESTING - 9)}0{')' * (MAX_NESTING - 9)};",
    "calls": calls(1000, "f(x) + 1"),
}
TOO_LARGE = {
    "parentheses": (KERNEL % f"{'(' * LONG}n{')' * LONG};", "nested more than"),
    "blocks": (KERNEL % ("{" * LONG + "}" * LONG), "nested more than"),
    "braces": (KERNEL % f"int a = {'{' * LONG}1{'}' * LONG};", "nested more than"),
    "structs": (KERNEL % f"{'struct {' * LONG} int a; {'} a;' * LONG}", "nested more than"),
    "pointers": (KERNEL % f"int {'*' * 65}a;", "type is nested"),
    "call depth": (calls(1100, "f(x) + 1"), "with calls inlined, the code is nested"),
    "inlined size": (calls(60, "f(x) + f(x)"), "with calls inlined, 'f\\d+' has more than"),
    "type": (KERNEL % "int a[1 << 20][1 << 20];", "larger than the limit"),
    "object": ("constant char a[] = {[2000000000] = 1};", "past the limit"),
    "number": (KERNEL % f"n = {'1' * 5000};", "characters"),
}


@pytest.mark.parametrize("name", LARGE)
def test_large_programs_compile_and_leave_the_interpreter_as_it_was(name):
    before = sys.getrecursionlimit(), gc.isenabled()
    assert compile_source(LARGE[name], "k.cl", "-cl-opt-disable", Target()).kernels["k"].blocks
    assert (sys.getrecursionlimit(), gc.isenabled()) == before


def test_compiling_leaves_no_cycles_for_the_collector():
    """It is off meanwhile, and is seldom shown what a long program leaves."""

    def garbage(loops):
        source = KERNEL % ("for (int i = 0; i < n; i++) { *p += 1; n = n; }" * loops)
        gc.collect()
        gc.disable()
        try:
            compile_source(source, "k.cl", "", Target()).kernels["k"]
            return gc.collect()
        finally:
            gc.enable()

    garbage(1)  # The first time also imports.
    assert garbage(1) == garbage(100)


@pytest.mark.parametrize("name", TOO_LARGE)
def test_limits(name):
    source, words = TOO_LARGE[name]
    with pytest.raises(simtlab.CompileError, match=words):
        compile_source(source, "k.cl", "", Target())


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("\n// C:\\temp\\\nint x;", [2]),
        ('// a \\\n// b \\\n\nconstant char *constant s = "// \\\n";', []),
        ("#define A /* // */ \\\n 1", []),
    ],
)
def test_a_comment_that_swallows_code_gets_a_warning(text, lines):
    warnings = simtlab.compile(text).warnings
    assert [int(each.split(":")[1]) for each in warnings if "backslash" in each] == lines


def test_utf_16_without_a_mark_is_named(tmp_path):
    (tmp_path / "k.cl").write_bytes("kernel void k() {}".encode("utf-16-le"))
    with pytest.raises(simtlab.CompileError, match="UTF-16"):
        simtlab.compile_file(tmp_path / "k.cl")


def test_a_format_may_be_chosen_at_run_time():
    source = """void say(constant char format[], char c) { printf(format, c, 1.5f); }
    kernel void k() { say(get_local_id(0) ? "%d|%.2f\\n" : "%hhu|%g\\n", -3); }"""
    assert simtlab.compile(source).run("k", 2, 2, []).output == "253|1.5\n-3|1.50\n"

"""What the checker, the cycle model and the debugger rely on in unoptimised IR."""

import numpy as np
import pytest

import simtlab
from simtlab import ir
from simtlab.frontend.opencl.pipeline import compile_source
from simtlab.ir.flow import only_for_checks
from simtlab.ir.target import Target
from tests.support.ir import mnemonics

TYPES = """typedef struct { char tag; int value; } item;
typedef struct __attribute__((packed)) { char tag; int values[2]; } tight;
typedef float4 __attribute__((aligned(4))) loose4;
"""
PARAMETERS = "global float4 *v, global float3 *t, global item *s, global int *p, int i, int n"


def lower(body, before=""):
    source = f"{TYPES}{before}kernel void k({PARAMETERS}) {{\n{body}\n}}"
    return compile_source(source, "k.cl", "-cl-opt-disable", Target()).kernels["k"]


def instructions(kernel, kind):
    return [each for each in kernel.instructions() if isinstance(each, kind)]


def accesses(kernel):
    """Each as (kind, text, offset, bytes, alignment)."""
    return [
        (
            type(each).__name__.lower(),
            each.text,
            each.offset,
            each.type.size,
            each.alignment,
        )
        for each in instructions(kernel, ir.Access)
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("v[i].y = 1;", [("store", "v[i].y", 4, 4, 4)]),
        ("float2 z = v[i].wz;", [("load", "v[i].wz", 8, 8, 8)]),
        ("v->xw = 0;", [("store", "v->xw", 0, 4, 4), ("store", "v->xw", 12, 4, 4)]),
        ("float4 all = v->xxxx;", [("load", "v->xxxx", 0, 4, 4)]),
        ("v[0][i] = 0;", [("store", "v[0][i]", 0, 4, 4)]),
        ("t[i] = t[n];", [("load", "t[n]", 0, 12, 16), ("store", "t[i]", 0, 12, 16)]),
        ("p[i]++;", [("load", "p[i]", 0, 4, 4), ("store", "p[i]", 0, 4, 4)]),
        ("n = *p = 1;", [("store", "*p", 0, 4, 4)]),
        ("n = s[i].value;", [("load", "s[i].value", 4, 4, 4)]),
        ("p = &s[i].value + sizeof *p;", []),
        (
            "((global tight *)p)->values[1] = 0;",
            [("store", "((global tight *)p)->values[1]", 5, 4, 1)],
        ),
        ("*(global loose4 *)p = 0;", [("store", "*(global loose4 *)p", 0, 16, 4)]),
        ("int4 q = vload4(i,  p);", [("load", "vload4(i, p)", 0, 16, 4)]),
        (
            "local int a[4] __attribute__((aligned(16))); *(a + 1) = 0;",
            [("store", "*(a + 1)", 0, 4, 4)],
        ),
        ("(void)*(global void *)p;", []),
        ("int x = 1, *y = &x;", [("store", "x", 0, 4, 4)]),
    ],
)
def test_only_the_named_bytes_are_touched(body, expected):
    assert accesses(lower(body)) == expected


def test_struct_copies_are_marked_and_large_ones_loop():
    small = instructions(lower("s[i] = s[n];"), ir.Access)
    assert len(small) == 4
    assert all(each.is_copy for each in small)
    assert len(instructions(lower("int big[10000] = {0};"), ir.Access)) == 2


@pytest.mark.parametrize(
    ("expression", "branches"),
    [
        ("i && n > 2", 0),
        ("i ? n : -n", 0),
        ("p[0] || n", 0),
        ("i && p[0]", 1),
        ("i && n / i", 1),
        ("i || n++", 1),
        ("i ? abs(n) : 0", 1),
    ],
)
def test_a_side_is_skipped_by_a_branch_only_if_it_could_be_noticed(expression, branches):
    kernel = lower(f"n = {expression};")
    assert len(instructions(kernel, ir.Branch)) == branches
    ops = {each.op for each in instructions(kernel, ir.Compute)}
    assert not ops & {ir.Op.AND, ir.Op.OR}
    assert branches or ir.Op.SELECT in ops


def test_what_has_no_value_is_undefined():
    kernel = lower("int a, b[2], c = 0; b[0] = f(a);", "int f(int x) { if (x) return 1; }")
    assert [each.name for each in instructions(kernel, ir.Undefine)] == ["a", "b", "f()"]


def test_only_signed_arithmetic_may_be_assumed_not_to_wrap():
    kernel = lower("n = n + i; n = n * 3u; n -= 1;")
    marks = [(each.op, each.no_signed_wrap) for each in instructions(kernel, ir.Compute)]
    arithmetic = [mark for mark in marks if mark[0] is not ir.Op.MOVE]
    assert arithmetic == [(ir.Op.ADD, True), (ir.Op.MUL, False), (ir.Op.SUB, True)]


@pytest.mark.parametrize(
    ("hint", "count"),
    [
        ("", None),
        ("#pragma unroll", ir.UNROLL_FULLY),
        ("#define N 2\n#pragma unroll N * 2", 4),
        ("#pragma nounroll", 1),
        ('_Pragma("unroll(8)")', 8),
        ("__attribute__((opencl_unroll_hint(3)))", 3),
    ],
)
def test_unroll_hints_reach_the_header(hint, count):
    entry, header, *rest = lower(f"{hint}\nfor (; i < n; i++) p[i] = 0;").blocks
    assert header.unroll == count
    assert all(block.unroll is None for block in (entry, *rest))


def test_inlined_copies_have_frames_of_their_own_and_share_memory():
    kernel = lower("f(1);\nf(2);", "void f(int x) {\nint a[2];\na[x] = tanpi((float)x);\n}\n")
    assert [each.name for each in kernel.allocations] == ["a"]
    first, second = (each for each in kernel.variables if each.name == "x")
    assert first.storage is not second.storage
    assert [each.frame.call_site.span.line for each in (first, second)] == [9, 10]
    assert (first.frame.function, first.declared.line, first.scope_end.line) == ("f", 4, 7)
    inside = [each.location for each in kernel.instructions() if each.location.builtin]
    assert {(each.builtin, each.span.line) for each in inside} == {("tanpi", 6)}


@pytest.mark.parametrize(
    "body",
    [
        "if (id & 1) goto odd; join: ROTATE; goto end; odd: x += 0; goto join; end:",
        "again: ROTATE; if (++round == 5) goto end; if (id & 1) goto again; goto again; end:",
        "top: if (round++ == id) goto out; goto more; out: ROTATE; goto end; more: goto top; end:",
        "do { ROTATE; } while (++round < 5 && (out[id] || x >= 0));",
    ],
)
@pytest.mark.parametrize("options", ["", "-cl-opt-disable"])
def test_lanes_meet_again_at_a_barrier_whatever_the_jumps(body, options):
    source = f"""
    #define ROTATE ring[id] = x; barrier(1); x = ring[(id + 1) % 4]; barrier(1)
    kernel void k(global int *out) {{
        local int ring[4];
        int id = get_local_id(0), x = id, round = 0;
        {body}
        out[id] = x;
    }}"""
    out = np.zeros(4, np.int32)
    result = simtlab.compile(source, options).run("k", (4,), (4,), [out], timing=False)
    assert (out.tolist(), result.findings) == ([1, 2, 3, 0], [])


def test_each_work_item_has_its_own_copy_of_a_struct_argument():
    source = """typedef struct { int base; int steps[2]; } plan;
    kernel void k(global int *out, plan fixed, plan changed) {
        int id = get_global_id(0);
        changed.base += id;
        out[id] = changed.base + fixed.steps[id];
    }"""
    plan = np.array((5, (10, 20)), [("base", "i4"), ("steps", "i4", 2)])[()]
    out = np.zeros(2, np.int32)
    result = simtlab.compile(source).run("k", (2,), (2,), [out, plan, plan], timing=False)
    assert (out.tolist(), result.findings) == ([15, 26], [])


ARRAYS = """typedef struct { int first[1], grid[2][3], tail[1]; } record;
typedef union { int words[2]; long whole; } pun;
"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("tile[i][n] = 0;", [("tile[i]", 8, 1)]),
        ("tile[i][8] = tile[i][7];", [("tile[i]", 8, 1)]),
        ("tile[0][-1]++;", [("tile[0]", 8, 1)]),
        ("atomic_inc(&tile[i][n]);", [("tile[i]", 8, 1)]),
        ("local int (*rows)[8] = tile; rows[i][n] = 0;", [("rows[i]", 8, 1)]),
        ("n = r->grid[i][n];", [("r->grid", 2, 0), ("r->grid[i]", 3, 1)]),
        ("r[i].first[n] = 0;", [("r[i].first", 1, 0)]),
        ("r->tail[n] = 0;", []),
        ("local int *flat = &tile[0][n]; flat[70] = vload4(0, &tile[i][n]).x;", []),
    ],
)
def test_subscripts_of_rows_and_members_are_checked(body, expected):
    kernel = lower(f"local int tile[9][8]; global record *r = (global record *)p; {body}", ARRAYS)
    checks = instructions(kernel, ir.CheckIndex)
    assert [(each.array, each.length, each.dimension) for each in checks] == expected


def test_what_feeds_only_a_check_is_known():
    source = """kernel void k(global int (*rows)[8], int y, int x) {
        rows[y][x + 1] = y * x;
    }"""
    kernel = compile_source(source, "k.cl", "", Target()).kernels["k"]
    assert sorted(mnemonics(only_for_checks(kernel))) == ["add", "checkindex"]


@pytest.mark.parametrize(
    ("function", "is_marked"),
    [
        ("int *f(int **out) { int a[2] = {0}; return a; }", True),
        ("void f(int **out) { int a[2] = {0}; *out = a; }", True),
        ("int f(int **out) { int a[2] = {0}; return a[1]; }", False),
    ],
)
def test_arrays_that_may_outlive_their_function_are_marked(function, is_marked):
    marks = instructions(lower("int *q; f(&q);", function), ir.Lifetime)
    assert [each.is_alive for each in marks] == [True, False] * is_marked


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("*p = v->x;", [("FITS_RESULT", False)]),
        ("*p = convert_int_rtp(v->x);", [("FITS_RESULT", False)]),
        ("*p = convert_int_sat(v->x) + ilogb(v->x) + frexp(v->x, &n) > 0;", []),
        ("float x = v->x; *p = x < 9 ? (int)x : 9;", [("FITS_RESULT", True)]),
        ("float x = v->x; *p = x < 9 && (int)x;", [("FITS_RESULT", True)]),
        ("*p = mad24(i, n, 1) + mad_sat(i, n, 1);", [("SIGNED_24_BITS", False)]),
    ],
)
def test_operations_know_where_the_language_defines_them(body, expected):
    limited = (each for each in instructions(lower(body), ir.Compute) if each.domain)
    assert [(each.domain.name, each.is_speculative) for each in limited] == expected


@pytest.mark.parametrize(
    ("body", "before", "is_typed"),
    [
        ("s->value = 0;", "", True),
        ("v->x = 0;", "", False),
        ("((global pun *)p)->words[i] = 0;", ARRAYS, False),
        ("*(global any *)p = 0;", "typedef short __attribute__((may_alias)) any;", False),
    ],
)
def test_only_plain_scalars_fall_under_the_rule_on_aliasing(body, before, is_typed):
    [store] = instructions(lower(body, before), ir.Store)
    assert store.is_typed == is_typed

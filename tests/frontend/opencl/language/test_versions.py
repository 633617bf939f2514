"""What OpenCL C 2.0 and 3.0 add, and that OpenCL C 1.2 stays as it was."""

import subprocess

import numpy as np
import pytest

import simtlab
from simtlab import ir
from tests.support.ir import compile_kernel
from tests.support.outside import program_path

SUB_GROUPS = "#pragma OPENCL EXTENSION cl_khr_subgroups : enable\n"

# Each is wrong in 1.2 and right in 2.0 and 3.0.
LATER = [
    "kernel void k(global atomic_int *p) {}",
    "kernel void k() { local atomic_uint count; }",
    "kernel void k(global int *p) { (void)(global atomic_int *)p; }",
    "kernel void k(global int *p) { *p = memory_order_relaxed; }",
    "kernel void k(global int *p) { *p = ctz(*p); }",
    "kernel void k(global int *p) { *p = work_group_reduce_add(1); }",
    "kernel void k(global int *p) { *p = get_local_linear_id(); }",
    "kernel void k(global int *p) { work_group_barrier(CLK_LOCAL_MEM_FENCE); }",
    "kernel void k(global int *p) { *p = get_sub_group_size(); }",
    "kernel void k(global int *p) { generic int *q = p; }",
    "kernel void k(global int *p) { __generic int *q = p; }",
    "void f(int *p) {} kernel void k(global int *p) { f(p); }",
    "int counter; kernel void k() {}",
    "kernel void k() { static int calls; }",
    "kernel void k(read_write image2d_t image) {}",
    "kernel void k(global int *global *rows) {}",
]
# Each is wrong in 2.0, for the reason given.
WRONG = {
    "kernel void k(global atomic_int *p) { *p = 1; }": "use atomic_store",
    "kernel void k(global atomic_int *p) { int x = *p + 1; }": "use atomic_load",
    "kernel void k(constant int *p) { int *q = p; }": "address spaces differ",
    "kernel void k(global int *p) { int *q = p; global int *r = q; }": "address spaces differ",
    "kernel void k(global int *p) { (local int *)p; }": "changes the address space",
    "kernel void k(int *p) {}": "must be __global, __constant or __local",
    "local int shared; kernel void k() {}": "__global or __constant",
    "int a = 1; int b = a; kernel void k() {}": "known at compile time",
    "int a = 1; int a = 2; kernel void k() {}": "redefinition",
    "kernel void k(read_write image2d_t i, sampler_t s) { read_imagef(i, s, (int2)0); }": "sampler",
}
REFUSED = {
    "kernel void k(read_only pipe int in) {}": "pipes",
    "kernel void k() { queue_t queue = get_default_queue(); }": "device-side enqueue",
    "kernel void k() { get_default_queue(); }": "device-side enqueue",
    "kernel void k() { int (^twice)(int) = ^(int x) { return 2 * x; }; }": "blocks",
    "kernel void k() { enqueue_kernel(0, 0, 0, ^{}); }": "blocks",
    "kernel void k(global int *p) { sub_group_clustered_reduce_add(*p, 3); }": "power of two",
}


def run(source, *arguments, options="-cl-std=CL2.0", size=1, machine="vortex"):
    result = simtlab.compile(source, options, machine).run("k", size, size, list(arguments))
    assert result.findings == []


@pytest.mark.parametrize("source", LATER)
def test_a_later_feature_names_the_option(source):
    with pytest.raises(simtlab.CompileError, match=r"-cl-std=CL2\.0"):
        simtlab.compile(source)
    for version in ("2.0", "3.0"):
        assert simtlab.compile(source, f"-cl-std=CL{version}").kernels == ["k"]


@pytest.mark.parametrize(("source", "words"), (WRONG | REFUSED).items())
def test_what_stays_wrong(source, words):
    with pytest.raises(simtlab.CompileError, match=words):
        simtlab.compile(source, "-cl-std=CL2.0")


def test_clang_agrees(tmp_path):
    def refused(version, sources):
        paths = {tmp_path / f"{number}.cl": source for number, source in enumerate(sources)}
        for path, source in paths.items():
            path.write_text(source)
        flags = ["-target", "spir64", f"-cl-std=CL{version}", "-fsyntax-only", "-w"]
        errors = subprocess.run(
            [program_path("clang"), *flags, *paths], capture_output=True, text=True
        ).stderr
        return [source for path, source in paths.items() if f"{path}:" in errors]

    assert refused("2.0", [*LATER, *WRONG]) == list(WRONG)


def test_an_atomic_function_warns_of_a_plain_object():
    source = "kernel void k(global int *p) { atomic_fetch_add(p, 1); }"
    [warning] = simtlab.compile(source, "-cl-std=CL2.0").warnings
    assert "needs a pointer to 'atomic_int'" in warning


def test_a_later_form_of_an_old_function_names_the_option():
    with pytest.raises(simtlab.CompileError, match=r"this form of 'dot' .* -cl-std=CL2\.0"):
        simtlab.compile("kernel void k(char4 v) { dot(v, v); }")


def test_the_new_names_stay_free_in_version_1_2():
    source = """typedef struct { int value; } atomic_int;
    enum { memory_order_relaxed = 5 };
    int ctz(int x) { return 100; }
    int sub_group_reduce_add(int x) { return 20; }
    kernel void k(global int *out) {
        atomic_int generic = {memory_order_relaxed}, pipe = generic;
        #if defined(cl_khr_subgroups) || __OPENCL_VERSION__ != 120 || __OPENCL_C_VERSION__ != 120
        #error a later version
        #endif
        *out = ctz((short)8) + sub_group_reduce_add(1u) + pipe.value;
    }"""
    run(source, out := np.zeros(1, np.int32), options="")
    assert out[0] == 125


def test_a_pragma_brings_sub_groups_to_version_1_2():
    source = """kernel void k(global int *out) {
        #ifdef cl_khr_subgroup_shuffle
        sub_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_sub_group);
        out[get_local_id(0)] = sub_group_scan_inclusive_add(2);
        #endif
    }"""
    run(SUB_GROUPS + source, out := np.zeros(4, np.int32), options="", size=4, machine="hopper")
    assert out.tolist() == [2, 4, 6, 8]


def test_a_required_width_names_the_setting():
    source = "__attribute__((intel_reqd_sub_group_size(16))) kernel void k() {}"
    with pytest.raises(simtlab.LaunchError, match="--set lanes=16"):
        run(source, machine="hopper")
    run(source, machine=simtlab.load_machine("hopper", lanes=16))


def test_uneven_groups_need_a_later_version_that_does_not_forbid_them():
    for options in ("", "-cl-std=CL2.0 -cl-uniform-work-group-size"):
        with pytest.raises(simtlab.LaunchError):
            simtlab.compile("kernel void k() {}", options).run("k", 10, 4, [])


@pytest.mark.parametrize("machine", ["hopper", "vortex-mini"])
@pytest.mark.parametrize("options", ["", "-cl-opt-disable"])
def test_lanes_may_point_into_different_spaces(machine, options):
    source = """struct holder { int *pointer; };
    void bump(struct holder held, int by) { *held.pointer += by; }
    kernel void k(global int *data, global int4 *out) {
        int i = get_local_id(0), own = 100;
        local int tile[6];
        tile[i] = 200;
        int *choices[] = {&own, tile + i, data + i}, *p = choices[i % 3];
        bump((struct holder){p}, i);
        int where = 4 * (to_private(p) == p) + 2 * (to_local(p) != NULL) + !!to_global(p);
        out[i] = (int4)(own, tile[i], where, get_fence(p) == CLK_LOCAL_MEM_FENCE);
    }"""
    data, out = np.full(6, 300, np.int32), np.zeros((6, 4), np.int32)
    run(source, data, out, options=f"-cl-std=CL3.0 {options}", size=6, machine=machine)
    assert data.tolist() == [300, 300, 302, 300, 300, 305]
    assert out[3:].tolist() == [[103, 200, 4, 0], [100, 204, 2, 1], [100, 200, 1, 0]]


@pytest.mark.parametrize("machine", ["vortex", "vortex-mini"])
def test_program_variables_keep_their_values(machine):
    source = """int calls, table[3] = {10, 20, 30};
    int calls;
    global int *cursor = &table[1];
    #define COUNTER(name) int name() { static int count = 5; return count++; }
    #define BOTH COUNTER(first) COUNTER(second)
    BOTH
    kernel void step(global int *out) { *out = first(); calls++; *cursor += 1; cursor = table; }
    kernel void look(global int *out) {
        vstore4((int4)(calls, table[1], *cursor, 10 * first() + second()), 0, out);
    }"""
    program, out = simtlab.compile(source, "-cl-std=CL2.0", machine), np.zeros(4, np.int32)
    for kernel in ("step", "step", "look"):
        assert program.run(kernel, 1, 1, [out]).findings == []
    assert out.tolist() == [2, 21, 11, 75]
    simtlab.compile(source, "-cl-std=CL2.0", machine).run("look", 1, 1, [out])
    assert out.tolist() == [0, 20, 20, 55]


def test_an_image_may_be_read_and_written():
    source = """kernel void k(read_write image2d_t image) {
        int x = get_local_id(0);
        write_imagei(image, (int2)(x, 0), read_imagei(image, (int2)(x, 0)) * 2);
        work_group_barrier(CLK_IMAGE_MEM_FENCE);
        write_imagei(image, (int2)(x, 1), read_imagei(image, (int2)(2 - x, 0)));
    }"""
    pixels = np.array([[1, 2, 3], [0, 0, 0]], np.int32)
    run(source, simtlab.Image(pixels), size=3)
    assert pixels.tolist() == [[2, 4, 6], [6, 4, 2]]


@pytest.mark.parametrize(
    ("type", "dtype"),
    [
        ("int", np.int32),
        ("ulong", np.uint64),
        ("half", np.float16),
        ("float", np.float32),
        ("double", np.float64),
    ],
)
def test_atomics(type, dtype):
    source = f"""kernel void k(global atomic_{type} *cells, global {type} *seen) {{
        {type} x = get_local_id(0) + 1;
        local atomic_{type} total;
        if (x == 1) atomic_init(&total, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add_explicit(&total, x, memory_order_relaxed, memory_scope_work_group);
        atomic_fetch_sub(cells, x);
        atomic_fetch_min(cells + 1, x);
        atomic_fetch_max(cells + 2, 20 * x);
        {type} old = atomic_load(cells + 3);
        while (!atomic_compare_exchange_weak(cells + 3, &old, old + x));
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (x == 1) {{
            *seen = atomic_exchange(cells + 4, atomic_load(&total));
            atomic_store(cells + 5, 7);
        }}
    }}"""
    cells, seen = np.full(6, 50, dtype), np.zeros(1, dtype)
    run(source, cells, seen, size=8)
    assert (cells.tolist(), seen[0]) == ([14, 1, 160, 86, 36, 7], 50)


def test_a_flag_is_set_once():
    source = """kernel void k(global atomic_flag *flag, global int *was_set) {
        for (int i = 0; i < 3; i++) {
            was_set[i] = atomic_flag_test_and_set(flag);
            if (i == 1) atomic_flag_clear_explicit(flag, memory_order_release);
        }
    }"""
    run(source, np.zeros(1, np.int32), was_set := np.zeros(3, np.int32))
    assert was_set.tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("if (i < 3) out[i] = sub_group_broadcast(i, 0);", ["barrier-divergence"]),
        ("if (i < 3) out[i] = sub_group_non_uniform_broadcast(i, 0);", []),
        ("if (i < 3) out[i] = work_group_any(i);", ["barrier-divergence"]),
        ("out[i] = sub_group_shuffle_down(i, 1);", ["uninitialized"]),
        ("a[i] = i; work_group_any(i); out[i] = a[7 - i];", ["data-race"]),
        ("a[i] = i; sub_group_barrier(CLK_LOCAL_MEM_FENCE); out[i] = a[7 - i];", []),
    ],
)
def test_what_a_collective_demands_and_orders(body, kinds):
    source = f"kernel void k(global int *out) {{ int i = get_local_id(0); local int a[8]; {body} }}"
    program = simtlab.compile(source, "-cl-std=CL2.0", "hopper")
    assert [each.kind for each in program.run("k", 8, 8, [np.zeros(8, np.int32)]).findings] == kinds


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("atomic_inc((global int *)p)", ["relaxed device"]),
        ("atomic_load(p)", ["sequential device"]),
        ("atomic_store_explicit(p, 1, memory_order_release)", ["release device"]),
        ("take(p, memory_order_acquire, memory_scope_sub_group)", ["acquire sub_group"]),
        ("take(p, memory_order_acq_rel, memory_scope_all_devices)", ["acquire_release device"]),
        ("mem_fence(CLK_GLOBAL_MEM_FENCE)", ["acquire_release device"]),
        (
            "atomic_work_item_fence(1, memory_order_release, n)",
            [f"release {scope}" for scope in ("work_item", "sub_group", "work_group", "device")],
        ),
    ],
)
def test_order_and_scope_reach_the_ir(call, expected):
    source = f"""void take(atomic_int *p, memory_order order, memory_scope scope) {{
        atomic_exchange_explicit(p, 1, order, scope);
    }}
    kernel void k(global atomic_int *p, int n) {{ {call}; }}"""
    code = compile_kernel(source, "-cl-std=CL3.0").instructions()
    found = [f"{x.order} {x.scope}" for x in code if isinstance(x, ir.Atomic | ir.Fence)]
    assert found == expected

"""The checker's switches, comments, memory and face. test_kernels.py covers what it finds."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import simtlab
from simtlab.program import prepare_launch
from simtlab.simulator.carried import CarriedValues
from simtlab.simulator.checks.checker import Checker
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import LogLevel
from simtlab.simulator.findings.verdict import judge
from simtlab.simulator.launch import Buffer
from simtlab.simulator.run import Switches, simulate
from tests.support.outside import shared_path

MIRROR = """kernel void k(global int *out) {
    local int tile[64];
    int l = get_local_id(0);
    tile[l] = l + 1; %s
    out[l] = tile[63 - l]; %s
}"""


def ints(count=64):
    return np.zeros(count, np.int32)


def run(source, *arguments, items=64, **switches):
    program = simtlab.compile(source)
    return program.run("k", items, min(items, 64), arguments or [ints()], timing=False, **switches)


def kinds(source, *arguments, **switches):
    return [finding.kind for finding in run(source, *arguments, **switches).findings]


def watch(source, arguments, items=64, options=""):
    program = simtlab.compile(source, options)
    launch, _ = prepare_launch(program, "k", items, min(items, 64), arguments)
    engine = Engine(launch, log_level=LogLevel.CHECKS)
    return engine, Checker(engine, CheckOptions())


@pytest.mark.parametrize("machine", [{}, {"lanes": 4, "warps": 32}, "hopper"], ids=str)
def test_shared_cases(machine):
    if isinstance(machine, dict):
        machine = simtlab.load_machine("vortex", **machine)
    paths = sorted(shared_path("cases").glob("*.json"))
    assert paths
    assert [p.name for p in paths if not simtlab.load_launch(p, machine=machine).run().passed] == []


@pytest.mark.parametrize("machine", ["vortex", {"lanes": 4, "warps": 32}, "hopper"], ids=str)
def test_cases_from_bug_reports(machine):
    if isinstance(machine, dict):
        machine = simtlab.load_machine("vortex", **machine)
    paths = [p for p in sorted(shared_path("new_cases").glob("*.json")) if "cuda" not in p.name]
    assert paths
    assert [p.name for p in paths if not simtlab.load_launch(p, machine=machine).run().passed] == []


@pytest.mark.parametrize(("offset", "expected"), [(0, ["aliasing"]), (64, [])])
def test_restrict_forbids_only_the_same_bytes(offset, expected):
    source = """kernel void k(global const int *restrict in, global int *restrict out, int offset) {
        out[get_global_id(0) + offset] = in[get_global_id(0)] + 1;
    }"""
    both = ints(128)
    result = run(source, both, both, offset)
    assert ([each.kind for each in result.warnings], result.passed) == (expected, True)
    assert run(source, both, both, offset, check=CheckOptions(strict=True)).passed == (not expected)


@pytest.mark.parametrize(("options", "count"), [("-cl-finite-math-only", 1), ("", 0)])
def test_an_infinity_warns_only_where_the_build_rules_it_out(options, count):
    source = "kernel void k(global float *x) { x[0] = 1 / x[1];\n x[2] = x[0] * 2; }"
    result = simtlab.compile(source, options).run("k", 1, 1, [np.zeros(3, np.float32)])
    assert [(each.kind, each.line) for each in result.warnings] == [("overflow", 1)] * count


def test_a_rerun_leaves_the_results_of_the_first_run():
    source = """kernel void k(global int *data, global int *order) {
        data[get_global_id(0)] += 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_local_id(0) == 0) {
            int ticket = atomic_inc(order);
            order[1 + ticket] = get_group_id(0);
            if (ticket == 2)
                order[4] = data[0] + data[64] + data[128];
        }
    }"""
    data, order = ints(192), ints(5)
    assert kinds(source, data, order, items=192) == []
    assert (data.tolist(), order.tolist()) == ([1] * 192, [3, 0, 1, 2, 3])


def launch_with(source, arguments, **fields):
    launch, _ = prepare_launch(simtlab.compile(source), "k", 8, 8, arguments)
    return simulate(replace(launch, **fields), Switches(timing=False))


def buffer(count=9, **fields):
    return Buffer(ints(count).view(np.uint8), **fields)


@pytest.mark.parametrize(
    ("statement", "is_read"), [("*p = 1", False), ("*p += 0", True), ("atomic_inc(p)", True)]
)
def test_a_write_only_buffer_may_not_be_read(statement, is_read):
    source = f"kernel void k(global int *p) {{ p += get_global_id(0); {statement}; }}"
    outcome = launch_with(source, [buffer(is_writeonly=True)])
    assert [each.kind for each in outcome.findings] == ["writeonly-read"] * is_read


def test_says_which_bytes_were_touched():
    source = "kernel void k(global int *p) { p[1] = p[0]; atomic_inc(p + 3); }"
    touched = np.zeros(20, np.uint8)
    launch_with(source, [buffer(5, touched=touched)])
    np.testing.assert_array_equal(touched, np.repeat([1, 2, 0, 4, 0], 4))


@pytest.mark.parametrize("first", [0, 1])
def test_an_undefined_value_is_carried_until_the_host_reads_it(first):
    carried = CarriedValues()
    padded, sums = (buffer(written=np.zeros(36, np.uint8)) for _ in range(2))
    out = buffer(written=np.ones(36, np.uint8))
    for body, arguments in [
        ("a[i + 1] = 1", [padded, out]),
        ("b[i] = a[i] + a[i + 1]", [padded, sums]),
        (f"if (i >= {first}) b[i] = a[i]", [sums, out]),
    ]:
        source = (
            f"kernel void k(global int *a, global int *b) {{ int i = get_global_id(0); {body}; }}"
        )
        assert launch_with(source, arguments, carried=carried).findings == []
    assert carried.findings_in(out.written[4:]) == []
    findings = carried.findings_in(out.written)
    assert ["it comes from a[0]" in each.message for each in findings] == [True] * (1 - first)


@pytest.mark.parametrize("is_same", [True, False])
def test_one_image_may_not_be_both_read_and_written(is_same):
    source = """kernel void k(read_only image2d_t from, write_only image2d_t to) {
        int2 at = (int2)(get_global_id(0), 0);
        write_imagef(to, at, read_imagef(from, at));
    }"""
    pixels = np.zeros((1, 64), np.float32)
    images = simtlab.Image(pixels), simtlab.Image(pixels if is_same else pixels.copy())
    assert kinds(source, *images) == ["image-misuse"] * is_same


@pytest.mark.parametrize(("x", "expected"), [(0, ["uninitialized"]), (-1, [])])
def test_an_unwritten_pixel_is_undefined_and_the_border_is_not(x, expected):
    source = """kernel void k(read_only image2d_t image, global float *out, int x) {
        *out = read_imagef(image, CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, (int2)(x, 1)).x;
    }"""
    image = simtlab.Uninitialized(simtlab.Image(np.zeros((2, 2), np.float32)))
    assert kinds(source, image, np.zeros(1, np.float32), x, items=1) == expected


@pytest.mark.parametrize(
    ("function", "position", "sampler", "is_defined"),
    [
        ("f", "int2", simtlab.Sampler(), True),
        ("f", "int2", simtlab.Sampler(normalized=True), False),
        ("f", "int2", simtlab.Sampler(filter="linear"), False),
        ("f", "float2", simtlab.Sampler(True, "repeat", "linear"), True),
        ("i", "float2", simtlab.Sampler(True, "repeat"), True),
        ("i", "float2", simtlab.Sampler(filter="linear"), False),
    ],
)
def test_a_sampler_must_suit_its_read(function, position, sampler, is_defined):
    source = f"""kernel void k(read_only image2d_t image, sampler_t sampler, global int *out) {{
        *out = read_image{function}(image, sampler, ({position})0).x;
    }}"""
    image = simtlab.Image(np.zeros((2, 2), np.float32 if function == "f" else np.int32))
    assert kinds(source, image, sampler, ints(), items=1) == ["image-misuse"] * (not is_defined)


def test_speaks_the_language_of_the_kernel():
    launch, _ = prepare_launch(simtlab.compile(MIRROR % ("", "")), "k", 64, 64, [ints()])
    launch = replace(launch, kernel=replace(launch.kernel, language="cuda"))
    (race,) = simulate(launch, Switches(timing=False)).findings
    assert race.message.startswith(f"thread {race.work_item[0]} of block 0 writes")
    assert "__syncthreads()" in race.fix


def test_a_race_names_both_sides():
    (race,) = run(MIRROR % ("", "")).findings
    (other,) = race.related
    writer = race.work_item[0]
    assert (race.access.allocation, race.access.offset, race.access.item) == (
        "tile",
        4 * writer,
        writer,
    )
    assert (race.line, other.line, race.count) == (4, 5, 64)
    assert race.message.startswith(f"work-item {writer} writes tile[{writer}] through `tile[l]`")
    assert other.message == f"work-item {63 - writer} reads tile[{writer}] through `tile[63 - l]`"


def test_two_seeds_show_a_race_in_the_output():
    first, second = ints(), ints()
    assert kinds(MIRROR % ("", ""), first, seed=1) == ["data-race"]
    assert kinds(MIRROR % ("", ""), second, seed=2) == ["data-race"]
    assert (first != second).any()


@pytest.mark.parametrize(
    ("comments", "is_silent"),
    [
        (("// simtlab: ignore data-race", ""), True),
        (("", "/* simtlab: ignore misaligned, data-race (any value will do) */"), True),
        (("// Harmless. simtlab: ignore", ""), True),
        (("/* simtlab: ignore */ // until the next release", ""), True),
        (("// simtlab: ignore uninitialized but not data-race", ""), False),
        (("// simtlab: ignore uninitialized (data-race is real)", ""), False),
        (("\n// simtlab: ignore data-race", ""), False),
        (('if (l < 0) printf("// simtlab: ignore");', ""), False),
    ],
)
def test_comment_on_either_side_of_a_race(comments, is_silent):
    result = run(MIRROR % comments)
    found, hidden = (
        (result.silenced, result.findings) if is_silent else (result.findings, result.silenced)
    )
    assert ([each.kind for each in found], hidden) == (["data-race"], [])
    assert result.passed == is_silent


@pytest.mark.parametrize(
    "spelling",
    [
        "ignore({})",
        "ignore ({})",
        "ignore: {}",
        "ignore={}",
        "ignore[{}]",
        "ignore = <{}> why",
        "ignore '{}'",
        "ignore-{}",
        "IGNORE {}",
        "ignore misaligned and {}",
        "ignore(aliasing|{})",
    ],
)
def test_a_comment_silences_only_the_kind_that_it_names(spelling):
    source = "kernel void k(global int *out) { out[0] = get_local_id(0) + out[64]; } // simtlab: "
    for hidden, left in itertools.permutations(["data-race", "out-of-bounds"]):
        result = run(source + spelling.format(hidden))
        assert [each.kind for each in result.findings] == [left]
        assert [each.kind for each in result.silenced] == [hidden]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("data-races", "data-races"),
        ("(race)", "race"),
        ("data-race, uninit", "uninit"),
        ("data-race uninitialised", "uninitialised"),
        ("(data race)", "data"),
    ],
)
def test_an_unknown_kind_is_a_located_error(text, word):
    source = MIRROR % ("", f"// simtlab: ignore {text}")
    with pytest.raises(simtlab.CompileError, match=f"'{word}', which is no kind") as caught:
        simtlab.compile(source)
    line = source.split("\n")[caught.value.line - 1]
    assert (caught.value.line, caught.value.column) == (5, line.rindex(word) + 1)


def test_strict_checks_let_no_comment_silence_anything():
    result = run(MIRROR % ("// simtlab: ignore", ""), check=CheckOptions(strict=True))
    assert ([each.kind for each in result.findings], result.silenced) == (["data-race"], [])


@pytest.mark.parametrize("check", [True, False])
def test_comment_on_a_call_silences_only_that_call(check):
    source = """int peek(global int *p, int i) { return p[i]; }
    kernel void k(global int *out) {
        peek(out, -1); // simtlab: ignore out-of-bounds
        peek(out, 64);
    }"""
    (finding,) = run(source, check=check).findings
    assert "out[64]" in finding.message
    assert (finding.line, finding.related[0].line) == (1, 4)


def test_no_comment_silences_the_step_limit():
    source = "kernel void k(global int *out) { while (!out[0]) {} } // simtlab: ignore step-limit"
    assert kinds(source, max_steps=1000) == ["step-limit"]


def test_switch_for_equal_writes():
    source = "kernel void k(global int *out) { out[0] = 1; }"
    assert kinds(source) == []
    assert kinds(source, check=CheckOptions(same_value_races=True)) == ["data-race"]


def test_switch_for_compare_and_swap_loops():
    source = """kernel void k(global int *out) {
        int old;
        do old = *out; while (atomic_cmpxchg(out, old, old + 1) != old);
    }"""
    assert kinds(source) == []
    assert kinds(source, check=CheckOptions(compare_and_swap_races=True)) == ["data-race"]


@pytest.mark.parametrize(("shift", "expected"), [(0, []), (1, ["data-race"]), (64, [])])
def test_buffers_that_overlap_on_the_host(shift, expected):
    source = """kernel void k(global const int *in, global int *out) {
        out[get_global_id(0)] = in[get_global_id(0)] + 1;
    }"""
    both = ints(128)
    assert kinds(source, both[:64], both[shift : shift + 64]) == expected


def test_written_bytes_are_passed_on_to_the_next_launch():
    source = "kernel void k(global int *out) { out[2 * get_global_id(0)] = 1; }"
    engine, checker = watch(source, [simtlab.Uninitialized(ints(128))])
    assert engine.advance(10_000)
    checker.finish({})
    written = engine.launch.arguments[0].written
    np.testing.assert_array_equal(written, np.tile([1] * 4 + [0] * 4, 64))


def test_more_origins_than_there_are_codes():
    declarations = "".join(f"int v{n}; if (out[0]) out[1] = v{n};\n" for n in range(300))
    source = f"kernel void k(global int *out) {{ {declarations} int last; out[2] = last; }}"
    (finding,) = run(source, items=1).findings
    assert (finding.kind, finding.line) == ("uninitialized", 301)


def test_says_what_is_defined():
    source = """kernel void k(global int *out) {
        local short tile[64];
        int2 v;
        v.x = 1;
        if (get_local_id(0) == 33) { v.y = 2; tile[1] = 3; }
    }"""
    engine, checker = watch(source, [ints()], options="-cl-opt-disable")
    assert engine.advance(10_000)
    storage = {variable.name: variable.storage for variable in engine.launch.kernel.variables}
    assert checker.defined_components(1, 0, storage["v"]) == [True, False]
    assert checker.defined_components(1, 1, storage["v"]) == [True, True]
    tile, out = ([region.name for region in engine.regions].index(name) for name in ("tile", "out"))
    assert np.flatnonzero(checker.defined_bytes(tile)).tolist() == [2, 3]
    assert checker.defined_bytes(out).all()


def test_the_clock_can_be_turned_back():
    source = """kernel void k(global int *out) {
        int g = get_global_id(0);
        out[g] += g;
        if (g == 127) ((global char *)out)[1] = 9;
    }"""
    engine, checker = watch(source, [ints(128)], items=128)
    engine.advance(10)
    saved = [(each, each.copy()) for each in engine.changing_arrays() + checker.changing_arrays()]
    assert engine.advance(10_000)
    findings = judge(engine, checker).findings
    assert [finding.kind for finding in findings] == ["data-race"]

    for array in checker.changing_arrays():
        array[...] = 0
    for array, content in saved:
        array[...] = content
    assert judge(engine, checker).findings == []
    assert engine.advance(10_000)
    assert judge(engine, checker).findings == findings


def test_shadows_are_few_and_only_for_written_buffers():
    source = """kernel void k(global const int *in, global int *out) {
        out[get_global_id(0)] = in[get_global_id(0)];
    }"""
    count = 1 << 18
    engine, checker = watch(source, [ints(4 * count), ints(count)], items=count)
    while not engine.advance(1 << 20):
        pass
    words = checker.state.races.pool.view(np.int64)
    assert np.count_nonzero(words) == count  # One stamp for each word; the values are zeros.


def test_a_struct_that_doubles_at_every_level_is_not_walked_member_by_member():
    levels = "".join(f"typedef struct {{ s{n} a, b; }} s{n + 1};" for n in range(24))
    source = f"typedef char s0; {levels} kernel void k(global s24 *p) {{ p->{'b.' * 23}b = 7; }}"
    data = np.zeros(1 << 24, np.int8)
    assert simtlab.compile(source).run("k", 1, 1, [data], timing=False).passed
    assert data[-1] == 7

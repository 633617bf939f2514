"""The debugger from Python. Expected values are worked out from the kernels' source."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simtlab

SOURCE = """\
#define SCALE 10
typedef struct { int id; float2 at; } point;
enum { OFFSET = 3 };
int triple(int x) {
    int twice = x + x;
    return twice + x;
}
kernel void k(global int *out, int rounds) {
    local int tile[8];
    int l = get_local_id(0), g = get_global_id(0);
    int4 partly;
    partly.y = g;
    point p = {g, (float2)(0.5f, l)};
    if (l < 6)
        tile[l] = SCALE * g;
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = 0;
    for (int r = 0; r < rounds; r++) {
        if (r == 1 && l % 2)
            continue;
        sum += triple(tile[r]);
    }
    out[g] = sum + p.id + partly.y;
}
"""


def line_of(text):
    return next(n for n, line in enumerate(SOURCE.split("\n"), 1) if text in line)


def expected_out(g):
    first = g // 8 * 8
    return 2 * g + sum(30 * (first + r) for r in range(3) if not (r == 1 and g % 2))


@pytest.fixture(params=[("vortex", 32), ("vortex-mini", 4)], ids=str)
def debugger(request):
    name, lanes = request.param
    program = simtlab.compile(SOURCE, machine=simtlab.load_machine(name, lanes=lanes))
    return program.debug("k", 24, 8, [np.zeros(24, np.int32), 3])


def lines_after(debugger, command, times):
    return [debugger.execute(command) and debugger.line for _ in range(times)]


def test_a_condition_picks_the_work_item_and_the_moment(debugger):
    debugger.execute(f"break {line_of('sum +=')} if g == 13 && r == 2\nrun")
    assert (debugger.work_item, debugger.line) == ((13, 0, 0), line_of("sum +="))
    assert debugger.evaluate("sum") == 30 * 8
    assert "has ended, with no findings" in debugger.execute("continue")
    assert debugger.evaluate("out[0]@24") == [expected_out(g) for g in range(24)]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("tile[l - 1] + 1", 121),
        ("tile", [80, 90, 100, 110, 120, 130, None, None]),
        ("tile[7] + 1", None),
        ("l > 0 ? 5 : tile[7]", 5),
        ("partly", [None, 13, None, None]),
        ("partly.yx * 2", [26, None]),
        ("p", {"id": 13, "at": [0.5, 5.0]}),
        ("(&p)->at.y / 2", 2.5),
        ("SCALE * OFFSET + sizeof(point)", 46),
        ("max(get_group_id(0), (size_t)rounds)", 3),
        ("triple(l)", 15),
        ("(uchar)-g", 243),
        ("sqrt(4.0f * l * l)", 10.0),
    ],
)
def test_print_takes_c_expressions(debugger, expression, value):
    debugger.execute(f"break {line_of('int sum')} if g == 13\nrun")
    assert debugger.evaluate(expression) == value


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("print tyle", "did you mean 'tile'"),
        ("print tile[8]", r"tile\[8\] is outside tile"),
        ("print out[g - 1] + 1", r"out\[-1\] is outside out"),
        ("print tile[partly.x]", "address is undefined"),
        ("print l = 2", "may not change anything"),
        ("print tile[0]++", "may not change anything"),
        ("print &l", "no address"),
        ("print 1 / l", "division by zero"),
        ("print r", "undeclared"),
        ("print", "expression is needed"),
        ("watch l + 1", "is a value"),
        ("break 17 if partly > 0", "must be a scalar"),
        ("break 999", "nothing from line 999"),
        ("break tripel", "did you mean triple"),
        ("focus 24", "from 0 to 23"),
        ("finish", "kernel itself"),
        ("contniue", "did you mean continue"),
        ("delete 7", "no breakpoint or watchpoint 7"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(debugger, command, cause):
    debugger.execute(f"break {line_of('int sum')}\nrun")
    with pytest.raises(simtlab.LaunchError, match=cause):
        debugger.execute(command)
    assert (debugger.line, debugger.evaluate("l")) == (line_of("int sum"), 0)


def test_next_follows_one_work_item_through_a_barrier_and_a_loop(debugger):
    debugger.execute(f"break {line_of('if (l < 6)')} if g == 7\nrun\ndelete")
    loop, test, skip, add = map(line_of, ("for (", "r == 1", "continue", "sum +="))
    path = [line_of("barrier("), line_of("int sum"), loop, test, add, loop, test, skip]
    path += [loop, test, add, loop, line_of("out[g]")]
    assert lines_after(debugger, "next", len(path)) == path
    assert debugger.work_item == (7, 0, 0)
    assert lines_after(debugger, "reverse-next", len(path) - 1) == path[-2::-1]


def test_step_enters_a_call_and_finish_leaves_it(debugger):
    debugger.execute(f"break {line_of('sum +=')} if g == 9\nrun\ndelete")
    assert lines_after(debugger, "step", 2) == [line_of("int twice"), line_of("return twice")]
    assert debugger.execute("info locals") == "twice = 160\n"
    inner, outer = debugger.execute("backtrace").splitlines()
    assert inner.split() == ["#0", "triple(x=80)", "at", f"<source>:{line_of('return twice')}"]
    assert outer.endswith(f"k(out=&out[0], rounds=3) at <source>:{line_of('sum +=')}")
    debugger.execute("up")
    assert debugger.evaluate("g") == 9
    debugger.execute("down\nfinish")
    assert debugger.line == line_of("sum +=")
    debugger.execute("next")
    assert debugger.evaluate("sum") == 240


def test_stepping_off_the_end_takes_up_the_next_work_item(debugger):
    debugger.execute(f"break {line_of('out[g]')} if g == 7\nrun\nnext\nnext")
    assert (debugger.work_item, debugger.line) == ((8, 0, 0), line_of("int l"))


def test_stepi_and_back(debugger):
    debugger.execute(f"break {line_of('sum +=')}\nrun\ndelete")
    forward = [debugger.execute("stepi").splitlines()[-1] for _ in range(12)]
    assert any("load local" in line for line in forward)
    assert [debugger.execute("rsi").splitlines()[-1] for _ in range(11)] == forward[-2::-1]


def test_watching_memory_and_a_variable_in_both_directions(debugger):
    assert "out[10] went from 0 to 830" in debugger.execute("watch out[10]\nrun")
    assert (debugger.work_item, expected_out(10)) == ((10, 0, 0), 830)
    debugger.execute("delete\nwatch sum")
    sums = [debugger.execute("reverse-continue") and debugger.evaluate("sum") for _ in range(4)]
    assert sums == [810, 510, 240, 0]


def test_reverse_continue_revisits_breakpoints(debugger):
    debugger.execute("break triple if get_local_id(0) == 2\nrun")
    seen = [debugger.evaluate("x")]
    for _ in range(8):
        debugger.execute("continue")
        seen.append(debugger.evaluate("x"))
    assert seen == [10 * (first + r) for first in (0, 8, 16) for r in range(3)]
    assert [debugger.execute("rc") and debugger.evaluate("x") for _ in range(8)] == seen[-2::-1]
    assert "Back at the start" in debugger.execute("rc")


def test_who_wrote_goes_back_to_the_write(debugger):
    debugger.execute(f"break {line_of('out[g]')} if g == 16\nrun")
    assert "Nothing has written tile[7]" in debugger.execute("who-wrote tile[7]")
    assert debugger.line == line_of("out[g]")
    assert "tile[5] = 210 was last written by work-item 21" in debugger.execute("who-wrote tile[5]")
    assert (debugger.line, debugger.evaluate("tile[5]")) == (line_of("tile[l] ="), None)
    debugger.execute("who-wrote out[3]")
    assert (debugger.work_item, debugger.line) == ((3, 0, 0), line_of("out[g]"))


def test_focus_moves_to_any_work_item(debugger):
    debugger.execute(f"break {line_of('int sum')} if g == 8\nrun")
    for g in (11, 22, 1):
        debugger.execute(f"focus {g}")
        assert (debugger.evaluate("p.id"), debugger.line) == (g, line_of("int sum"))


def test_the_table_of_lanes_shows_who_is_masked_off(debugger):
    debugger.execute(f"break {line_of('sum +=')} if r == 1\nrun")
    title, _, *rows = debugger.execute("lanes sum; l * 2").splitlines()
    assert title.startswith("warp 0, active mask 1.1.")
    assert rows[0].split() == [">", "0", "0", "active", str(line_of("sum +=")), "0", "0"]
    assert rows[3].split() == ["3", "3", "masked", "off", str(line_of("for (")), "0", "6"]


def test_it_stops_before_a_finding_and_goes_on_past_it():
    source = """kernel void k(global int *a, global const int *by) {
        int i = get_global_id(0);
        printf("%d ", i);
        a[i] = 12 / by[i];
        a[i + 1] = 0;  // simtlab: ignore out-of-bounds, data-race
    }"""
    a, by = np.zeros(4, np.int32), np.array([1, 2, 0, 4], np.int32)
    debugger = simtlab.compile(source).debug("k", 4, 4, [a, by])
    shown = debugger.execute("run")
    assert shown.startswith("0 1 2 3") and "division-by-zero" in shown
    assert (debugger.work_item, debugger.line, debugger.evaluate("a[0]")) == ((2, 0, 0), 4, 0)
    assert debugger.execute("continue") == "The launch has ended, with 1 finding.\n"
    assert a[0] == 12
    assert "division-by-zero" in debugger.execute("reverse-continue")
    assert a[0] == 0


def test_warps_shows_barriers_and_transfers_in_flight():
    source = """kernel void k(global int *data) {
        local int tile[64];
        event_t copied = async_work_group_copy(tile, data + 4, 60, 0);
        wait_group_events(1, &copied);
        data[get_local_id(0)] = tile[0];
    }"""
    debugger = simtlab.compile(source).debug("k", 64, 64, [np.arange(64, dtype=np.int32)])
    shown = debugger.execute("break 4 if get_local_id(0) == 32\nrun\nwarps")
    assert "32 at a barrier on line 4, of 64" in shown
    assert "writes 240 bytes from tile[0] on" in shown
    assert "reads 240 bytes from data[4] on" in shown
    assert "no transfers" in debugger.execute("next\nwarps")
    debugger.execute("who-wrote tile[59]")
    assert debugger.line == 3


def test_going_back_across_snapshots_of_a_long_run():
    source = """kernel void k(global uint *state) {
        for (int i = 0; i < 100000; i++)
            state[i % 4] += i;
    }"""
    debugger = simtlab.compile(source).debug("k", 1, 1, [np.zeros(4, np.uint32)])
    debugger.execute("run\nwho-wrote state[2]")
    assert debugger.evaluate("i") == 99998
    debugger.execute("break 3 if i == 70000\nreverse-continue")
    assert debugger.evaluate("state[1]") == sum(range(1, 70000, 4))


def test_an_endless_loop_stops_where_it_can_be_examined():
    source = "kernel void k(int n) {\n int i = 0;\n while (i != n)\n i += 2;\n}"
    debugger = simtlab.compile(source).debug("k", 1, 1, [7], max_steps=1000)
    assert "step-limit" in debugger.execute("run")
    assert debugger.evaluate("i") > 100
    assert "has ended" in debugger.execute("continue")


WORDS = [
    "step",
    "next",
    "stepi",
    "finish",
    "rs",
    "rn",
    "rsi",
    "rc",
    "continue",
    "run",
    "bt",
    "up",
    "down",
    "list",
    "warps",
]
COMMANDS = [*WORDS, "break 21", "break triple", "delete", "watch sum", "watch tile[2]", "focus 13"]
COMMANDS += ["who-wrote sum", "who-wrote out[2]", "info locals", "info args", "lanes l", "focus 2"]


@given(
    st.lists(st.sampled_from(COMMANDS) | st.text(max_size=8).map("print {}".format), max_size=14)
)
def test_no_sequence_of_commands_breaks_it_or_changes_the_results(commands):
    out = np.zeros(24, np.int32)
    program = simtlab.compile(SOURCE, machine="vortex-mini")
    debugger = program.debug("k", 24, 8, [out, 3])
    for command in commands:
        try:
            debugger.execute(command)
        except simtlab.LaunchError:
            continue
    debugger.execute("delete\ncontinue")
    assert out.tolist() == [expected_out(g) for g in range(24)]


def test_a_comma_separates_the_columns_of_lanes(debugger):
    debugger.execute(f"break {line_of('out[g] =')}\nrun")
    shown = debugger.execute("lanes g + 100, max(g, 200); SCALE")
    assert shown.splitlines()[3].split()[-3:] == ["101", "200", "10"]


def test_list_takes_a_range(debugger):
    shown = debugger.execute("list 4,6")
    assert [line.split()[0] for line in shown.splitlines()] == ["4", "5", "6"]
    assert debugger.execute("list").split()[0] == "7"


def test_delete_may_be_spelt_in_full(debugger):
    assert "No breakpoints" in debugger.execute("break triple\ndelete breakpoints 1\ninfo break")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("break .:5", "has no file"),
        ("break *:5", "has no file"),
        ("list 6,4", "from 6 up"),
    ],
)
def test_a_command_that_cannot_be_followed_says_why(debugger, command, cause):
    with pytest.raises(simtlab.LaunchError, match=cause):
        debugger.execute(command)

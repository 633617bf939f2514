"""gdb's habits, and running again after an edit. Expected values come from the kernel's source."""

import numpy as np
import pytest

import simtlab
from simtlab.debugger.debuggee import plan_debuggee
from simtlab.debugger.session import Session
from simtlab.program import make_switches
from simtlab.terminal.debugger.commands import Commands
from simtlab.terminal.screen import Screen
from tests.support.launch_files import write_launch

SOURCE = """\
typedef struct { char tag; float weights[2]; } pair;
pair make(int x) {
    pair made = {'A', {x, -x}};
    return made;
}
int square(int x) {
    return x * x;
}
kernel void copy(global int *out) {
    local int tile[2][4];
    int l = get_local_id(0);
    if (l < 7) tile[l / 4][l % 4] = 100 + l;
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = 0;
    for (int r = 0; r < 4; r++)
        sum += square(r + l);
    pair p = make(l);
    out[l] = sum + tile[1][l % 2] + p.tag;
}
"""
LOOP, BODY, MAKE, LAST = 15, 16, 17, 18


def expected_out(lane):
    return sum((r + lane) ** 2 for r in range(4)) + 104 + lane % 2 + ord("A")


@pytest.fixture
def path(tmp_path):
    args = [{"name": "out", "dtype": "int32", "count": 8}]
    machine = {"base": "vortex-mini", "lanes": 4}
    return write_launch(tmp_path, SOURCE, args=args, machine=machine, **{"global": 8, "local": 8})


@pytest.fixture
def debugger(path):
    return simtlab.load_launch(path).debug()


def test_start_tbreak_until_and_advance(debugger):
    debugger.execute("start")
    assert debugger.line == 11
    assert "Temporary breakpoint 1" in debugger.execute(f"tbreak {BODY}\ncontinue")
    assert "No breakpoints" in debugger.execute("info breakpoints")
    debugger.execute("u")
    assert debugger.line == MAKE
    assert debugger.evaluate("sum") == 14 + 4 * (lane := debugger.evaluate("l")) * (lane + 3)
    debugger.execute("start\nadvance square")
    assert (debugger.line, debugger.evaluate("x")) == (7, 0)
    debugger.execute(f"until {LAST}")  # It leaves the function first.
    assert debugger.line == BODY


def test_condition_ignore_disable_and_clear(debugger):
    debugger.execute(f"break {BODY}\ncondition 1 l == 5\nignore 1 2\nrun")
    assert debugger.evaluate("r * 10 + l") == 25
    assert debugger.execute("info break").splitlines()[1].split()[:3] == ["1", "break", "3"]
    assert "has ended" in debugger.execute("disable 1\ncontinue")
    debugger.execute("enable\ncondition 1\nrun")
    assert debugger.evaluate("r") == 0
    assert "No breakpoints" in debugger.execute("clear\ninfo breakpoints")


def test_dprintf_prints_for_each_work_item_beside_a_breakpoint(debugger):
    debugger.execute(f'break {LAST} if l == 7\ndprintf {LAST},"%d:%.1f\\n", l, p.weights[1]')
    lines = debugger.execute("run").splitlines()
    assert lines[:8] == [f"{lane}:{-lane}.0" for lane in range(8)]
    assert debugger.work_item == (7, 0, 0)


def test_watch_with_a_condition_and_read_watchpoints(debugger):
    debugger.execute(f"tbreak {BODY} if l == 2\nrun\nwatch sum if sum > 20")
    assert "sum went from 13 to 29" in debugger.execute("continue")
    assert "tile[1][1] = 105 was read at" in debugger.execute(
        "delete\nrwatch tile[1][1] if l > 1\nc"
    )
    assert (debugger.evaluate("l"), debugger.line) == (3, LAST)
    assert "sum = 50 was read" in debugger.execute("delete\nrwatch sum\nreverse-continue")
    debugger.execute("delete\nawatch tile[1][0]")
    assert "to 104, written at" in debugger.execute("run")
    assert "was read at" in debugger.execute("continue")


def test_of_lanes_that_write_together_the_last_is_named():
    source = "kernel void k(global int *a) { a[0] = get_global_id(0); }"
    debugger = simtlab.compile(source).debug("k", 4, 4, [np.zeros(1, np.int32)], check=False)
    assert "went from 0 to 3" in debugger.execute("watch a[0]\nrun")
    assert debugger.work_item == (3, 0, 0)


def test_finish_shows_the_value_returned(debugger):
    assert "Value returned is $1 = 36" in debugger.execute("tbreak square if x == 6\nrun\nfinish")
    shown = debugger.execute("tbreak make if x == 5\ncontinue\nfinish")
    assert "$2 = {tag = 65, weights = {5.0, -5.0}}" in shown
    assert debugger.evaluate("$1 + $.weights[1]") == 31
    assert "return" not in debugger.execute("info locals")


@pytest.mark.parametrize(
    ("commands", "shown"),
    [
        ("print/x -l", "-l = 0xfffffffd"),
        ("print/u -l", "-l = 4294967293"),
        ("print/t l", "l = 11"),
        ("print/o 8", "8 = 010"),
        ("print/c p.tag", "p.tag = 65 'A'"),
        ("print/d p.weights", "p.weights = {3, -3}"),
        ("print l\nprint (float2)(1, 2)\nprint $$ * $2.y", "$$ * $2.y = 6.0"),
        ("print &tile[1][0]\nprint $1[1]", "$1[1] = 105"),
        ("print sum\nwho-wrote sum\nprint $1 - sum", "$1 - sum = 36"),
        ("x/2dw &tile[0][3]", "tile[0][3]: 103 104"),
        ("x/4xb tile", "tile[0][0]: 0x64 0x0 0x0 0x0"),
        ("x/2 p.weights", "p.weights[0]: 3.0 -3.0"),
        ("ptype tile", "type = int[2][4]"),
        ("whatis out + 1", "type = global int *"),
        ("ptype pair", "0 1 char tag 4 8 float weights[2]"),
        ("print tile", "[0] [1] [2] [3] [0] 100 101 102 103 [1] 104 105 106 -- -- is undefined"),
        ("display sum\ndisplay/x l\nundisplay 1\nreverse-next", "2: l = 0x3"),
        ("thread 1\nprint l", "l = 4"),
        ("info threads", "no transfers"),
    ],
)
def test_looking(debugger, commands, shown):
    debugger.execute(f"tbreak {LAST} if l == 3\nrun")
    assert " ".join(debugger.execute(commands).split()).endswith(shown)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("print $4", r"no value \$4"),
        ("print/q 1", "no flag '/q'"),
        ("x l", "not an address"),
        ("x/9 tile", "outside tile"),
        ("dprintf 16,l", "format in quotes"),
        ('dprintf 16,"%d", nobody', "undeclared"),
        ("condition 1 p", "must be a scalar"),
        ("ignore 9 1", "no breakpoint or watchpoint 9"),
        ("watch sum if nobody", "undeclared"),
        ("thread 2", "warps 0 to 1"),
        ("advance", "say where"),
    ],
)
def test_mistakes_change_nothing(debugger, command, cause):
    debugger.execute(f"break {LAST}\nrun")
    before = debugger.execute("info breakpoints")
    with pytest.raises(simtlab.LaunchError, match=cause):
        debugger.execute(command)
    assert debugger.execute("info breakpoints") == before


def test_completion(path):
    plan = simtlab.load_launch(path)
    commands = Commands(
        Session(plan_debuggee(plan, ..., plan.reread), make_switches(True, False, None)), Screen()
    )
    commands.execute(f"advance {LAST}")
    lines = ["who", "print 2 * s", "p p.we", "break sq", "info th", "watch tile[l]+ou"]
    assert list(map(commands.completions, lines)) == [
        ["who-wrote"],
        ["sum"],
        ["weights"],
        ["square"],
        ["threads"],
        ["out"],
    ]


def test_info_findings_counts_the_one_that_it_has_stopped_at(path):
    path.with_name("k.cl").write_text(SOURCE.replace("out[l]", "out[l + 1]"))
    debugger = simtlab.load_launch(path).debug()
    assert "No findings so far" in debugger.execute("info findings")
    debugger.execute("run\nfocus 4")
    assert debugger.execute("info findings").endswith("1 finding so far.\n")


def test_the_end_tells_of_wrong_results_and_of_what_was_silenced(tmp_path):
    code = "kernel void copy(global int *in, global int *out) { out[9] = 1; } // simtlab: ignore"
    path = write_launch(tmp_path, code, expect={"buffers": {"out": 5}})
    shown = simtlab.load_launch(path).debug().execute("run")
    assert "silenced: 1 out-of-bounds" in shown
    assert "Wrong results: out: 4 of 4 differ" in shown


def test_run_after_an_edit_rebuilds_and_keeps_the_breakpoints(debugger, path):
    debugger.execute(
        f"break {LAST} if l == 1\nbreak make if x == 1\nrun\nup\n"
        "watch out[1]\nwatch sum if sum > 100"
    )
    source = path.with_name("k.cl")
    source.write_text(SOURCE.replace("x * x", "x *"))
    with pytest.raises(simtlab.CompileError):
        debugger.execute("run")
    assert debugger.evaluate("sum") == 30
    source.write_text("// Two more\n// lines\n" + SOURCE.replace("x * x", "10 * x * x"))
    shown = debugger.execute("run")
    assert "Rebuilt, because k.cl changed" in shown and "sum went from 50 to 140" in shown
    assert [debugger.execute("continue") and debugger.line for _ in range(3)][1:] == [
        3 + 2,
        LAST + 2,
    ]
    assert f"out[1] went from 0 to {expected_out(1) + 270}" in debugger.execute("continue")
    assert "Rebuilt" not in debugger.execute("run")


def test_a_program_is_rebuilt_after_an_edit_to_its_header_on_its_first_data(tmp_path):
    (tmp_path / "step.h").write_text("#define STEP 1\n")
    (tmp_path / "k.cl").write_text(
        '#include "step.h"\nkernel void k(global int *a) { a[0] += STEP; }'
    )
    array = np.full(4, 5, np.int32)
    debugger = simtlab.compile_file(tmp_path / "k.cl").debug("k", 1, 1, [array[::2]])
    debugger.execute("run")
    assert array[0] == 6
    (tmp_path / "step.h").write_text("#define STEP 100\n")
    debugger.execute("run")
    assert array[0] == 105

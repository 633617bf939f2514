"""`simtlab dap`, from an editor. Expected values are worked out from the kernels' source."""

import subprocess
import sys

import pytest

from tests.support.command_line import SIMTLAB
from tests.support.editor import Editor, RefusedError
from tests.support.hosts import require_opencl
from tests.support.launch_files import write_launch

SOURCE = """\
typedef struct { int id; float2 at; } point;
int triple(int x) {
    return 3 * x;
}
kernel void copy(global int *out) {
    local int tile[2][4];
    int l = get_local_id(0), g = get_global_id(0);
    point p = {g, (float2)(0.5f, l)};

    tile[l / 4][l % 4] = 10 * g;
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = triple(tile[1][3]);
    out[g] = sum + p.id;
    if (g == 15) printf("last\\n");
}
"""
STORE, CALL, RESULT = 10, 12, 13


@pytest.fixture
def editor(tmp_path):
    editor = Editor(tmp_path)
    editor.capabilities = editor.ask("initialize", adapterID="simtlab")
    editor.wait_for("initialized")
    yield editor
    assert "internal error" not in editor.output
    assert editor.close() == 0


def launch(editor, folder, source=SOURCE, **settings):
    """Two groups, each of two warps of four lanes."""
    args = [{"name": "out", "dtype": "int32", "count": 16}]
    write_launch(folder, source, args=args, **{"global": [16], "local": [8]})
    editor.ask("launch", **{"target": "k.json", "args": ["--set", "lanes=4"]} | settings)


def set_breakpoints(editor, folder, *wanted):
    source = {"path": str(folder / "k.cl")}
    return editor.ask("setBreakpoints", source=source, breakpoints=wanted)["breakpoints"]


def values(rows):
    return {name: row["value"] for name, row in rows.items()}


def test_a_conditional_stop_and_all_that_can_be_seen_there(editor, tmp_path):
    launch(editor, tmp_path)
    good, moved, bad = set_breakpoints(
        editor,
        tmp_path,
        {"line": CALL, "condition": "g == 13"},
        {"line": STORE - 1, "condition": "0"},
        {"line": CALL, "condition": "nothing"},
    )
    assert (moved["line"], bad["verified"], "undeclared" in bad["message"]) == (STORE, False, True)
    stop = editor.move("configurationDone")
    assert (stop["reason"], stop["threadId"], stop["hitBreakpointIds"]) == (
        "breakpoint",
        2,
        [good["id"]],
    )
    assert [each["name"] for each in editor.ask("threads")["threads"]][1] == "warp 1: work-item 13"
    [frame] = editor.frames(2)
    assert (frame["line"], frame["source"]["path"]) == (CALL, str(tmp_path / "k.cl"))

    rows = editor.children(editor.scope("Locals", 2))
    assert (rows["l"]["value"], rows["p"]["value"]) == ("5", "{id = 13, at = (0.5, 5.0)}")
    assert values(editor.children(editor.children(rows["p"])["at"])) == {"x": "0.5", "y": "5.0"}
    row = editor.children(editor.children(rows["tile"])["[1]"], start=1, count=2)
    assert values(row) == {"[1]": "130", "[2]": "140"}
    assert editor.evaluate(row["[2]"]["evaluateName"], format={"hex": True}) == hex(140)
    out = editor.children(editor.scope("Arguments", 2))["out"]
    assert (out["indexedVariables"], editor.children(out)["[2]"]["value"]) == (16, str(3 * 70 + 2))
    lanes = editor.children(editor.scope("Lanes", 2))
    assert values(editor.children(lanes["g"])) == {f"work-item {g}": str(g) for g in range(12, 16)}
    assert editor.evaluate("g", frameId=editor.frames(1)[0]["id"]) == "8"
    assert editor.ask("completions", text="p.a", column=4)["targets"] == [{"label": "at"}]

    assert "work-item 2" in editor.evaluate("focus 2", "repl")
    assert editor.wait_for("stopped")["threadId"] == 1
    assert editor.evaluate("l", "repl") == "2"  # Though it is also short for `list`
    for request, arguments in [
        ("evaluate", {"expression": "l = 1"}),
        ("scopes", {"frameId": 99}),
        ("variables", {"variablesReference": "x"}),
        ("stackTrace", {"threadId": 3}),
        ("goto", {}),
    ]:
        with pytest.raises(RefusedError, match=r"^(?!internal)"):
            editor.ask(request, **arguments)


def test_stepping_both_ways_data_breakpoints_and_the_end(editor, tmp_path):
    launch(editor, tmp_path)
    set_breakpoints(editor, tmp_path, {"line": CALL})
    editor.move("configurationDone")
    set_breakpoints(
        editor, tmp_path, {"line": RESULT, "condition": "l == 7", "logMessage": "{g}: {sum}"}
    )
    thread = editor.move("stepIn", 2)["threadId"]
    assert [each["name"] for each in editor.frames(thread)] == ["triple", "copy"]
    path = []
    for command in ("stepOut", "next", "stepBack", "stepBack"):
        path.append(editor.frames(editor.move(command, 2)["threadId"])[0]["line"])
    assert path == [CALL, RESULT, CALL, CALL - 1]
    assert "Value returned: 210\n7: 210\n" in editor.output

    out = editor.children(editor.scope("Arguments", 2))["out"]
    editor.children(out)
    data = editor.ask(
        "dataBreakpointInfo", variablesReference=out["variablesReference"], name="[9]"
    )
    editor.ask("setDataBreakpoints", breakpoints=[{"dataId": data["dataId"]}])
    stop = editor.move("continue")
    assert (stop["reason"], editor.evaluate("g")) == ("data breakpoint", "9")
    assert "out[9] went from 0 to 459" in stop["text"]
    editor.ask("setFunctionBreakpoints", breakpoints=[{"name": "triple", "condition": "x == 70"}])
    assert editor.move("reverseContinue")["reason"] == "function breakpoint"
    assert editor.evaluate("get_group_id(0)") == "0"

    editor.ask("setDataBreakpoints", breakpoints=[])
    editor.ask("setFunctionBreakpoints", breakpoints=[])
    editor.ask("continue", threadId=1)
    assert editor.wait_for("exited") == {"exitCode": 0}
    assert editor.output.endswith("15: 450\nlast\nThe launch has ended, with no findings.\n")
    editor.wait_for("terminated")
    editor.ask("disconnect")


def test_a_finding_is_a_stop_and_a_restart_takes_up_the_fix(editor, tmp_path):
    launch(editor, tmp_path, SOURCE.replace("out[g]", "out[g + 1]"))
    stop = editor.move("configurationDone")
    info = editor.ask("exceptionInfo", threadId=stop["threadId"])
    assert (stop["reason"], info["exceptionId"], editor.evaluate("g")) == (
        "exception",
        "out-of-bounds",
        "15",
    )
    (tmp_path / "k.cl").write_text(SOURCE)
    editor.ask("restart")
    assert editor.wait_for("exited") == {"exitCode": 0}


def test_an_endless_run_takes_a_pause_and_new_breakpoints(editor, tmp_path):
    endless = "kernel void copy(global int *out) {\n for (uint i = 1; i; i += 2)\n  out[0]++;\n}"
    editor.ask("setExceptionBreakpoints", filters=[])
    launch(editor, tmp_path, endless, args=["--max-steps", "none", "--no-check"], stopOnEntry=True)
    assert editor.move("configurationDone")["reason"] == "entry"
    editor.ask("continue", threadId=1)
    assert editor.ask("threads")["threads"]
    assert editor.move("pause")["reason"] == "pause"
    editor.ask("continue", threadId=1)
    set_breakpoints(editor, tmp_path, {"line": 3, "hitCondition": "5"})
    assert editor.wait_for("stopped")["reason"] == "breakpoint"
    editor.ask("continue", threadId=1)


def test_breakpoints_may_come_before_a_launch_and_a_bad_launch_says_why(editor, tmp_path):
    [waiting] = set_breakpoints(editor, tmp_path, {"line": RESULT})
    editor.ask("configurationDone")
    with pytest.raises(RefusedError, match=r"k\.cl:3:16: error: use of undeclared"):
        launch(editor, tmp_path, SOURCE.replace("3 * x", "3 * y"))
    with pytest.raises(RefusedError, match="unrecognized arguments: --trace"):
        launch(editor, tmp_path, args=["--trace"])
    launch(editor, tmp_path)
    assert editor.wait_for("breakpoint")["breakpoint"] == {
        "id": waiting["id"],
        "verified": True,
        "line": RESULT,
    }
    assert editor.wait_for("stopped")["hitBreakpointIds"] == [waiting["id"]]


HOST = """import numpy as np, pyopencl as cl
context = cl.create_some_context(False)
queue, kernel = cl.CommandQueue(context), cl.Program(context, open("k.cl").read()).build().add
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=(values := np.zeros(4, "i4")))
for step in range(1, 4):
    kernel(queue, (4,), None, buffer, np.int32(step))
cl.enqueue_copy(queue, values, buffer)
print("sums", values)
"""
ADD = """kernel void add(global int *sums, int step) {
    sums[get_global_id(0)] += step;
    if (step == 3) sums[4] = 0;
}"""


@pytest.mark.parametrize("ending", ["continue", "terminate"])
def test_a_host_stops_at_a_breakpoint_and_at_a_finding(editor, tmp_path, ending):
    require_opencl()
    (tmp_path / "k.cl").write_text(ADD)
    (tmp_path / "host.py").write_text(HOST)
    editor.ask("launch", host=["env", "PYOPENCL_NO_CACHE=1", sys.executable, "host.py"])
    set_breakpoints(editor, tmp_path, {"line": 2, "condition": "step == 2"})
    assert editor.move("configurationDone")["reason"] == "breakpoint"
    assert editor.evaluate("sums[0]@4") == "{1, 1, 1, 1}"
    assert editor.frames()[0]["source"]["path"] == str(tmp_path / "k.cl")
    set_breakpoints(editor, tmp_path)
    assert (editor.move("continue")["reason"], editor.evaluate("step")) == ("exception", "3")
    editor.ask(ending, **{"threadId": 1} if ending == "continue" else {})
    assert editor.wait_for("exited")["exitCode"] == (1 if ending == "continue" else 143)
    assert ("sums [6 6 6 6]" in editor.output) == (ending == "continue")


@pytest.mark.parametrize(
    "typed", [b"run\n", b"Content-Length: 3\r\n\r\n{]x", b"Content-Length: 99999999999\r\n"]
)
def test_what_is_not_the_protocol_is_refused(typed):
    done = subprocess.run([*SIMTLAB, "dap"], input=typed, capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, b"Traceback" in done.stderr) == (2, b"", False)

"""A faulty run is called so before its speed is, and many launches share one trace's budget."""

import numpy as np
import pytest

import simtlab
from simtlab.traces import container
from simtlab.traces.macros import changed_macros, macros_in
from tests.support.command_line import run_command

SOURCE = """kernel void k(global int *out) {
    int sum = 0;
    for (int i = 0; i < TRIPS; i++)
        sum += out[get_global_id(0) + SHIFT] + 1;
    out[get_global_id(0)] = sum;
}"""
FILE = """source = "k.cl"
options = "-D TRIPS=${TRIPS} -D SHIFT=${SHIFT}"
parameters = { TRIPS = 50, SHIFT = 0 }
buffers.out = { dtype = "int32", count = 32 }
"""
LAUNCH = """[[launches]]
kernel = "k"
global = [32]
args = [{ name = "out", buffer = "out" }]
"""


def launch_file(folder, launches=1):
    (folder / "k.cl").write_text(SOURCE)
    (folder / "k.toml").write_text(FILE + "expect.buffers.out = 50\n" + LAUNCH * launches)
    return folder / "k.toml"


@pytest.mark.parametrize(
    ("flags", "title"),
    [
        (["-D", "TRIPS=2"], "Wrong results"),
        (["--max-steps", "20"], "Cut short"),
        (["-D", "SHIFT=32"], "1 finding"),
    ],
)
def test_no_view_claims_a_gain_for_a_faulty_run(capsys, tmp_path, flags, title):
    file, good, bad = launch_file(tmp_path), tmp_path / "good", tmp_path / "bad"
    assert run_command(capsys, "run", file, "--trace", good).status == 0
    assert run_command(capsys, "run", file, "--trace", bad, *flags).status == 1
    trace = simtlab.load_trace(bad)
    assert not trace.passed and title in [each.title for each in trace.objections]
    for pair in ((good, bad), (bad, good)):
        screen = run_command(capsys, "compare", *pair).out
        assert screen.index(title) < screen.index(" cycles")
        assert "No speed to compare" in screen and "fewer" not in screen
    assert "say nothing of a correct run's speed" in run_command(capsys, "view", bad).out
    assert title in run_command(capsys, "view", bad, "--csv", tmp_path / "lines.csv").err


def test_launches_share_one_budget_of_events(tmp_path):
    launch = simtlab.load_launch(launch_file(tmp_path, launches=10))
    result = launch.run(window=simtlab.Window(max_events=200))
    assert [len(each.timing.detail.issues.pc) for each in result.records] == [20] * 10
    few = launch.run(window=simtlab.Window(max_events=3), trace=tmp_path / "t")
    assert sum(len(each.timing.detail.issues.pc) for each in few.records) == 3
    assert simtlab.load_trace(tmp_path / "t").cycles == result.cycles


def test_a_trace_that_cannot_be_written_keeps_the_result(tmp_path, monkeypatch):
    monkeypatch.setattr(container, "MOST_VALUES", 10)
    with pytest.raises(simtlab.TraceError) as caught:
        simtlab.load_launch(launch_file(tmp_path)).run(trace=tmp_path / "t")
    assert caught.value.result.buffers["out"].tolist() == [50] * 32


def test_a_changed_macro_reaches_through_others():
    source = "#define ROW (32 + \\\n PAD)\n#define SAME 1 // PAD\nkernel void k(global int *a) {}"
    runs = [
        simtlab.compile(source, f"-D PAD={pad}").run("k", 1, 1, [np.zeros(1, np.int32)]).records
        for pad in (0, 1)
    ]
    macros = changed_macros(*runs)
    assert macros_in("local float tile[ROW];", macros) == ["PAD"]
    assert macros_in("int PADDING = SAME; // ROW", macros) == []

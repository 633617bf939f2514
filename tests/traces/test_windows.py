import pytest

import simtlab
from tests.support.command_line import run_command
from tests.support.traces import KERNELS, read_document, record

TRANSPOSE = KERNELS / "transpose.toml"


def detail_of(path):
    return read_document(path)["launches"][0]["timing"]["detail"]


@pytest.mark.parametrize(
    ("flag", "text", "column", "allowed"),
    [
        ("--trace-groups", "2:5", "group", range(2, 5)),
        ("--trace-groups", "3", "group", range(3, 4)),
        ("--trace-cores", ":2", "core", range(2)),
        ("--trace-cycles", "4200:", "cycle", range(4200, 10**9)),
    ],
)
def test_a_window_keeps_just_its_events_and_all_the_totals(
    capsys, tmp_path, flag, text, column, allowed
):
    whole, part = tmp_path / "whole", tmp_path / "part"
    command = ["run", TRANSPOSE, "--machine", "hopper", "--no-check", "--trace"]
    assert run_command(capsys, *command, whole).status == 0
    assert run_command(capsys, *command, part, flag, text).status == 0
    everything = detail_of(whole)["issues"][column].tolist()
    kept = detail_of(part)["issues"][column].tolist()
    assert kept == [value for value in everything if value in allowed]
    assert 0 < len(kept) < len(everything)
    assert simtlab.load_trace(part) == simtlab.load_trace(whole)
    assert "Partial detail" in run_command(capsys, "view", part).out
    assert "Partial detail" not in run_command(capsys, "view", whole).out


def test_events_are_capped(capsys, tmp_path):
    run_command(
        capsys, "run", TRANSPOSE, "--no-check", "--trace", tmp_path / "t", "--trace-events", 100
    )
    assert len(detail_of(tmp_path / "t")["issues"]["pc"]) == 100
    assert "the first 100 events" in run_command(capsys, "view", tmp_path / "t").out


def test_a_large_machine_keeps_its_first_cores_unless_asked(tmp_path):
    record(tmp_path / "t", "transpose", "hopper", N=256)
    # 64 groups of 8 warps take a core each.
    assert set(detail_of(tmp_path / "t")["issues"]["core"]) == set(range(16))
    everywhere = {"window": simtlab.Window(cores=range(132))}
    record(tmp_path / "t", "transpose", "hopper", everywhere, N=256)
    assert len(set(detail_of(tmp_path / "t")["issues"]["core"])) == 64


def test_an_empty_window_can_be_viewed(capsys, tmp_path):
    record(tmp_path / "t", "transpose", switches={"window": simtlab.Window(groups=range(99, 100))})
    status, out, _ = run_command(capsys, "view", tmp_path / "t")
    assert status == 0
    assert "no events fell within the window" in out
    assert "32 passes where 1 would do" in out


@pytest.mark.parametrize(
    "window",
    [
        range(4),
        simtlab.Window(groups=(0, 4)),
        simtlab.Window(groups=range(0, 8, 2)),
        simtlab.Window(cycles=range(5, 5)),
        simtlab.Window(cores=range(-1, 2)),
        simtlab.Window(max_events=0),
        simtlab.Window(max_events=1_000_001),
    ],
)
def test_a_bad_window_is_refused(window):
    with pytest.raises(simtlab.LaunchError, match="window"):
        record(None, "collatz", switches={"window": window})


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--trace-groups", "4:2"], "a range such as 4:8"),
        (["--trace-cycles", "1-9"], "a range such as 4:8"),
        (["--trace-groups", "1"], "add --trace FILE"),
    ],
)
def test_a_bad_flag_is_refused(capsys, words, cause):
    status, _, err = run_command(capsys, "run", TRANSPOSE, *words)
    assert status == 2
    assert cause in err

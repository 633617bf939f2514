import re

import numpy as np
import pytest

import simtlab
from tests.support.command_line import run_command
from tests.support.launch_files import write_launch, write_transpose


@pytest.fixture
def transpose(tmp_path):
    return write_transpose(tmp_path)


def test_a_clean_run_shows_results_cycles_and_conflicts(capsys, transpose):
    status, out, _ = run_command(capsys, "run", transpose, "--machine", "hopper")
    assert status == 0
    assert "out: 4,096 of 4,096 match exactly" in out
    assert re.search(r"Cycles +[\d,]+ modelled cycles, not time on hardware", out)
    assert simtlab.load_machine("hopper").caveat in out
    # Each of 128 warps reads a column, from one bank, in 32 passes where 1 would do.
    assert re.search(r" 3,968 +10 +out\[\(left \+ y\) \* n \+ top \+ x\] = tile\[x\]\[y\];", out)
    assert re.search(r"Bound by +\w+: ", out)


def test_a_bug_shows_its_line_and_the_first_mismatches(capsys, transpose):
    status, out, _ = run_command(capsys, "run", transpose, "-D", "SYNC=0", "--no-timing")
    assert status == 1
    assert re.search(r"transpose\.cl:(6|10):\d+: data-race: ", out)
    lines = out.splitlines()
    shown = next(index for index, line in enumerate(lines) if line.startswith("   10 | "))
    assert lines[shown][lines[shown + 1].index("^") :].startswith("tile[x][y]")
    assert len(re.findall(r"out\[\d+\]\[\d+\] is .*, expected ", out)) == 5
    assert "fix:" in out
    assert "Cycles" not in out


def test_json_has_the_fields_of_the_result(capsys, transpose):
    flags = ["--set", "lanes=16", "--set", "cores=1", "--param", "TILE=8", "-DSYNC=0"]
    outcome = run_command(capsys, "run", transpose, "--json", *flags)
    machine = simtlab.load_machine("vortex", lanes=16, cores=1)
    result = simtlab.load_launch(transpose, machine=machine, options="-D TILE=8 -D SYNC=0").run()
    data = outcome.json
    assert (outcome.status, data["passed"], data["launches"]) == (1, False, [])
    assert (data["cycles"], data["counters"]) == (result.cycles, result.counters)
    assert data["counters"]["barriers"] == 0
    assert [line["cycles"] for line in data["lines"]] == [line.cycles for line in result.lines]
    fields = {"kind", "file", "line", "column", "message", "count", "work_item", "related"}
    assert fields <= data["findings"][0].keys()


def test_json_stays_valid_with_warnings_printf_and_nan(capsys, tmp_path):
    (tmp_path / "k.cl").write_text(
        '#warning careful\nkernel void k(global float *a) { printf("hi\\n"); a[0] = NAN; }'
    )
    (tmp_path / "k.sim").write_text("k.cl k 1 1 1 1 1 1 <size=8 fill=2 dump>")
    outcome = run_command(capsys, "run", tmp_path / "k.sim", "--json", "--no-timing")
    assert outcome.json["dumps"] == {"a": ["nan", 2]}
    assert (outcome.json["output"], outcome.json["cycles"]) == ("hi\n", None)
    assert "careful" in outcome.err
    assert "  a[0] = nan\n  a[1] = 2\n" in run_command(capsys, "run", tmp_path / "k.sim").out


def test_users_text_stays_text(capsys, tmp_path):
    code = "kernel void copy(global int *a) { a[9] = 1; /* \x1b]0;x */ }"
    args = [{"name": "a", "dtype": "int", "count": 1}]
    path = write_launch(tmp_path, code, args=args, about="[bold]:smile:\x1b[31m")
    out = run_command(capsys, "run", path).out
    assert "\x1b" not in out
    assert r"[bold]:smile:\x1b[31m" in out


def test_printf_reaches_a_pipe_byte_for_byte_and_a_trace_in_part(
    capsysbinary, tmp_path, monkeypatch
):
    monkeypatch.setattr("simtlab.result.MOST_TRACED_OUTPUT", 6)
    code = """kernel void copy(global int *in, global int *out) {
        for (int byte = 0; byte < 256; byte++) printf("%c", (byte + 'a') % 256);
    }"""
    words = ("run", write_launch(tmp_path, code, **{"global": 1}), "--trace", tmp_path / "t")
    out = run_command(capsysbinary, *words).out
    assert out.startswith(bytes((byte + ord("a")) % 256 for byte in range(256)) + b"\n\ncopy: ")
    assert simtlab.load_trace(tmp_path / "t").output.startswith("abcdef\n[The trace holds no more")


def test_printf_cannot_control_a_terminal(capsys, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    code = 'kernel void copy(global int *in, global int *out) { printf("\\x1b[2J\xe9\\xff"); }'
    out = run_command(capsys, "run", write_launch(tmp_path, code, **{"global": 1})).out
    assert out.startswith("\\x1b[2J\xe9\\xff\n")


@pytest.mark.parametrize(
    ("flags", "status"),
    [([], 0), (["--same-value-races"], 1), (["--seed", "3"], 0), (["--max-steps", "1"], 1)],
)
def test_switches(capsys, tmp_path, flags, status):
    code = """kernel void copy(global int *in, global int *out) {
        for (int i = 0; i < in[0]; i++) out[0] = 1;
    }"""
    assert run_command(capsys, "run", write_launch(tmp_path, code), *flags).status == status


def test_out_never_replaces_an_input(capsys, transpose):
    status, _, err = run_command(capsys, "run", transpose, "--out", transpose.parent)
    assert (status, "is an input" in err) == (2, True)


def test_a_trace_never_replaces_the_profile(capsys, transpose):
    profile = transpose.with_name("mine.toml")
    profile.write_text('base = "hopper"')
    status, _, err = run_command(capsys, "run", transpose, "--machine", profile, "--trace", profile)
    assert (status, "is an input" in err, profile.read_text()) == (2, True, 'base = "hopper"')


@pytest.mark.parametrize("flag", ["--trace", "--out"])
def test_a_write_protected_output_is_refused_before_the_run(capsys, tmp_path, flag):
    path = write_launch(tmp_path)
    kept = tmp_path / ("out.npy" if flag == "--out" else "t.trace")
    words = ("run", path, flag, tmp_path if flag == "--out" else kept)
    assert run_command(capsys, *words).status == 0
    kept.chmod(0o444)
    before = kept.stat().st_ino
    status, out, err = run_command(capsys, *words)
    assert (status, out, "write-protected" in err, kept.stat().st_ino) == (2, "", True, before)


def test_a_trace_that_cannot_be_written_costs_no_results(capsys, transpose, tmp_path):
    words = ("run", transpose, "--trace", "/dev/full", "--out", tmp_path / "saved")
    status, out, err = run_command(capsys, *words)
    assert (status, "No space left" in err, "4,096 of 4,096 match" in out) == (2, True, True)
    assert np.array_equal(np.load(tmp_path / "saved/out.npy"), np.load(tmp_path / "in.npy").T)


def test_an_internal_error_has_a_status_of_its_own(capsys, transpose, monkeypatch):
    monkeypatch.setattr("simtlab.result.simulate", lambda *_: 1 / 0)
    status, _, err = run_command(capsys, "run", transpose)
    assert (status, "ZeroDivisionError" in err, "internal error" in err) == (3, True, True)


@pytest.mark.parametrize("dtype", ["float64", "int32", "uint8"])
def test_an_array_of_another_type_is_refused_and_the_fix_works(
    capsys, tmp_path, monkeypatch, dtype
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.cl").write_text("kernel void k(global float *a) { a[1] *= 2; }")
    words = ("run", "k.cl", "--global", "1", "--out", "out", "--arg")
    assert run_command(capsys, *words, "a=@a.npy").err.endswith("there is no file 'a.npy'\n")
    np.save("a.npy", np.float32([1, 3]).view(dtype))
    status, _, err = run_command(capsys, *words, "a=@a.npy")
    assert (status, f"holds {dtype}" in err, ".astype(np.float32)" in err) == (2, True, True)
    assert run_command(capsys, *words, re.search("write '(.*)'", err)[1]).status == 0
    assert np.load("out/a.npy").view(np.float32).tolist() == [1, 6]


def test_a_grid_of_blocks_on_the_command_line(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.cl").write_text(
        "kernel void k(global int *a) { atomic_inc(&a[get_group_id(0)]); }"
    )
    words = ("run", "k.cl", "--arg", "a=zeros:4", "--out", ".", "--grid", "3")
    assert run_command(capsys, *words, "--block", "4,2").status == 0
    assert np.load("a.npy").tolist() == [8, 8, 8, 0]
    assert "both --grid and --block" in run_command(capsys, *words, "--local", "4").err


def test_cycles_that_a_step_limit_cut_short_say_so(capsys, transpose):
    assert "until the step limit" in run_command(capsys, "run", transpose, "--max-steps", "3").out


def test_a_kernel_without_a_launch_file(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers" / "pair.h").write_text("typedef struct { char a; int b; } Pair;")
    (tmp_path / "k.cl").write_text("""#include <pair.h>
    kernel void k(global short *in, global int *listed, global int *steps, global float2 *out,
                  local int *scratch, float2 v, float gain, Pair pair, global int *absent) {
        int i = get_global_id(0);
        scratch[get_local_id(0)] = in[i] + listed[i] + steps[i] + pair.b + (absent != 0);
        out[i] = v + gain * scratch[get_local_id(0)];
    }""")
    np.save("in.npy", np.int16([1, 2, 3, 4]))
    args = "in=@in.npy listed=10,20,30,40 steps=iota:N out=zeros:N scratch=local:8 v=0,-1"
    args += " gain=0.5f pair={value={a=0,b=100}} absent=null"
    flags = [word for arg in args.split() for word in ("--arg", arg)]
    common = ["k.cl", "-I", "headers", "-D", "N=4", "--global", "N", "--local", "2"]
    assert run_command(capsys, "run", *common, *flags, "--out", "new/folder").status == 0
    halves = np.array([111, 123, 135, 147]) / 2
    assert np.load("new/folder/out.npy").tolist() == np.c_[halves, halves - 1].ravel().tolist()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("k.cl", "add --global SIZE --arg in=zeros:COUNT --arg out=zeros:COUNT"),
        ("k.cl --global 4 --arg in=5 --arg out=null", "--arg in: must be @FILE.npy or zeros:COUNT"),
        ("k.cl --global 4 --arg inn=5", "has no 'inn'; did you mean 'in'?"),
        ("k.cl --global 4,x --arg in=null --arg out=null", "--global: cannot work out 'x'"),
        ("k.cl --kernel cpy", "did you mean 'copy'?"),
        ("k.json --global 8", "--global goes with a .cl file"),
        ("k.json --set lanes", "expected NAME=VALUE"),
        ("k.json --set lanes=0", "lanes must be a whole number from 1 to 64"),
        ("k.json --max-steps 0", "expected a positive number"),
        ("k.json --set name_or_path=1", "there is no key 'name_or_path'"),
        ("k.json --param N=1", "there is no parameter 'N' to set"),
        ("k.json -D copy=1", "k.cl:2:"),
        ("absent.toml", "absent.toml: cannot read: No such file"),
        ("no_such_example", "`simtlab examples` lists"),
        (".", "is a folder"),
    ],
)
def test_bad_input(capsys, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(write_launch(tmp_path).parent)
    status, out, err = run_command(capsys, "run", *words.split(), "--json")
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(
    "flags", ["--out k.cl", "--out k.cl/in", "--out taken", "--trace absent/t", "--trace taken"]
)
def test_an_unwritable_output_is_refused_before_the_run(capsys, tmp_path, monkeypatch, flags):
    monkeypatch.chdir(write_launch(tmp_path).parent)
    (tmp_path / "taken" / "out.npy").mkdir(parents=True)
    monkeypatch.setattr("simtlab.result.simulate", lambda *_, **__: pytest.fail("it ran"))
    status, _, err = run_command(capsys, "run", "k.json", *flags.split())
    assert status == 2
    assert flags in err


def test_silenced_findings_are_counted_and_strict_reports_them(capsys, tmp_path):
    code = """kernel void copy(global int *in, global int *out) {
        out[0] = get_global_id(0);  // simtlab: ignore data-race
    }"""
    path = write_launch(tmp_path, code)
    status, out, _ = run_command(capsys, "run", path)
    assert (status, "Silenced  1 data-race" in out) == (0, True)
    assert [
        each["line"] for each in run_command(capsys, "run", path, "--json").json["silenced"]
    ] == [2]
    status, out, _ = run_command(capsys, "run", path, "--strict")
    assert (status, "Silenced" in out, "k.cl:2:9: data-race" in out) == (1, False, True)
    assert run_command(capsys, "run", path, "--strict", "--no-check").status == 2

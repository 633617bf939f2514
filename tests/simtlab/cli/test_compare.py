import re

import numpy as np

import simtlab
from tests.support.command_line import run_command
from tests.support.traces import record

TWO_KERNELS = """
kernel void strided(global int *out) {
    int i = get_global_id(0);
    out[i * 16] = i;
}

kernel void dense(global int *out) {
    int i = get_global_id(0);
    out[i] = i;
}
"""


def cycles_of(result, number):
    return sum(next(line for line in result.lines if line.line == number).cycles.values())


def test_padding_shows_on_its_line(capsys, tmp_path):
    machine = simtlab.load_machine("hopper", cores=1)
    before = record(tmp_path / "a", "transpose", machine)
    after = record(tmp_path / "b", "transpose", machine, PAD=1)
    status, out, _ = run_command(capsys, "compare", tmp_path / "a", tmp_path / "b")
    assert status == 0
    assert re.search(rf"Before +{before.cycles:,} cycles: a, transpose on hopper", out)
    assert f"{before.cycles / after.cycles:.2f}\N{MULTIPLICATION SIGN} fewer modelled cycles" in out
    old, new = cycles_of(before, 14), cycles_of(after, 14)
    assert re.search(rf"{old:,} +{new:,} +{new - old:,} +15,872 -> 0 +14 +out\[", out)
    assert "as many" in run_command(capsys, "compare", tmp_path / "b", tmp_path / "a").out
    assert "The same number" in run_command(capsys, "compare", tmp_path / "a", tmp_path / "a").out


def test_two_kernels_of_one_file_are_paired(capsys, tmp_path):
    program, out = simtlab.compile(TWO_KERNELS), np.zeros(1024, np.int32)
    before, after = (
        program.run(name, 64, 32, [out], check=False, trace=tmp_path / name)
        for name in ("strided", "dense")
    )
    text = run_command(capsys, "compare", tmp_path / "strided", tmp_path / "dense").out
    old, new = cycles_of(before, 4), cycles_of(after, 9)
    assert re.search(rf"{old:,} +{new:,} .* 4 +- out\[i \* 16\] = i;\n +9 +\+ out\[i\] = i;", text)
    assert re.search(r" 8 +int i = get_global_id", text)


def test_an_edited_line_faces_its_new_version(capsys, tmp_path):
    edited = TWO_KERNELS.replace("out[i] = i;", "barrier(CLK_LOCAL_MEM_FENCE);\nout[i] = 2 * i;")
    for name, source in (("a", TWO_KERNELS), ("b", edited)):
        program, out = simtlab.compile(source), np.zeros(64, np.int32)
        program.run("dense", 64, 32, [out], check=False, trace=tmp_path / name)
    text = run_command(capsys, "compare", tmp_path / "a", tmp_path / "b").out
    assert re.search(r" 9 +- out\[i\] = i;\n +10 +\+ out\[i\] = 2 \* i;", text)


def test_a_changed_machine_is_named(capsys, tmp_path):
    record(tmp_path / "a", "collatz", "vortex")
    record(tmp_path / "b", "collatz", simtlab.load_machine("vortex", cores=2))
    record(tmp_path / "c", "collatz", "hopper")
    assert "cores 4 -> 2" in run_command(capsys, "compare", tmp_path / "a", tmp_path / "b").out
    assert "machines differ" in run_command(capsys, "compare", tmp_path / "a", tmp_path / "c").out


def test_changed_options_and_sizes_are_named(capsys, tmp_path):
    for name, options, size in (("a", "-DN=1 -D M=3", 64), ("b", "-D M=3 -DN=2 -w", 32)):
        program, out = simtlab.compile(TWO_KERNELS, options), np.zeros(64, np.int32)
        program.run("dense", size, 32, [out], check=False, trace=tmp_path / name)
    out = run_command(capsys, "compare", tmp_path / "a", tmp_path / "b").out
    assert "Options   -D N=1 -> -D N=2\n" in out
    assert "Sizes     64 work-items in groups of 32 -> 32 work-items in groups of 32\n" in out


def test_an_untimed_trace_is_refused(capsys, tmp_path):
    record(tmp_path / "a", "collatz")
    record(tmp_path / "b", "collatz", switches={"timing": False})
    status, _, err = run_command(capsys, "compare", tmp_path / "a", tmp_path / "b")
    assert status == 2
    assert f"{tmp_path / 'b'}: this run was not timed" in err

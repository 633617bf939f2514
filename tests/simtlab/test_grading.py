"""The autograder in the manual, on solutions good and bad."""

import re
from pathlib import Path

import pytest

import simtlab
from simtlab.examples import find_example
from tests.support.command_line import run_command

PAGE = (Path(__file__).parents[2] / "docs/grading.md").read_text()
TILED = """kernel void transpose(global const float *in, global float *out, int n) {
    local float tile[32][33];
    int x = get_local_id(0), left = get_group_id(0) * 32, top = get_group_id(1) * 32;
    for (int y = get_local_id(1); y < 32; y += 8) tile[y][x] = in[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int y = get_local_id(1); y < 32; y += 8) out[(left + y) * n + top + x] = tile[x][y];
}"""
TESTS = ("test_it_is_right", "test_it_has_no_bank_conflicts", "test_it_is_fast")
SOLUTIONS = {
    "good": (TILED, TESTS),
    "slow": (TILED.replace("[33]", "[32]"), TESTS[:1]),
    "wrong": (TILED.replace("tile[x][y]", "tile[y][x]"), ()),
    "endless": (TILED.replace("y += 8) out", "y += 0) out"), ()),
    "hiding a bug": (TILED.replace("FENCE);", "FENCE); out[-1] = 0;  // simtlab: ignore"), ()),
    "overflowing": (TILED.replace("FENCE);", "FENCE); tile[x][32] = n * INT_MAX;"), ()),
}


@pytest.mark.parametrize("name", SOLUTIONS)
def test_the_autograder(name, tmp_path, monkeypatch):
    source, earned = SOLUTIONS[name]
    monkeypatch.chdir(tmp_path)
    Path("transpose.cl").write_text(source)
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], grader := {})

    def passes(test):
        try:
            grader[test](*[96] * (test == TESTS[0]))
        except AssertionError:
            return False
        return True

    assert tuple(filter(passes, TESTS)) == earned


def test_a_limit_on_cycles_is_exact_and_never_ignored(capsys):
    path = find_example("transpose_conflicts")
    cycles = simtlab.load_launch(path).run().cycles
    assert run_command(capsys, "run", path, "--max-cycles", cycles).status == 0
    status, out, _ = run_command(capsys, "run", path, "--max-cycles", cycles - 1)
    assert (status, "cycle-limit" in out, "Cut short" in out) == (1, True, True)
    assert run_command(capsys, "run", path, "--max-cycles", 5, "--no-timing").status == 2
    with pytest.raises(simtlab.LaunchError, match="limit on cycles"):
        simtlab.load_launch(path).run(timing="sampled", max_cycles=cycles)

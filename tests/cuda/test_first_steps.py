"""The student's page does what it says, and its program works with every tool."""

import re

from tests.support.command_line import run_command
from tests.support.cuda import FIRST_PROGRAM, FIRST_STEPS, require_cuda, run_source

require_cuda()

FIXED = FIRST_PROGRAM.replace("+ x];\n", "+ x];\n    __syncthreads();\n")


def test_the_bug_is_found_and_its_capture_replays(tmp_path, capsys):
    run = run_source(FIRST_PROGRAM, tmp_path, "--capture", tmp_path, flags=["--use_fast_math"])
    promised = re.search(r"(?s)data-race: .*? times\)", FIRST_STEPS)[0]
    assert " ".join(promised.split()) in run.err
    replay = run_command(capsys, "run", tmp_path / "0001-transpose/transpose.json", "--no-timing")
    assert replay.status == 1
    assert "data-race" in replay.out


def test_the_advice_gives_the_speed_up(tmp_path, capsys):
    before = run_source(FIXED, tmp_path, "--trace", tmp_path)
    assert before[:2] == (0, "out[0][1] = 512\n")
    shown = run_command(capsys, "view", tmp_path / "0001-transpose.trace").out
    assert re.search(r"(?m)^`tile.*", FIRST_STEPS)[0] in " ".join(shown.split())
    after = run_source(FIXED.replace("[TILE];", "[TILE + 1];"), tmp_path, "--timing")
    assert after.outcomes[0].timing.cycles < 0.8 * before.outcomes[0].timing.cycles

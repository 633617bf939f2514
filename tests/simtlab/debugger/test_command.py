"""`simtlab debug` as a user meets it: the hunt in the docs, scripts, and a terminal."""

import os
import pty
import re
import select
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import simtlab

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/debugger.md").read_text()
DEBUG = [sys.executable, "-m", "simtlab", "debug"]


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(autouse=True)
def example(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "kernels/debugging", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def debug(script, *words):
    return subprocess.run([*DEBUG, *words], input=script, capture_output=True)


def test_the_hunt_in_the_docs():
    transcript = "".join(blocks("text"))
    script = "\n".join(re.findall(r"^\(simtlab\) (.*)", transcript, re.MULTILINE))
    finished = debug(script.encode(), "smooth_buggy.toml")
    assert finished.stdout.decode().endswith(transcript)
    assert finished.returncode == 1

    exec(*blocks("python"), {"simtlab": simtlab})

    wrong, right = (line[1:] for line in blocks("diff")[0].splitlines())
    Path("smooth.cl").write_text(Path("smooth.cl").read_text().replace(wrong, right))
    result = simtlab.load_launch("smooth_buggy.toml").run()
    assert result.findings == []
    expected = np.convolve(np.pad(np.arange(16), 1, mode="edge"), [1, 1, 1], mode="valid")
    np.testing.assert_array_equal(result.buffers["out"], expected)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_script_goes_on_after_a_mistake(encoding):
    script = "# Look early\r\nbreak 16\r\nprnt i\r\nrun\r\nprint n + 1\r\nquit\r\ncontinue"
    finished = debug(script.encode(encoding), "smooth_buggy.toml")
    assert b"did you mean print?" in finished.stdout
    assert finished.stdout.endswith(b"n + 1 = 17\n(simtlab) quit\n")
    assert finished.returncode == 0


def test_going_back_into_an_earlier_launch():
    Path("two.cl").write_text("""kernel void fill(global int *a) {
        a[get_global_id(0)] = 5 * get_global_id(0);
    }
    kernel void shift(global const int *a, global int *b) {
        int i = get_global_id(0);
        b[i] = a[(i + 1) % 8];
    }""")
    Path("two.toml").write_text("""source = "two.cl"
    buffers.a = { dtype = "int32", count = 8, uninitialized = true }
    buffers.b = { dtype = "int32", count = 8 }
    [[launches]]
    kernel = "fill"
    global = [8]
    args = [{ name = "a", buffer = "a" }]
    [[launches]]
    kernel = "shift"
    global = [8]
    args = [{ name = "a", buffer = "a" }, { name = "b", buffer = "b" }]
    """)
    debugger = simtlab.load_launch("two.toml").debug()
    debugger.execute("break 6 if i == 2\nrun")
    assert "Nothing has written b[0]" in debugger.execute("who-wrote b[0]")
    assert "a[3] = 15 was last written by work-item 3 in fill" in debugger.execute("who-wrote a[3]")
    assert debugger.evaluate("a[3]") is None
    assert "no findings" in debugger.execute("continue 2")
    assert debugger.evaluate("b[0]@8") == [5, 10, 15, 20, 25, 30, 35, 0]


def test_on_a_terminal_ctrl_c_returns_to_the_prompt_and_tab_completes():
    loop = "while (ticks_left) ticks_left |= 1;"
    Path("spin.cl").write_text(f'kernel void k(int ticks_left) {{\n printf("off\\n");\n {loop}\n}}')
    ours, theirs = pty.openpty()
    words = ["spin.cl", "--global", "1", "--arg", "ticks_left=1", "--max-steps", "none"]
    environment = os.environ | {"TERM": "dumb"}
    process = subprocess.Popen(
        [*DEBUG, *words], stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    )

    def read_until(text, *, interrupting=False):
        seen = b""
        for _ in range(1200):
            if select.select([ours], [], [], 0.1)[0]:
                seen += os.read(ours, 4096)
            elif interrupting:
                process.send_signal(signal.SIGINT)
            if text in seen:
                return
        raise AssertionError(seen)

    try:
        read_until(b"(simtlab) ")
        os.write(ours, b"next 2\n")
        read_until(b"off\r\n")
        os.write(ours, b"continue\n")
        read_until(b"Interrupted: work-item 0 in k at spin.cl:3", interrupting=True)
        os.write(ours, b"prin\t 1+ticks_l\t\nquit\n")
        read_until(b"$1: 1+ticks_left = 2")
        assert process.wait(60) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)

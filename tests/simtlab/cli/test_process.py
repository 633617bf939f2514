"""What only a real process shows: signals, pipes, terminals and encodings."""

import os
import pty
import select
import signal
import subprocess
import sys
import time

import simtlab
from tests.support.command_line import SIMTLAB
from tests.support.launch_files import write_launch

ENDLESS = """kernel void copy(global int *in, global int *out) {
    while (in[0]) atomic_inc(out);
}"""


def read_until(terminal, word):
    seen, deadline = b"", time.monotonic() + 300
    while word not in seen:
        assert select.select([terminal], [], [], 300)[0] and time.monotonic() < deadline, seen
        seen += os.read(terminal, 4096)
    return seen


def test_progress_shows_on_a_terminal_and_ctrl_c_says_where_the_warps_were(tmp_path):
    flags = ["--max-steps", "none", "--no-check", "--no-timing", "--json"]
    terminal, its_end = pty.openpty()
    with subprocess.Popen(
        [*SIMTLAB, "run", write_launch(tmp_path, ENDLESS), *flags],
        stdout=subprocess.PIPE,
        stderr=its_end,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            read_until(terminal, b"copy: 0/1 groups")
            process.send_signal(signal.SIGINT)
            assert b"interrupted kernel 'copy'" in read_until(terminal, b"k.cl:2")
            assert (process.communicate(timeout=60)[0], process.returncode) == (b"", 130)
        finally:
            process.kill()
            os.close(terminal)
            os.close(its_end)


def test_a_long_timed_run_shows_the_time_left_and_suggests_a_sample(tmp_path):
    source = tmp_path / "k.cl"
    source.write_text("kernel void k(int n, global int *a) { while (n--) a[0] += 0; }")
    launch = ["--global", f"{1 << 30}", "--local", "256", "--arg", "n=200", "--arg", "a=zeros:1"]
    terminal, its_end = pty.openpty()
    command = [*SIMTLAB, "run", source, *launch, "--no-check"]
    with subprocess.Popen(command, stderr=its_end, env=os.environ | {"TERM": "xterm"}) as process:
        try:
            assert b"k: about " in read_until(terminal, b" left, try --sample")
        finally:
            process.kill()
            os.close(terminal)
            os.close(its_end)


def test_a_closed_pipe_is_quiet():
    reading, writing = os.pipe()
    os.close(reading)
    for words in (["machines"], ["machines", "--json"]):
        done = subprocess.run([*SIMTLAB, *words], stdout=writing, stderr=subprocess.PIPE)
        assert (done.returncode, done.stderr) == (141, b"")
    os.close(writing)


def test_an_ascii_terminal_gets_ascii_and_nothing_unused_is_imported(tmp_path):
    path = write_launch(tmp_path, about="caf\xe9", expect={"buffers": {"out": [5, 6, 7, 8]}})
    simtlab.load_launch(path).run()  # So that the other process has nothing to compile
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *SIMTLAB[1:], "run", path],
        capture_output=True,
        encoding="ascii",
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        check=True,
    )
    assert "ok out: 4 of 4 match" in done.stdout
    assert "\\u" not in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "rich.console" in imported
    assert not imported & {"numba", "distributed", "rich.table", "pygments", "simtlab.sweeps"}

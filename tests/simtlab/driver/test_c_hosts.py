"""C hosts: what they are told, and what the user is told however they end."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import simtlab
from simtlab.driver.hosting import run_host
from tests.support.hosts import EXEC, build_c_host, launches_in, run_exec
from tests.support.outside import program_path


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    return build_c_host("lifetimes", tmp_path_factory.mktemp("a host"))


def test_clinfo_meets_no_error():
    done = run_exec("--machine", "myriad", "--set", "cores=12", "--", program_path("clinfo"))
    assert done.returncode == 0
    assert done.stderr == "simtlab: 0 launches on myriad, no findings\n"
    assert not re.search(r": error -?\d+|size mismatch", done.stdout)
    facts = dict(re.findall(r"(?m)^ *(\S.*?)  +(\S.*)$", done.stdout))
    assert facts["Number of platforms"] == facts["Number of devices"] == "1"
    assert facts["Platform Name"] == facts["Device Vendor"] == "simtlab"
    assert facts["Device Type"] == "GPU"
    assert facts["Max compute units"] == "12"
    assert facts["Address bits"].startswith("32")


def test_mistakes_get_the_specifications_codes_and_an_explanation(tmp_path):
    done = run_exec("--no-check", "--", build_c_host("mistakes", tmp_path))
    assert (done.stdout, done.returncode) == ("done\n", 0)
    for words in (
        "clEnqueueReadBuffer gave CL_INVALID_VALUE: bytes 1,000 to 1,024 reach outside a buffer",
        "command_queue is a cl_context, not a cl_command_queue",
        "argument 1 (int n) of kernel 'k' takes 4 bytes, not 8",
        "argument 0 (int* p) of kernel 'k' has been released",
        "the global size 10 is not a multiple of the local size 4",
        "the host uses a cl_mem buffer that it has released, as buffer",
        "has 4,097 bytes of arguments, and CL_DEVICE_MAX_PARAMETER_SIZE is 4,096",
        "are not all memory that the host may use",
        "kernel void k() { undeclared = 1; }",
    ):
        assert words in done.stderr
    assert "Traceback" not in done.stderr


def test_threads_a_fork_and_calls_after_main(host):
    done = run_exec("--", host, "threads", "callbacks", "atexit")
    assert (done.stdout, done.returncode) == ("", 0)
    assert launches_in(done.stderr) == {"add": 8 * 5 + 1 + 5}
    done = run_exec("--", host, "fork")
    assert (done.stdout, done.returncode) == ("", 0)
    assert launches_in(done.stderr) == {"add": 1 + 5 + 5}


def test_printf_keeps_its_place_in_the_hosts_output(host, tmp_path):
    done = run_exec("--", "sh", "-c", '"$0" print greet bytes print > out', host, cwd=tmp_path)
    assert done.stdout == ""
    assert (tmp_path / "out").read_bytes() == b"host\nkernel 42\n\xff\xe9\0!host\n"


def test_a_repeated_finding_is_shown_once_and_counted(host):
    done = run_exec("--", host, "add", "overrun")
    assert done.returncode == 1
    assert done.stderr.count("data[get_global_id(0)] += amount;") == 1
    assert "in launch 6, of kernel 'add'" in done.stderr
    assert re.search(r"out-of-bounds at \w+\.cl:2 \(in 50 launches\)", done.stderr)
    copy = Path(re.search(r"(?m)^(/\S+):2:\d+: out-of-bounds", done.stderr)[1])
    assert "+= amount" in copy.read_text().splitlines()[1]
    assert "while (times--) OK(clEnqueueNDRangeKernel" in done.stderr


def test_a_finding_names_the_file_that_the_text_came_from(host, tmp_path):
    (tmp_path / "kernels").mkdir()
    (tmp_path / "kernels/spin.cl").write_text("kernel void spin() {}")
    (tmp_path / "kernels/add.cl").write_bytes(
        b"\r\nkernel void add(global int *data, int amount) {\r\n"
        b"    data[get_global_id(0)] += amount;\r\n}\r\n"
    )
    done = run_exec("--", host, "overrun", cwd=tmp_path)
    assert re.search(r"(?m)^kernels/add.cl:3:\d+: out-of-bounds", done.stderr)


@pytest.mark.parametrize(
    ("options", "ending", "status"),
    [(["--keep-status"], "0", 0), ([], "7", 7), ([], "kill", 128 + signal.SIGKILL)],
)
def test_the_summary_and_status_however_the_host_ends(host, options, ending, status):
    done = run_exec(*options, "--", host, "overrun", ending)
    assert done.returncode == status
    assert "50 launches on vortex, 1 finding" in done.stderr


def test_an_endless_kernel_meets_the_step_limit(host):
    done = run_exec("--max-steps", "1000", "--", host, "spin")
    assert done.returncode == 1
    assert re.search(r"step-limit at \w+\.cl:5", done.stderr)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_an_endless_kernel_and_the_host(host, number):
    command = [*EXEC, "--max-steps", "none", "--", host, "greet", "spin"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as session:
        assert session.stdout.readline() == "kernel 42\n"
        with pytest.raises(subprocess.TimeoutExpired):
            session.wait(1)
        session.send_signal(number)
        _, said = session.communicate(timeout=120)
    assert session.returncode == 128 + number
    assert launches_in(said)["greet"] == 1
    assert "Traceback" not in said


def test_a_captured_launch_shows_the_same_finding(host, tmp_path):
    run_exec("--capture", tmp_path, "--", host, "add", "overrun")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0001-add", "0006-add"]
    assert simtlab.load_launch(tmp_path / "0001-add/add.json").run(timing=False).passed
    result = simtlab.load_launch(tmp_path / "0006-add/add.json").run(timing=False)
    assert {(each.kind, each.line) for each in result.findings} == {("out-of-bounds", 2)}
    assert result.buffers["data"].tolist() == list(range(1, 65))


def test_the_debugger_stops_at_a_finding_and_the_host_goes_on(host):
    done = run_exec(
        "--debug",
        "--",
        host,
        "overrun",
        "add",
        input="print amount + 41\ncontinue\n",
        start_new_session=True,
    )
    assert re.search(r"= 42\b", done.stderr)
    assert (done.stdout, launches_in(done.stderr)) == ("", {"add": 55})


def test_a_second_capture_keeps_what_the_user_has_edited(host, tmp_path):
    run_exec("--capture", tmp_path, "--", host, "greet", "add")
    source = tmp_path / "0002-add/program_1.cl"
    source.write_text(edited := source.read_text() + "// My fix\n")
    done = run_exec("--capture", tmp_path, "--", host, "greet", "add")
    assert source.read_text() == edited
    assert {path.name for path in tmp_path.iterdir()} == {"0001-greet", "0002-add", "0002-add.2"}
    assert "has files that were edited" in done.stderr


def test_a_chosen_launch_is_captured_and_traced(host, tmp_path):
    saving = ["--capture", tmp_path, "--trace", tmp_path, "--launch", "add:3", "--launch", "typo"]
    done = run_exec(*saving, "--", host, "greet", "add")
    assert done.returncode == 1
    assert "No launch matched --launch typo." in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0004-add", "0004-add.trace"]
    assert json.loads((tmp_path / "0004-add/add.json").read_text())["global"] == [64]
    assert np.load(tmp_path / "0004-add/data.npy").tolist() == list(range(8, 72))
    replayed = simtlab.load_launch(tmp_path / "0004-add/add.json").run()
    assert simtlab.load_trace(tmp_path / "0004-add.trace").cycles == replayed.cycles


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "name the host program"),
        (["--", "no-such-program"], "cannot run 'no-such-program'"),
        (["--launch", "3", "--", "true"], "--launch chooses what"),
        (["--capture", os.devnull, "--", "true"], "cannot make this folder"),
    ],
)
def test_bad_command_lines(words, message):
    done = run_exec(*words)
    assert done.returncode == 2
    assert message in done.stderr


def test_a_host_that_never_reaches_simtlab_is_pointed_out():
    assert "No OpenCL or CUDA call arrived" in run_exec("--", "true").stderr


def test_a_fault_in_simtlab_never_looks_like_success(host):
    sabotage = (
        "import sys; from simtlab.cli import main; from simtlab.driver import journal;"
        "journal.simulate = None; sys.exit(main(sys.argv[1:]))"
    )
    command = [sys.executable, "-c", sabotage, "exec", "--", "sh", "-c", '"$0" add; true', host]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert "gave -5, not 0" in done.stdout
    assert "this is a bug in simtlab" in done.stderr
    assert done.returncode == 1


def test_other_systems_are_told_so(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(simtlab.Error, match="needs Linux"):
        run_host(["true"], None, {})

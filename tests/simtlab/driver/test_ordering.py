"""Hosts that lack a wait, each beside its corrected twin."""

import re
import sys

import pytest

from tests.support.hosts import HOSTS, build_c_host, run_exec
from tests.support.outside import program_path, shared_path

LINES = (HOSTS / "ordering.c").read_text().splitlines()
GUILTY_LINES = {
    match[1]: number
    for number, line in enumerate(LINES, 1)
    if (match := re.search(r"; /\* (\w+) \*/$", line))
}
EACH = 'for case in "$@"; do "$0" $case || echo $case failed; done'


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    program_path("addr2line")
    return build_c_host("ordering", tmp_path_factory.mktemp("host"))


def test_each_missing_wait_is_one_finding_on_the_hosts_line(host):
    done = run_exec("--", "sh", "-c", EACH, host, *GUILTY_LINES, "before_a_second_queue")
    assert (done.stdout, done.returncode) == ("", 1)
    found = re.findall(r"ordering\.c:(\d+):\d+: host-race", done.stderr)
    assert sorted(map(int, found)) == list(GUILTY_LINES.values())
    said = " ".join(done.stderr.split())
    assert "reads bytes 12 to 15 of a buffer, which kernel 'twice'" in said
    assert "warning: clEnqueueReadBuffer may race with kernel 'twice'" in said
    assert f"{len(found)} findings" in said


def test_the_twins_are_clean_and_results_arrive_when_the_host_waits(host):
    twins = [f"{name} fixed" for name in (*GUILTY_LINES, "before_a_second_queue")]
    done = run_exec("--", "sh", "-c", EACH, host, *twins, "deliveries")
    assert (done.stdout, done.returncode) == ("", 0), done.stderr
    assert "warning" not in done.stderr


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("host_two_queues_no_wait.py", [("host-race", "1")]),
        ("host_atomic_on_write_only.py", [("writeonly-read", "3")]),
        ("host_undefined_scratch.py 0", [("uninitialized", "4")]),
        ("host_undefined_scratch.py 1", []),
    ],
)
def test_the_shared_hosts(words, expected):
    script, *arguments = words.split()
    done = run_exec("--", sys.executable, shared_path(f"new_cases/{script}"), *arguments)
    found = re.findall(r"(?m)^\S+:(\d+):\d+: ([a-z-]+):", done.stderr)
    assert [(kind, line) for line, kind in found] == expected
    assert done.returncode == len(expected)

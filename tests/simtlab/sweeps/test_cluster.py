"""Sweeps on real Dask schedulers and worker processes, all on loopback."""

import contextlib
import importlib.util
import json
import shutil
import socket
import ssl

import distributed
import psutil
import pytest

import simtlab
from simtlab.sweeps.cluster import LocalWorkers, local_scheduler
from tests.support.command_line import run_command
from tests.support.launch_files import write_launch, write_transpose

SLOW = """kernel void copy(global const int *in, global int *out) {
    int sum = 0;
    for (int i = 0; i < TRIPS; i++) sum += in[i % 4];
    out[get_global_id(0)] = sum / (TRIPS / 4);
}"""


@pytest.fixture(scope="module", autouse=True)
def compiled(tmp_path_factory):
    """The simulator is compiled once here, and not by each worker."""
    simtlab.load_launch(write_launch(tmp_path_factory.mktemp("warm"))).run()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler with two workers, which nothing restarts."""
    with local_scheduler() as scheduler, distributed.Client(scheduler) as client:
        workers = LocalWorkers(scheduler.scheduler_address, 2, tmp_path_factory.mktemp("scratch"))
        with contextlib.closing(workers):
            client.wait_for_workers(2, timeout=120)
            yield client, workers


def journal_keys(path):
    return [json.loads(line)["key"] for line in path.read_text().splitlines()[1:]]


def test_the_command_ranks_checks_and_explains_each_point(capsys, tmp_path, cluster):
    path = write_transpose(tmp_path)
    words = ["sweep", path, "--machine", "hopper", "--set", "max_group_size=512,1024"]
    words += ["-D", "PAD=0,1,(", "-D", "SYNC=1,0", "--scheduler", cluster[0].scheduler.address]
    words += ["--journal", tmp_path / "journal"]
    outcome = run_command(capsys, *words, "--json", "--csv", tmp_path / "t.csv")
    points = {tuple(each["parameters"].values()): each for each in outcome.json}
    assert (outcome.status, len(points)) == (1, 12)
    assert "holds at most 512" in points[512, 0, 1]["error"]
    assert "transpose.cl:3:" in points[1024, "(", 1]["error"]
    assert points[1024, 1, 0]["error"] is None
    assert "data-race" in points[1024, 1, 0]["failure"]
    for pad, rank, conflicts in ((0, 2, 128 * 31), (1, 1, 0)):
        alone = simtlab.load_launch(path, machine="hopper", options=f"-D PAD={pad}").run()
        point = points[1024, pad, 1]
        assert (point["cycles"], point["counters"]) == (alone.cycles, alone.counters)
        assert point["occupancy"] == alone.occupancy
        assert (point["rank"], point["counters"]["bank_conflicts"]) == (rank, conflicts)
    assert (tmp_path / "t.csv").read_text().splitlines()[1].startswith("1,1024,1,1,")

    out = run_command(capsys, *words, "--html", tmp_path / "t.html").out
    assert "2 passed, 2 failed, 8 invalid. 8 came from the journal." in out
    assert out.index("data-race") < out.index("vs best") < out.index("Cycles are modelled")
    assert "cycles: <b>max_group_size=1024, PAD=1, SYNC=1</b>" in (tmp_path / "t.html").read_text()


def test_a_cut_that_the_file_expects_passes_but_never_wins(capsys, tmp_path, cluster):
    path = write_launch(tmp_path, SLOW, max_steps=50, expect={"findings": [{"kind": "step-limit"}]})
    words = ["sweep", path, "-D", "TRIPS=400", "--scheduler", cluster[0].scheduler.address]
    words += ["--journal", tmp_path / "journal"]
    [point] = run_command(capsys, *words, "--json").json
    assert (point["passed"], point["rank"]) == (True, None)
    out = run_command(capsys, *words).out
    assert "1 came from the journal" in out
    assert "Cut short" in out and "vs best" not in out


def test_workers_read_none_of_the_users_files(tmp_path, cluster):
    path = write_transpose(tmp_path / "mine")
    (path.parent / "profile.toml").write_text('base = "hopper"')
    sweep = simtlab.sweep(
        path,
        machine=path.parent / "profile.toml",
        scheduler=cluster[0].scheduler.address,
        journal=False,
        # First called once the point is prepared, and before it is sent
        progress=lambda *_: shutil.rmtree(path.parent, ignore_errors=True),
    )
    assert sweep.best.counters["bank_conflicts"] == 128 * 31


def test_an_interrupted_sweep_resumes(tmp_path, cluster):
    journal = tmp_path / "journal"
    path = write_transpose(tmp_path)
    grid = {"settings": {"cache_latency": range(5, 15)}, "parameters": {"TILE": [8]}}
    how = {"scheduler": cluster[0].scheduler.address, "journal": journal}

    def interrupt(done, *_):
        if done >= 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simtlab.sweep(path, **grid, **how, progress=interrupt)
    finished = len(journal_keys(journal))
    assert 3 <= finished < 10
    sweep = simtlab.sweep(path, **grid, **how)
    assert sweep.resumed == finished
    assert len(journal_keys(journal)) == len(set(journal_keys(journal))) == 10
    fresh = simtlab.sweep(path, **grid, **how, fresh=True)
    assert (fresh.resumed, fresh.points) == (0, sweep.points)


def test_a_killed_workers_points_run_again(tmp_path, cluster):
    client, workers = cluster
    victim = workers.processes[0]

    def kill_while_both_are_busy(*_):
        running = client.processing().values()
        if victim.poll() is None and len(running) == 2 and all(running):
            victim.kill()
            victim.wait()

    path = write_launch(tmp_path, SLOW, expect={"buffers": {"out": 26}})
    sweep = simtlab.sweep(
        path,
        defines={"TRIPS": range(200_000, 200_016, 4)},
        scheduler=client.scheduler.address,
        journal=tmp_path / "journal",
        progress=kill_while_both_are_busy,
    )
    assert victim.returncode == -9
    assert [point.rank for point in sweep.points] == [1, 2, 3, 4]
    assert len(journal_keys(tmp_path / "journal")) == 4


def read_without_a_key(address):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with context.wrap_socket(socket.create_connection(address, timeout=60)) as connection:
        if not connection.recv(1):  # Dask would greet a peer that it accepts.
            raise OSError("EOF")


def test_local_workers_keep_to_loopback_and_their_key_are_replaced_and_end_with_the_sweep(tmp_path):
    def listeners(processes):
        sockets = [each for process in processes for each in process.net_connections()]
        return {each.laddr for each in sockets if each.status == psutil.CONN_LISTEN}

    me = psutil.Process()
    earlier_children, earlier_ports = set(me.children()), listeners([me])
    seen = []

    def look_and_kill(done, total, threads):
        if threads and not seen:
            [worker] = set(me.children()) - earlier_children
            seen.extend(listeners([me, worker]) - earlier_ports)
            for address in seen:
                with pytest.raises(OSError, match=r"(?i)certificate|EOF|reset"):
                    read_without_a_key(address)
            worker.kill()

    path = write_launch(tmp_path, SLOW, expect={"buffers": {"out": 26}})
    grid = {"TRIPS": [200_000, 200_004]}
    sweep = simtlab.sweep(path, defines=grid, workers=1, journal=False, progress=look_and_kill)
    assert [point.passed for point in sweep.points] == [True, True]
    # One port each for the scheduler and the worker, and so none for a dashboard
    assert [address.ip for address in seen] == ["127.0.0.1"] * 2
    assert set(me.children()) <= earlier_children


def test_a_worker_with_other_code_is_refused_and_journals_nothing(tmp_path, monkeypatch):
    edited = shutil.copytree(
        simtlab.__path__[0],
        tmp_path / "edited" / "simtlab",
        ignore=shutil.ignore_patterns("*.npz", "*.npy", "*.png"),
    )
    with (edited / "ir" / "__init__.py").open("a") as file:
        file.write("# Edited, with the same version number\n")
    monkeypatch.setenv("PYTHONPATH", str(edited.parent))
    with pytest.raises(simtlab.LaunchError, match="a worker has other code"):
        simtlab.sweep(write_launch(tmp_path), workers=1, journal=tmp_path / "journal")
    assert journal_keys(tmp_path / "journal") == []


def test_a_scheduler_that_goes_away_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr("simtlab.sweeps.cluster.CONNECT_SECONDS", 1)
    path = write_launch(tmp_path)
    with local_scheduler() as scheduler:
        address = scheduler.scheduler_address
        with pytest.raises(simtlab.LaunchError, match="connection to the scheduler was lost"):
            simtlab.sweep(
                path, scheduler=address, journal=False, progress=lambda *_: scheduler.close()
            )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--set lnaes=4,8", "a machine has no key 'lnaes'; did you mean 'lanes'?"),
        ("--set lanes=4 --set lanes=8", "'lanes' is given twice"),
        ("--param N=1,2", "there is no parameter 'N' to set"),
        ("--machine vortex,hoper", "did you mean 'hopper'?"),
        ("-D copy=1", "error: expected"),
        ("--workers 0", "at least 1"),
        ("--csv absent/t.csv", "there is no folder"),
        ("--html j", "must all be different files"),
        ("--csv k.cl --workers 1", "k.cl: this is a source file"),
        ("--scheduler nonsense://", "cannot reach a Dask scheduler"),
    ],
)
def test_bad_input(capsys, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(write_launch(tmp_path).parent)
    status, out, err = run_command(capsys, "sweep", "k.json", "--journal", "j", *flags.split())
    assert (status, out) == (2, "")
    assert message in err


def test_without_dask_the_message_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(simtlab.LaunchError, match=r"simtlab\[sweep\]"):
        simtlab.sweep(write_launch(tmp_path))

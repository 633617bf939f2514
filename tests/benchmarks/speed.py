"""Kernel CPU time against Oclgrind and PoCL, on the same launches, with every result verified."""

import statistics
import time
from unittest import mock

from simtlab.simulator.engine.fusion import tiering
from tests.benchmarks.jobs import JOBS, LONG_JOBS, MACHINES, correlate
from tests.benchmarks.peers import PEERS, peer_seconds
from tests.benchmarks.tables import print_table

MODES = {
    "interpreted": {"check": False, "timing": False},
    "results": {"check": False, "timing": False},
    "checks": {"check": True, "timing": False},
    "timing": {"check": False, "timing": True},
    "both": {"check": True, "timing": True},
}
ROUNDS = 3
NEVER = 1 << 62
RATIOS = [
    ("interpreted", "Oclgrind"),
    ("results", "Oclgrind"),
    ("checks", "Oclgrind races"),
    ("timing", "Oclgrind"),
    ("both", "Oclgrind"),
    ("PoCL", "Oclgrind"),
]


def _fusing_after(visits):
    return mock.patch.multiple(
        tiering, VISITS_BEFORE_COMPILING=visits, VISITS_BEFORE_LOADING=visits
    )


def simtlab_seconds(make_workload, mode, machine=None, **options):
    """The best time of `Program.run`, after a first run that does all the compiling.

    Hot code is fused as it is when a longer run has left it in the cache, or else "interpreted".
    """
    program = make_workload().compile(machine)
    with _fusing_after(NEVER if mode == "interpreted" else tiering.VISITS_BEFORE_LOADING):
        make_workload().run(program, **MODES[mode])
    with _fusing_after(NEVER):
        return _best_seconds(make_workload, program, mode, **options)


def _best_seconds(make_workload, program, mode, repeats=3, clock=time.process_time, threads=1):
    times = []
    for _ in range(repeats):
        workload = make_workload()
        start = clock()
        results = workload.run(program, threads=threads, **MODES[mode])
        times.append(clock() - start)
        workload.verify()
        assert not any(result.findings for result in results)
    return min(times)


def _best_of_rounds(job):
    """All sides take turns, so that a slow spell of the computer favours none."""
    rounds = [
        {peer: peer_seconds(peer, job) for peer in PEERS}
        | {mode: simtlab_seconds(JOBS[job], mode, MACHINES.get(job), repeats=2) for mode in MODES}
        for _ in range(ROUNDS)
    ]
    return {side: min(each[side] for each in rounds) for side in rounds[0]}


def against_peers(jobs):
    seconds = {job: _best_of_rounds(job) for job in jobs}
    print_table(
        "Kernel CPU milliseconds",
        ["job", *PEERS, *MODES],
        [[job, *(f"{1000 * each:,.1f}" for each in row.values())] for job, row in seconds.items()],
    )
    ratios = {job: [row[slow] / row[fast] for fast, slow in RATIOS] for job, row in seconds.items()}
    columns = list(zip(*ratios.values(), strict=True))
    ratios["geometric mean"] = [statistics.geometric_mean(column) for column in columns]
    print_table(
        "Times faster",
        ["job", *(f"{fast} / {slow}" for fast, slow in RATIOS)],
        [[job, *(f"{ratio:,.0f}x" for ratio in row)] for job, row in ratios.items()],
    )


def one_lane():
    times = [f"{simtlab_seconds(correlate, mode, repeats=2):.2f}" for mode in MODES]
    print_table("correlate, 64 x 48 x 64 on myriad: CPU seconds", list(MODES), [times])


def threads():
    rows = []
    for job, make_workload in LONG_JOBS.items():
        row = [job]
        for mode, several in (("results", 2), ("both", None)):
            one, two = (
                simtlab_seconds(
                    make_workload, mode, MACHINES.get(job), clock=time.perf_counter, threads=n
                )
                for n in (1, several)
            )
            row += [f"{1000 * one:,.0f}", f"{one / two:.2f}x"]
        rows.append(row)
    print_table(
        "Milliseconds by the clock on one thread, and the gain from two",
        ["job", "results", "gain", "both", "gain"],
        rows,
    )

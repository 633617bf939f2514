"""Sampled timing against the full model, and what it costs."""

import time

import numpy as np

import simtlab
from tests.benchmarks.jobs import KERNELS, matmul
from tests.benchmarks.tables import print_table

ITEMS = {"vortex": 2048 * 3500, "hopper": 2048 * 7000}


def _timed(run, *arguments, **switches):
    start = time.perf_counter()
    return run(*arguments, **switches), time.perf_counter() - start


def _row(program, kernel, items):
    def run(timing):
        args = [*np.ones((2, items), np.float32), 32]
        return _timed(program.run, kernel, items, 256, args, timing=timing, threads=1)

    run(False)  # So that compiling hot code counts against none of them
    (full, slow), (_, untimed), (sampled, quick) = map(run, (True, False, "sampled"))
    share = (sampled.timings[0].timed_groups or items / 256) / (items / 256)
    error = sampled.cycles / full.cycles - 1
    return [
        kernel,
        f"{error:+.1%}",
        f"{share:.1%}",
        f"{quick / untimed:.2f}x",
        f"{slow / untimed:.1f}x",
    ]


def accuracy():
    for machine, items in ITEMS.items():
        program = simtlab.compile_file(KERNELS / "sampled.cl", machine=machine)
        print_table(
            f"{items:,} work-items on {machine}, with checks: times are against an untimed run",
            ["kernel", "error", "groups timed", "sampled", "in full"],
            [_row(program, kernel, items) for kernel in program.kernels],
        )


def large_product():
    rows = []
    for machine in ITEMS:
        program, cells, cycles = matmul(16).compile(machine), [machine], []
        matmul(256).run(program)
        for timing, threads in ((False, 1), ("sampled", None), (True, None), (True, 1)):
            workload = matmul(1024)
            (result,), seconds = _timed(workload.run, program, timing=timing, threads=threads)
            workload.verify()
            cells.append(f"{seconds:.1f}")
            cycles.append(result.cycles)
        rows.append([*cells, f"{cycles[1] / cycles[2] - 1:+.1%}"])
    print_table(
        "A tiled product of 1024 x 1024, with checks: seconds by the clock",
        ["machine", "untimed", "sampled", "timed", "on one thread", "sample's error"],
        rows,
    )

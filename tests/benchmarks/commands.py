"""What a whole `simtlab run` costs, and how that grows with the launch."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.jobs import KERNELS
from tests.benchmarks.tables import print_table

MIB = 1 << 20
SMALL_RUN = ["-m", "simtlab", "run", "transpose_conflicts"]
UNTIMED, RESULTS_ONLY = ["--no-timing"], ["--no-timing", "--no-check"]

# A child's peak memory starts at its parent's, so a small process stands between.
MEASURE = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss)
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    seconds: float  # By the clock
    peak_bytes: int

    def cells(self):
        return [f"{self.seconds:.2f}", f"{self.peak_bytes / MIB:,.0f}"]


def python(words, repeats=1, **variables):
    """The least cost of running Python with these arguments."""
    # An installed package has its bytecode.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | variables
    command = [sys.executable, "-S", "-c", MEASURE, sys.executable, *words]
    costs = []
    for _ in range(repeats):
        finished = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert finished.returncode == 0, finished.stdout + finished.stderr
        seconds, peak_kib = finished.stdout.split()[-2:]
        costs.append(Cost(float(seconds), 1024 * int(peak_kib)))
    return min(costs)


def start_up():
    with tempfile.TemporaryDirectory() as cache:
        costs = {
            "first run on a computer": python(SMALL_RUN, SIMTLAB_CACHE_DIR=cache),
            "later runs": python(SMALL_RUN, repeats=10, SIMTLAB_CACHE_DIR=cache),
            "import numpy": python(["-c", "import numpy"], repeats=10),
        }
    numpy_seconds = costs["import numpy"].seconds
    print_table(
        "simtlab run transpose_conflicts, with checks and timing",
        ["command", "seconds", "peak MiB", "times `import numpy`"],
        [[name, *c.cells(), f"{c.seconds / numpy_seconds:.1f}"] for name, c in costs.items()],
    )


def _smooth(count, trips, switches):
    with tempfile.TemporaryDirectory() as folder:
        launch = Path(folder, "smooth.toml")
        launch.write_text(f"""
            source = '{KERNELS / "smooth.cl"}'
            kernel = "smooth"
            global = [{count}]
            local = [256]
            args = [
                {{ name = "in", dtype = "float32", count = {count}, fill = 3 }},
                {{ name = "out", dtype = "float32", count = {count} }},
                {{ name = "trips", dtype = "int32", value = {trips} }},
            ]
        """)
        switches = switches or ["--trace", Path(folder, "smooth.trace")]
        return python(["-m", "simtlab", "run", launch, *switches], repeats=2)


def loop_trips():
    few, many = (_smooth(1 << 13, trips, None) for trips in (1000, 10_000))
    ratios = [f"{large / small:.2f}x" for small, large in zip(few, many, strict=True)]
    print_table(
        "Ten times the loop trips, with checks, timing and a trace",
        ["trips", "seconds", "peak MiB"],
        [["1,000", *few.cells()], ["10,000", *many.cells()], ["ratio", *ratios]],
    )


def data_size():
    counts = (1 << 20, 10 << 20)
    added_bytes = 2 * 4 * (counts[1] - counts[0])  # Two buffers of floats
    rows = []
    for mode, switches in {"results": RESULTS_ONLY, "checks": UNTIMED, "all": None}.items():
        small, large = (_smooth(count, 1, switches) for count in counts)
        growth = (large.peak_bytes - small.peak_bytes) / added_bytes
        rows.append([mode, *small.cells(), *large.cells(), f"{growth:.1f}"])
    print_table(
        "Ten times the data",
        ["mode", "8 MiB: seconds", "peak MiB", "80 MiB: seconds", "peak MiB", "bytes per byte"],
        rows,
    )

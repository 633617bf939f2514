"""Measures simtlab's speed and memory, and prints the tables of docs/performance.md."""

import argparse

from tests.benchmarks import commands, launches, sampling, speed
from tests.benchmarks.jobs import JOBS

PARTS = {
    "peers": lambda: speed.against_peers(options.jobs),
    "correlate": speed.one_lane,
    "threads": speed.threads,
    "sampling": sampling.accuracy,
    "product": sampling.large_product,
    "launches": launches.fixed_costs,
    "start-up": commands.start_up,
    "trips": commands.loop_trips,
    "data": commands.data_size,
}

parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS, help="for `peers`")
options = parser.parse_args()
for part in options.only:
    PARTS[part]()

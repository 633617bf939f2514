"""What a launch costs before its first instruction: a tiled product of 16 x 16."""

import time
import uuid

import simtlab
from tests.benchmarks.jobs import matmul
from tests.benchmarks.tables import print_table


def fixed_costs():
    workload = matmul(16)

    def milliseconds(program, **switches):
        start = time.perf_counter()
        workload.run(program, **switches)
        return 1000 * (time.perf_counter() - start)

    source = workload.source.read_text()
    programs = [simtlab.compile(f"// {uuid.uuid4()}\n{source}") for _ in range(20)]
    first = min(map(milliseconds, programs))
    modes = {}, {"timing": False}, {"check": False, "timing": False}
    later = [min(milliseconds(programs[0], **mode) for _ in range(200)) for mode in modes]
    print_table(
        "A tiny launch: milliseconds",
        ["the first", "later ones", "without timing", "results only"],
        [[f"{each:.1f}" for each in (first, *later)]],
    )

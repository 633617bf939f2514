"""Single accesses by one warp, whose passes or sectors were counted on an H200."""

import json
from functools import cache

import numpy as np

import simtlab
from tests.support.outside import shared_path

TYPES = {1: "uchar", 2: "ushort", 4: "uint", 8: "uint2", 16: "uint4"}
COUNTERS = {
    ("local", "load"): "local_load_passes",
    ("local", "store"): "local_store_passes",
    ("global", "load"): "global_load_transactions",
    ("global", "store"): "global_store_transactions",
}
STATEMENTS = {"load": "out[lane] = data[at];", "store": "data[at] = (T)(lane);"}
SOURCE = """
kernel void probe(global const int *index, SPACE T *data, global T *out) {
    int lane = get_local_id(0), at = index[lane];
    if (at >= 0)
        STATEMENT
}
"""
ACCESS_LINE = 5


@cache
def _program(space, operation, size):
    source = SOURCE.replace("STATEMENT", STATEMENTS[operation])
    return simtlab.compile(source, f"-D SPACE={space} -D T={TYPES[size]}", "hopper")


def _zeros(size):
    return simtlab.Bytes(np.zeros(size, np.uint8))


def compare_accesses():
    """Each row, with the count that a run of the same access gives."""
    for row in json.loads(shared_path("measured/hopper/accesses.json").read_text()):
        size = row["bytes"] * (max(row["index"]) + 1)
        data = simtlab.Local(size) if row["space"] == "local" else _zeros(size)
        args = [np.array(row["index"], np.int32), data, _zeros(32 * row["bytes"])]
        program = _program(row["space"], row["op"], row["bytes"])
        result = program.run("probe", 32, 32, args, check=False)
        (line,) = (each for each in result.lines if each.line == ACCESS_LINE)
        yield row, line.counters[COUNTERS[row["space"], row["op"]]]

"""Writing launch files, and running the command line, for tests."""

import json
from pathlib import Path

import numpy as np

COPY = """
kernel void copy(global const int *in, global int *out) {
    out[get_global_id(0)] = in[get_global_id(0)];
}
"""

TRANSPOSE = """#include "tile.h"
kernel void transpose(global const float *in, global float *out, int n) {
    local float tile[TILE][TILE + PAD];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    tile[y][x] = in[(top + y) * n + left + x];
#if SYNC
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    out[(left + y) * n + top + x] = tile[x][y];
}
"""

TILE_HEADER = """#ifndef PAD
#define PAD 0
#endif
#ifndef SYNC
#define SYNC 1
#endif
"""

TRANSPOSE_LAUNCH = """
about = "A transpose through a tile in local memory."
source = "transpose.cl"
kernel = "transpose"
options = "-D TILE=${TILE} -I include"
global = ["N", "N"]
local = ["TILE", "TILE"]
args = [
    { name = "in", file = "in.npy" },
    { name = "out", dtype = "float32", shape = ["N", "N"], uninitialized = true },
    { name = "n", dtype = "int32", value = "N" },
]
parameters = { N = 64, TILE = 32 }
expect.buffers.out = "expected.npy"
"""


def write_transpose(folder: Path) -> Path:
    """A launch file that needs a source, a header, an input and an expected result."""
    image = np.random.default_rng(1).random((64, 64), np.float32)
    (folder / "include").mkdir(parents=True)
    (folder / "include" / "tile.h").write_text(TILE_HEADER)
    (folder / "transpose.cl").write_text(TRANSPOSE)
    np.save(folder / "in.npy", image)
    np.save(folder / "expected.npy", image.T)
    (folder / "transpose.toml").write_text(TRANSPOSE_LAUNCH)
    return folder / "transpose.toml"


def write_launch(folder: Path, code: str = COPY, /, **keys) -> Path:
    """A JSON launch of `code`. A key that is not given is that of a copy of four ints."""
    launch = {"source": "k.cl", "kernel": "copy", "global": [4]}
    if "launches" not in keys:
        launch["args"] = [
            {"name": "in", "dtype": "int32", "data": [5, 6, 7, 8]},
            {"name": "out", "dtype": "int32", "count": 4},
        ]
    (folder / "k.cl").write_text(code)
    (folder / "k.json").write_text(json.dumps(launch | keys))
    return folder / "k.json"

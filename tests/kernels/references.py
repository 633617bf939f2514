"""What each example should compute, in numpy. This command rewrites the expected files:

python -m tests.kernels.references
"""

import tomllib
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from simtlab.examples import example_paths
from simtlab.launches.building import Overrides
from simtlab.launches.reader import launch_from_data
from tests.kernels import resampling


def add(buffers):
    return {"sum": buffers["a"] + buffers["b"]}


def transpose(buffers):
    return {"out": buffers["in"].T}


def rank(buffers):
    keys = buffers["in"]
    return {"ranks": (keys[:, None, :] < keys[:, :, None]).sum(axis=2)}


def advance_generators(buffers):
    even, odd = buffers["states"][0::2], buffers["states"][1::2]
    for _ in range(256):
        even = even * np.uint32(1664525) + np.uint32(1013904223)
        odd = np.where(odd & 1, odd >> 1 ^ np.uint32(0xEDB88320), odd >> 1)
    return {"states": np.stack([even, odd], axis=1).ravel()}


def total(buffers):
    return {"total": [buffers["in"].sum()]}


def running_sums(buffers):
    return {"out": buffers["in"].cumsum(axis=1)}


def matrix_product(buffers):
    return {"c": buffers["a"].astype(float) @ buffers["b"]}


def trace_back(buffers):
    visited = [buffers["goals"]]
    for _ in buffers["routes"]:
        visited.append(buffers["came_from"][visited[-1]])
    return {"routes": visited[:0:-1]}


def matrix_times_vector(buffers):
    return {"out": buffers["matrix"].astype(float) @ buffers["in"]}


def dense_layer(buffers):
    return {"out": buffers["weights"].astype(float) @ buffers["in"].T}


def diffuse(buffers):
    heat = buffers["heat"].astype(float)
    for _ in range(8):
        heat = heat / 2 + (np.roll(heat, 1, axis=1) + np.roll(heat, -1, axis=1)) / 4
    return {"heat": heat}


def weighted_sum(buffers):
    return {"out": buffers["weights"].astype(float) @ buffers["terms"]}


def integral_image(buffers):
    return {"sums": np.pad(buffers["image"].cumsum(axis=0).cumsum(axis=1), (1, 0))}


def match_blocks(buffers):
    frame = buffers["frame"].astype(int)
    rows, columns, shifts, _ = buffers["sads"].shape
    reach = shifts // 2
    shifted = sliding_window_view(np.pad(buffers["previous"], reach, "edge"), frame.shape)
    differences = abs(shifted - frame).reshape(shifts, shifts, rows, 8, columns, 8)
    sads = differences.sum(axis=(3, 5)).transpose(2, 3, 0, 1)
    down, across = np.divmod(sads.reshape(rows, columns, -1).argmin(axis=2), shifts)
    return {"sads": sads, "motion": np.stack([across, down], axis=2) - reach}


def correlation(buffers):
    first, reach = buffers["first"].astype(float), len(buffers["out"]) // 2
    padded = np.pad(buffers["second"], [(0, 0), (reach, reach), (reach, reach)])
    shifted = sliding_window_view(padded, first.shape[1:], axis=(1, 2))
    return {"out": (first[:, None, None] * shifted).mean(axis=0)}


def enlarge_image(buffers):
    image, out = (buffers[name].transpose(2, 0, 1)[None] for name in ("in", "out"))
    return {"out": resampling.forward("nearest", image, out.shape)[0].transpose(1, 2, 0)}


def resize_volume(buffers):
    resized = resampling.forward("linear", buffers["in"], buffers["out"].shape)
    biased = resized + buffers["operands"].reshape(-1, 1, 1, 1)
    return {"out": np.maximum(biased, biased / 10) + buffers["out"] / 2}


def resampling_gradient(method, buffers):
    shape = buffers["in_gradient"].shape
    return {"in_gradient": resampling.backward(method, buffers["out_gradient"], shape)}


# For an example, or all those of a folder: from the buffers before the run, those after it
REFERENCES = {
    "coalescing": add,
    "bank_conflicts": transpose,
    "broadcast": rank,
    "divergence": advance_generators,
    "reduction": total,
    "scan": running_sums,
    "tiling": matrix_product,
    "ladder": matrix_product,
    "occupancy": trace_back,
    "double_buffering": matrix_times_vector,
    "half8": dense_layer,
    "race": diffuse,
    "elementwise": weighted_sum,
    "integral_image": integral_image,
    "block_matching": match_blocks,
    "correlation": correlation,
    "resample_nearest": enlarge_image,
    "resample_linear": resize_volume,
    "resample_nearest_backward": partial(resampling_gradient, "nearest"),
    "resample_linear_backward": partial(resampling_gradient, "linear"),
}

EXAMPLES = {name: path for name, path in example_paths().items() if path.parent.name != "debugging"}


def expected_arrays(name):
    """Yields the file, key and values of each buffer that the example expects."""
    path = EXAMPLES[name]
    data = tomllib.loads(path.read_text())
    expect = data.pop("expect")  # Its files may not exist yet.
    buffers = launch_from_data(data, path.parent, Overrides()).inputs()
    values = REFERENCES[name if name in REFERENCES else path.parent.name](buffers)
    for key, entry in expect["buffers"].items():
        file = entry if isinstance(entry, str) else entry["file"]
        yield path.parent / file, key, np.ascontiguousarray(values[key], buffers[key].dtype)


def main():
    files = {}
    for name in EXAMPLES:
        for file, key, values in expected_arrays(name):
            files.setdefault(file, {})[key] = values
    for file, arrays in files.items():
        np.savez_compressed(file, **arrays)


if __name__ == "__main__":
    main()

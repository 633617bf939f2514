"""What each example should compute, in numpy. This command rewrites the expected files:

python -m tests.kernels.references
"""

import tomllib

import numpy as np

from simtlab.examples import example_paths
from simtlab.launches.building import Overrides
from simtlab.launches.reader import launch_from_data


def transpose(buffers, _):
    return {"out": buffers["in"].T}


def matrix_times_vector(buffers, _):
    return {"out": buffers["matrix"].astype(np.float64) @ buffers["in"]}


# For the examples of each folder: (buffers before the run, parameters) -> buffers after it
REFERENCES = {
    "bank_conflicts": transpose,
    "double_buffering": matrix_times_vector,
}

EXAMPLES = {name: path for name, path in example_paths().items() if path.parent.name != "debugging"}


def expected_arrays(name):
    """Yields the file, key and values of each buffer that the example expects."""
    path = EXAMPLES[name]
    data = tomllib.loads(path.read_text())
    expect = data.pop("expect")  # Its files may not exist yet.
    launch = launch_from_data(data, path.parent, Overrides())
    buffers = launch.inputs()
    values = REFERENCES[path.parent.name](buffers, launch.parameters)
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

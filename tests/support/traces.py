"""Recording traces, and tampering with them, for tests."""

import io
import json
import random
from pathlib import Path

import numpy as np

import simtlab
from simtlab.traces.container import pack, unpack

KERNELS = Path(__file__).parents[1] / "traces" / "kernels"
VERSION_1 = KERNELS.parent / "fixtures" / "version1.trace"
SIGNATURE = b"simtlab trace 1\n"

MARKUP = "</script><img src=x onerror=alert(1)>[bold]&amp;$title`"
ESCAPE = "\x1b[31m\u202e"
HOSTILE_NAME = f"=1+{MARKUP.replace('/', '')}{ESCAPE}.cl"
HOSTILE = f"""kernel void k(global int *out) {{ // {MARKUP}{ESCAPE}
    out[get_global_id(0) * 16 /* <b> */] = 1; // {MARKUP}
    -1 + printf("<i>%c[2J</i>\\n", 27);
}}
"""


def record(path, name, machine=None, switches=None, **parameters):
    """Run one of `KERNELS`, and give its Result. Checks are off unless `switches` says so."""
    launch = simtlab.load_launch(KERNELS / f"{name}.toml", machine=machine, parameters=parameters)
    return launch.run(**{"check": False, "trace": path} | (switches or {}))


def record_hostile(folder):
    """A trace with markup and escape codes in its file's name, source, finding and output."""
    (folder / HOSTILE_NAME).write_text(HOSTILE)
    program = simtlab.compile_file(folder / HOSTILE_NAME, machine="vortex-mini")
    program.run("k", 4, 4, [np.zeros(20, np.int32)], trace=folder / "hostile.trace")
    return folder / "hostile.trace"


def read_document(path):
    return unpack(io.BytesIO(Path(path).read_bytes().removeprefix(SIGNATURE)))


def write_document(path, document):
    path.write_bytes(SIGNATURE + pack(document))
    return path


_ODD_VALUES = [None, True, -1, 0, 1, 2, 63, 1 << 31, 1 << 62, 1e300, 1e-300, "", MARKUP, [], {}]


def mutant(path, seed):
    """Write the version 1 fixture with one value changed, and a checksum that agrees."""
    chance = random.Random(seed)
    document = read_document(VERSION_1)
    holder, key = document, "launches"
    while isinstance(child := holder[key], dict | list) and child and chance.random() < 0.97:
        holder = child
        key = chance.choice(list(child) if isinstance(child, dict) else range(len(child)))
        if isinstance(child, dict) and "timing" in child and chance.random() < 0.6:
            key = "timing"
        if isinstance(child, dict) and "detail" in child and chance.random() < 0.5:
            key = "detail"
    if isinstance(child, np.ndarray) and child.size and chance.random() < 0.8:
        child.flat[chance.randrange(child.size)] = chance.choice([-2, -1, 0, 1, 3, 500, 1 << 52])
    elif isinstance(child, np.ndarray):
        holder[key] = chance.choice([child[:0], child[1:], child.ravel(), child.reshape(-1, 1)])
    elif chance.random() < 0.1:
        del holder[key]
    else:
        alike = [value for value in _ODD_VALUES if type(value) is type(child)]
        holder[key] = json.loads(json.dumps(chance.choice(alike * 8 + _ODD_VALUES)))
    return write_document(path, document)

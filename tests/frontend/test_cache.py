"""The cache of compiled programs never gives what compiling would not."""

import json

import numpy as np
import pytest

import simtlab
from simtlab.base import cache as disk
from simtlab.examples import example_paths
from simtlab.frontend.opencl import pipeline
from simtlab.ir.plain import from_plain, to_plain
from simtlab.ir.printer import format_kernel
from simtlab.ir.verifier import verify
from simtlab.launches.file import launches_of

SOURCE = """#include "value.h"
typedef struct node { constant struct node *next; int value; } node;
constant node last = {0, VALUE}, first = {&last, 0};
kernel void k(global int *out) { *out = first.next->value + EXTRA + sizeof(size_t); }
kernel void other(global int *out) { *out = VALUE; }
#warning mind this
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name in ("programs", "headers"):
        (tmp_path / name).mkdir()
    engine_path = disk._path
    (tmp_path / "k.cl").write_text(SOURCE)
    (tmp_path / "headers/value.h").write_text("#define VALUE 100")
    monkeypatch.setattr(
        disk,
        "_path",
        lambda name: tmp_path / "programs" / name if "program-" in name else engine_path(name),
    )
    monkeypatch.chdir(tmp_path)
    return tmp_path / "programs"


def build(extra=10, machine="vortex"):
    return simtlab.compile_file("k.cl", f"-I headers -D EXTRA={extra}", machine)


def answer(program, kernel="k"):
    out = np.zeros(1, np.int32)
    assert program.run(kernel, 1, 1, [out]).passed
    return out[0]


def test_a_second_build_needs_no_compiler(monkeypatch):
    assert answer(build()) == 118
    monkeypatch.delattr(pipeline, "check_preprocessed")
    again = build()
    assert (answer(again), again.kernels) == (118, ["k", "other"])
    assert "mind this" in again.warnings[0]


def test_any_change_is_seen(tmp_path):
    assert answer(build()) == 118
    assert answer(build(extra=20)) == 128
    assert answer(build(machine="vortex-mini")) == 114
    (tmp_path / "headers/value.h").write_text("#define VALUE 200")
    assert answer(build()) == 218
    (tmp_path / "value.h").write_text("#define VALUE 300")  # It hides the other.
    assert answer(build()) == 318


def test_a_kernel_used_later_has_the_source_as_it_was(tmp_path):
    build()
    program = build()
    (tmp_path / "headers/value.h").unlink()
    assert answer(program, "other") == 100


@pytest.mark.parametrize("damage", [lambda content: content[:-5], lambda _: b""])
def test_damaged_files_are_made_again(folder, damage):
    answer(build())
    for path in folder.iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert answer(build()) == 118


def test_every_example_survives_as_plain_data():
    for path in example_paths().values():
        for launch in launches_of(simtlab.load_launch(path)):
            copy = from_plain(json.loads(json.dumps(list(to_plain(launch.kernel)))))
            verify(copy)
            sources = launch.sources
            assert format_kernel(copy, sources) == format_kernel(launch.kernel, sources)
            assert repr(copy) == repr(launch.kernel)

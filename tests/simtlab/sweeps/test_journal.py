import shutil
from pathlib import Path

import numpy as np
import pytest

import simtlab
from simtlab.program import make_switches
from simtlab.sweeps.journal import Journal
from simtlab.sweeps.tasks import Task, detach, identity, run_task
from tests.support.launch_files import write_launch, write_transpose

FORMAT_1 = Path(__file__).parent / "fixtures" / "format1.jsonl"


def test_format_1(tmp_path):
    measurements = Journal(Path(shutil.copy(FORMAT_1, tmp_path))).measurements
    assert measurements["ran"]["cycles"] == 700
    assert measurements["refused"] == {"error": "the group is too large"}


def test_a_damaged_line_loses_only_itself(tmp_path):
    path = tmp_path / "journal"
    path.write_bytes(FORMAT_1.read_bytes() + b'\xff\n{"key": "odd", "cycles": "1"}\n{"key": "cut')
    Journal(path).record("next", {"error": "why"})
    assert list(Journal(path).measurements) == ["ran", "refused", "next"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("My notes", "is not a sweep's journal"),
        ('{"kind": "simtlab sweep journal", "format": 2}', "reads journals of format 1, not 2"),
    ],
)
def test_another_file_is_refused_and_left_alone(tmp_path, text, message):
    (tmp_path / "file").write_text(text)
    with pytest.raises(simtlab.LaunchError, match=message):
        Journal(tmp_path / "file")
    assert (tmp_path / "file").read_text() == text


def test_a_write_protected_journal_is_left_alone(tmp_path):
    Path(path := shutil.copy(FORMAT_1, tmp_path)).chmod(0o444)
    with pytest.raises(simtlab.LaunchError, match="write-protected"):
        Journal(Path(path))


def test_a_point_keeps_the_programs_variables_from_launch_to_launch(tmp_path):
    code = "int calls; kernel void copy(global int *out) { out[0] = ++calls; }"
    keys = {"launches": [{"args": [{"name": "out"}]}] * 3, "global": 1, "options": "-cl-std=CL2.0"}
    buffers = {"out": {"dtype": "int32", "count": 1}}
    path = write_launch(tmp_path, code, buffers=buffers, expect={"buffers": {"out": 3}}, **keys)
    task = detach(Task(simtlab.load_launch(path), make_switches(True, True, None), ...))
    assert run_task(task)["failure"] is None


def test_the_key_follows_all_that_determines_a_point(tmp_path):
    path = write_transpose(tmp_path)

    def key(options="", check=True, max_steps=..., **overrides):
        file = simtlab.load_launch(path, options=options, **overrides)
        return identity(Task(file, make_switches(check, True, None), max_steps), options)

    def key_after_edit(name, old, new):
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
        return key()

    assert key() == key()
    keys = [
        key(),
        key("-D PAD=1"),
        key(check=False),
        key(max_steps=5),
        key(parameters={"TILE": 8}),
        key(machine=simtlab.load_machine("vortex", banks=2)),
        key_after_edit("include/tile.h", "PAD 0", "PAD 1"),
        key_after_edit("transpose.cl", "+ PAD", "+ 2"),
        key_after_edit("transpose.toml", "-I include", "-I include -D SYNC=0"),
        key_after_edit("transpose.toml", 'value = "N"', "value = 63"),
        key_after_edit("transpose.toml", "uninitialized = true", "fill = 1"),
    ]
    for name in ("in.npy", "expected.npy"):
        array = np.load(tmp_path / name)
        array[30, 30] += 1
        np.save(tmp_path / name, array)
        keys.append(key())
    assert len(set(keys)) == len(keys)

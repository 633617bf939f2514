"""The cache of machine code, as separate processes meet it."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import sys
from typing import NamedTuple
import numpy as np
from constants import FACTOR
from simtlab.simulator.native import Module, native

class Inner(NamedTuple):
    table: np.ndarray
    weight: float

class State(NamedTuple):
    bias: int
    inner: Inner

@native
def scaled(value):
    return FACTOR * value

@native
def entry(state, a, b, c):
    return scaled(state.inner.table[a, b]) + int(state.inner.weight * c) + state.bias

state = State(100, Inner(np.arange(6).reshape(2, 3), 0.5))
print(Module("a test", state, entry).entry(entry)(1, 2, 4))
print("numba" in sys.modules)
"""
COMPILED, LOADED = "True", "False"


@pytest.fixture
def start(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "constants.py").write_text("FACTOR = 2")

    def start(**variables):
        environment = os.environ | {"SIMTLAB_CACHE_DIR": str(tmp_path / "cache")} | variables
        command = [sys.executable, "-B", tmp_path / "program.py"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, env=environment, text=True, **pipes)

    return start


def outcome(process):
    output, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    value, how = output.split()
    assert ("compiling a test" in errors) == (how == COMPILED)
    return int(value), how


def test_later_runs_load_without_numba_until_a_constant_changes(start, tmp_path):
    assert outcome(start()) == (112, COMPILED)
    assert outcome(start()) == (112, LOADED)
    (tmp_path / "constants.py").write_text("FACTOR = 3")
    assert outcome(start()) == (117, COMPILED)


def test_a_damaged_file_is_rebuilt(start, tmp_path):
    outcome(start())
    (cached,) = (tmp_path / "cache").rglob("*.code")
    content = bytearray(cached.read_bytes())
    content[len(content) // 2] ^= 1
    for damaged in (content, content[:10]):
        cached.write_bytes(damaged)
        assert outcome(start()) == (112, COMPILED)
    assert outcome(start()) == (112, LOADED)


def test_two_first_runs_at_once(start):
    first, second = start(), start()
    assert sorted([outcome(first), outcome(second)]) == [(112, LOADED), (112, COMPILED)]


def test_a_home_that_cannot_be_written(start, tmp_path):
    # Not even root can make a folder inside a file.
    home = str(tmp_path / "program.py" / "home")
    variables = {"SIMTLAB_CACHE_DIR": "", "XDG_CACHE_HOME": "", "HOME": home, "TMPDIR": tmp_path}
    assert outcome(start(**variables)) == (112, COMPILED)
    assert outcome(start(**variables)) == (112, LOADED)


@pytest.mark.parametrize("first_line", ["", "import numba"])
def test_the_users_settings_for_numba_are_kept_apart(start, tmp_path, first_line):
    last_lines = "from numba import config; assert config.DISABLE_JIT and config.BOUNDSCHECK"
    (tmp_path / "program.py").write_text(first_line + PROGRAM + last_lines)
    settings = {"DISABLE_JIT": "1", "BOUNDSCHECK": "1", "DUMP_IR": "1", "DEBUGINFO": "1"}
    variables = {f"NUMBA_{name}": value for name, value in settings.items()}
    assert outcome(start(**variables)) == (112, COMPILED)


def test_uncompiled(start):
    assert outcome(start(SIMTLAB_UNCOMPILED="1")) == (112, LOADED)


def test_code_that_could_raise_is_refused_rather_than_left_to_crash(start, tmp_path):
    raising = PROGRAM.replace("    return FACTOR", "    assert value < 9\n    return FACTOR")
    (tmp_path / "program.py").write_text(raising)
    _, errors = start().communicate(timeout=120)
    assert "may not raise or allocate" in errors

"""`ir`, `machines`, `examples`, and the command line as a whole."""

import pytest

import simtlab
from simtlab import examples
from simtlab.cli import COMMANDS
from tests.support.command_line import run_command
from tests.support.launch_files import write_transpose


@pytest.fixture
def bundled(tmp_path, monkeypatch):
    monkeypatch.setattr(examples, "FOLDER", tmp_path / "kernels")
    monkeypatch.chdir(tmp_path)
    return write_transpose(tmp_path / "kernels" / "memory")


def test_version_and_help(capsys):
    assert run_command(capsys, "--version").out == f"simtlab {simtlab.__version__}\n"
    assert run_command(capsys).status == run_command(capsys, "rnu").status == 2
    for name in COMMANDS:
        status, out, _ = run_command(capsys, name, "--help")
        assert status == 0
        assert out.startswith(f"usage: simtlab {name}")


def test_ir_stands_beside_the_source(capsys, tmp_path):
    path = tmp_path / "k.cl"
    path.write_text("kernel void k(global int *a, int n) {\n*a = n * 8;\n}\nkernel void other() {}")
    plain = run_command(capsys, "ir", path, "-cl-opt-disable").out
    optimised = run_command(capsys, "ir", path, "--kernel", "k").out
    assert "; 2: *a = n * 8;" in optimised
    assert (" mul " in plain, " mul " in optimised) == (True, False)
    assert ("kernel other" in plain, "kernel other" in optimised) == (True, False)


def test_machines_are_listed_and_shown(capsys):
    names = [each["name"] for each in run_command(capsys, "machines", "--json").json]
    assert names == ["h100", "hopper", "myriad", "vortex", "vortex-mini"]
    assert all(name in run_command(capsys, "machines").out for name in names)
    assert "assumed" in run_command(capsys, "machines", "myriad").out
    assert "did you mean 'hopper'?" in run_command(capsys, "machines", "hoper").err


def test_a_profile_can_be_copied_and_edited(capsys, tmp_path):
    text = run_command(capsys, "machines", "vortex-mini", "--toml").out
    (tmp_path / "mine.toml").write_text(text.replace("lanes = { value = 4", "lanes = { value = 8"))
    mine = run_command(capsys, "machines", tmp_path / "mine.toml", "--json").json
    assert (mine["name"], mine["lanes"], mine["banks"]) == ("mine", 8, 8)


def test_examples_are_listed_and_run_by_name(capsys, bundled):
    [listed] = run_command(capsys, "examples", "--json").json
    assert (listed["name"], listed["folder"]) == ("transpose", "memory")
    assert "A transpose through a tile" in run_command(capsys, "examples").out
    assert run_command(capsys, "run", "transpose", "--no-timing").status == 0
    assert "did you mean 'transpose'?" in run_command(capsys, "run", "transpos").err


def test_a_copied_example_has_all_that_it_needs(capsys, tmp_path, bundled):
    for _ in range(2):
        assert run_command(capsys, "examples", "--copy", "transpose", "mine").status == 0
    (tmp_path / "kernels").rename(tmp_path / "gone")
    assert run_command(capsys, "run", "mine/transpose.toml", "--no-timing").status == 0


def test_copying_never_overwrites(capsys, tmp_path, bundled):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "transpose.cl").write_text("// My edits")
    status, _, err = run_command(capsys, "examples", "--copy", "transpose", "mine")
    assert (status, "transpose.cl already exists" in err) == (2, True)
    assert [path.read_text() for path in (tmp_path / "mine").iterdir()] == ["// My edits"]


def test_the_bundled_examples_have_different_names():
    assert len(examples.example_paths()) == len(list(examples.FOLDER.rglob("*.toml")))

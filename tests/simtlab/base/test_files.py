import os
import tempfile
from pathlib import Path

import pytest

from simtlab.base.files import cache_directory, write_atomically


def test_writing_follows_links_and_keeps_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    write_atomically(real, b"old")
    real.chmod(0o640)
    link.symlink_to(real)
    write_atomically(link, b"new")
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"new", 0o640)
    assert sorted(tmp_path.iterdir()) == [link, real]


def test_a_failed_write_loses_nothing(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "out"
    path.write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", fail)
    with pytest.raises(OSError, match=r"No space.*out'"):
        write_atomically(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"data")
        assert reader.read() == b"data"


def test_cache_folders_in_order_of_preference(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "file").touch()
    choices = {"SIMTLAB_CACHE_DIR": "", "XDG_CACHE_HOME": "simtlab", "HOME": ".cache/simtlab"}
    for variable in choices:
        monkeypatch.setenv(variable, str(tmp_path / variable))
    for variable, folder in choices.items():
        assert cache_directory() == tmp_path / variable / folder
        monkeypatch.setenv(variable, str(tmp_path / "file"))

    private = tmp_path / f"simtlab-{os.getuid()}"
    assert cache_directory() == private
    private.chmod(0o777)
    assert cache_directory() is None
    private.rmdir()
    private.symlink_to(tmp_path / "HOME")
    assert cache_directory() is None

import os
from pathlib import Path

import pytest

from simtlab.base.errors import OutputError
from simtlab.base.files import check_output, write_output


def test_writing_follows_links_and_keeps_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    write_output(real, b"old")
    real.chmod(0o640)
    link.symlink_to(real)
    write_output(link, b"new")
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"new", 0o640)
    assert sorted(tmp_path.iterdir()) == [link, real]


def test_a_failed_write_loses_nothing(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "out"
    path.write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", fail)
    with pytest.raises(OutputError, match="out: cannot write: No space"):
        write_output(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_output(pipe, b"data")
        assert reader.read() == b"data"


@pytest.mark.parametrize("write", [check_output, lambda path: write_output(path, b"new")])
@pytest.mark.parametrize(
    ("name", "content", "mode", "cause"),
    [
        ("page.html", b"old", 0o444, "write-protected"),
        ("page.html", b"simtlab trace 1\n", 0o644, "this is a trace"),
        ("k.cl", b"#define N 4", 0o644, "this is a source file"),
        ("k.txt", "__kernel void k() {}".encode("utf-16"), 0o644, "this is a source file"),
        ("k.json", b'{"source": "k.cl", "args": []}', 0o644, "this is a launch file"),
        ("k.toml", b'source = "k.cl"', 0o644, "this is a launch file"),
        ("input", b"\x93NUMPY", 0o644, "this is a data file"),
    ],
)
def test_a_report_never_replaces_what_cannot_be_made_again(
    tmp_path, write, name, content, mode, cause
):
    (path := tmp_path / name).write_bytes(content)
    path.chmod(mode)
    with pytest.raises(OutputError, match=cause):
        write(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [content]


@pytest.mark.parametrize(
    ("content", "kind"),
    [(b"simtlab trace 1\n", "trace"), (b"", "trace"), (b"<!DOCTYPE html>kernel void k", "report")],
)
def test_output_of_the_same_kind_is_replaced(tmp_path, content, kind):
    (path := tmp_path / "out").write_bytes(content)
    write_output(path, b"new", kind)
    assert path.read_bytes() == b"new"


def test_an_input_is_never_an_output(tmp_path):
    (path := tmp_path / "raw").write_bytes(b"1234")
    (tmp_path / "link").symlink_to(path)
    with pytest.raises(OutputError, match="is an input"):
        check_output(tmp_path / "link", inputs=[tmp_path / "absent", path])

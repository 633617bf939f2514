import codecs
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import simtlab.simulator
from simtlab.base import text as text_module
from simtlab.base.documents import read_json, read_toml
from simtlab.base.errors import LaunchError
from simtlab.base.spelling import suggest
from simtlab.base.text import decode_text, printable, read_text
from simtlab.examples import FOLDER as EXAMPLES

PROFILES = Path(simtlab.simulator.__file__).with_name("profiles")
TEXT = "// caf\xe9 \u20ac\nint a;\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_decoding(encoding, newline):
    assert decode_text(TEXT.replace("\n", newline).encode(encoding)) == TEXT


def test_big_endian_text():
    assert decode_text(codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be")) == TEXT


@pytest.mark.parametrize("data", [b"", b"a", b"a\0", b"int a;\0", b"int a;" + bytes(4000)])
def test_padding_is_dropped(data):
    assert decode_text(data) == data.rstrip(b"\0").decode()


def test_an_endless_file_is_refused():
    with pytest.raises(OSError, match="limit of 1 MiB"):
        read_text("/dev/zero", 1 << 20)


def test_the_examples_and_profiles_are_read_without_the_decoder(monkeypatch):
    suffixes = (".toml", ".cl", ".h", ".cu")
    files = [x for each in (EXAMPLES, PROFILES) for x in each.rglob("*") if x.suffix in suffixes]
    decoded = {file: decode_text(file.read_bytes()) for file in files}
    monkeypatch.delattr(text_module, "decode_text")
    assert decoded and {file: read_text(file, 1 << 20) for file in files} == decoded


def test_printable():
    assert (
        printable("\x1b[1m\r\x9b\u202e\ud800 \xe9\t\n") == r"\x1b[1m\r\x9b\u202e\ud800" " \xe9\t\n"
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("get_gloabl_id", "get_global_id"),
        ("lane", "lanes"),
        ("LANES", "lanes"),
        ("N", "n"),
        ("x", None),
        ("banana", None),
    ],
)
def test_suggest(name, expected):
    assert suggest(name, iter(["get_local_id", "get_global_id", "lanes", "n"])) == expected


def read(tmp_path, name, text):
    path = tmp_path / name
    path.write_bytes(text.encode("utf-16"))
    return read_toml(path) if name.endswith("toml") else read_json(path)


def test_no_break_spaces_count_only_in_strings(tmp_path):
    toml = "# it's\r\na\xa0=\xa0'x\xa0'\xa0\nb = \"\"\"\n\"\xa0\"\"\"\xa0\nc = '''\xa0'\n'''\xa0"
    assert read(tmp_path, "a.toml", toml) == {"a": "x\xa0", "b": '"\xa0', "c": "\xa0'\n"}
    assert read(tmp_path, "a.json", '{"a":\xa0"\\"\xa0\u201c"}') == {"a": '"\xa0\u201c'}


def test_equal_keys_in_different_objects(tmp_path):
    text = '{"a": {"a": "{", "b": "a"}, "b": 1}'
    assert read(tmp_path, "a.json", text) == {"a": {"a": "{", "b": "a"}, "b": 1}


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.toml", "a = 1\nb = \u201cx\u201d", ":2: smart quotes"),
        ("a.toml", 'a = "x\u201d\n', ":1: smart quotes"),
        ("a.toml", 'a = "\u201cx\u201d" y', ":1: not valid TOML"),
        ("a.toml", "1 a = 1\n2 b = 2", ":1: .* line numbers"),
        ("a.toml", "a = 1\na = 2", ":2: not valid TOML: cannot overwrite"),
        ("a.toml", "\na = " + "[" * 5000, ":2: nested deeper"),
        ("a.toml", "a." * 5000 + "a = 1", ":1: nested deeper"),
        ("a.toml", "a = 1\nb = " + "9" * 5000, ":2: .* too many digits"),
        ("a.json", "{\n\u201ca\u201d: 1}", ":2: smart quotes"),
        ("a.toml", "1\na = 1\n2\nb = 2", ":1: .* line numbers"),
        ("a.json", '01{\n02"a": 1\n03}', ":1: .* line numbers"),
        ("a.json", '1 {\n2 "a": 1\n3 }', ":1: .* line numbers"),
        ("a.json", '{"a": 1,\n "\\u0061": 2}', ":2: duplicate key"),
        ("a.json", "[" * 5000 + "]" * 5000, ":1: nested deeper"),
        ("a.json", "9" * 5000, ":1: .* too many digits"),
        ("a.json", "", ":1: not valid JSON"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_bad_documents(tmp_path, name, text, expected):
    with pytest.raises(LaunchError, match=name + expected):
        read(tmp_path, name, text)


@pytest.mark.parametrize(
    ("name", "cause"), [("absent", "No such file"), ("", "Is a directory"), ("\0", "file name")]
)
def test_unreadable_documents(tmp_path, name, cause):
    with pytest.raises(LaunchError, match=cause):
        read_toml(tmp_path / name)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("a1=[]{}\"':,.#\\\n \xa0").map(str.encode) | st.binary())
def test_fuzz(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    for reader in (read_toml, read_json):
        with suppress(LaunchError):
            reader(tmp_path / "file")

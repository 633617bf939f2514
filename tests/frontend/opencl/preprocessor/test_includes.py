import os

import pytest

from simtlab.base.errors import CompileError
from simtlab.frontend.sources import Sources
from tests.support.preprocessing import expand, tokens_of


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text, encoding="utf-8"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding)

    return write


def test_search_order(write):
    write("src/a.h", "beside")
    write("my lib/a.h", 'library\n#include "b.h"')
    write("my lib/b.h", "neighbour")
    write("a.h", "current")
    text = '#include "a.h"\n#include <a.h>'
    assert expand(text, '-I "my lib"', file="src/k.cl") == "beside library neighbour"
    assert expand(text) == "current current"
    assert expand(text, "-Isrc", headers={"a.h": "memory"}) == "memory memory"


def test_headers_in_memory_include_each_other():
    headers = {"lib/a.h": '#include "b.h"\n#include "c.h"', "lib/b.h": "b", "c.h": "c"}
    assert expand('#include "lib/a.h"', headers=headers) == "b c"


def test_tokens_and_sources_name_the_included_file(write):
    write("src/a.h", "// caf\xe9\r\n x", "utf-16")
    sources = Sources()
    [token] = tokens_of('#define H "a.h"\n#include H', file="src/k.cl", sources=sources)
    assert token.span == ("src/a.h", 2, 2, 1)
    assert sources.texts["src/a.h"] == "// caf\xe9\n x"


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("#pragma once\nx", "x"),
        ("#ifndef G\n#define G\nx\n#endif", "x"),
        ("#if !defined(G)\n#define G\nx\n#endif", "x"),
        ("#ifndef G\n#define G\nx\n#else\ny\n#endif", "x y"),
        ("#ifndef G\n#define G\nx\n#endif\n#if 1\ny\n#endif", "x y y"),
        ("#ifndef G\nx\n#endif", "x x"),
    ],
)
def test_including_twice(write, header, expected):
    write("lib/a.h", header)
    assert expand('#include "lib/a.h"\n#include "lib/../lib/a.h"') == expected


def test_a_guarded_header_counts_once_against_the_limits():
    header = "#ifndef G\n#define G " + "x " * 10_000 + "\ny\n#endif"
    assert expand('#include "a.h"\n' * 1000, headers={"a.h": header}) == "y"


def test_has_include(write):
    write("a.h", "")
    text = '#define a no\n#if __has_include(<a.h>) && !__has_include("b.h")\nyes\n#endif'
    assert expand(f"#ifdef __has_include\n{text}\n#endif") == "yes"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("pipe", "Not a regular file"),
        ("/dev/zero", "Not a regular file"),
        (".", "not found"),
        ("a\0b", "not found"),
        ("n" * 5000, "not found"),
        ("open.h", "has no #endif"),
        ("itself.h", "lack an include guard"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_bad_includes(write, name, cause):
    os.mkfifo("pipe")
    write("open.h", "#if 1")
    write("itself.h", '#include "itself.h"')
    with pytest.raises(CompileError, match=cause):
        expand(f'#include "{name}"\n#endif')

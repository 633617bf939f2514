"""The cached tables, and expressions on their own. The language's tests cover the grammar."""

import pytest

from simtlab import CompileError
from simtlab.frontend.opencl.parser import parse_expression, syntax, tables
from simtlab.frontend.opencl.preprocessor import tokenize
from simtlab.frontend.sources import Sources


def parse(text, type_names=()):
    return parse_expression(tokenize(text, "<expression>"), Sources(), type_names)


def test_a_name_is_a_cast_only_if_it_is_a_type():
    assert isinstance(parse("(T) - x", ["T"]), syntax.Cast)
    assert isinstance(parse("(T) - x"), syntax.Binary)


@pytest.mark.parametrize("text", ["a +", "a b", "a;", "(a"])
def test_an_expression_must_be_whole_and_alone(text):
    with pytest.raises(CompileError):
        parse(text)


def test_tables_survive_a_damaged_cache_and_none(tmp_path, monkeypatch):
    load = tables.load_tables.__wrapped__
    monkeypatch.setattr(tables, "cache_directory", lambda: tmp_path)
    fresh = load()
    [file] = tmp_path.iterdir()
    analyses = []
    monkeypatch.setattr(tables, "_analyse", lambda grammar: analyses.append(grammar) or fresh)
    assert (load(), len(analyses)) == (fresh, 0)

    data = file.read_bytes()
    file.write_bytes(data[:100] + bytes([data[100] ^ 1]) + data[101:])
    assert (load(), len(analyses)) == (fresh, 1)
    assert file.read_bytes() == data

    monkeypatch.setattr(tables, "cache_directory", lambda: None)
    assert (load(), len(analyses)) == (fresh, 2)

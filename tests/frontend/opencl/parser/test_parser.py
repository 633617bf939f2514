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


def test_tables_are_the_same_from_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SIMTLAB_CACHE_DIR", str(tmp_path))
    fresh = tables.load_tables.__wrapped__()
    monkeypatch.delattr(tables, "_analyse")
    assert tables.load_tables.__wrapped__() == fresh

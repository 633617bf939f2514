import pytest

from simtlab.base.errors import CompileError
from simtlab.frontend.sources import Sources
from simtlab.ir.spans import Span


def holding(text, **switches):
    sources = Sources(**switches)
    sources.texts["k.cl"] = text
    return sources


def test_error_with_a_note():
    sources = holding("int a;\nfloat a;")
    error = sources.error(Span("k.cl", 2, 1, 5), "again", [(Span("k.cl", 1, 5), "first")])
    assert str(error).split("\n") == [
        "k.cl:2:1: error: again", "float a;", "^~~~~",
        "k.cl:1:5: note: first", "int a;", "    ^",
    ]  # fmt: skip


@pytest.mark.parametrize("before", ["\t\ta\t", "x + " * 5000, "/* \x1b[2J\u202e */\xa0"])
def test_the_caret_stands_under_its_word(before):
    sources = holding(before + "word" + " + y" * 5000)
    line, marks = sources.error(Span("k.cl", 1, len(before) + 1, 4), "bad").excerpt.split("\n")
    assert marks == " " * line.index("word") + "^~~~"
    assert line.isprintable()
    assert len(line) < 160


def test_wide_characters_take_two_cells():
    excerpt = holding("/*\u4e2d\u6587*/x").error(Span("k.cl", 1, 7), "bad").excerpt
    assert excerpt.endswith("\n" + " " * 8 + "^")


def test_a_place_without_text_has_no_excerpt():
    assert str(Sources().error(Span("gone", 3, 2), "\x1b")) == r"gone:3:2: error: \x1b"


def test_warnings_follow_the_switches():
    span = Span("k.cl", 1, 1)
    plain, silent = holding("x"), holding("x", no_warnings=True)
    for sources in (plain, plain, silent):
        sources.warn(span, "odd")
    assert plain.warnings == ["k.cl:1:1: warning: odd\nx\n^"]
    assert silent.warnings == []
    with pytest.raises(CompileError, match=r"odd \[-Werror\]"):
        holding("x", warnings_are_errors=True).warn(span, "odd")


def test_text_between():
    sources = holding("x = tile[a +\n\t  b] * 2;")
    tile, bracket = Span("k.cl", 1, 5, 4), Span("k.cl", 2, 5)
    assert sources.text_between(tile, bracket) == "tile[a + b]"
    assert sources.text_between(tile, tile) == "tile"
    assert sources.text_between(bracket, tile) == "]"
    assert sources.text_between(tile, Span("other.h", 9, 9)) == "tile"


@pytest.mark.parametrize(
    ("text", "is_numbered"),
    [
        ("int a;\n 9 int b;\n10 int c;", True),
        ("1: int a;\n2:\n3: int b;", True),
        ("1\n2\tint a;", True),
        ("1, 5,\n2, 6,\n3, 7", False),
        ("1.5f,\n2.5f,\n3.5f", False),
        ("1 * a +\n2 * b +\n3 * c", False),
    ],
)
def test_a_column_of_line_numbers_is_named_as_the_cause(text, is_numbered):
    message = holding(text).error(Span("k.cl", 2, 1), "unexpected").message
    assert ("line numbers" in message) == is_numbered

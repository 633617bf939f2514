"""Spans, pragmas, diagnostics and untidy text: what a comparison with clang cannot show."""

import pytest

from simtlab.base.errors import CompileError
from simtlab.frontend.opencl.preprocessor import tokenize
from simtlab.frontend.opencl.tokens import TokenKind
from simtlab.frontend.sources import Sources
from tests.support.preprocessing import expand, tokens_of


def places(text):
    return [(token.text, *token.span[1:]) for token in tokens_of(text)]


def test_kinds():
    kinds = [token.kind.name for token in tokenize("a 1.5f 'c' \"s\" <<= @", "f")]
    assert kinds == ["NAME", "NUMBER", "CHARACTER", "STRING", "PUNCTUATOR", "OTHER"]


def test_places_survive_comments_and_splices():
    assert places("a /* x\n y */ bc \\\n\td\n\n e") == [
        ("a", 1, 1, 1), ("bc", 2, 7, 2), ("d", 3, 2, 1), ("e", 5, 2, 1),
    ]  # fmt: skip


def test_a_body_takes_the_outermost_use_and_an_argument_keeps_its_place():
    text = "#define ONE 1\n#define ADD(x) x + ONE\n  ADD(value)\nADD(\nv)"
    assert places(text) == [
        ("value", 3, 7, 5), ("+", 3, 3, 10), ("1", 3, 3, 10),
        ("v", 5, 1, 1), ("+", 4, 1, 3), ("1", 4, 1, 3),
    ]  # fmt: skip


def test_a_macro_passed_by_name_takes_the_outer_use():
    assert places("#define F(x) 0\n#define CALL(f) f(1)\nCALL(F)") == [("0", 3, 1, 7)]


def test_pragmas_are_single_tokens_and_only_unroll_is_expanded():
    text = (
        "#define N 2 * 2\n#pragma unroll N\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
        '_Pragma("unroll N") _Pragma("N")\n#pragma once\n'
    )
    tokens = tokens_of(text)
    assert {token.kind for token in tokens} == {TokenKind.PRAGMA}
    assert [(token.text, token.span.line) for token in tokens] == [
        ("unroll 2 * 2", 2), ("OPENCL EXTENSION cl_khr_fp64 : enable", 3),
        ("unroll 2 * 2", 4), ("N", 4),
    ]  # fmt: skip


def test_line_renames_diagnostics_and_still_quotes_the_real_line():
    with pytest.raises(CompileError) as caught:
        expand('a\n#line 40 "made.cl"\n\n#error stop here\n')
    assert str(caught.value) == ("made.cl:41:2: error: #error stop here\n#error stop here\n ^~~~~")


@pytest.mark.parametrize(
    "text",
    ["\ufeffint a;", "int\r\na;\r\n", "int\ra;", "int a;\0", "int\xa0a\u200b;", "int\u3000a;\x1a"],
)
def test_untidy_text(text):
    assert expand(text) == "int a ;"


@pytest.mark.parametrize(
    ("text", "cause", "line"),
    [
        ("a\nprintf(\u201chi\u201d);", "smart quotes", 2),
        ("#include \u201ca.h\u201d", "smart quotes", 1),
        ("a \u2013 b", "use a plain '-'", 1),
        ("a\uff1b", "use a plain ';'", 1),
        ("a \x1b[2J", r"unexpected character '\x1b'", 1),
        ('\n\nputs("open);', 'missing terminating " character', 3),
        ("#inclde <a>", "did you mean '#include'?", 1),
        ("#include <stdio.h>", "no C library", 1),
        ("#if sizeof(int) == 4\n#endif", "cannot evaluate 'sizeof'", 1),
        ("#if 1\n#ifdef A\n#endif", "#if has no #endif", 1),
        ("#define f(a, b)\nf(1)", "takes 2 arguments, not 1", 2),
        ("1\nint a;\n2\nint b;", "column of line numbers", 1),
        ("1int a;\n2int b;", "column of line numbers", 1),
        ("1  #define N 4\n2  int a;\n3  int b;", "column of line numbers", 1),
    ],
)
def test_messages_name_the_cause(text, cause, line):
    with pytest.raises(CompileError) as caught:
        expand(text)
    assert cause in caught.value.message
    assert caught.value.line == line


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("#warning don't", "#warning don't"),
        ("#define A 1\n#define A 2", "'A' redefined; it was defined in <source>:1"),
        ("#define N 5", "'N' redefined; it was defined in the build options"),
        ("#ifdef A && B\n#endif", "extra tokens"),
        ("#define A  1 + 2\n#define A 1 /**/ + 2\n#define N 4", None),
        ("#define M_PI 3.14f", None),
    ],
)
def test_warnings(text, warning):
    sources = Sources()
    expand(text, "-DN=4", sources=sources)
    assert [warning in given for given in sources.warnings] == ([True] if warning else [])


def test_macros_from_options():
    options = "-D A -DB= -D COEFF=DIG(1)DIG(2) -D'DIG(x)=x,' -D GONE -U GONE -U NULL"
    sources = Sources()
    assert expand("A B COEFF GONE NULL", options, sources=sources) == "1 1 , 2 , GONE NULL"
    assert list(sources.texts) == ["<source>"]


def test_a_bad_macro_in_the_options_is_located_there():
    with pytest.raises(CompileError, match=r"(?s)<options>:1.*#define F\(x\) #y"):
        expand("", "-DF(x)=#y")

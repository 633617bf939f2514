import shlex
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simtlab.base.errors import CompileError
from simtlab.frontend.opencl.options import Options, parse_options
from tests.support.preprocessing import expand


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        ("-DA", "A", "1"),
        ("  -D\tA=\n", "A", ""),
        ("-D A=1 -D A=b==c", "A", "b==c"),
        ("-D COEFF=DIG(1)DIG(2)", "COEFF", "DIG(1)DIG(2)"),
        ("-D F(a,b)=a+b", "F(a,b)", "a+b"),
        ('-D "T=unsigned int"', "T", "unsigned int"),
        ('-DT="unsigned int"', "T", "unsigned int"),
        ("-DT='unsigned int'", "T", "unsigned int"),
        (r"-DS=\"text\"", "S", '"text"'),
        (r'-DS="\"a b\n\""', "S", r'"a b\n"'),
        ("-DC=','", "C", "','"),
        ("-D " + shlex.quote("C='x' + \"y\""), "C", "'x' + \"y\""),
        ("-D\xa0A=2\0", "A", "2"),
    ],
)
def test_defines(text, name, value):
    assert parse_options(text) == Options(defines=((name, value),))


def test_include_paths():
    options = parse_options(r'-I. -I "/my files/cl" -I C:\cl\new -I"a b" -I c\ d')
    assert options.include_paths == (".", "/my files/cl", r"C:\cl\new", "a b", "c d")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", Options()),
        ("-cl-mad-enable -cl-kernel-arg-info -cl-denorms-are-zero -cl-std=CL1.2", Options()),
        ("-cl-opt-disable", Options(optimise=False)),
        ("-cl-single-precision-constant", Options(single_precision_constant=True)),
        ("-cl-fast-relaxed-math", Options(fast_relaxed_math=True, finite_math=True)),
        ("-Werror", Options(warnings_are_errors=True)),
        ("-w", Options(no_warnings=True)),
        ("-cl-std=CL1.1", Options(standard="CL1.1")),
    ],
)
def test_switches(text, expected):
    assert parse_options(text) == expected


@pytest.mark.parametrize(
    ("text", "cause", "column"),
    [
        ("-w -cl-std=CL2.1", "'-cl-std=CL2.1' is not supported", 4),
        ("-cl-fast-relaxed-maths", "did you mean '-cl-fast-relaxed-math'?", 1),
        ("-D T=unsigned int", "needs quotes", 15),
        ("-D", "a macro name", 1),
        ("-D 1=2", "a macro name", 4),
        ("-I", "a folder", 1),
        ('-I "open', "never closed", 4),
        ("\u2013D A", "typographic dash", 1),
        ("-I \u201ca\u201d", "smart quotes", 4),
    ],
)
def test_errors(text, cause, column):
    with pytest.raises(CompileError) as caught:
        parse_options(text)
    assert cause in caught.value.message
    assert (caught.value.file, caught.value.column) == ("<options>", column)


@given(st.lists(st.sampled_from(["-D", "-U", "-I", "/*", *" A=(),#\"'\\\n\r\0"])).map("".join))
def test_fuzz(text):
    with suppress(CompileError):
        expand("A", text)

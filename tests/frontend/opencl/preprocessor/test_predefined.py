import subprocess

import numpy as np
import pytest

from simtlab.frontend.opencl.preprocessor import extensions
from simtlab.frontend.opencl.preprocessor.predefined import predefined_macros
from simtlab.frontend.sources import Sources
from simtlab.ir.target import Target
from tests.support.outside import program_path
from tests.support.preprocessing import expand


def test_constants_have_the_value_and_size_of_clangs():
    prefixes = ("CL", "M_", "FLT", "DBL", "HALF", "FP_", "MAXFLOAT", "HUGE", "INF", "CHAR")
    names = [
        name
        for name in predefined_macros(Target(), "CL1.2", False)
        if name.startswith(prefixes) or name.endswith(("_MIN", "_MAX"))
    ]
    assert len(names) > 130
    # The __builtin_constant_p form makes clang fold floating-point comparisons too.
    prelude = [
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
        "#define SAME(a, b) _Static_assert(__builtin_constant_p(a) ? a == b : 0, #a);\\",
        "_Static_assert(sizeof(a) == sizeof(b), #a);",
    ]
    text = "\n".join([*prelude, *(f"SAME({name}, {expand(name)})" for name in names)])
    command = [program_path("clang"), "-x", "cl", "-target", "spir64", "-fsyntax-only", "-w", "-"]
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr


def test_half_limits():
    half = np.finfo(np.float16)
    values = [float.fromhex(word[:-1]) for word in expand("HALF_MAX HALF_MIN HALF_EPSILON").split()]
    assert values == [half.max, half.smallest_normal, half.eps]


@pytest.mark.parametrize(
    ("options", "expected"),
    [("", "120 120 __FAST_RELAXED_MATH__"), ("-cl-std=CL1.1 -cl-fast-relaxed-math", "120 110 1")],
)
def test_macros_that_follow_options(options, expected):
    text = "__OPENCL_VERSION__ __OPENCL_C_VERSION__ __FAST_RELAXED_MATH__"
    assert expand(text, options) == expected


def test_extended_copies_need_dma():
    name = "cl_khr_extended_async_copies"
    assert set(extensions(Target(has_dma=True))) - set(extensions(Target())) == {name}
    assert expand(name) == name
    assert expand(name, target=Target(has_dma=True)) == "1"


def test_enabling_an_extension_that_is_absent_warns():
    sources = Sources()
    pragmas = ("all : disable", "cl_khr_fp16 : enable", "cl_khr_gl_event : disable", "odd : enable")
    expand("\n".join(f"#pragma OPENCL EXTENSION {each}" for each in pragmas), sources=sources)
    [warning] = sources.warnings
    assert warning.startswith("<source>:4:26: warning: this machine has no extension 'odd'")


def test_one_program_does_not_change_the_next():
    assert expand("#undef CHAR_BIT\n#define INT_MAX 1\nINT_MAX __COUNTER__") == "1 0"
    assert expand("CHAR_BIT INT_MAX __COUNTER__") == "8 2147483647 0"

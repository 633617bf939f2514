"""Whatever goes in, only tokens or a CompileError come out."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simtlab.base.errors import CompileError
from simtlab.frontend.opencl.preprocessor import directives, lexer, macros
from tests.support.preprocessing import expand

FRAGMENTS = [
    *(f"\n#{name} " for name in ("define", "undef", "if", "ifdef", "elif", "else", "endif")),
    *(f"\n#{name} " for name in ("include", "line", "pragma", "pragma unroll", "warning", "")),
    "\n#define f(a, ...) ", "\n#define g(a) ", "\n#define a ", "f(", "g(", "a", "b", "defined",
    "__VA_ARGS__", "_Pragma(", "__LINE__", "__FILE__", "__has_include(", '"h"', '"unroll a"', "'a'",
    "0", "1", "...", "##", "%:", "/*", "*/", "//", "<<", "&&", "\ud800", *"()#,?:<>/-\"'\\\n \0",
]  # fmt: skip


@settings(max_examples=250)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join) | st.text())
def test_fuzz(text):
    with suppress(CompileError):
        expand(text, headers={"h": "a g"})


def doubling(first, template, count=40):
    lines = [f"#define m{n + 1}{template.replace('@', f'm{n}')}" for n in range(count)]
    return "\n".join([f"#define m0{first}", *lines, ""])


BOMBS = {
    "tokens": (doubling(" x", " @ @") + "m40", "macros expand to more"),
    "nothing": (doubling("", " @ @") + "m40", "macros expand to more"),
    "arguments": ("#define d(x) x x\n" + "d(" * 40 + "1" + ")" * 40, "macros expand to more"),
    "pasting": (doubling("(x) x", "(x) @(x ## x)") + "m40(a)", "macros build more"),
    "strings": (doubling("(x) x", "(x) @(#x)") + "m40(a)", "macros build more"),
    "long tokens": (doubling(" " + "x" * 100_000, " @ @", 10) + "m10", "macros expand to more"),
    "nesting": (doubling("(x) x", "(x) m0(@(x))", 300) + "m300(a)", "arguments nest deeper"),
    "source": ("x " * 60_000, "the source has more"),
    "lines": ("\n" * 60_000, "the source has more"),
    "size": (" " * (17 << 20), "larger than the limit"),
    "includes": ('#include "0"', "includes"),
    "included tokens": ('#include "long"\n' * 100, "included files have more"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_past_a_limit(name, monkeypatch):
    # Lower limits are reached in the same way, and sooner.
    monkeypatch.setattr(macros, "MAX_EXPANSION_TOKENS", 50_000)
    monkeypatch.setattr(macros, "MAX_PASTED_CHARACTERS", 1 << 20)
    monkeypatch.setattr(lexer, "MAX_SOURCE_TOKENS", 50_000)
    monkeypatch.setattr(directives, "MAX_SOURCE_TOKENS", 50_000)
    monkeypatch.setattr(directives, "MAX_INCLUDES", 1000)
    headers = {str(n): f'#include "{n + 1}"\n' * 2 for n in range(40)}
    text, cause = BOMBS[name]
    with pytest.raises(CompileError) as caught:
        expand(text, headers=headers | {"40": "", "long": "x " * 1000})
    assert cause in caught.value.message
    assert "limit" in caught.value.message


DEEP = {
    "conditionals": "#if 1\n" * 5000 + "x\n" + "#endif\n" * 5000,
    "parentheses": "#if " + "(-" * 5000 + "1" + ")" * 5000 + "\nx\n#endif",
    "choices": "#if " + "0 ? 0 : " * 5000 + "1\nx\n#endif",
    "chain": doubling(" x", " @", 5000) + "m5000",
    "arguments": "#define f(a) a\n" + "f(" * 250 + "x" + ")" * 250,
}


@pytest.mark.parametrize("name", DEEP)
def test_depth_needs_no_recursion(name):
    assert expand(DEEP[name]) == "x"

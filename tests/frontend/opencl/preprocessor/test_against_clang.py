"""The same tokens as `clang -E`, or an error where clang has one."""

import random
import re

import pytest

from simtlab.base.errors import CompileError
from tests.support.outside import shared_path
from tests.support.preprocessing import clang_words, expand, our_words

STRINGIFY = "#define S(...) #__VA_ARGS__\n#define XS(...) S(__VA_ARGS__)\n"
PASTE = "#define CAT(a, b) a ## b\n#define CAT3(a, b, c) a ## b ## c\n"

ACCEPTED = {
    "numbers are whole": "#define f 9\n#define e 2\n1.0f 1e+f 0x1p-f 1.e+e .5f 1.h a.f 1..2",
    "signs do not fuse": "#define M -\n-M M- -M-1 a+++++b x<<=1>>=2 a->b ... . ..",
    "self reference": "#define a a b\n#define b a c\n#define f(x) x f(x)\na b f(f(a))",
    "hidden for good": "#define a a\n#define id(x) x\n#define f(x) f\nid(id(a)) id(f(1))(2)",
    "call ends outside": "#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)",
    "call starts inside": "#define h g(~\n#define g(x) [x h]\nh 5) ; h 6)",
    "hidden while collecting": "#define q(x) x\n#define m q(m\nm)",
    "name without call": "#define f(x) [x]\nf + f\n\n(1) f /* */ (2) f",
    "directive before call": "#define f(x) [x]\nf\n#define y 1\n(y)",
    "directive in arguments": "#define f(x, y) x|y\nf(1,\n#ifdef f\n2\n#else\n3\n#endif\n)",
    "deferred": "#define E()\n#define D(m) m E()\n#define A() 1\n#define V(x) x\nD(A)() V(D(A)())",
    "empty arguments": "#define f(a, b) [a|b]\n#define g() 1\n#define h(a) <a>\nf(,) g( ) h()",
    "nested commas": "#define f(a, b) b a\nf((1, 2), g(3, (4))) f(\",\", ',')",
    "unused argument": "#define f(a)\n#define g(a, b)\nf(g(1)) end",
    "object with parentheses": "#define f (x) x\n#define g/**/(x)\nf(1) g",
    "stringify": STRINGIFY + r"""S( a  +   b ) S("x\n" '\'' '"') S() S(a/**/b) S(a,b , c) S(\n)""",
    "stringify lines": STRINGIFY + "S(a\nb\n  c)",
    "stringify expansions": STRINGIFY
    + "#define E\n#define f(x) [ x]\n#define g(x,y) x y+\nXS(a E+f(1)f()g(,)g( 1, 2)) XS(E a E)",
    "paste": PASTE + "#define ab 1\n#define a 2\nCAT(a,b) CAT(1,e) CAT(<,<=) CAT(x y,z w) CAT(.,5)",
    "paste nothing": PASTE + "CAT(,) CAT(a,) CAT(,b) x CAT3(,,c) CAT3(a,,c) CAT3(,b,) CAT3(,,)",
    "paste in an object": "#define x a ## b ## 1\n#define hh # ## #\n" + STRINGIFY + "x XS(a hh b)",
    "paste makes a call": PASTE + "#define f1(x) [x]\nCAT(f,1)(2) CAT(C,AT)(a,b)",
    "variadic": "#define f(a, ...) a:__VA_ARGS__;\nf(1) f(1,) f(1,2,(3,4),5) f()",
    "named variadic": "#define f(a, rest...) g(a, ## rest) #rest\nf(1) f(1,2, 3) f(1,)",
    "comma paste": "#define x 5\n#define f(a, ...) g(a, ##__VA_ARGS__)\nf(1) f(1,x) f(1,f(2))",
    "splices": '#def\\\nine lo\\\nng 1 \\\n + 2\nlong "a\\\nb" /\\\n* c *\\\n/ // d \\\n e\nf',
    "splice before spaces": "#define a 1 \\  \n 2\na",
    "comments": "/* a\n*/ # /* b */ define /*\n*/ x 1 // c\nx \"/* s */\" '/' /*/ */ a//*\nb",
    "digraph directive": "%:define f(a, b) a %:%: b %:a\nf(x, y) <: :> <% %>",
    "skipped rubbish": "#if 0\ndon't @ `\n#bad\n#if 1/0\n#else\n#error\n#endif\n#else\nok\n#endif",
    "elif": "#if 0\na\n#elif 1\nb\n#elif 1/0\nc\n#else\nd\n#endif\n#\n",
    "defined from a macro": "#define X 0\n#define D defined(X) && !defined Y\n#if D\nyes\n#endif",
    "undefine": "#define a 1\na\n#undef a\na\n#undef a\n#define a 2\na",
    "line": '__LINE__\n#define L __LINE__\nL\n#line 70 "x.cl"\n__LINE__ __FILE__\n#line 5\n\nL',
    "line marker": '# 30 "dir\\\\y.h" 1\n__LINE__ __FILE__',
    "counter": "#define two(x) x x\n__COUNTER__ two(__COUNTER__) __COUNTER__",
    "pragma operator": STRINGIFY
    + '#define U(n) _Pragma(XS(unroll n)) for\na U(4) XS(_Pragma("x"))',
    "push and pop": '#define a 1\n#pragma push_macro("a")\n#undef a\na\n#pragma pop_macro("a")\na',
    "unusual names": "#define $a größe\n$a",
}

REFUSED = [
    "#if\n#endif", "#if 1 +\n#endif", "#if (1\n#endif", "#if 1)\n#endif", "#if 1 ? 2\n#endif",
    "#if 1 : 2\n#endif", "#if 1.0\n#endif", "#if 1 2\n#endif", "#if 1 % 0\n#endif", "#if 1",
    '#if "a"\n#endif', "#if defined\n#endif", "#if defined(a\n#endif", "#if f(1)\n#endif",
    "#if 09\n#endif", "#if 0x1" + "0" * 32 + "\n#endif", "#if a = 1\n#endif", "#endif", "#else",
    "#if 1\n#else\n#else\n#endif", "#if 1\n#else\n#elif 1\n#endif", "#ifdef\n#endif", "#define",
    "#define 1", "#define defined", "#define f(", "#define f(a,)", "#define f(a a)", "#undef",
    "#define f(a, a)", "#define f(..., a)", "#define f(a) #b", "#define f(a) #", "#define f ## a",
    "#define f a ##", "#define f(a)\nf(", "#define f(a)\nf(1, 2)", "#define f(a, b)\nf(1)",
    "#define f()\nf(1)", PASTE + "CAT(+, -)", PASTE + "CAT(/, /)", "#include", "#include a",
    '#include "absent.h"', "#error no", "#nonsense", "#line x", "/* open", "_Pragma(1)",
]  # fmt: skip


@pytest.mark.parametrize("name", ACCEPTED)
def test_edge_case(name):
    assert our_words(ACCEPTED[name]) == clang_words(ACCEPTED[name])


@pytest.mark.parametrize("text", REFUSED)
def test_refusal(text):
    assert clang_words(text) is None
    with pytest.raises(CompileError) as caught:
        expand(text)
    assert "^" in caught.value.excerpt


@pytest.mark.parametrize("name", ["correlate", "eltwise", "integral_sum", "sad"])
def test_seed(name):
    text = shared_path(f"seeds/{name}.cl").read_text()
    # Clang runs without its header's constants, and refuses no-break spaces in a directive.
    options = ["-Dsum_T=int", "-UCLK_LOCAL_MEM_FENCE", "-UCLK_GLOBAL_MEM_FENCE"]
    assert our_words(text, " ".join(options)) == clang_words(text.replace("\xa0", " "), *options)


OPERANDS = [
    "0", "1", "2", "7", "-7", "3u", "010", "5UL", "4l", "0xffffffffu", "0x7fffffffffffffff",
    "0xffffffffffffffff", "'a'", r"'\n'", r"'\377'", r"'\x41'", "unknown", "true", "false",
]  # fmt: skip


def random_condition(rng, depth):
    if depth == 0:
        return rng.choice(OPERANDS)
    a, b, c = (random_condition(rng, rng.randrange(depth)) for _ in range(3))
    symbol = rng.choice(["+", "-", "*", "&", "|", "^", "&&", "||", "<", ">=", "==", "!="])
    return rng.choice(
        [
            f"{a} {symbol} {b}",
            f"({a} {symbol} {b})",
            f"{rng.choice('-+~!')} {a}",
            f"{a} ? {b} : {c}",
            f"{a} {rng.choice('/%')} (({b}) | 1)",
            f"(({a}) {rng.choice(['<<', '>>'])} {rng.randrange(64)})",
            f"(0 && 1 / 0 || {a})",
        ]
    )


def test_random_conditions():
    rng = random.Random(1)
    conditions = [random_condition(rng, 4) for _ in range(600)]
    text = "".join(
        f"#if {test}\nyes\n#else\nno\n#endif\n"
        for condition in conditions
        for test in (condition, f"({condition}) < 0", f"({condition}) & 4")
    )
    # As C, because for OpenCL clang evaluates conditions in the reserved 128-bit `long long`.
    assert our_words(text) == clang_words(text, "-Dtrue=1", language="c")


def random_macros(rng):
    """Macros that use each other in every way, then uses of them, each ending in `;`."""

    def phrase(atoms, depth):
        words = []
        for _ in range(rng.randrange(4)):
            word = rng.choice(atoms)
            if depth and rng.random() < 0.5:
                word += f"({phrase(atoms, depth - 1)})"
            words.append(word)
        return " ".join(words)

    names = ["A", "B", "F", "G", "V", "k", "1"]
    inside = [*names, "x", "x", "#x", "x ## k", "x ## x"]
    variadic = [*names, "__VA_ARGS__", "(x , ## __VA_ARGS__)", "x"]
    return (
        "".join(f"#undef {name}\n" for name in "ABFGV")
        + f"#define A {phrase(names, 2)}\n#define B {phrase(names, 1)}\n"
        + f"#define F(x) {phrase(inside, 2)}\n#define G(x) {phrase(inside, 1)}\n"
        + f"#define V(x, ...) {phrase(variadic, 1)}\n"
        + f"{phrase(names, 3)} ; V({phrase(names, 2)}, {phrase(names, 1)}) ;\n"
    )


def test_random_macros():
    rng = random.Random(2)
    programs = []
    while len(programs) < 500:
        program = random_macros(rng)
        try:
            expand(program)
        except CompileError as error:
            assert re.search("pasting formed|takes 1 argument", error.message)
        else:
            programs.append(program)
    text = "".join(programs)
    assert our_words(text) == clang_words(text)

"""Damaged programs either compile to valid IR or get a CompileError: nothing else may come out.

SIMTLAB_MUTANTS sets how many are tried.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from simtlab import CompileError
from simtlab.frontend.opencl.parser.terminals import KEYWORDS
from simtlab.frontend.opencl.pipeline import compile_source
from simtlab.frontend.opencl.preprocessor import tokenize
from simtlab.ir.target import Target

HEADER = """#define FACTS(name) kernel void name(global int *report, global uchar *scratch)
#define CHECK(...) *report = (__VA_ARGS__)
#define SAME(type, ...) (type)(__VA_ARGS__)
#define EQUAL(a, b) CHECK(all((a) == (b)))
#define OFFSET __builtin_offsetof
"""
ODDITIES = (
    "0 -1 1.5 1e999 'a' \"%s\" 0x7fffffffffffffff {} [] () (void) (bool) (int3) (event_t) .hi .s3 "
    "sampler_t image2d_t half16 printf barrier fract vload3 report scratch __attribute__((packed))"
)


def programs():
    """Each kernel of the facts, after everything in its file that is not a kernel."""
    kernel = re.compile(r"^FACTS.*?^}", re.MULTILINE | re.DOTALL)
    for path in sorted(Path(__file__).with_name("facts").glob("*.cl")):
        text = re.sub(r"(?m)^ *#.*", "", path.read_text())
        for each in kernel.findall(text):
            yield [token.text for token in tokenize(kernel.sub("", text) + each, path.name)]


PROGRAMS = list(programs())
SPARE_WORDS = [*KEYWORDS, *ODDITIES.split()]


def mutate(words, random):
    at = random.randrange(len(words))
    # A word like the old one usually still parses, and so reaches the later stages.
    alike = [word for word in words if word[0].isalnum() == words[at][0].isalnum()]
    start = random.randrange(len(words))
    replacements = [
        [],
        [random.choice(alike)],
        [random.choice(SPARE_WORDS)],
        [random.choice(SPARE_WORDS), words[at]],
        [words[at], *words[start : start + random.randrange(1, 6)]],
    ]
    return [*words[:at], *random.choice(replacements), *words[at + 1 :]]


@settings(
    max_examples=int(os.environ.get("SIMTLAB_MUTANTS", 150)),
    derandomize=True,
    database=None,
    deadline=None,
)
@given(st.randoms(use_true_random=True))
def test_only_compile_errors_come_out(random):
    words = random.choice(PROGRAMS)
    for _ in range(random.choice([1, 1, 2])):
        words = mutate(words, random)
    module = None
    with suppress(CompileError):
        module = compile_source(HEADER + " ".join(words), "k.cl", "", Target())
    assert module is None or all(kernel.blocks for kernel in module.kernels.values())

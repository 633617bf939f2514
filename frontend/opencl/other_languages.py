"""Recognises CUDA that was given as OpenCL C, whose first error would only mislead."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from simtlab.base.errors import CompileError
from simtlab.frontend.sources import Sources
from simtlab.ir.spans import Span

_COMMENT = re.compile(r"//.*|/\*(?s:.*?)(\*/|\Z)")
_CUDA = re.compile(r"\b__(global|device)__\b|\bcuda_runtime\.h\b")
# Code that is written for both languages has CUDA's words in its macros.
_ALSO_OPENCL = re.compile(
    r"\b(__)?kernel\s+void\b|#[ \t]*define\b.*(\b__kernel|__(global|device)__)"
)


@contextmanager
def recognising_cuda(text: str, file: str) -> Iterator[None]:
    try:
        yield
    except CompileError:
        code = _COMMENT.sub(lambda comment: re.sub(".", " ", comment[0]), text)
        if not (word := _CUDA.search(code)) or _ALSO_OPENCL.search(code):
            raise
        sources, before = Sources(), code[: word.start()]
        sources.texts[file] = text
        span = Span(file, before.count("\n") + 1, word.start() - before.rfind("\n"), len(word[0]))
        advice = 'give the file the suffix .cu or, in Python, pass language="cuda"'
        raise sources.error(span, f"this is CUDA, not OpenCL C; {advice}") from None

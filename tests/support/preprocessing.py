"""Running our preprocessor and clang's on the same text."""

import subprocess

from simtlab.frontend.opencl.options import parse_options
from simtlab.frontend.opencl.preprocessor import preprocess, tokenize
from simtlab.frontend.opencl.tokens import TokenKind
from simtlab.frontend.sources import Sources
from simtlab.ir.target import Target
from tests.support.outside import program_path


def tokens_of(text, options="", *, file="<source>", sources=None, target=None, headers=None):
    return preprocess(
        text,
        str(file),
        parse_options(options),
        target or Target(),
        sources or Sources(),
        headers=headers or {},
    )


def expand(text, options="", **keywords):
    """The tokens that `text` becomes, one space apart."""
    return " ".join(token.text for token in tokens_of(text, options, **keywords))


def our_words(text, options="", **keywords):
    tokens = tokens_of(text, options, **keywords)
    return [token.text for token in tokens if token.kind is not TokenKind.PRAGMA]


def clang_words(text, *arguments, language="cl"):
    """The tokens of `clang -E` without pragmas, or None if it reports an error."""
    command = [program_path("clang"), "-x", language, "-target", "spir64"]
    command += ["-cl-no-stdinc", "-E", "-P", "-w", *arguments, "-"]
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)
    if done.returncode:
        return None
    lines = [line for line in done.stdout.split("\n") if not line.lstrip().startswith("#pragma")]
    return [token.text for token in tokenize("\n".join(lines), "clang")]

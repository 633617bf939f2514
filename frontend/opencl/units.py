"""A translation unit as the preprocessor leaves it."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from simtlab import ir
from simtlab.frontend.limits import room_to_compile
from simtlab.frontend.opencl.options import Options, parse_options
from simtlab.frontend.opencl.other_languages import recognising_cuda
from simtlab.frontend.opencl.preprocessor import preprocess
from simtlab.frontend.opencl.tokens import Token
from simtlab.frontend.sources import Sources
from simtlab.ir.target import Target

NO_HEADERS: Mapping[str, str] = MappingProxyType({})


class PreprocessedUnit(NamedTuple):
    tokens: Sequence[Token]
    options: Options
    sources: Sources
    recipe: ir.Recipe


def preprocess_unit(
    text: str, file: str, options: str, target: Target, headers: Mapping[str, str]
) -> PreprocessedUnit:
    """`headers` has files that are given as text, by name."""
    parsed = parse_options(options)
    sources = Sources(
        warnings_are_errors=parsed.warnings_are_errors, no_warnings=parsed.no_warnings
    )
    with room_to_compile(), recognising_cuda(text, file):
        tokens = preprocess(text, file, parsed, target, sources, headers=headers)
    return PreprocessedUnit(tokens, parsed, sources, ir.Recipe(file, options))

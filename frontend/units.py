"""A translation unit as the preprocessor leaves it."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from simtlab.frontend import ir
from simtlab.frontend.limits import room_to_compile
from simtlab.frontend.options import Options, parse_options
from simtlab.frontend.preprocessor import preprocess
from simtlab.frontend.sources import Sources
from simtlab.frontend.target import Target
from simtlab.frontend.tokens import Token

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
    with room_to_compile():
        tokens = preprocess(text, file, parsed, target, sources, headers=headers)
    return PreprocessedUnit(tokens, parsed, sources, ir.Recipe(file, options))

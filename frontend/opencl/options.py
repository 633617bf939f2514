"""The options of `clBuildProgram` and `clCompileProgram` (OpenCL 1.2, section 5.6.4)."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from simtlab.base.errors import CompileError
from simtlab.base.options import UnclosedQuoteError, options_in
from simtlab.base.pasted import SMART_QUOTES, SMART_QUOTES_CAUSE
from simtlab.base.spelling import suggest
from simtlab.frontend.sources import Sources
from simtlab.ir.spans import Span

OPTIONS_FILE = "<options>"


class Options(NamedTuple):
    defines: tuple[tuple[str, str], ...] = ()  # Name (with any parameters) and value.
    undefines: tuple[str, ...] = ()  # Applied before `defines`.
    include_paths: tuple[str, ...] = ()
    optimise: bool = True
    single_precision_constant: bool = False
    fast_relaxed_math: bool = False
    warnings_are_errors: bool = False
    no_warnings: bool = False
    standard: str = "CL1.2"
    finite_math: bool = False
    uniform_groups: bool = False
    is_library: bool = False  # It defines a built-in, which may declare local memory.

    @property
    def version(self) -> int:
        return STANDARD_VERSIONS[self.standard]


STANDARD_VERSIONS = {"CL1.0": 100, "CL1.1": 110, "CL1.2": 120, "CL2.0": 200, "CL3.0": 300}

_SWITCHES = frozenset({
    "-cl-opt-disable", "-cl-single-precision-constant", "-cl-fast-relaxed-math", "-Werror", "-w",
    "-cl-finite-math-only", "-cl-uniform-work-group-size",
    # These permit a compiler to be less exact, or ask for what is always given here.
    "-cl-denorms-are-zero", "-cl-no-subgroup-ifp", "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info", "-cl-mad-enable", "-cl-no-signed-zeros", "-cl-strict-aliasing",
    "-cl-unsafe-math-optimizations", "-g",
})  # fmt: skip
_OPERANDS = {"-D": "a macro name", "-U": "a macro name", "-I": "a folder"}


def parse_options(text: str) -> Options:
    switches = set()
    defines: dict[str, tuple[str, str]] = {}
    undefines = []
    include_paths = []
    standard = Options().standard
    for option, operand, span in split_options(text):
        if option == "-D":
            name, equals, value = operand.partition("=")
            defines[name.partition("(")[0]] = (name, value if equals else "1")
        elif option == "-U":
            defines.pop(operand, None)
            undefines.append(operand)
        elif option == "-I":
            include_paths.append(operand)
        elif option.startswith("-cl-std="):
            standard = option.removeprefix("-cl-std=").upper()
            if standard not in STANDARD_VERSIONS:
                known = ", ".join(STANDARD_VERSIONS)
                raise _error(text, span, f"'{option}' is not supported; the versions are {known}")
        elif option in _SWITCHES:
            switches.add(option)
        else:
            raise _error(text, span, _unknown(option))
    return Options(
        tuple(defines.values()),
        tuple(undefines),
        tuple(include_paths),
        optimise="-cl-opt-disable" not in switches,
        single_precision_constant="-cl-single-precision-constant" in switches,
        fast_relaxed_math="-cl-fast-relaxed-math" in switches,
        warnings_are_errors="-Werror" in switches,
        no_warnings="-w" in switches,
        standard=standard,
        finite_math=bool(switches & {"-cl-finite-math-only", "-cl-fast-relaxed-math"}),
        uniform_groups="-cl-uniform-work-group-size" in switches,
    )


def split_options(text: str) -> Iterator[tuple[str, str, Span]]:
    """Each option with its operand, whether the two are joined or apart."""
    try:
        for option, operand, place in options_in(text):
            span = Span(OPTIONS_FILE, 1, place.start + 1, len(place))
            if option in _OPERANDS:
                _check_operand(option, operand, text, span)
            yield option, operand, span
    except UnclosedQuoteError as error:
        raise _error(text, Span(OPTIONS_FILE, 1, error.position + 1), str(error)) from None


def _check_operand(option: str, operand: str, text: str, span: Span) -> None:
    if operand.startswith(tuple(SMART_QUOTES)):
        raise _error(text, span, SMART_QUOTES_CAUSE)
    if not operand or (option != "-I" and not re.match(r"(?!\d)[\w$]+($|[=(\s])", operand)):
        raise _error(text, span, f"'{option}' must be followed by {_OPERANDS[option]}")


def _unknown(option: str) -> str:
    message = f"unknown build option '{option}'"
    if option.startswith(("\u2013", "\u2014", "\u2212")):
        return f"{message}: it starts with a typographic dash; use a plain '-'"
    if any(quote in option for quote in SMART_QUOTES):
        return f"{message}: {SMART_QUOTES_CAUSE}"
    if not option.startswith("-"):
        return f'{message}; a value with spaces needs quotes, as in -D "T=unsigned int"'
    guess = suggest(option, [*_SWITCHES, "-cl-std=CL1.2"])
    return f"{message}; did you mean '{guess}'?" if guess else message


def _error(text: str, span: Span, message: str) -> CompileError:
    sources = Sources()
    sources.texts[OPTIONS_FILE] = text.replace("\n", " ")
    return sources.error(span, message)

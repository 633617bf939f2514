"""Reads the built-ins that are written in OpenCL C, in the files beside this one.

When a kernel calls a function, that function is cut out and compiled with only its file's
one-line macros, so its helpers are built-ins too. It may use the generic names of generics.py:

    FOR_TYPES(half, float)      What gentype's components may be; by default half, float, double
    FOR_WIDTHS(2, 3)            By default 1, 2, 3, 4, 8 and 16
    gentype name(gentype x, anyspace gentype *out) {
        ...
    }

`IF(condition, a, b)` is `?:` without a branch, whatever the size of the condition's components.
A branch could diverge, and one on an undefined component would spoil the others.
"""

import re
from pathlib import Path

from simtlab.frontend.opencl.builtins.family import Family
from simtlab.frontend.opencl.builtins.generics import (
    ALL_WIDTHS,
    SCALARS_BY_NAME,
    WRITABLE_SPACES,
    is_generic,
)
from simtlab.ir.types import FLOATS, AddressSpace

FAMILY = Family()

_FUNCTION = re.compile(
    r"^(?:FOR_TYPES\((?P<scalars>.*?)\)\s+)?(?:FOR_WIDTHS\((?P<widths>.*?)\)\s+)?"
    r"(?P<result>\w+) (?P<name>\w+)\((?P<parameters>[^)]*)\) (?P<block>\{\n.*?^\})",
    re.MULTILINE | re.DOTALL,
)
_MACRO = re.compile(r"^#define .*\n", re.MULTILINE)


def _add(function: re.Match[str], macros: str) -> None:
    result, parameters = function["result"], function["parameters"]
    spellings = (re.sub(r" ?\w+$", "", each.strip()) for each in parameters.split(","))
    # Renamed, so that it can call another overload of itself.
    body = f"{macros}{result} __simtlab_body({parameters}) {function['block']}"
    scalars, widths = function["scalars"], function["widths"]
    default_scalars = FLOATS if is_generic(parameters) else ()
    FAMILY.add(
        f"{result} {function['name']}({', '.join(spellings)})",
        body.replace("IF(", "__simtlab_if("),
        [SCALARS_BY_NAME[name] for name in scalars.split(", ")] if scalars else default_scalars,
        [int(width) for width in widths.split(", ")] if widths else ALL_WIDTHS,
        WRITABLE_SPACES if "anyspace" in parameters else (AddressSpace.PRIVATE,),
    )


for _path in sorted(Path(__file__).parent.glob("*.cl")):
    _text = _path.read_text(encoding="utf-8")
    _macros = "".join(_MACRO.findall(_text))
    for _function in _FUNCTION.finditer(_text):
        _add(_function, _macros)

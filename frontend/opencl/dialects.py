"""Tells a program for a VPU from others, without loading the compiler that the cache may spare."""

from simtlab.base.errors import CompileError
from simtlab.frontend.opencl import builtins
from simtlab.frontend.opencl.names import COMPANION_PREFIXES
from simtlab.frontend.opencl.options import parse_options
from simtlab.frontend.opencl.preprocessor import preprocess
from simtlab.frontend.sources import Sources
from simtlab.ir.target import Target

_VPU = Target(address_bits=32, has_dma=True, has_shave_builtins=True)


def uses_vpu_intrinsics(text: str, file: str, options: str) -> bool:
    """Whether the program, once preprocessed, names anything that only a VPU has."""
    names = builtins.VPU_INTRINSICS
    clues = (*names, *COMPANION_PREFIXES, "include", "##")
    if not any(clue in text or clue in options for clue in clues):
        return False
    try:
        tokens = preprocess(text, file, parse_options(options), _VPU, Sources())
    except CompileError:
        return False  # Compiling will report it.
    return any(t.text in names or t.text.startswith(COMPANION_PREFIXES) for t in tokens)

"""The C99 preprocessor, with the macros that OpenCL C predefines. It yields tokens, never text.

lexer       text to lines of tokens
directives  `#if`, `#include` and the rest: decides which lines count
macros      one macro: its definition, and its body with the arguments put in
expansion   finds the uses of macros and rescans what they produce
conditions  the arithmetic of `#if`
includes    finds and reads included files
"""

from simtlab.frontend.opencl.preprocessor.directives import preprocess
from simtlab.frontend.opencl.preprocessor.lexer import tokenize
from simtlab.frontend.opencl.preprocessor.predefined import extensions

__all__ = ["extensions", "preprocess", "tokenize"]

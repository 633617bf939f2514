"""What the functions that are only declared mean: ours, the C library's, and LLVM's own."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from simtlab import ir
from simtlab.frontend.cuda.llvm import primitives
from simtlab.frontend.cuda.llvm.listing import UnsupportedError
from simtlab.frontend.cuda.llvm.primitives import Emitter, trap
from simtlab.frontend.importer import form
from simtlab.ir import Op, types
from simtlab.ir.types import CType

# The functions of C's math library that have the same name in OpenCL C
_MATH = {op.mnemonic for op in Op if op.form in (ir.Form.FLOAT, ir.Form.LIBRARY)} | {
    *("exp10", "fdim", "nextafter", "ilogb", "ldexp", "frexp", "modf", "remquo")
}
_OTHER_NAMES = {
    **{"nearbyint": "rint", "roundeven": "rint", "scalbn": "ldexp", "powi": "pown"},
    **{"minnum": "fmin", "maxnum": "fmax"},
}
# LLVM's functions on integers: the built-in, how many operands it takes, and if they are signed
_INTEGER = {
    "abs": ("abs", 1, True),
    "ctpop": ("popcount", 1, False),
    "ctlz": ("clz", 1, False),
    "cttz": ("ctz", 1, False),
    "bitreverse": ("bit_reverse", 1, False),
    "smin": ("min", 2, True),
    "smax": ("max", 2, True),
    "umin": ("min", 2, False),
    "umax": ("max", 2, False),
}
_HINTS = ("llvm.assume", "llvm.lifetime.", "llvm.invariant.", "llvm.prefetch", "llvm.stackrestore")
_REFUSED = {
    r"malloc|free|_Z(n[wa]m|d[la]Pv).*": "allocation in device code, by malloc or new,",
    r"clock|clock64": "reading the clock in device code",
    r"simtlab\.grid_barrier": "a barrier for the whole grid",
    r"llvm\.stacksave.*": "an array whose length is not a constant",
}


class WarpExchange(form.Direct):
    """Its masks are those of a warp of 32 lanes."""


@dataclass
class Call:
    result: form.Local | None
    place: form.Place | None
    arguments: tuple[form.Value, ...]
    alignments: Sequence[int]  # Of what the arguments point to
    emit: Callable[[form.Instruction], None]

    def direct(self, emitter: Emitter, arguments: Sequence[form.Value] | None = None) -> None:
        given = self.arguments if arguments is None else tuple(arguments)
        self.emit(form.Direct(self.result, self.place, emitter, given))

    def builtin(self, name: str, is_signed: bool = True, result: form.Local | None = None) -> None:
        floats = [each.type for each in self.arguments[:1]]
        # modf's pointer is to a float. That of frexp and remquo is to an int.
        pointee = floats[0] if name == "modf" and floats else types.INT
        ctypes = tuple(_in_c(each.type, is_signed, pointee) for each in self.arguments)
        self.emit(form.Builtin(result or self.result, self.place, name, self.arguments, ctypes))


def _in_c(type: CType, is_signed: bool, pointee: CType) -> CType:
    if isinstance(type, types.PointerType):
        return types.PointerType(pointee, type.space, type.bits)
    return types.integer_type(type.bits, signed=is_signed) if types.is_integer(type) else type


def lower(symbol: str, call: Call) -> bool:
    """Emits what the call means, unless the function is unknown."""
    for pattern, what in _REFUSED.items():
        if re.fullmatch(pattern, symbol):
            raise UnsupportedError(what)
    match symbol.split("."):
        case ["opencl", name, sign]:
            call.builtin(name, sign == "s")
        case ["simtlab", *words]:
            return _primitive(words, call)
        case ["llvm", "nvvm", "barrier0"] | ["llvm", "nvvm", "barrier", "cta", "sync", *_]:
            call.direct(primitives.barrier, ())
        case ["llvm", name, *_]:
            return symbol.startswith(_HINTS) or _intrinsic(name, call) or _math(name, call)
        case ["printf"] if call.arguments:
            _print(call, *call.arguments)
        case ["__assert_fail"] if call.arguments:
            call.direct(trap(_string(call.arguments[0]) or "an assertion"), ())
        case _:
            return _math(symbol, call) or _math(symbol.removesuffix("f"), call)
    return True


def _primitive(words: Sequence[str], call: Call) -> bool:
    match words, call.arguments:
        case ["select"], [_, _, _]:
            call.emit(form.Compute(call.result, call.place, Op.SELECT, call.arguments))
        case ["bitcast"], [value]:
            call.emit(form.Cast(call.result, call.place, value))
        case ["integer_power"], [base, form.Number(bits=2)]:
            call.emit(form.Compute(call.result, call.place, Op.FMUL, (base, base)))
        case ["integer_power"], _:
            call.builtin("pown")
        case _ if emitter := primitives.find(words, len(call.arguments)):
            kind = form.Direct if words[0] in ("query", "atomic", "fence", "trap") else WarpExchange
            call.emit(kind(call.result, call.place, emitter, call.arguments))
        case _:
            return False
    return True


def _intrinsic(name: str, call: Call) -> bool:
    match name, call.arguments:
        case "memcpy" | "memmove", [target, source, size, _]:
            first, second = call.alignments[:2]
            overlaps = name == "memmove"
            call.emit(form.Copy(None, call.place, target, source, size, first, second, overlaps))
        case "memset", [target, byte, size, _]:
            call.emit(form.Fill(None, call.place, target, byte, size, call.alignments[0]))
        case "fmuladd", [_, _, _]:
            call.emit(form.Compute(call.result, call.place, Op.FMA, call.arguments))
        case "expect", [value, *_]:
            call.emit(form.Cast(call.result, call.place, value))
        case "trap", _:
            call.direct(trap("__builtin_trap()"))
        case "is", [value, form.Number(bits=classes)] if types.element_of(value.type):
            call.direct(partial(primitives.is_in_classes, classes), [value])
        case _ if name in _INTEGER:
            builtin, count, is_signed = _INTEGER[name]
            call.arguments = call.arguments[:count]
            call.builtin(builtin, is_signed)
        case _:
            return False
    return True


def _math(name: str, call: Call) -> bool:
    name = _OTHER_NAMES.get(name, name)
    if name in ("lround", "llround", "lrint", "llrint") and call.arguments:
        whole = form.Local(call.arguments[0].type)
        call.builtin(name.lstrip("l"), result=whole)
        call.emit(form.Compute(call.result, call.place, Op.FLOAT_TO_SIGNED, (whole,)))
    elif name in _MATH or name == "pown":
        call.builtin(name)
    else:
        return False
    return True


def _print(call: Call, format: form.Value, *values: form.Value) -> None:
    if re.search(r"%[-+ #0]*(\*|\d*\.\*)", (_string(format) or "").replace("%%", "")):
        raise UnsupportedError("a width or precision of `*` in printf")
    call.emit(form.Print(None, call.place, format, values))
    # Unlike C's, it returns the number of arguments.
    call.emit(form.Cast(call.result, call.place, form.Number(types.INT, len(values))))


def _string(pointer: form.Value) -> str | None:
    if not isinstance(pointer, form.Address) or not isinstance(pointer.variable.initial, form.Data):
        return None
    content = pointer.variable.initial.content[pointer.offset :]
    return content.partition(b"\0")[0].decode(errors="surrogateescape")

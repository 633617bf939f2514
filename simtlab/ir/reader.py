"""Reads the text that printer.py writes, so that passes can be tested on files.

The text holds the code. Locations become the text's own lines, and variables, the source's types
and the contents of memory are left out. It may also have functions, before their callers:

    function twice(i32 %x)
    b0:
      %0 = i32 add %x, %x
      return %0

    kernel k(global ptr %out)
    b0:
      %0 = i32 call twice, 21
      store global [%out], %0
      return
"""

import json
import re
from enum import Enum
from functools import cache
from typing import Any, cast, get_args, get_type_hints

from simtlab import ir
from simtlab.base.errors import CompileError
from simtlab.ir import types
from simtlab.ir.editing import own_fields
from simtlab.ir.printer import implied_type, mnemonic_of
from simtlab.ir.spans import Span
from simtlab.ir.types import AddressSpace

_STRING = r'"(?:\\.|[^"\\])*"'
_CODE = re.compile(rf'(?:{_STRING}|[^";])*')
_HEADING = re.compile(r"(kernel|function) (.+?)\((.*)\)")
_ALLOCATION = re.compile(r"(@\S+): (\w+) byte\[(\d+)\]")
_LABEL = re.compile(r"b(\d+):(?: unroll (\w+))?")
_INSTRUCTION = re.compile(
    r"(?:(?P<result>%\S+) = (?P<type>\w+) )?(?P<mnemonic>\w+)(?P<volatile> volatile)?"
    rf"(?: (?P<space>\w+)(?= \[))?(?P<arguments>(?:{_STRING}|[^{{])*)(?:\{{(?P<fields>.*)\}})?"
)
_ARGUMENT = re.compile(rf"(?:{_STRING}|\(.*?\)|\[.*?\]|[^,])+")
_FIELD = re.compile(rf"(\w+)(?:=((?:{_STRING}|\S)+))?")
# What hand-written text may leave out
_UNSAID = {"alignment": 1, "text": "", "name": "", "array": "", "dimension": 0, "by_group": False}


def read_kernel(text: str, file: str = "<ir>") -> ir.Kernel:
    """The text's last kernel. It is not verified."""
    reader = _Reader()
    for number, line in enumerate(text.split("\n"), 1):
        code = _CODE.findall(line)[0].strip()
        try:
            reader.read_line(code, Span(file, number, 1, len(line)))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise CompileError(f"cannot read `{code}`: {error}", file, number, 1) from None
    return reader.finish()


class _Reader:
    """A register may be read on a line before the one that gives its type, so bodies wait."""

    def __init__(self) -> None:
        self._functions: dict[str, ir.Function] = {}
        self._allocations: dict[str, ir.Allocation] = {}
        self._registers: dict[str, ir.Register] = {}
        self._parameters: list[ir.Parameter] = []
        self._bodies: list[tuple[ir.Function, dict[str, ir.Register], _Body]] = []

    def read_line(self, code: str, span: Span) -> None:
        if match := _HEADING.fullmatch(code):
            self._registers = {}
            self._parameters = [self._parameter(each, span) for each in _ARGUMENT.findall(match[3])]
            registers = tuple(each.register for each in self._parameters)
            function = self._functions[match[2]] = ir.Function(ir.Frame(match[2]), registers)
            self._bodies.append((function, self._registers, []))
        elif match := _ALLOCATION.fullmatch(code):
            ctype, space = (
                types.ArrayType(types.UCHAR, int(match[3])),
                AddressSpace[match[2].upper()],
            )
            allocation = ir.Allocation(_stem(match[1]), ctype, space, 1, span)
            self._allocations[match[1]] = allocation
            self._bodies[-1][0].allocations += (allocation,)
        elif match := _LABEL.fullmatch(code):
            unroll = int(match[2].replace("fully", str(ir.UNROLL_FULLY))) if match[2] else None
            self._bodies[-1][2].append((ir.Block(int(match[1]), (), unroll), []))
        elif match := _INSTRUCTION.fullmatch(code):
            if (name := match["result"]) and name not in self._registers:
                self._registers[name] = ir.Register(_type(match["type"]), _stem(name))
            self._bodies[-1][2][-1][1].append((match, span))
        elif code:
            raise ValueError("it is no heading, allocation, label or instruction")

    def _parameter(self, text: str, span: Span) -> ir.Parameter:
        *space, type, name = text.split()
        register = self._registers[name] = ir.Register(_type(type), _stem(name))
        ctype: types.CType = types.VOID
        if space:
            ctype = types.PointerType(ctype, AddressSpace[space[0].upper()], 64)
        return ir.Parameter(register.name, ctype, register, span, type)

    def finish(self) -> ir.Kernel:
        for function, registers, body in self._bodies:
            self._registers = registers
            function.blocks = tuple(
                block._replace(
                    instructions=tuple(self._read(*line, function.frame) for line in lines)
                )
                for block, lines in body
            )
        span = function.blocks[0].instructions[0].location.span
        name, parameters = function.frame.function, tuple(self._parameters)
        return ir.Kernel(name, span, parameters, function.blocks, function.allocations)

    def _read(self, line: re.Match[str], span: Span, frame: ir.Frame) -> ir.Instruction:
        try:
            return self._instruction(line, ir.Location(span, frame))
        except (ValueError, LookupError, TypeError) as error:
            raise CompileError(f"cannot read `{line[0]}`: {error}", *span[:3]) from None

    def _instruction(self, line: re.Match[str], location: ir.Location) -> ir.Instruction:
        kind, known = _mnemonics()[line["mnemonic"]]
        result = self._registers[line["result"]] if line["result"] else None
        arguments = [each.strip() for each in _ARGUMENT.findall(line["arguments"].strip())]
        own = {name: value for name, value in _UNSAID.items() if name in own_fields(kind)} | known
        own |= self._take_spelled_fields(kind, line, arguments)
        for name, text in _FIELD.findall(line["fields"] or ""):
            own[name] = _field_value(get_type_hints(kind)[name], text)
        registers = [self._registers[each].type for each in arguments if each.startswith("%")]
        implied = implied_type(result.type if result else None, registers)
        operands = tuple(self._operand(each, implied) for each in arguments)
        if kind is ir.Call and result:
            own["results"], result = (result,), None
        return cast(ir.Instruction, kind(result, operands, location, **own))

    def _take_spelled_fields(
        self, kind: type, line: re.Match[str], arguments: list[str]
    ) -> dict[str, Any]:
        """The reverse of the printer's `_spell`. Only operands are left in `arguments`."""
        if kind is ir.Shuffle:
            return {"picks": tuple(json.loads(arguments.pop()))}
        if kind is ir.Query:
            return {"dimension": int(arguments.pop())}
        if kind is ir.Print:
            return {"format": json.loads(arguments.pop(0)), "argument_types": ()}
        if kind is ir.Call:
            return {"callee": self._functions[arguments.pop(0)]}
        if issubclass(kind, ir.Terminator):
            labels = [each for each in arguments if re.fullmatch(r"b\d+", each)]
            del arguments[len(arguments) - len(labels) :]
            return {"targets": tuple(int(label[1:]) for label in labels)}
        if issubclass(kind, ir.Access):
            [(arguments[0], offset)] = re.findall(r"\[(.*?)([-+]\d+)?\]", arguments[0])
            space, is_volatile = AddressSpace[line["space"].upper()], bool(line["volatile"])
            return {"space": space, "offset": int(offset or 0), "is_volatile": is_volatile}
        return {}

    def _operand(self, text: str, implied: ir.Type) -> ir.Operand:
        if text.startswith("%"):
            return self._registers[text]
        if text.startswith("@"):
            [(name, offset)] = re.findall(r"^(.*?)([-+]\d+)?$", text)
            return ir.Address(self._allocations[name], int(offset or 0))
        if text == "null":
            return ir.Constant.of(ir.PTR, 0)
        [(stated, numbers)] = re.findall(r"^(?:(\w+) )?\(?(.*?)\)?$", text)
        type = _type(stated) if stated else implied
        bits = tuple(_bits(type.scalar, each.strip()) for each in numbers.split(","))
        return ir.Constant(type, bits * type.width if len(bits) == 1 else bits)


_Body = list[tuple[ir.Block, list[tuple[re.Match[str], Span]]]]


@cache
def _mnemonics() -> dict[str, tuple[type, dict[str, Any]]]:
    """The class that each stands for, and the fields that it settles."""
    kinds = (each for each in vars(ir).values() if isinstance(each, type))
    return {
        **{mnemonic_of(kind): (kind, {}) for kind in kinds if issubclass(kind, ir.Instruction)},
        **{op.mnemonic: (ir.Compute, {"op": op}) for op in ir.Op},
        **{quantity.value: (ir.Query, {"quantity": quantity}) for quantity in ir.Quantity},
        **{f"atomic_{op}": (ir.Atomic, {"op": op}) for op in ir.AtomicOp},
        "group_transfer": (ir.Transfer, {"by_group": True}),
        "group_wait": (ir.Wait, {"by_group": True}),
    }


def _field_value(annotation: Any, text: str) -> Any:
    for kind in (annotation, *get_args(annotation)):
        if isinstance(kind, type) and issubclass(kind, Enum):
            return kind[text.upper()]
    value = json.loads(text or "true")
    return tuple(value) if isinstance(value, list) else value


def _stem(name: str) -> str:
    """`%i.1` is another `i`, and `%3` has no name."""
    return re.sub(r"^.\d*|\.\d+$", "", name)


def _type(text: str) -> ir.Type:
    scalar, _, width = text.partition("x")
    return ir.Type(ir.Scalar(scalar), int(width or 1))


def _bits(scalar: ir.Scalar, text: str) -> int:
    if text.startswith("0x"):
        return int(text, 16)
    return ir.to_bits(scalar, float(text) if scalar.is_float else int(text))

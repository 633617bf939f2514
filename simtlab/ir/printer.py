"""The IR as text: `%3 = i32 add %i, 1`. reader.py turns the detailed form back into a kernel.

Most instructions need nothing here: they get their class's name, their operands, and then in braces
any fields that differ from their defaults.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from enum import Enum
from functools import cache

from simtlab import ir
from simtlab.ir.editing import own_fields
from simtlab.ir.types import PointerType
from simtlab.ir.values import from_bits, to_bits

_WIDEST_IR_COLUMN = 60
# Fields that `_spell` shows in a way of its own
_SPELLED = frozenset({
    "quantity", "picks", "space", "offset", "is_volatile", "by_group", "format", "targets",
    "callee", "results",
})  # fmt: skip
# Fields that would only clutter a listing for users
_DETAILS = frozenset({
    "no_signed_wrap", "domain", "is_speculative", "alignment", "text", "is_copy", "is_typed",
    "is_legacy", "is_implicit", "awaits_copies", "name", "argument_types", "is_signed", "dimension",
})  # fmt: skip


def format_instructions(kernel: ir.Kernel) -> list[str]:
    """One text for each instruction, in the order of `kernel.instructions()`."""
    printer = _Printer(kernel, is_detailed=False)
    return [printer.instruction(each) for each in kernel.instructions()]


def format_kernel(
    kernel: ir.Kernel, sources: Mapping[str, str] | None = None, *, is_detailed: bool = False
) -> str:
    """A listing. With `sources`, each source line stands beside its first instruction."""
    rows = list(_Printer(kernel, is_detailed).rows(kernel))
    lines = {file: text.split("\n") for file, text in (sources or {}).items()}
    column = min(max(len(text) for text, location in rows if location), _WIDEST_IR_COLUMN)
    listing = []
    shown = None
    for text, location in rows:
        place = location.span[:2] if location else None
        if place and place != shown and place[0] in lines:
            file, line = place
            source = "".join(lines[file][line - 1 : line]).strip()
            prefix = "" if file == kernel.declared.file else f"{file}:"
            text = f"{text:<{column}}  ; {prefix}{line}: {source}"
        shown = place
        listing.append(_printable(text))
    return "\n".join(listing) + "\n"


def mnemonic_of(kind: type) -> str:
    return re.sub(r"\B(?=[A-Z])", "_", kind.__name__).lower()


def implied_type(result: ir.Type | None, registers: Sequence[ir.Type]) -> ir.Type:
    """The type of a constant that is written without one, given those of its instruction."""
    return next(
        (each for each in (*reversed(registers), result) if each and each != ir.PTR), ir.I32
    )


def _printable(text: str) -> str:
    """The user's source must not reach a terminal as escape codes."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


class _Printer:
    def __init__(self, kernel: ir.Kernel, is_detailed: bool) -> None:
        self._is_detailed = is_detailed
        self._given: dict[ir.Register | ir.Allocation, str] = {}
        self._counts: Counter[str] = Counter()
        for parameter in kernel.parameters:
            self._name(parameter.register)
        for allocation in kernel.allocations:
            self._name(allocation)

    def _name(self, thing: ir.Register | ir.Allocation) -> str:
        """Temporaries are numbered. Variables that share a name become `%i`, `%i.1` and so on."""
        if thing not in self._given:
            name = re.sub(r"\W|^\d", "_", thing.name) if self._is_detailed else thing.name
            stem = ("%" if isinstance(thing, ir.Register) else "@") + name
            count = self._counts[stem]
            self._counts[stem] += 1
            suffix = str(count) if not name else f".{count}" if count else ""
            self._given[thing] = stem + suffix
        return self._given[thing]

    def rows(self, kernel: ir.Kernel) -> Iterator[tuple[str, ir.Location | None]]:
        yield f"kernel {kernel.name}({', '.join(map(self._parameter, kernel.parameters))})", None
        for memory in kernel.allocations:
            type = f"byte[{memory.ctype.size}]" if self._is_detailed else memory.ctype
            yield f"  {self._name(memory)}: {memory.space} {type}", None
        for block in kernel.blocks:
            unroll = "" if block.unroll is None else f" unroll {block.unroll or 'fully'}"
            yield f"b{block.label}:{unroll}", None
            for instruction in block.instructions:
                yield f"  {self.instruction(instruction)}", instruction.location

    def _parameter(self, parameter: ir.Parameter) -> str:
        _, ctype, register, *_ = parameter
        space = f"{ctype.space} " if self._is_detailed and isinstance(ctype, PointerType) else ""
        return f"{space}{register.type} {self._name(register)}"

    def instruction(self, instruction: ir.Instruction) -> str:
        result = instruction.result
        registers = [each.type for each in instruction.operands if isinstance(each, ir.Register)]
        implied = implied_type(result.type if result else None, registers)
        operands = [self._operand(each, implied) for each in instruction.operands]
        mnemonic, arguments = _spell(instruction, operands)
        text = f"{mnemonic} {', '.join(arguments)}".rstrip()
        if shown := " ".join(self._fields(instruction)):
            text += f" {{{shown}}}"
        return f"{self._name(result)} = {result.type} {text}" if result else text

    def _fields(self, instruction: ir.Instruction) -> Iterator[str]:
        kind: type = type(instruction)
        for name, default in _defaults(kind).items():
            value = getattr(instruction, name)
            is_spelled = name == "op" and not isinstance(instruction, ir.Reduce)
            is_spelled |= isinstance(instruction, ir.Query)
            if value == default or is_spelled or (name in _DETAILS and not self._is_detailed):
                continue
            if isinstance(value, Enum):
                yield f"{name}={value.name.lower()}"
            elif value is True:
                yield name
            else:
                yield f"{name}={json.dumps(value, default=str, separators=(',', ':'))}"

    def _operand(self, operand: ir.Operand, implied: ir.Type) -> str:
        if isinstance(operand, ir.Register):
            return self._name(operand)
        if isinstance(operand, ir.Address):
            return self._name(operand.allocation) + (
                f"{operand.offset:+}" if operand.offset else ""
            )
        if operand == ir.Constant.of(ir.PTR, 0):
            return "null"
        numbers = [_number(operand.type.scalar, bits) for bits in operand.bits]
        text = numbers[0] if len(set(numbers)) == 1 else f"({', '.join(numbers)})"
        return f"{operand.type} {text}" if self._is_detailed and operand.type != implied else text


@cache
def _defaults(kind: type) -> dict[str, object]:
    names = set(own_fields(kind)) - _SPELLED
    return {field.name: field.default for field in fields(kind) if field.name in names}


def _spell(instruction: ir.Instruction, operands: list[str]) -> tuple[str, list[str]]:
    name = mnemonic_of(type(instruction))
    match instruction:
        case ir.Compute(op=op):
            return op.mnemonic, operands
        case ir.Shuffle(picks=picks):
            return name, [*operands, str(list(picks))]
        case ir.Query(quantity=quantity, dimension=dimension):
            return quantity, [str(dimension)]
        case ir.Access():
            if isinstance(instruction, ir.Atomic):
                name += f"_{instruction.op}"
            volatile = " volatile" if instruction.is_volatile else ""
            offset = f"{instruction.offset:+}" if instruction.offset else ""
            pointer, *values = operands
            return f"{name}{volatile} {instruction.space}", [f"[{pointer}{offset}]", *values]
        case ir.Transfer(by_group=True) | ir.Wait(by_group=True):
            return f"group_{name}", operands
        case ir.Print():
            return name, [json.dumps(instruction.format), *operands]
        case ir.Call():
            return name, [instruction.callee.frame.function, *operands]
        case ir.Terminator(targets=targets):
            return name, [*operands, *(f"b{target}" for target in targets)]
    return name, operands


def _number(scalar: ir.Scalar, bits: int) -> str:
    value = from_bits(scalar, bits % (1 << scalar.bits))  # The verifier prints bad constants too.
    if scalar.is_float:
        # The fewest digits that name this value: 0.1 rather than 0.10000000149011612.
        for digits in range(1, 18):
            short = float(f"{value:.{digits}g}")
            if to_bits(scalar, short) == bits:
                return str(short)
        return f"{bits:#x}"  # A NaN with a sign or a payload
    return str(value)

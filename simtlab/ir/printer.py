"""The IR as text: `%3 = i32 add %i, 1`."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from simtlab import ir
from simtlab.ir.values import from_bits, to_bits

_WIDEST_IR_COLUMN = 60


def format_instructions(kernel: ir.Kernel) -> list[str]:
    """One text for each instruction, in the order of `kernel.instructions()`."""
    names = _Names(kernel)
    return [_instruction(instruction, names) for instruction in kernel.instructions()]


def format_kernel(kernel: ir.Kernel, sources: Mapping[str, str] | None = None) -> str:
    """A listing. With `sources`, each source line stands beside its first instruction."""
    rows = list(_rows(kernel))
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


def _rows(kernel: ir.Kernel) -> Iterator[tuple[str, ir.Location | None]]:
    names = _Names(kernel)
    parameters = (f"{each.register.type} {names.of(each.register)}" for each in kernel.parameters)
    yield f"kernel {kernel.name}({', '.join(parameters)})", None
    for memory in kernel.allocations:
        yield f"  {names.of(memory)}: {memory.space} {memory.ctype}", None
    for block in kernel.blocks:
        unroll = "" if block.unroll is None else f" unroll {block.unroll or 'fully'}"
        yield f"b{block.label}:{unroll}", None
        for instruction in block.instructions:
            yield f"  {_instruction(instruction, names)}", instruction.location


def _printable(text: str) -> str:
    """The user's source must not reach a terminal as escape codes."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


class _Names:
    """Temporaries are numbered. Variables that share a name become `%i`, `%i.1` and so on."""

    def __init__(self, kernel: ir.Kernel) -> None:
        self._given: dict[ir.Register | ir.Allocation, str] = {}
        self._counts: Counter[str] = Counter()
        for parameter in kernel.parameters:
            self.of(parameter.register)
        for allocation in kernel.allocations:
            self.of(allocation)

    def of(self, thing: ir.Register | ir.Allocation) -> str:
        if thing not in self._given:
            stem = ("%" if isinstance(thing, ir.Register) else "@") + thing.name
            count = self._counts[stem]
            self._counts[stem] += 1
            suffix = str(count) if not thing.name else f".{count}" if count else ""
            self._given[thing] = stem + suffix
        return self._given[thing]


def _instruction(instruction: ir.Instruction, names: _Names) -> str:
    operands = [_operand(operand, names) for operand in instruction.operands]
    mnemonic, arguments = _spell(instruction, operands)
    text = f"{mnemonic} {', '.join(arguments)}".rstrip()
    result = instruction.result
    return f"{names.of(result)} = {result.type} {text}" if result else text


def _spell(instruction: ir.Instruction, operands: list[str]) -> tuple[str, list[str]]:
    name = re.sub(r"\B(?=[A-Z])", "_", type(instruction).__name__).lower()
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
            address = f"[{operands[0]}{offset}]"
            return f"{name}{volatile} {instruction.space}", [address, *operands[1:]]
        case ir.Transfer(by_group=True) | ir.Wait(by_group=True):
            return f"group_{name}", operands
        case ir.Print():
            return name, [repr(instruction.format), *operands]
        case ir.Terminator(targets=targets):
            return name, [*operands, *(f"b{target}" for target in targets)]
    return name, operands


def _operand(operand: ir.Operand, names: _Names) -> str:
    if isinstance(operand, ir.Register):
        return names.of(operand)
    if isinstance(operand, ir.Address):
        return names.of(operand.allocation) + (f"{operand.offset:+}" if operand.offset else "")
    if operand == ir.Constant.of(ir.PTR, 0):
        return "null"
    components = [_number(operand.type.scalar, bits) for bits in operand.bits]
    return components[0] if len(set(components)) == 1 else f"({', '.join(components)})"


def _number(scalar: ir.Scalar, bits: int) -> str:
    value = from_bits(scalar, bits % (1 << scalar.bits))  # The verifier prints bad constants too.
    if scalar.is_float:
        # The fewest digits that name this value: 0.1 rather than 0.10000000149011612.
        for digits in range(1, 10):
            short = float(f"{value:.{digits}g}")
            if to_bits(scalar, short) == bits:
                return str(short)
    return str(value)

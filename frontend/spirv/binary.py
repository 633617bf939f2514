"""Splits a module's words into instructions, and names them."""

import struct
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from simtlab.base.errors import CompileError
from simtlab.base.text import printable
from simtlab.frontend.importer.form import MalformedError

MAX_MODULE_BYTES = 64 << 20
MAGIC = 0x07230203

_HEADER_WORDS = 5
_NEWEST_VERSION = (1, 6)


class Instruction(NamedTuple):
    name: str  # Without `Op`
    type: int  # The id of the result's type, or 0
    result: int  # Or 0
    operands: tuple[int, ...]  # The words after those two
    number: int  # From 1, so it is the line in `spirv-dis --no-header`

    def string(self, start: int) -> tuple[str, int]:
        """The text at operand `start`, and the position of the operand after it."""
        words = self.operands[start:]
        text = struct.pack(f"<{len(words)}I", *words).partition(b"\0")[0]
        return text.decode(errors="replace"), start + len(text) // 4 + 1


class UnsupportedError(Exception):
    """Names something in the instruction that is being read."""


def error_at(file: str, instruction: Instruction, cause: Exception) -> CompileError:
    """An IndexError or ValueError comes from taking more operands than there are."""
    if isinstance(cause, UnsupportedError):
        message = f"{cause} is not supported"
    else:
        why = cause if isinstance(cause, MalformedError) else "its operands are not as specified"
        message = f"Op{instruction.name} is invalid: {why}"
    return CompileError(printable(message), file, instruction.number, 1)


FAULTS = (MalformedError, UnsupportedError, IndexError, ValueError)


@cache
def _grammar() -> dict[str, dict[int, str]]:
    tables = tomllib.loads(Path(__file__).with_name("grammar.toml").read_text())
    return {kind: {int(key): name for key, name in each.items()} for kind, each in tables.items()}


def name_of(kind: str, number: int) -> str:
    """`kind` is a table of grammar.toml. A number that it lacks is its own name."""
    return _grammar()[kind].get(number, str(number))


@cache
def _shape(opcode: int) -> tuple[str, str]:
    name, _, operands = name_of("Instruction", opcode).partition(" ")
    return name, operands


def decode(data: bytes, file: str) -> list[list[Instruction]]:
    """The instructions of each module in `data`."""
    words = _words(data, file)
    modules: list[list[Instruction]] = []
    start, number = 0, 0
    while start < len(words):
        if words[start] == MAGIC:
            _check_header(words[start : start + _HEADER_WORDS], file, number + 1)
            modules.append([])
            start += _HEADER_WORDS
            continue
        length, opcode = divmod(words[start], 1 << 16)
        name, shape = _shape(opcode)
        has_type, has_result = "T" in shape, "R" in shape
        first, end, number = start + 1 + has_type + has_result, start + length, number + 1
        if not first <= end <= len(words):
            fault = "is too short" if end < first else "is cut off by the end of the module"
            raise CompileError(f"Op{name} at byte {4 * start} {fault}", file, number, 1)
        type, result = words[start + 1] if has_type else 0, words[first - 1] if has_result else 0
        modules[-1].append(Instruction(name, type, result, words[first:end], number))
        start = end
    return modules


def _words(data: bytes, file: str) -> tuple[int, ...]:
    def error(message: str) -> CompileError:
        return CompileError(message, file, 1, 1)

    if len(data) > MAX_MODULE_BYTES:
        raise error(f"the module is larger than the limit of {MAX_MODULE_BYTES >> 20} MiB")
    order = {struct.pack(f"{order}I", MAGIC): order for order in "<>"}.get(data[:4])
    if order is None:
        raise error(
            "not a SPIR-V module, as its magic number is missing (`spirv-as` assembles text)"
        )
    if len(data) % 4:
        raise error(f"the module is cut off after {len(data)} bytes")
    return struct.unpack(f"{order}{len(data) // 4}I", data)


def _check_header(header: tuple[int, ...], file: str, line: int) -> None:
    if len(header) < _HEADER_WORDS:
        raise CompileError("the module is cut off within its header", file, line, 1)
    major, minor = divmod(header[1] >> 8, 1 << 8)
    if not (1, 0) <= (major, minor) <= _NEWEST_VERSION:
        raise CompileError(f"SPIR-V {major}.{minor} is not supported", file, line, 1)


@cache
def _shapes() -> dict[str, str]:
    return dict(map(_shape, _grammar()["Instruction"]))


def operand_ids(instruction: Instruction) -> tuple[int, ...]:
    """The operands up to the first that is not an id, but for an extended instruction's number."""
    shape, operands = _shapes().get(instruction.name, ""), instruction.operands
    if instruction.name == "ExtInst":
        return operands[:1] + operands[2:]
    return operands if "*" in shape else operands[: shape.count("I")]


def listing(instructions: list[Instruction]) -> str:
    """A line for each instruction, to stand in for the source of a module that names none."""
    lines = []
    for each in instructions:
        ids = 1 if each.name == "ExtInst" else len(operand_ids(each))
        parts = [f"%{each.result} ="] * bool(each.result) + [f"Op{each.name}"]
        parts += [f"%{each.type}"] * bool(each.type) + [f"%{id}" for id in each.operands[:ids]]
        parts += [repr(each.string(1)[0])] if each.name == "Name" else map(str, each.operands[ids:])
        lines.append(" ".join(parts))
    return "\n".join(lines) + "\n"

"""Prints frontend/spirv/grammar.toml from Debian's `spirv-headers`.

python -m tests.frontend.spirv.khronos > frontend/spirv/grammar.toml
"""

import itertools
import json
from pathlib import Path

FOLDER = Path("/usr/include/spirv/unified1")
HEADING = """\
# SPIR-V's names by number, from the Khronos Group's machine-readable grammar (SPIRV-Headers,
# copyright The Khronos Group Inc., MIT licence). tests/frontend/spirv/khronos.py writes this file.
# An instruction's name is followed by its leading operands: T for a type, R for the result, I for
# another id, and * if all the rest are ids.
"""
ENUMS = ("Capability", "Decoration", "BuiltIn", "StorageClass", "ExecutionMode")
LETTERS = {"IdResultType": "T", "IdResult": "R"}


def shape(instruction):
    ids = itertools.takewhile(lambda o: "Id" in o["kind"][:6], instruction.get("operands", []))
    return "".join(
        "*" if each.get("quantifier") == "*" else LETTERS.get(each["kind"], "I") for each in ids
    )


def table(title, pairs):
    first = dict(reversed(pairs))  # Later names for a number are aliases.
    return f"\n[{title}]\n" + "".join(f'{key} = "{first[key]}"\n' for key in sorted(first))


def grammar_text():
    core = json.loads((FOLDER / "spirv.core.grammar.json").read_text())
    library = json.loads((FOLDER / "extinst.opencl.std.100.grammar.json").read_text())
    instructions = [
        (each["opcode"], f"{each['opname'][2:]} {shape(each)}".strip())
        for each in core["instructions"]
    ]
    tables = [table("Instruction", instructions)]
    tables += [
        table(kind["kind"], [(each["value"], each["enumerant"]) for each in kind["enumerants"]])
        for kind in core["operand_kinds"]
        if kind["kind"] in ENUMS
    ]
    tables.append(table("OpenCL", [(i["opcode"], i["opname"]) for i in library["instructions"]]))
    return HEADING + "".join(tables)


if __name__ == "__main__":
    print(grammar_text(), end="")

"""The instructions of the debug instruction sets, and their operands."""

from typing import NamedTuple

from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import MalformedError
from simtlab.frontend.spirv.binary import Instruction
from simtlab.frontend.spirv.declarations import Declarations

_KINDS = {
    2: "TypeBasic",
    3: "TypePointer",
    4: "TypeQualifier",
    5: "TypeArray",
    6: "TypeVector",
    7: "Typedef",
    8: "TypeFunction",
    9: "TypeEnum",
    10: "TypeComposite",
    11: "TypeMember",
    12: "TypeInheritance",
    14: "TypeTemplate",
    18: "GlobalVariable",
    20: "Function",
    21: "LexicalBlock",
    22: "LexicalBlockDiscriminator",
    23: "Scope",
    25: "InlinedAt",
    26: "LocalVariable",
    28: "Declare",
    29: "Value",
    101: "FunctionDefinition",
    103: "Line",
    201: "TypeSubrange",
}
_SETS_WITH_LITERALS = ("OpenCL.DebugInfo.100", "SPIRV.debug")


class Record(NamedTuple):
    kind: str  # Without `Debug`. Empty for those that are of no use here.
    operands: tuple[int, ...]
    set: str

    @property
    def has_literals(self) -> bool:
        return self.set in _SETS_WITH_LITERALS


class Records:
    def __init__(self, module: Declarations) -> None:
        self.module = module
        self._strings: dict[int, str] = {}

    def string(self, id: int) -> str:
        """Empty if `id` is no string, as where a record has none to give."""
        if id not in self._strings:
            found = self.module.definitions.get(id)
            is_text = found and found.name in ("String", "ExtInstImport")
            self._strings[id] = found.string(0)[0] if found and is_text else ""
        return self._strings[id]

    def set_of(self, instruction: Instruction) -> str:
        if name := self.string(instruction.operands[0]):
            return name
        raise MalformedError("it names no instruction set")

    def record(self, id: int) -> Record | None:
        found = self.module.definitions.get(id)
        if not found or found.name != "ExtInst" or len(found.operands) < 2:
            return None
        name = self.string(found.operands[0])
        if name in _SETS_WITH_LITERALS or name.startswith("NonSemantic.Shader.DebugInfo."):
            return Record(_KINDS.get(found.operands[1], ""), found.operands[2:], name)
        return None

    def constant(self, id: int) -> int:
        """0 if `id` is no constant, as where a record has none to give."""
        value = self.module.constants.get(id)
        return value.bits if isinstance(value, form.Number) else 0

    def number(self, record: Record, operand: int) -> int:
        """An operand that is a literal in some sets and a constant in others."""
        return operand if record.has_literals else self.constant(operand)

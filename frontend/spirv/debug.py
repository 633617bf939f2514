"""Source places, variables and types, from `OpLine` and the debug instruction sets.

`OpenCL.DebugInfo.100` has literal numbers where the `NonSemantic` sets have the ids of constants.
Otherwise they differ only in a few operands. Nothing is read until a function needs it.
"""

import os.path
import re
from typing import NamedTuple

from simtlab.base.mangling import readable_name
from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import MalformedError
from simtlab.frontend.spirv.binary import Instruction
from simtlab.frontend.spirv.declarations import Declarations
from simtlab.frontend.spirv.records import Record, Records
from simtlab.frontend.spirv.source_types import SourceTypes
from simtlab.ir.types import CType

MAX_SCOPE_DEPTH = 256  # Of blocks, and of inlined calls

# The headers of SYCL, of C and C++, and of the compiler
_LIBRARY = re.compile(r"/include/(sycl|CL|std|c\+\+)/|^/usr/include/|/lib/clang/|/libdevice/")
_IS_OPTIMISED = 0x2000  # A flag of a function


class _Scope(NamedTuple):
    scope: form.Scope
    file: form.File
    depth: int


class DebugInformation(Records):
    def __init__(self, module: Declarations, instructions: list[Instruction]) -> None:
        super().__init__(module)
        self._types = SourceTypes(self)
        self._files: dict[str, form.File] = {}
        self._scopes: dict[int, _Scope | None] = {}
        self._calls: dict[int, tuple[form.Place | None, int]] = {}
        self._variables: dict[int, form.SourceVariable | None] = {}
        self.functions: dict[int, int] = {}  # The debug record of each OpFunction
        self.globals: dict[int, int] = {}  # And of each OpVariable
        self._files_with_code: dict[int, None] = {}
        for each in instructions:
            if each.name == "Line":
                self._files_with_code.update(dict.fromkeys(each.operands[:1]))
            elif each.name == "ExtInst" and (record := self.record(each.result)):
                self._index(each.result, record)
        self.has_lines = bool(self._files_with_code)
        self.user_files = [f for f in map(self.file, self._files_with_code) if not f.is_library]
        self.module_file = form.File(module.file)  # Stands in where there are no lines

    def _index(self, id: int, record: Record) -> None:
        operands = record.operands
        if record.kind == "Line":
            self._files_with_code.update(dict.fromkeys(operands[:1]))
        elif record.kind == "FunctionDefinition" and len(operands) == 2:
            self.functions[operands[1]] = operands[0]
        elif record.kind == "Function" and record.has_literals and len(operands) > 9:
            self.functions[operands[9]] = id
        elif record.kind == "GlobalVariable" and len(operands) > 7:
            self.globals[operands[7]] = id

    def file(self, id: int) -> form.File:
        """`id` is a string or a Source record."""
        source = self.record(id)
        path = self.string(source.operands[0] if source and source.operands else id)
        if path not in self._files:
            tidy = os.path.normpath(path)
            is_library = not path or bool(_LIBRARY.search(tidy))
            self._files[path] = self._files.setdefault(tidy, form.File(tidy, is_library))
        return self._files[path]

    def scope(self, id: int, within: int = 0) -> _Scope | None:
        """None unless it is a function or a block in one. `within` others are waiting for it."""
        if id not in self._scopes:
            _require_shallow(within)
            self._scopes[id] = self._read_scope(id, within + 1)
        return self._scopes[id]

    def _read_scope(self, id: int, within: int) -> _Scope | None:
        match self.record(id):
            case Record("TypeTemplate", (target, *_)):
                return self.scope(target, within)
            case Record("Function", (name, _, source, _, _, parent, *_)):
                return _Scope(form.Scope(self._function_name(name, parent)), self.file(source), 1)
            case Record("LexicalBlock", (source, _, _, parent, *_)):
                if outer := self.scope(parent, within):
                    _require_shallow(outer.depth)
                    scope = form.Scope(outer.scope.function, outer.scope)
                    return _Scope(scope, self.file(source), outer.depth + 1)
            case Record("LexicalBlockDiscriminator", (source, _, parent)):
                outer = self.scope(parent, within)
                return outer._replace(file=self.file(source)) if outer else None
        return None

    def _function_name(self, name: int, parent: int) -> str:
        """A lambda is the `operator()` of a class that has no name, or only a mangled one."""
        match self.record(parent):
            case Record("TypeComposite", (owner, *_)) if self.string(owner)[:4] in ("", "_ZTS"):
                if self.string(name).startswith("operator()"):
                    return "lambda"
        return readable_name(self.string(name))

    def inlined_at(self, id: int, within: int = 0) -> tuple[form.Place | None, int]:
        """The place of the call, and how many inlined calls lead there."""
        if id not in self._calls:
            self._calls[id] = None, 0
            record = self.record(id)
            if record and record.kind == "InlinedAt":
                line, *rest = record.operands
                column = self.number(record, rest.pop(0)) if record.set.endswith(".200") else 0
                _require_shallow(within)
                outer, depth = self.inlined_at(rest[1], within + 1) if rest[1:] else (None, 0)
                _require_shallow(depth)
                if found := self.scope(rest[0]):
                    line = self.number(record, line)
                    place = form.Place(found.file, line, column, found.scope, outer)
                    self._calls[id] = place, depth + 1
        return self._calls[id]

    def _function_record(self, id: int) -> Record | None:
        record = self.record(self.functions.get(id, 0))
        if record and record.kind == "TypeTemplate":
            record = self.record(record.operands[0])
        return record if record and record.kind == "Function" else None

    def function(self, id: int) -> tuple[form.Place, bool] | None:
        """Where the OpFunction is defined, and whether it is optimised."""
        record, found = self._function_record(id), self.scope(self.functions.get(id, 0))
        if not record or not found:
            return None
        line, flags = (self.number(record, record.operands[at]) for at in (3, 7))
        return form.Place(found.file, line, 0, found.scope), bool(flags & _IS_OPTIMISED)

    def variable(self, id: int) -> form.SourceVariable | None:
        """None for a library's variables, which are never shown."""
        if id not in self._variables:
            self._variables[id] = self._read_variable(id)
        return self._variables[id]

    def _read_variable(self, id: int) -> form.SourceVariable | None:
        record = self.record(id)
        if not record or record.kind not in ("LocalVariable", "GlobalVariable"):
            raise MalformedError(f"%{id} does not describe a variable")
        name, type, source, line, _, parent, *rest = record.operands
        found = self.scope(parent)
        file = found.file if found else self.file(source)  # `this` has no file of its own.
        if file.is_library:
            return None
        place = form.Place(file, self.number(record, line), 0, found.scope if found else None)
        is_parameter = record.kind == "LocalVariable" and len(rest) > 1
        # A SYCL kernel's parameters are what its lambda captures, under such names.
        spelled = self.string(name).removeprefix("_arg_" * is_parameter)
        return form.SourceVariable(spelled, self._types.read(type), place, is_parameter)

    def result_type(self, id: int) -> CType | None:
        """What the source says that the OpFunction returns."""
        match self._function_record(id):
            case Record("Function", (_, signature, *_)):
                match self.record(signature):
                    case Record("TypeFunction", (_, result, *_)):
                        return self._types.read(result)
        return None

    def operations(self, expression: int) -> set[int]:
        record = self.record(expression)
        found = map(self.record, record.operands if record else ())
        return {self.number(each, each.operands[0]) for each in found if each}


def _require_shallow(depth: int) -> None:
    if depth >= MAX_SCOPE_DEPTH:
        raise MalformedError(f"its debug information nests more than {MAX_SCOPE_DEPTH} deep")


class Position:
    """The place of the instructions being read. One without a line has that of the one before."""

    def __init__(self, debug: DebugInformation) -> None:
        self._debug = debug
        self._place: form.Place | None = None

    def place_of(self, instruction: Instruction) -> form.Place | None:
        if self._debug.has_lines:
            return self._place if self._place and self._place.line else None
        return form.Place(self._debug.module_file, instruction.number, 1)

    def move(self, instruction: Instruction) -> None:
        debug = self._debug
        place = self._place or form.Place(debug.module_file, 0, 0)
        if instruction.name == "Line":
            source, line, column = instruction.operands
            self._place = place._replace(file=debug.file(source), line=line, column=column)
            return
        match record := debug.record(instruction.result):
            case Record("Line", (source, line, _, column, _)):
                line, column = debug.number(record, line), debug.number(record, column)
                self._place = place._replace(file=debug.file(source), line=line, column=column)
            case Record("Scope", (scope, *call)) if found := debug.scope(scope):
                inlined_at = debug.inlined_at(call[0])[0] if call else None
                self._place = place._replace(scope=found.scope, inlined_at=inlined_at)

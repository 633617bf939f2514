"""Reads one function: its parameters, its blocks, and the flow between them."""

from collections import Counter, defaultdict
from collections.abc import Callable

from simtlab import ir
from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import MalformedError
from simtlab.frontend.spirv import arithmetic, groups, images, library, memory, synchronisation
from simtlab.frontend.spirv.binary import (
    FAULTS,
    Instruction,
    UnsupportedError,
    error_at,
    operand_ids,
)
from simtlab.frontend.spirv.components import narrow_accesses
from simtlab.frontend.spirv.context import Context, element
from simtlab.frontend.spirv.debug import DebugInformation, Position
from simtlab.frontend.spirv.declarations import Declarations
from simtlab.ir import types

_HANDLERS = {
    **arithmetic.HANDLERS,
    **memory.HANDLERS,
    **synchronisation.HANDLERS,
    **groups.HANDLERS,
    **images.HANDLERS,
}
_HINTS = frozenset({
    "Nop", "NoLine", "SelectionMerge", "AssumeTrueKHR",
    "AliasDomainDeclINTEL", "AliasScopeDeclINTEL", "AliasScopeListDeclINTEL",
})  # fmt: skip
_BY_VALUE, _NO_ALIAS = 2, 4  # Attributes of a parameter
_DEREFERENCE, _FRAGMENT = 0, 9  # Operations of a debug expression
_UNROLL, _DONT_UNROLL, _PARTIAL_COUNT = 0x1, 0x2, 0x100  # Bits of the loop control
_CONTROLS_WITH_A_NUMBER = 0xF8  # Those before _PARTIAL_COUNT


class FunctionReader(Context):
    def __init__(
        self,
        module: Declarations,
        debug: DebugInformation,
        find_function: Callable[[int], form.Function],
    ) -> None:
        super().__init__(module)
        self._debug = debug
        self._find_function = find_function
        self._position = Position(debug)
        self._parameters: dict[int, form.Parameter] = {}
        self._blocks: dict[int, form.Block] = defaultdict(form.Block)
        self._labels: list[int] = []
        self._phis: list[tuple[form.Phi, Instruction]] = []

    def read(self, instructions: list[Instruction]) -> form.Body:
        """An instruction that is not supported is an error only once a kernel reaches it."""
        each = start = instructions[0]
        try:
            for each in instructions[1:]:
                self.place = self._position.place_of(each)
                try:
                    self._read(each)
                except UnsupportedError as cause:
                    result = self.make(form.Unsupported, self.type(each), str(cause))
                    if each.result:
                        self.define(each.result, result)
            for phi, each in self._phis:
                pairs = zip(each.operands[1::2], each.operands[::2], strict=True)
                phi.inputs = tuple((self._blocks[label], self.value(id)) for label, id in pairs)
            each = start
            if missing := set(self._blocks) - set(self._labels):
                raise MalformedError(f"%{min(missing)} is not one of its blocks")
        except FAULTS as cause:
            raise error_at(self.module.file, each, cause) from None
        blocks = [self._blocks[label] for label in self._labels]
        uses = Counter(id for each in instructions for id in operand_ids(each))
        used_once = {x for id, x in self.values.items() if uses[id] == 1 and type(x) is form.Local}
        for block in blocks:
            block.instructions = narrow_accesses(block.instructions, used_once)
        return form.Body(list(self._parameters.values()), blocks)

    def _read(self, instruction: Instruction) -> None:
        name, _, id, operands, _ = instruction
        value = None
        if handler := _HANDLERS.get(name):
            value = handler(self, instruction)
        elif name == "ExtInst":
            value = self._extended(instruction)
        elif name == "FunctionCall":
            callee, arguments = self._find_function(operands[0]), self.all_values(operands[1:])
            value = self.make(form.Call, self.type(instruction), callee, arguments)
        elif name == "FunctionParameter":
            value = self._parameter(instruction)
        elif name == "Phi":
            value = form.Local(self.type(instruction))
            self._phis.append((form.Phi(value, self.place, ()), instruction))
            self.add(self._phis[-1][0])
        elif name == "Line":
            self._position.move(instruction)
        elif name not in _HINTS:
            self._flow(instruction)
        if value and id:
            self.define(id, value)

    def _flow(self, instruction: Instruction) -> None:
        operands, blocks, place = instruction.operands, self._blocks, self.place
        match instruction.name:
            case "Label":
                self._labels.append(instruction.result)
                self.block = blocks[instruction.result]
            case "Branch":
                self.add(form.Switch(None, place, blocks[operands[0]]))
            case "BranchConditional":
                condition, if_false = self.value(operands[0]), ((0, blocks[operands[2]]),)
                self.add(form.Switch(None, place, blocks[operands[1]], condition, if_false))
            case "Switch":
                self._switch(instruction)
            case "Return" | "ReturnValue":
                self.add(form.Return(None, place, *self.all_values(operands[:1])))
            case "Unreachable":
                self.add(form.Unreachable(None, place))
            case "LoopMerge":
                self.block.unroll = _unroll_count(*operands[2:])
            case "LoopControlINTEL":
                self.block.unroll = _unroll_count(*operands)
            case other:
                raise UnsupportedError(f"Op{other}")

    def _switch(self, instruction: Instruction) -> None:
        selector, default, *words = instruction.operands
        value = self.value(selector)
        bits = element(value.type).bits
        step = 3 if bits > 32 else 2  # A case is its number's words, and then a label.
        cases = []
        for start in range(0, len(words), step):
            number = words[start] | (words[start + 1] << 32 if bits > 32 else 0)
            cases.append((number % (1 << bits), self._blocks[words[start + step - 1]]))
        self.add(form.Switch(None, self.place, self._blocks[default], value, tuple(cases)))

    def _parameter(self, instruction: Instruction) -> form.Value:
        id, value = instruction.result, form.Local(self.type(instruction))
        decorations = self.module.decorations(id).get("FuncParamAttr", ())
        attributes = {each.operands[2] for each in decorations}
        self._parameters[id] = form.Parameter(
            value,
            self.module.names.get(id, ""),
            by_value=self.pointee(value) if _BY_VALUE in attributes else None,
            alignment=self.module.alignment(id, types.CHAR),
            is_restrict=_NO_ALIAS in attributes,
            image_access=self.module.image_access.get(instruction.type),
        )
        return value

    def _extended(self, instruction: Instruction) -> form.Value | None:
        instruction_set = self._debug.set_of(instruction)
        if instruction_set == "OpenCL.std":
            return library.read_call(self, instruction)
        if record := self._debug.record(instruction.result):
            self._position.move(instruction)
            if record.kind in ("Declare", "Value"):
                variable, value, expression, *_ = record.operands
                self._describe(record.kind, variable, value, expression)
        elif not instruction_set.startswith("NonSemantic."):
            raise UnsupportedError(f"the instruction set {instruction_set}")
        return None

    def _describe(self, kind: str, variable_id: int, id: int, expression: int) -> None:
        """Optimised code says only which value a variable has, which still names the parameters."""
        variable = self._debug.variable(variable_id)
        operations = self._debug.operations(expression)
        if not variable or _FRAGMENT in operations:
            return
        if kind == "Declare" and id in self.values:
            pointer = self.values[id]
            # A struct that is passed by value may be described through a copy of its address.
            home = self._last_stored(pointer) if _DEREFERENCE in operations else pointer
            if home:
                self.add(form.Declare(None, self.place, home, variable))
        elif (parameter := self._parameters.get(id)) and not parameter.source_type:
            named = parameter._replace(name=variable.name, source_type=variable.source_type)
            self._parameters[id] = named

    def _last_stored(self, pointer: form.Value) -> form.Value | None:
        match self.block.instructions[-1:]:
            case [form.Store() as store] if isinstance(store.value.type, types.PointerType):
                return store.value if self.pointee(pointer) == store.value.type else None
        return None


def _unroll_count(control: int, *numbers: int) -> int | None:
    if control & _DONT_UNROLL:
        return 1
    if control & _PARTIAL_COUNT:
        return numbers[(control & _CONTROLS_WITH_A_NUMBER).bit_count()]
    return ir.UNROLL_FULLY if control & _UNROLL else None

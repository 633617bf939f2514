"""What a module declares outside its functions: types, constants, variables and entry points."""

from collections import defaultdict
from collections.abc import Mapping

from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import MalformedError
from simtlab.frontend.limits import MAX_TYPE_BYTES, MAX_TYPE_DEPTH
from simtlab.frontend.spirv.binary import (
    FAULTS,
    Instruction,
    UnsupportedError,
    error_at,
    name_of,
)
from simtlab.frontend.spirv.capabilities import CAPABILITIES
from simtlab.frontend.spirv.constants import read_constant
from simtlab.ir import types
from simtlab.ir.types import AddressSpace, CType

Decorations = dict[str, list[Instruction]]

SPACES = {
    "UniformConstant": AddressSpace.CONSTANT,
    "Input": AddressSpace.CONSTANT,  # Only the built-in variables
    "Workgroup": AddressSpace.LOCAL,
    "CrossWorkgroup": AddressSpace.GLOBAL,
    "DeviceOnlyINTEL": AddressSpace.GLOBAL,
    "HostOnlyINTEL": AddressSpace.GLOBAL,
    "Function": AddressSpace.PRIVATE,
    "Generic": AddressSpace.GENERIC,
}
_ADDRESS_BITS = {1: 32, 2: 64}  # By addressing model
_OPENCL_C, _OPENCL_2 = 3, 200_000  # A source language, and a version of it
_CPP = (4, 7)  # SYCL compilers name one of these languages.
_PLAIN_TYPES: dict[str, CType] = {
    "TypeVoid": types.VOID,
    "TypeFunction": types.VOID,  # No value has it.
    "TypeBool": types.BOOL,
}
_IMAGE_SHAPES = {0: "1d", 1: "2d", 2: "3d", 5: "1d_buffer"}  # By Dim
_IMAGE_ACCESS = ("read_only", "write_only", "read_write")
_KERNEL = 6  # An execution model
_IMPORT = 1  # A linkage type
_HOST_ACCESS = ("6147", "6188")  # Both numbers of HostAccessINTEL, which grammar.toml lacks
_WITH_A_VALUE = ("LinkageAttributes", "FuncParamAttr", "Alignment", "BuiltIn", "SpecId")
_REMARKS = frozenset({
    "Nop", "SourceContinued", "SourceExtension", "Extension", "ModuleProcessed",
    "MemberName", "MemberDecorate", "DecorationGroup", "DecorateString", "MemberDecorateString",
    "String", "ExtInstImport", "ExtInst", "Line", "NoLine",
    "AliasDomainDeclINTEL", "AliasScopeDeclINTEL", "AliasScopeListDeclINTEL",
})  # fmt: skip


class Declarations:
    def __init__(
        self,
        instructions: list[Instruction],
        file: str,
        specialisations: Mapping[int, bytes],
        linked: dict[str, form.Global],
    ) -> None:
        """`linked` has the variables that modules share, by name."""
        self._linked = linked
        self.file = file
        self.specialisations = specialisations
        self.definitions = {each.result: each for each in instructions if each.result}
        self.specialisation_sizes: dict[int, int] = {}
        self.symbols: dict[str, form.Global] = {}
        self.address_bits = 0
        self.is_cpp = self.is_opencl = False  # The language of its source
        self.is_opencl_1 = (
            False  # Its source is OpenCL C 1.x, whose atomics have no order or scope.
        )
        self.names: dict[int, str] = {}
        self.entry_points: dict[str, Instruction] = {}
        self.modes: dict[int, dict[str, tuple[int, ...]]] = defaultdict(dict)  # By entry point
        self.bodies: dict[int, list[Instruction]] = {}  # From OpFunction on, by its id
        self.constants: dict[int, form.Value] = {}  # With the addresses of global variables
        self.builtins: dict[int, str] = {}  # The names of built-in variables
        self.image_access: dict[int, str] = {}  # By image type
        self._decorations: dict[int, Decorations] = defaultdict(dict)
        self._types: dict[int, CType] = {}
        self._depths: dict[int, int] = {}
        self._read_all(instructions)

    def type(self, id: int) -> CType:
        if id not in self._types:
            raise MalformedError(f"%{id} is not a type")
        return self._types[id]

    def constant(self, id: int) -> form.Value:
        if id not in self.constants:
            raise MalformedError(f"%{id} is not a constant")
        return self.constants[id]

    def number(self, id: int) -> int:
        """The bits of a scalar constant."""
        match self.constant(id):
            case form.Number(bits=bits):
                return bits
        raise MalformedError(f"%{id} is not a number")

    def decorations(self, id: int) -> Decorations:
        return self._decorations.get(id, {})

    def decoration(self, id: int, name: str) -> int | None:
        """The number that goes with a decoration, if it has that one."""
        found = self.decorations(id).get(name)
        return found[0].operands[2] if found else None

    def alignment(self, id: int, type: CType) -> int:
        return checked_alignment(self.decoration(id, "Alignment") or type.alignment)

    def linked_name(self, id: int) -> str | None:
        found = self.decorations(id).get("LinkageAttributes")
        return found[0].string(2)[0] if found else None

    def _read_all(self, instructions: list[Instruction]) -> None:
        body: list[Instruction] | None = None
        for each in instructions:
            try:
                if each.result and self.definitions[each.result] is not each:
                    raise MalformedError(f"%{each.result} is defined again later")
                if each.name == "FunctionEnd":
                    body = None
                elif body is not None:
                    body.append(each)
                elif each.name == "Function":
                    body = self.bodies[each.result] = [each]
                elif each.name not in _REMARKS:
                    self._read(each)
            except FAULTS as cause:
                raise error_at(self.file, each, cause) from None
        if body:
            raise error_at(self.file, body[0], MalformedError("the module ends within it"))

    def _read(self, instruction: Instruction) -> None:
        name, _, result, operands, _ = instruction
        if name in ("Decorate", "DecorateId"):
            kind = name_of("Decoration", operands[1])
            if kind in _WITH_A_VALUE and len(operands) < 3:
                raise MalformedError(f"{kind} lacks its value")
            self._decorations[operands[0]].setdefault(kind, []).append(instruction)
        elif name == "GroupDecorate":
            for target in operands[1:]:
                self._decorations[target].update(self.decorations(operands[0]))
        elif name == "Name":
            self.names[operands[0]] = instruction.string(1)[0]
        elif name.startswith("Type"):
            self._declare_type(instruction)
        elif name == "Variable":
            self._declare_variable(instruction)
        elif name == "Undef" or name.startswith(("Constant", "SpecConstant")):
            self.constants[result] = read_constant(self, instruction)
            if (key := self.decoration(result, "SpecId")) is not None:
                self.specialisation_sizes[key] = self.constants[result].type.size
            if name.endswith("Composite"):
                self._nest(result, operands)
        else:
            self._read_setting(instruction)

    def _read_setting(self, instruction: Instruction) -> None:
        operands = instruction.operands
        match instruction.name:
            case "Capability":
                if (capability := name_of("Capability", operands[0])) not in CAPABILITIES:
                    raise UnsupportedError(f"the capability {capability}")
            case "MemoryModel":
                if operands[0] not in _ADDRESS_BITS:
                    raise UnsupportedError("a shader, or any module with logical addresses,")
                self.address_bits = _ADDRESS_BITS[operands[0]]
            case "Source":
                self.is_cpp = operands[0] in _CPP
                self.is_opencl = operands[0] == _OPENCL_C
                self.is_opencl_1 = self.is_opencl and operands[1] < _OPENCL_2
            case "EntryPoint":
                if operands[0] != _KERNEL:
                    raise UnsupportedError("a shader")
                self.entry_points[instruction.string(2)[0]] = instruction
            case "ExecutionMode" | "ExecutionModeId":
                self.modes[operands[0]][name_of("ExecutionMode", operands[1])] = operands[2:]
            case other:
                raise UnsupportedError(f"Op{other} outside a function")

    def _declare_variable(self, instruction: Instruction) -> None:
        id, pointer = instruction.result, self.type(instruction.type)
        if not isinstance(pointer, types.PointerType):
            raise MalformedError("its type is not a pointer")
        if (builtin := self.decoration(id, "BuiltIn")) is not None:
            self.builtins[id] = name_of("BuiltIn", builtin)
            return
        if pointer.space in (AddressSpace.PRIVATE, AddressSpace.GENERIC):
            raise MalformedError(f"a {pointer.space} variable must be in a function")
        name = self.names.get(id) or self.linked_name(id) or f"%{id}"
        type = pointer.pointee
        variable = form.Global(name, type, pointer.space, self.alignment(id, type))
        linkage = self.decorations(id).get("LinkageAttributes")
        if linkage:
            variable.is_defined = False
            variable = self._linked.setdefault(linkage[0].string(2)[0], variable)
            if (variable.space, variable.type.size) != (pointer.space, type.size):
                raise MalformedError(f"another module has a different '{name}'")
        self.constants[id] = form.Address(pointer, variable)
        if linkage and (variable.is_defined or linkage[0].operands[-1] == _IMPORT):
            return
        variable.is_defined = True
        if initial := instruction.operands[1:]:
            variable.initial = self.constant(initial[0])
        if pointer.space is AddressSpace.GLOBAL:
            symbol = self._name_for_hosts(id)
            is_public = symbol and symbol not in self.symbols
            variable.symbol = symbol if is_public else f"{name} (instruction {instruction.number})"
            self.symbols[variable.symbol] = variable

    def _name_for_hosts(self, id: int) -> str:
        for kind in _HOST_ACCESS:
            if found := self.decorations(id).get(kind):
                return found[0].string(3)[0]
        return self.linked_name(id) or ""

    def _nest(self, id: int, parts: tuple[int, ...]) -> None:
        self._depths[id] = 1 + max((self._depths.get(part, 0) for part in parts), default=0)
        if self._depths[id] > MAX_TYPE_DEPTH:
            raise UnsupportedError(f"nesting more than {MAX_TYPE_DEPTH} deep")

    def _declare_type(self, instruction: Instruction) -> None:
        name, _, id, operands, _ = instruction
        if name == "TypeForwardPointer":
            self._types[operands[0]] = self._pointer(operands[1], types.VOID)
            return
        if name in ("TypeStruct", "TypeArray", "TypePointer"):
            self._nest(id, operands[1:] if name == "TypePointer" else operands)
        type = _PLAIN_TYPES.get(name) or self._make_type(instruction)
        if type.size > MAX_TYPE_BYTES:
            raise UnsupportedError(f"a type of more than {MAX_TYPE_BYTES} bytes")
        self._types[id] = type

    def _make_type(self, instruction: Instruction) -> CType:
        name, _, id, operands, _ = instruction
        match name:
            case "TypeInt" | "TypeFloat":
                return _scalar(operands[0], is_float=name == "TypeFloat", rest=operands[1:])
            case "TypeVector":
                element, width = self.type(operands[0]), operands[1]
                if not isinstance(element, types.ScalarType) or width not in types.VECTOR_WIDTHS:
                    raise UnsupportedError(f"a vector of {width} of '{element}'")
                return types.VectorType(element, width)
            case "TypeArray":
                return types.ArrayType(self.type(operands[0]), self.number(operands[1]))
            case "TypeStruct":
                parts = [self.type(part) for part in operands]
                name = self.names.get(id, f"%{id}").partition(".")[2] or f"%{id}"
                return form.struct_of(name, parts, is_packed="CPacked" in self.decorations(id))
            case "TypeOpaque":
                return types.StructType(instruction.string(0)[0])
            case "TypePointer":
                return self._pointer(operands[0], self.type(operands[1]))
            case "TypeEvent" | "TypeSampler":
                own = types.EVENT if name == "TypeEvent" else types.SAMPLER
                return types.OpaqueType(own.name, room=self.address_bits // 8)
            case "TypeImage":
                return self._image(instruction)
            case "TypeSampledImage":
                return form.struct_of("sampled image", [self.type(operands[0]), types.SAMPLER])
        raise UnsupportedError(f"Op{name}")

    def _pointer(self, storage_class: int, pointee: CType) -> types.PointerType:
        if (name := name_of("StorageClass", storage_class)) not in SPACES:
            raise UnsupportedError(f"the storage class {name}")
        if not self.address_bits:
            raise MalformedError("no OpMemoryModel has said how wide a pointer is")
        return types.PointerType(pointee, SPACES[name], self.address_bits)

    def _image(self, instruction: Instruction) -> CType:
        _, dim, is_depth, is_array, is_multisampled, _, _, access = instruction.operands
        image = types.OpaqueType(f"image{_IMAGE_SHAPES.get(dim)}{'_array' * bool(is_array)}_t")
        if image not in types.IMAGES or is_depth or is_multisampled:
            raise UnsupportedError("a depth, cube or multisampled image")
        self.image_access[instruction.result] = _IMAGE_ACCESS[access]
        return types.OpaqueType(image.name, room=self.address_bits // 8)


def checked_alignment(alignment: int) -> int:
    if alignment.bit_count() != 1 or alignment > 1 << 16:
        raise MalformedError(f"{alignment} is not an alignment")
    return alignment


def _scalar(bits: int, *, is_float: bool, rest: tuple[int, ...]) -> CType:
    """A kernel's integers have no sign. They are called signed here, as most are in the source."""
    if is_float and rest:
        raise UnsupportedError("a float that is not IEEE 754's")
    for each in types.FLOATS if is_float else types.INTEGERS:
        if each.bits == bits:
            return each
    raise UnsupportedError(f"a {bits}-bit {'float' if is_float else 'integer'}")

"""Reads whole modules, and links them by the names that they import and export."""

from collections.abc import Mapping, Sequence
from functools import partial

from simtlab import ir
from simtlab.base.errors import CompileError
from simtlab.frontend.importer import form
from simtlab.frontend.importer.form import MalformedError
from simtlab.frontend.spirv.binary import (
    FAULTS,
    Instruction,
    decode,
    error_at,
    listing,
)
from simtlab.frontend.spirv.debug import DebugInformation
from simtlab.frontend.spirv.declarations import Declarations
from simtlab.frontend.spirv.functions import FunctionReader

_NO_DEBUG_INFORMATION = (
    "{}: warning: the module has no debug information, so places are shown as SPIR-V "
    "instructions; compile it with -g to see source lines"
)
_ASSERT_HEADER = form.File("assert.h", is_library=True)
_WRAPPER = ["Label", "FunctionCall", "Return"]


def read_modules(data: bytes, file: str, specialisations: Mapping[int, bytes]) -> form.Module:
    decoded = decode(data, file)
    exports: dict[str, tuple[_Module, int]] = {}
    variables: dict[str, form.Global] = {}
    parts = [
        _Module(Declarations(each, file, specialisations, variables), each, exports)
        for each in decoded
    ]
    if len(widths := {part.declarations.address_bits for part in parts}) != 1 or 0 in widths:
        raise CompileError("each module needs an OpMemoryModel, and all the same", file, 1, 1)
    if not any(part.declarations.bodies or part.declarations.entry_points for part in parts):
        raise CompileError("the module has no function; is it cut off?", file, 1, 1)
    main = next((part for part in parts if part.declarations.entry_points), parts[0])
    has_lines = main.debug.has_lines
    text = "" if has_lines else "".join(map(listing, decoded))
    own = form.File(file, is_library=has_lines, text=text)
    for part in parts:
        part.debug.module_file = own
    kernels = {name: kernel for part in reversed(parts) for name, kernel in part.kernels().items()}
    homes = dict.fromkeys(
        each.function.place.file for each in kernels.values() if each.function.place
    )
    files = [*homes, *(each for part in parts for each in part.debug.user_files)]
    files.sort(key=lambda each: each.is_library)
    return form.Module(
        own,
        kernels,
        widths.pop(),
        warnings=() if has_lines else (_NO_DEBUG_INFORMATION.format(file),),
        language="sycl" if main.declarations.is_cpp else "opencl",
        sources=tuple(dict.fromkeys(files)),
        symbols=tuple(each for part in parts for each in part.declarations.symbols.values()),
        allows_uneven_groups=not main.declarations.is_opencl_1,
    )


def specialisation_sizes(data: bytes, file: str = "module") -> dict[int, int]:
    """The bytes that each specialisation constant takes, by its id."""
    modules = (Declarations(each, file, {}, {}) for each in decode(data, file))
    return {key: size for each in modules for key, size in each.specialisation_sizes.items()}


class _Module:
    def __init__(
        self,
        module: Declarations,
        instructions: list[Instruction],
        exports: dict[str, tuple["_Module", int]],
    ) -> None:
        self.declarations = module
        self.debug = DebugInformation(module, instructions)
        self._exports = exports
        self._functions: dict[int, form.Function] = {}
        for id, body in module.bodies.items():
            if (name := module.linked_name(id)) and _has_code(body):
                exports.setdefault(name, (self, id))
        for id, record in self.debug.globals.items():
            if isinstance(address := module.constants.get(id), form.Address):
                try:
                    address.variable.source = self.debug.variable(record)
                except FAULTS as cause:
                    raise error_at(module.file, module.definitions[record], cause) from None

    def kernels(self) -> dict[str, form.Kernel]:
        kernels = {}
        for name, entry in self.declarations.entry_points.items():
            try:
                kernels[name] = self._kernel(entry.operands[1])
            except FAULTS as cause:
                raise error_at(self.declarations.file, entry, cause) from None
        return kernels

    def _kernel(self, id: int) -> form.Kernel:
        module = self.declarations
        modes, function = module.modes[id], self.function(self._unwrapped(id))
        size = modes.get("LocalSize") or tuple(map(module.number, modes.get("LocalSizeId", ())))
        group_size = (size[0], size[1], size[2]) if size else None
        [sub_group_size] = modes.get("SubgroupSize", [None])
        attributes = (f"reqd_work_group_size({','.join(map(str, size))})",) if size else ()
        return form.Kernel(function, group_size, sub_group_size, attributes)

    def _unwrapped(self, id: int) -> int:
        """A translator makes each entry point a function that only calls the real one."""
        body = self.declarations.bodies.get(id, [])
        parameters = tuple(each.result for each in body if each.name == "FunctionParameter")
        code = body[1 + len(parameters) :]
        is_wrapper = [each.name for each in code] == _WRAPPER and code[1].operands[1:] == parameters
        return code[1].operands[0] if is_wrapper else id

    def function(self, id: int) -> form.Function:
        if id not in self._functions:
            self._functions[id] = self._make_function(id)
        return self._functions[id]

    def _make_function(self, id: int) -> form.Function:
        module, debug = self.declarations, self.debug
        if (body := module.bodies.get(id)) is None:
            is_missing = id not in module.definitions
            raise MalformedError(
                f"%{id} is not a function" + "; is the module cut off?" * is_missing
            )
        name = module.linked_name(id) or module.names.get(id, f"%{id}")
        function = form.Function(name, module.type(body[0].type))
        if name in ("__assert_fail", "__devicelib_assert_fail"):
            function.read = partial(_failed_assertion, module, body)
            function.place = form.Place(_ASSERT_HEADER, 1, 1)
            return function
        if not _has_code(body):
            owner, own_id = self._exports.get(name, (None, 0))
            return owner.function(own_id) if owner else function
        function.read = lambda: FunctionReader(module, debug, self.function).read(body)
        if described := debug.function(id):
            function.place, function.is_optimised = described
            function.name = function.place.scope.function if function.place.scope else name
            if not function.place.file.is_library:
                function.source_result = debug.result_type(id)
        else:
            function.is_optimised = True  # Nothing says that it is not.
            line = 0 if debug.has_lines else body[0].number
            function.place = form.Place(debug.module_file, line, 1)
        return function


def _has_code(body: list[Instruction]) -> bool:
    return any(each.name == "Label" for each in body)


def _failed_assertion(module: Declarations, declaration: list[Instruction]) -> form.Body:
    """What C's `assert` calls, of which SYCL's own version stays silent on most devices."""

    def emit(builder: ir.Builder, _: Sequence[ir.Operand]) -> None:
        builder.emit(
            ir.Assert(None, (ir.Constant.of(ir.I32, 0),), builder.location, "an assertion failed")
        )

    given = [each.type for each in declaration if each.name == "FunctionParameter"]
    parameters = [form.Parameter(form.Local(module.type(each))) for each in given]
    return form.Body(
        parameters, [form.Block([form.Direct(None, None, emit), form.Return(None, None)])]
    )

"""Native functions to LLVM IR, by numba's front end alone.

Left to itself, numba optimises each function and makes machine code of it, and does so again inside
every caller. Here it only adds each function to one module, which the loader optimises once.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import binding
from numba import extending, types
from numba.core import codegen, compiler, registry, typed_passes, untyped_passes
from numba.core.compiler_machinery import PassManager
from numba.core.typing import templates

from simtlab.simulator.native.marks import LLVM_ATTRIBUTES, MARKED

CONTEXT = registry.cpu_target.target_context

# The rest of numba's passes serve features of Python that native code does without.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.IRLegalization,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)

_announced: set[Callable[..., Any]] = set()


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        manager = PassManager("native")
        for each in _PASSES:
            manager.add_pass(each)
        manager.finalize()
        return [manager]


class Translation(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Collects a function and all that it calls. Use it under numba's compiler lock."""

    def __init__(self) -> None:
        super().__init__(CONTEXT.codegen(), "native")
        self._functions: dict[object, Any] = {}
        for marked in MARKED - _announced:
            _announce(marked)

    def translate(self, function: Callable[..., Any], argument_types: tuple[Any, ...]) -> Any:
        """Gives numba's record of the result, with its `signature` and `fndesc`."""
        argument_types = tuple(map(types.unliteral, argument_types))
        if (function, argument_types) not in self._functions:
            pipeline = _Pipeline(
                CONTEXT.typing_context, CONTEXT, self, argument_types, None, _flags(), {}
            )
            with CONTEXT.push_code_library(self):
                made = self._functions[function, argument_types] = pipeline.compile_extra(function)
            if attribute := LLVM_ATTRIBUTES.get(function):
                definition = self._final_module.get_function(made.fndesc.llvm_func_name)
                definition.add_function_attribute(attribute)
        return self._functions[function, argument_types]

    def add_llvm_module(self, module: Any) -> None:
        self._final_module.link_in(module)

    def finish(self) -> Any:
        """The module, with those of numba's own functions that it calls."""
        for library in dict.fromkeys(self._linking_libraries):
            module = library._get_module_for_linking()  # noqa: SLF001 (numba has no public way)
            self._final_module.link_in(module, preserve=True)
        return binding.parse_bitcode(self._final_module.as_bitcode())


def _flags() -> Any:
    flags = compiler.Flags()
    flags.nrt = False  # Without numba's runtime, passing an array costs no reference counting.
    flags.error_model = "numpy"
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    return flags


def _announce(function: Callable[..., Any]) -> None:
    """Have numba translate `function` wherever it meets a call of it."""
    _announced.add(function)

    @templates.infer_global(function)
    class AnyArguments(templates.AbstractTemplate):  # type: ignore[misc]
        def generic(self, argument_types: Any, keywords: Any) -> Any:
            return CONTEXT.active_code_library.translate(function, argument_types).signature

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        callee = CONTEXT.active_code_library.translate(function, signature.args)
        return context.call_internal(builder, callee.fndesc, signature, arguments)

    extending.lower_builtin(function, types.VarArg(types.Any))(call)

"""Machine code for this CPU: emitted from LLVM modules, cached on disk and loaded."""

import functools
import hashlib
import os
import threading
from collections.abc import Callable
from typing import Any

import llvmlite
from llvmlite import binding

from simtlab.base import cache

_loaded: set[str] = set()
_lock = threading.RLock()


@functools.cache
def host_cpu() -> tuple[str, str]:
    """The CPU's name and features. SIMTLAB_GENERIC_CPU=1 forgoes all that are optional."""
    if os.environ.get("SIMTLAB_GENERIC_CPU") == "1":
        return "", ""
    try:
        features = binding.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every system.
        features = ""
    return binding.get_host_cpu_name(), features


def load(name: str, description: str, build: Callable[[str], Any]) -> str:
    """Link a module into this process, and give a name for it that is unique to its code.

    `description` must cover everything that the code depends on. When it is not cached,
    `build(unique_name)` gives the LLVM module, whose exports begin with that name.
    """
    unique_name = _unique_name(name, description)
    with _lock:
        if unique_name not in _loaded:
            code = cache.cached(f"{unique_name}.code", lambda: _emit(build(unique_name)))
            _linker().add_object_file(binding.ObjectFileRef.from_data(code))
            _linker().finalize_object()
            _loaded.add(unique_name)
    return unique_name


def is_cached(name: str, description: str) -> bool:
    """Whether `load` would have nothing to build."""
    unique_name = _unique_name(name, description)
    return unique_name in _loaded or cache.load(f"{unique_name}.code") is not None


def _unique_name(name: str, description: str) -> str:
    identity = f"{description} {llvmlite.__version__} {binding.get_process_triple()} {host_cpu()}"
    return f"{name}_{hashlib.sha256(identity.encode()).hexdigest()[:24]}"


def function_address(symbol: str) -> int:
    with _lock:
        return int(_linker().get_function_address(symbol))


def optimise(module: Any) -> None:
    options = binding.create_pipeline_tuning_options(speed_level=3)
    options.loop_vectorization = True
    passes = binding.create_pass_builder(_target_machine(), options)
    manager = passes.getModulePassManager()
    # Only now may it be known that a function never fails. Its callers' error paths then go too.
    manager.add_ipsccp_pass()
    manager.add_simplify_cfg_pass()
    manager.add_strip_dead_prototype_pass()
    manager.run(module, passes)


def _new_target_machine() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    cpu, features = host_cpu()
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(cpu=cpu, features=features, opt=2, jit=True)


_target_machine = functools.cache(_new_target_machine)


@functools.cache
def _linker() -> Any:
    # The linker takes over the target machine that it is given, so it gets its own.
    return binding.create_mcjit_compiler(binding.parse_assembly(""), _new_target_machine())


def _emit(module: Any) -> bytes:
    _linker()  # It makes this process's symbols known to LLVM.
    for function in module.functions:
        is_external = function.is_declaration and not function.name.startswith("llvm.")
        # A call of a missing symbol would crash the process. numba's own are missing on any later
        # run, which does not import it.
        if is_external and (
            function.name.lower().lstrip("_").startswith(("numba", "nrt", "py"))
            or not binding.address_of_symbol(function.name)
        ):
            raise RuntimeError(f"native code may not raise or allocate, but needs {function.name}")
    module.triple = binding.get_process_triple()
    module.data_layout = str(_target_machine().target_data)
    return bytes(_target_machine().emit_object(module))

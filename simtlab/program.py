"""Compiling OpenCL C and launching its kernels."""

from __future__ import annotations

import numbers
import os
from typing import TYPE_CHECKING

from simtlab import ir
from simtlab.base.errors import CompileError, LaunchError
from simtlab.base.spelling import suggest
from simtlab.base.text import read_text
from simtlab.frontend.cache import compile_cached
from simtlab.frontend.opencl.preprocessor.limits import MAX_FILE_SIZE
from simtlab.result import Result, Runner
from simtlab.simulator.arguments import Arguments, Binding
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.launch import Launch
from simtlab.simulator.machine import Machine, load_machine
from simtlab.simulator.run import Switches
from simtlab.simulator.sizes import Sizes, make_ndrange
from simtlab.simulator.timing.records import Window
from simtlab.traces.file import check_destination
from simtlab.traces.windows import choose_window

if TYPE_CHECKING:
    from simtlab.debugger.api import Debugger

DEFAULT_MAX_STEPS = 100_000_000
MOST_THREADS = 256
FilePath = str | os.PathLike[str]


class Program:
    """Compiled kernels, for one machine. `compile` and `compile_file` make one."""

    def __init__(self, module: ir.Module, machine: Machine) -> None:
        self._module = module
        self.machine = machine

    @property
    def kernels(self) -> list[str]:
        return list(self._module.kernels)

    @property
    def warnings(self) -> list[str]:
        return list(self._module.warnings)

    def run(
        self,
        kernel: str,
        global_size: Sizes,
        local_size: Sizes | None,
        args: Arguments,
        *,
        check: bool | CheckOptions = True,
        timing: bool = True,
        trace: FilePath | None = None,
        max_steps: int | None = DEFAULT_MAX_STEPS,
        global_offset: Sizes | None = None,
        seed: int | None = None,
        window: Window | None = None,
        threads: int = 1,
    ) -> Result:
        """Run one launch, updating the arrays in `args` in place.

        `local_size=None` picks a group size. `trace` is a file to write. `max_steps` bounds the
        instructions of any one warp. A `seed` chooses another legal schedule, which is not timed.
        `window` is the part of the launch that the trace holds in detail. Without checks and
        timing, several `threads` can share the work-groups.
        """
        window = choose_window(window, trace is not None)
        switches = make_switches(check, timing, seed, window, threads)
        check_destination(trace, self._module.sources)
        launch, binding = prepare_launch(
            self, kernel, global_size, local_size, args, max_steps, global_offset
        )
        runner = Runner(switches)
        try:
            runner.run(launch)
        finally:
            binding.write_back()
        result = Result(runner.records)
        if trace is not None:
            result.save(trace)
        return result

    def debug(
        self,
        kernel: str,
        global_size: Sizes,
        local_size: Sizes | None,
        args: Arguments,
        *,
        check: bool | CheckOptions = True,
        max_steps: int | None = DEFAULT_MAX_STEPS,
        global_offset: Sizes | None = None,
        seed: int | None = None,
    ) -> Debugger:
        """Like `run`, but stopped before the first instruction."""
        from simtlab.debugger.api import Debugger, launch_session

        def prepare(program: Program) -> tuple[Launch, Binding]:
            return prepare_launch(
                program, kernel, global_size, local_size, args, max_steps, global_offset
            )

        return Debugger(launch_session(self, prepare, make_switches(check, False, seed)))


def compile(source: str, options: str = "", machine: Machine | FilePath | None = None) -> Program:
    """Compile OpenCL C text with `clBuildProgram` options.

    `machine=None` means `myriad` for a source that uses VPU intrinsics, and else `vortex`.
    """
    return _compile(source, "<source>", options, machine)


def compile_file(
    path: FilePath, options: str = "", machine: Machine | FilePath | None = None
) -> Program:
    """Like `compile`, with includes found beside the file."""
    if not isinstance(path, str | os.PathLike):
        raise CompileError(f"expected the name of a file, not {path!r:.60}", "<source>", 1, 1)
    file = os.fspath(path)
    try:
        source = read_text(file, MAX_FILE_SIZE)
    except OSError as error:
        raise CompileError(f"cannot read the file: {error.strerror}", file, 1, 1) from None
    return _compile(source, file, options, machine)


def _compile(source: str, file: str, options: str, machine: Machine | FilePath | None) -> Program:
    for name, text in (("source", source), ("options", options)):
        if not isinstance(text, str):
            raise CompileError(f"the {name} must be a str, not {type(text).__name__}", file, 1, 1)
    if machine is None:
        from simtlab.frontend.opencl.pipeline import uses_vpu_intrinsics

        machine = "myriad" if uses_vpu_intrinsics(source, file, options) else "vortex"
    profile = load_machine(machine)
    return Program(compile_cached(source, file, options, profile.target), profile)


def make_switches(
    check: bool | CheckOptions,
    timing: bool,
    seed: int | None,
    window: Window | None = None,
    threads: int = 1,
) -> Switches:
    if seed is not None and not isinstance(seed, numbers.Integral):
        raise LaunchError(f"the seed must be a whole number, not {seed!r}")
    if not (isinstance(threads, numbers.Integral) and 1 <= threads <= MOST_THREADS):
        raise LaunchError(
            f"threads must be a whole number from 1 to {MOST_THREADS}, not {threads!r}"
        )
    if threads > 1 and (check or timing or seed is not None):
        raise LaunchError(
            "threads compute results only: turn off checks and timing, and give no seed"
        )
    checks = check if isinstance(check, CheckOptions) else CheckOptions() if check else None
    return Switches(checks, bool(timing), window, None if seed is None else int(seed), int(threads))


def find_kernel(program: Program, name: str) -> ir.Kernel:
    if not isinstance(name, str) or name not in program.kernels:
        guess = suggest(str(name), program.kernels)
        offered = ", ".join(program.kernels) or "none"
        hint = f"did you mean '{guess}'?" if guess else f"the program has: {offered}"
        raise LaunchError(f"there is no kernel '{name}'; {hint}")
    return program._module.kernels[name]


def prepare_launch(
    program: Program,
    kernel: str,
    global_size: Sizes,
    local_size: Sizes | None,
    args: Arguments,
    max_steps: int | None = DEFAULT_MAX_STEPS,
    global_offset: Sizes | None = None,
) -> tuple[Launch, Binding]:
    if max_steps is not None and not (isinstance(max_steps, numbers.Integral) and max_steps > 0):
        raise LaunchError(f"max_steps must be a positive whole number or None, not {max_steps!r}")
    code = find_kernel(program, kernel)
    ndrange = make_ndrange(code, program.machine, global_size, local_size, global_offset)
    binding = Binding(code, args)
    module, limit = program._module, max_steps and int(max_steps)
    launch = Launch(
        code, module.sources, program.machine, ndrange, binding.arguments, limit, module.recipes
    )
    return launch, binding

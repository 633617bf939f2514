"""Compiling a program, and launching its kernels."""

import numbers
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal

from simtlab import ir
from simtlab.base.errors import CompileError, LaunchError
from simtlab.base.files import FilePath
from simtlab.base.spelling import suggest
from simtlab.frontend.languages import LANGUAGES, Language, Source, language_of
from simtlab.result import Result, Runner
from simtlab.simulator.arguments import Arguments, Binding
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.findings.comments import count_comments
from simtlab.simulator.launch import Launch
from simtlab.simulator.machine import Machine, load_machine
from simtlab.simulator.run import Switches
from simtlab.simulator.sizes import Sizes, make_ndrange, whole_numbers
from simtlab.simulator.timing.records import Window
from simtlab.simulator.variables import Symbols, Variables
from simtlab.traces.file import check_destination
from simtlab.traces.windows import choose_window

DEFAULT_MAX_STEPS = 100_000_000
MOST_THREADS = 256
UNNAMED = "<source>"

TimingChoice = bool | Literal["sampled"]


@dataclass(eq=False, repr=False)
class CompiledProgram:
    """Kernels, for one machine."""

    module: ir.Module
    machine: Machine
    language: str = "opencl"
    variables: Variables = field(default_factory=Variables)

    @property
    def kernels(self) -> list[str]:
        return list(self.module.kernels)

    @property
    def warnings(self) -> list[str]:
        return list(self.module.warnings)

    @property
    def files(self) -> list[Path]:
        """Those that it was compiled from."""
        names = dict.fromkeys([*(each.file for each in self.module.recipes), *self.module.sources])
        return [Path(name) for name in names if not name.startswith("<")]

    def run(
        self,
        kernel: str,
        global_size: Sizes,
        local_size: Sizes | None,
        args: Arguments,
        *,
        check: bool | CheckOptions = True,
        timing: TimingChoice = True,
        trace: FilePath | None = None,
        max_steps: int | None = DEFAULT_MAX_STEPS,
        max_cycles: int | None = None,
        global_offset: Sizes | None = None,
        seed: int | None = None,
        window: Window | None = None,
        threads: int | None = None,
        shared_bytes: int = 0,
        symbols: Symbols | None = None,
    ) -> Result:
        """Run one launch, updating the arrays in `args` in place.

        `local_size=None` picks a group size. `trace` is a file to write. `max_steps` bounds the
        instructions of any one warp, and `max_cycles` the launch's modelled cycles. A `seed`
        chooses another legal schedule, which is not timed. `window` is the part of the launch that
        the trace holds in detail. `timing="sampled"` estimates the cycles from some of the groups.
        `threads` is the most to use: a long timed launch takes two unless it is 1, and without
        checks and timing several can share the work-groups. `shared_bytes` sizes CUDA's
        `extern __shared__` array, and `symbols` gives values to the program's variables.
        """
        window = choose_window(window, trace is not None)
        switches = make_switches(check, timing, seed, window, threads, max_cycles)
        check_destination(trace, self.files)
        launch, binding = prepare_launch(
            self,
            kernel,
            global_size,
            local_size,
            args,
            max_steps,
            global_offset,
            shared_bytes,
            symbols,
        )
        runner = Runner(switches)
        try:
            runner.run(launch)
        finally:
            binding.write_back()
            self.variables.write_back(symbols or {})
        result = Result(runner.records)
        if trace is not None:
            result.save(trace)
        return result

    def launch(
        self,
        kernel: str,
        grid: Sizes,
        block: Sizes,
        args: Arguments,
        shared_bytes: int = 0,
        symbols: Symbols | None = None,
        **switches: Any,
    ) -> Result:
        """`run` in CUDA's terms: `kernel<<<grid, block, shared_bytes>>>(args)`."""
        sizes = sizes_of_grid(grid, block)
        return self.run(
            kernel, *sizes, args, shared_bytes=shared_bytes, symbols=symbols, **switches
        )


def compile_text(
    source: str, options: str, machine: Machine | FilePath | None, language: str
) -> CompiledProgram:
    if not isinstance(source, str):
        raise _refusal(f"the source must be a str, not {type(source).__name__}")
    if language not in LANGUAGES:
        raise _refusal(f"the language must be one of {', '.join(LANGUAGES)}, not {language!r:.60}")
    return _compile(LANGUAGES[language], source, UNNAMED, options, machine)


def compile_path(
    path: FilePath, options: str = "", machine: Machine | FilePath | None = None
) -> CompiledProgram:
    if not isinstance(path, str | os.PathLike):
        raise _refusal(f"expected the name of a file, not {path!r:.60}")
    file = os.fspath(path)
    language = language_of(file)
    return _compile(language, _read(language, file), file, options, machine)


def link_paths(
    units: Sequence[ir.Recipe], options: str = "", machine: Machine | None = None
) -> CompiledProgram:
    """Files of OpenCL C, compiled apart. `options` follow each one's own."""
    from simtlab.frontend.opencl.pipeline import compile_unit, link_units

    profile, compiled = load_machine(machine or "vortex"), []
    for file, own in units:
        source = _read(LANGUAGES["opencl"], file)
        compiled.append(compile_unit(source, file, f"{own} {options}".strip(), profile.target))
    module = link_units(compiled, profile.target)
    count_comments(module.sources)
    return CompiledProgram(module, profile, "opencl")


def _read(language: Language[Source], file: str) -> Source:
    try:
        return language.read(file)
    except OSError as error:
        raise _refusal(f"cannot read the file: {error.strerror}", file) from None


def recompile(program: CompiledProgram) -> CompiledProgram:
    """From its files as they are now."""
    module = program.module
    if len(module.recipes) > 1:
        return link_paths(module.recipes, "", program.machine)
    file, options = module.recipes[0].file, module.recipes[0].options
    if file != UNNAMED:
        return compile_path(file, options, program.machine)
    return compile_text(module.sources[file], options, program.machine, program.language)


def _compile(
    language: Language[Source],
    source: Source,
    file: str,
    options: str,
    machine: Machine | FilePath | None,
) -> CompiledProgram:
    if not isinstance(options, str):
        raise _refusal(f"the options must be a str, not {type(options).__name__}", file)
    if machine is None:
        machine = language.default_machine(source, file, options)
    profile = load_machine(machine)
    module = language.compile(source, file, options, profile.target)
    count_comments(module.sources)  # So that a misspelt one is refused before any launch
    return CompiledProgram(module, profile, language.name)


def _refusal(cause: str, file: str = UNNAMED) -> CompileError:
    return CompileError(cause, file, 1, 1)


def make_switches(
    check: bool | CheckOptions,
    timing: TimingChoice,
    seed: int | None,
    window: Window | None = None,
    threads: int | None = None,
    max_cycles: int | None = None,
) -> Switches:
    is_sampled = isinstance(timing, str)
    if is_sampled:
        _check_sampling(timing, seed, window, max_cycles)
    if max_cycles is not None:
        if not (isinstance(max_cycles, numbers.Integral) and max_cycles > 0):
            raise LaunchError(
                f"max_cycles must be a positive whole number or None, not {max_cycles!r}"
            )
        if not timing or seed is not None:
            raise LaunchError("a limit on cycles needs timing on, and no seed")
    if seed is not None and not isinstance(seed, numbers.Integral):
        raise LaunchError(f"the seed must be a whole number, not {seed!r}")
    if threads is not None and not (
        isinstance(threads, numbers.Integral) and 1 <= threads <= MOST_THREADS
    ):
        raise LaunchError(
            f"threads must be a whole number from 1 to {MOST_THREADS}, not {threads!r}"
        )
    checks = check if isinstance(check, CheckOptions) else CheckOptions() if check else None
    seed, max_cycles = None if seed is None else int(seed), max_cycles and int(max_cycles)
    return Switches(
        checks,
        bool(timing),
        window,
        seed,
        threads and int(threads),
        max_cycles=max_cycles,
        is_sampled=is_sampled,
    )


def _check_sampling(
    timing: object, seed: int | None, window: Window | None, max_cycles: int | None
) -> None:
    if timing != "sampled":
        raise LaunchError(f'timing is True, False or "sampled", not {timing!r:.60}')
    if seed is not None:
        raise LaunchError("a run with a seed is not timed, so it cannot be sampled")
    if max_cycles is not None:
        raise LaunchError("a limit on cycles needs every group timed, so it cannot be sampled")
    if window and (window.groups is not None or window.cycles is not None):
        raise LaunchError(
            "a sample has its own groups and cycles, so a window cannot choose them; time the "
            "whole launch, or leave them out"
        )


def find_kernel(program: CompiledProgram, name: str) -> ir.Kernel:
    if not isinstance(name, str) or name not in program.module.kernels:
        guess = suggest(str(name), program.kernels)
        offered = ", ".join(program.kernels) or "none"
        hint = f"did you mean '{guess}'?" if guess else f"the program has: {offered}"
        raise LaunchError(f"there is no kernel '{name}'; {hint}")
    return program.module.kernels[name]


def sizes_of_grid(grid: Sizes, block: Sizes) -> tuple[list[int], list[int]]:
    """The global and local sizes of CUDA's grid of blocks. A dimension that is left out is 1."""
    blocks, threads = (
        whole_numbers(grid, "the grid", least=1),
        whole_numbers(block, "the block", least=1),
    )
    axes = list(zip_longest(blocks, threads, fillvalue=1))
    return [count * size for count, size in axes], [size for _, size in axes]


def prepare_launch(
    program: CompiledProgram,
    kernel: str,
    global_size: Sizes,
    local_size: Sizes | None,
    args: Arguments,
    max_steps: int | None = DEFAULT_MAX_STEPS,
    global_offset: Sizes | None = None,
    shared_bytes: int = 0,
    symbols: Symbols | None = None,
) -> tuple[Launch, Binding]:
    if max_steps is not None and not (isinstance(max_steps, numbers.Integral) and max_steps > 0):
        raise LaunchError(f"max_steps must be a positive whole number or None, not {max_steps!r}")
    if not (isinstance(shared_bytes, numbers.Integral) and shared_bytes >= 0):
        raise LaunchError(f"shared_bytes must be a whole number from 0 up, not {shared_bytes!r}")
    code = find_kernel(program, kernel)
    ndrange = make_ndrange(code, program.machine, global_size, local_size, global_offset)
    binding = Binding(code, args)
    module, limit = program.module, max_steps and int(max_steps)
    launch = Launch(
        code, module.sources, program.machine, ndrange, binding.arguments, limit, module.recipes
    )
    heap = program.variables.heap(module, code, {} if symbols is None else symbols)
    return replace(launch, heap=heap, dynamic_local_bytes=int(shared_bytes)), binding

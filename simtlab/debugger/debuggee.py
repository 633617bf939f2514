"""What is debugged: launches, and how to build them again after an edit."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from simtlab import ir
from simtlab.debugger.builds import Build, debug_build
from simtlab.debugger.origins import Origins, OwnFiles
from simtlab.launches.file import LaunchPlan, StepLimit, files_of, launches_of
from simtlab.launches.memory import Memory
from simtlab.program import CompiledProgram, find_kernel, recompile
from simtlab.simulator.arguments import Binding
from simtlab.simulator.launch import Launch
from simtlab.simulator.sizes import check_memory

Prepare = Callable[[CompiledProgram], tuple[Launch, Binding]]


@dataclass
class Debuggee:
    kernels: Sequence[tuple[ir.Kernel, Build]]
    launches: Iterator[Launch]  # One for each kernel, to be asked for once the one before has run
    files: Sequence[Path] = ()  # Those that it was made from
    rebuild: Callable[[], Debuggee] | None = None
    wrong_results: Callable[[], list[str]] = list  # To be asked after the last launch
    other_kernels: Iterable[ir.Kernel] = ()  # Those that a host may launch later
    origins: Origins = field(default_factory=OwnFiles)
    _stamps: list[object] = field(init=False)

    def __post_init__(self) -> None:
        self._stamps = list(map(_stamp, self.files))

    def edited_files(self) -> list[Path]:
        stamps = zip(self.files, self._stamps, strict=True)
        return list(dict.fromkeys(path for path, stamp in stamps if _stamp(path) != stamp))


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


def program_debuggee(
    program: CompiledProgram, kernel: str, prepare: Prepare, earlier: Sequence[Binding] = ()
) -> Debuggee:
    """`earlier` is the binding of the build that this one replaces."""
    build, bindings = debug_build(program.module, program.language, {}), list[Binding]()
    unoptimised = replace(program, module=build.module)

    def launches() -> Iterator[Launch]:
        for old in earlier:  # It has been rewound, so this gives the arrays their first contents.
            old.write_back()
        launch, binding = prepare(unoptimised)
        check_memory(launch)
        bindings.append(binding)
        yield launch
        binding.write_back()

    return Debuggee(
        [(find_kernel(unoptimised, kernel), build)],
        launches(),
        program.files,
        lambda: program_debuggee(recompile(program), kernel, prepare, bindings),
    )


def plan_debuggee(
    plan: LaunchPlan, max_steps: StepLimit, reread: Callable[[], LaunchPlan]
) -> Debuggee:
    builds = {
        each: debug_build(each.module, each.language, {})
        for each in {step.program for step in plan.steps}
    }
    programs = {each: replace(each, module=build.module) for each, build in builds.items()}
    steps = [step._replace(program=programs[step.program]) for step in plan.steps]
    memory = Memory(plan.buffers)
    return Debuggee(
        [(find_kernel(programs[s.program], s.kernel), builds[s.program]) for s in plan.steps],
        launches_of(replace(plan, steps=steps), memory, max_steps),
        [Path(plan.name), *files_of(plan)],
        lambda: plan_debuggee(reread(), max_steps, reread),
        lambda: [
            each.message for each in plan.expected.judge_buffers(memory.arrays) if not each.met
        ],
    )

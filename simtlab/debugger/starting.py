"""Sessions for a launch, and for the launches of a file."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from simtlab.debugger.session import Session
from simtlab.frontend.opencl.inspection import DebugBuild
from simtlab.launches.file import LaunchPlan, StepLimit, launches_of
from simtlab.program import CompiledProgram
from simtlab.simulator.arguments import Binding
from simtlab.simulator.launch import Launch
from simtlab.simulator.run import Switches
from simtlab.simulator.sizes import check_memory


def launch_session(
    program: CompiledProgram,
    prepare: Callable[[CompiledProgram], tuple[Launch, Binding]],
    switches: Switches,
) -> Session:
    build = DebugBuild(program.module)
    launch, binding = prepare(CompiledProgram(build.module, program.machine))
    check_memory(launch)

    def launches() -> Iterator[Launch]:
        yield launch
        binding.write_back()

    return Session([(launch.kernel, build)], launches(), switches.checks, switches.seed)


def file_session(file: LaunchPlan, switches: Switches, max_steps: StepLimit) -> Session:
    builds = {program: DebugBuild(program.module) for program in {s.program for s in file.steps}}
    steps, kernels = [], []
    for step in file.steps:
        build = builds[step.program]
        steps.append(step._replace(program=CompiledProgram(build.module, step.program.machine)))
        kernels.append((build.module.kernels[step.kernel], build))
    copy = replace(file, steps=steps)
    return Session(kernels, launches_of(copy, None, max_steps), switches.checks, switches.seed)

"""`simtlab ir`."""

import argparse
import math
import sys
from pathlib import Path

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.base.text import printable
from simtlab.cli import CLEAN, targets
from simtlab.ir.printer import format_kernel
from simtlab.launches.building import build
from simtlab.launches.reader import find_launch, read_launch
from simtlab.program import CompiledProgram, find_kernel
from simtlab.simulator.timing.plan.listing import format_plan
from simtlab.simulator.timing.plan.planner import make_plan, register_limit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="FILE.cl", help="or a launch file, or an example's name")
    parser.add_argument("--kernel", metavar="K", help="print only this kernel")
    targets.add_build_arguments(parser)


def execute(arguments: argparse.Namespace) -> int:
    path, overrides = find_launch(arguments.target), targets.overrides_of(arguments)
    kernels: dict[ir.Kernel, CompiledProgram]
    if targets.is_launch_file(path):
        steps = read_launch(path, overrides).steps
        kernels = {find_kernel(s.program, arguments.kernel or s.kernel): s.program for s in steps}
    else:
        program = build(path, "", None, overrides, Path())
        names = [arguments.kernel] if arguments.kernel else program.kernels
        kernels = {find_kernel(program, name): program for name in names}
    if not kernels:
        raise LaunchError(f"{path} has no kernel")
    for warning in dict.fromkeys(each for program in kernels.values() for each in program.warnings):
        print(printable(warning), file=sys.stderr)
    listings = [_listing(kernel, program) for kernel, program in kernels.items()]
    print(printable("\n".join(listings)), end="")
    return CLEAN


def _listing(kernel: ir.Kernel, program: CompiledProgram) -> str:
    machine, sources = program.machine, program.module.sources
    limit = register_limit(machine, math.prod(kernel.required_group_size or ()))
    plan = format_plan(make_plan(kernel, machine, limit), sources)
    return f"{format_kernel(kernel, sources)}\n{plan}"

"""What `run`, `debug` and `sweep` share: the target, and the flags that change how it runs."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

from simtlab.base.errors import LaunchError
from simtlab.frontend.languages import language_by_suffix
from simtlab.launches.building import Overrides, quote
from simtlab.launches.file import LaunchPlan
from simtlab.launches.reader import find_launch, read_launch
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.machine import machine_names

_LAUNCH_SUFFIXES = (".toml", ".json", ".sim")
_KERNEL_FLAGS = ("kernel", "global", "local", "offset", "grid", "block", "shared_bytes", "arg")


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals and value.strip()):
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name.strip(), value.strip()


def _limit(text: str) -> int | None:
    if text.lower() == "none":
        return None
    try:
        if (limit := int(float(text.replace(",", "")))) > 0:
            return limit
    except (ValueError, OverflowError):
        pass
    raise argparse.ArgumentTypeError(f"expected a positive number or `none`, not {text!r}")


def add_machine_arguments(add: Callable[..., object], value: str = "VALUE") -> None:
    add("--machine", metavar="M", help="a profile's name (see `simtlab machines`) or .toml file")
    add(
        "--set",
        action="append",
        default=[],
        type=assignment,
        metavar=f"KEY={value}",
        help="change a key of the machine, such as lanes",
    )


def add_step_limit(add: Callable[..., object]) -> None:
    add(
        "--max-steps",
        type=_limit,
        default=...,
        metavar="N",
        help="end a launch when one warp has run N instructions; `none` lifts the limit",
    )


def add_timing_arguments(add: Callable[..., object]) -> None:
    add("--sample", action="store_true", help="estimate the cycles, by timing only some groups")
    add(
        "--max-cycles",
        type=_limit,
        metavar="N",
        help="end a launch that takes over N modelled cycles, with a finding",
    )


def add_build_arguments(parser: argparse.ArgumentParser, value: str = "VALUE") -> None:
    """The flags that choose the machine and the macros. `value` is how help spells a value."""
    add = parser.add_argument_group("machine and build").add_argument
    add_machine_arguments(add, value)
    add(
        "-D",
        dest="defines",
        action="append",
        default=[],
        metavar=f"NAME={value}",
        help="define a macro, and set the launch file's parameter of that name",
    )
    add("-I", dest="includes", action="append", default=[], metavar="DIR", help="find headers here")
    add("--options", default="", metavar="TEXT", help="more build options, as --options=-Werror")
    add(
        "-cl-opt-disable",
        dest="is_unoptimised",
        action="store_true",
        help="compile without the arithmetic passes",
    )


def add_target_arguments(parser: argparse.ArgumentParser, value: str = "VALUE") -> None:
    parser.add_argument(
        "target",
        metavar="TARGET",
        help="a launch file, a .sim, .cl, .cu or .spv file, or an example's name",
    )
    add_build_arguments(parser, value)
    add = parser.add_argument_group("launch").add_argument
    add(
        "--param",
        action="append",
        default=[],
        type=assignment,
        metavar=f"NAME={value}",
        help="set a parameter of the launch file",
    )
    add_step_limit(add)
    add = parser.add_argument_group("launching a .cl, .cu or .spv file").add_argument
    add("--kernel", metavar="K", help="needed if the file has several")
    add("--global", metavar="X,Y,Z", help="work-items in all")
    add("--local", metavar="X,Y,Z", help="work-items in a group (default: chosen for you)")
    add("--offset", metavar="X,Y,Z", help="the first global id")
    add(
        "--grid",
        metavar="X,Y,Z",
        help="blocks in all, with --block in place of --global and --local",
    )
    add("--block", metavar="X,Y,Z", help="threads in a block")
    add("--shared-bytes", metavar="N", help="the size of CUDA's `extern __shared__` array")
    add(
        "--arg",
        action="append",
        type=assignment,
        metavar="NAME=VALUE",
        help="an argument: 64, a vector 1,2,3,4, @FILE.npy, local:BYTES, null, or a new buffer "
        "zeros:COUNT, iota:COUNT, random:COUNT or uninitialized:COUNT",
    )


def add_check_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("checks").add_argument
    add("--no-check", action="store_true", help="skip the search for races and unwritten values")
    add(
        "--strict",
        action="store_true",
        help="let no comment silence a finding, and fail on a warning",
    )
    add("--same-value-races", action="store_true", help="report racing writes of one value too")
    add(
        "--compare-and-swap-races",
        action="store_true",
        help="report the plain read that starts a compare-and-swap loop too",
    )


def checks_of(arguments: argparse.Namespace) -> CheckOptions | bool:
    if arguments.no_check and arguments.strict:
        raise LaunchError("--strict needs the checks that --no-check turns off; give one of them")
    if arguments.no_check:
        return False
    return CheckOptions(
        arguments.same_value_races, arguments.compare_and_swap_races, strict=arguments.strict
    )


def overrides_of(arguments: argparse.Namespace) -> Overrides:
    options = [
        *(quote(f"-D{each}") for each in arguments.defines),
        *(quote(f"-I{each}") for each in arguments.includes),
        "-cl-opt-disable" * arguments.is_unoptimised,
        arguments.options,
    ]
    parameters = dict(getattr(arguments, "param", ()))
    return Overrides(
        arguments.machine, dict(arguments.set), " ".join(filter(None, options)), parameters
    )


def load_target(arguments: argparse.Namespace, overrides: Overrides | None = None) -> LaunchPlan:
    """TARGET, compiled. `overrides` replaces those of the command line."""
    overrides = overrides or overrides_of(arguments)
    path = find_launch(arguments.target)
    kernel_flags = [name for name in _KERNEL_FLAGS if getattr(arguments, name) is not None]
    if not is_launch_file(path) and (kernel_flags or language_by_suffix(path)):
        from simtlab.cli.bare_kernel import launch_from_flags

        return launch_from_flags(path, arguments, overrides)
    if kernel_flags:
        raise LaunchError(
            f"--{kernel_flags[0].replace('_', '-')} goes with a .cl file, or a .cu or .spv, "
            f"not {path.name}; edit that, or use --param"
        )
    return read_launch(path, overrides)


def profile_files(machines: Iterable[str]) -> list[str]:
    """The values of --machine that are files, which no output may replace."""
    return [each for each in machines if each not in machine_names()]


def is_launch_file(path: Path) -> bool:
    return path.suffix.lower() in _LAUNCH_SUFFIXES

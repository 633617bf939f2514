"""`simtlab debug`."""

import argparse

from simtlab import cli
from simtlab.cli.targets import add_check_arguments, add_target_arguments, checks_of, load_target
from simtlab.debugger.starting import file_session
from simtlab.program import make_switches
from simtlab.terminal.debugger.commands import Commands
from simtlab.terminal.debugger.prompt import take_commands
from simtlab.terminal.progress import showing_progress
from simtlab.terminal.screen import Screen


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_target_arguments(parser)
    add_check_arguments(parser)
    parser.add_argument("--seed", type=int, metavar="N", help="follow the schedule of `run --seed`")


def execute(arguments: argparse.Namespace) -> int:
    with showing_progress():
        switches = make_switches(checks_of(arguments), timing=False, seed=arguments.seed)
        session = file_session(load_target(arguments), switches, arguments.max_steps)
    commands = Commands(session, Screen())
    commands.display.where("Ready to start: ")
    take_commands(commands)
    return cli.FAILED if commands.has_shown_finding else cli.CLEAN

"""`simtlab debug`."""

import argparse
from functools import partial

from simtlab import cli
from simtlab.cli.targets import add_check_arguments, add_target_arguments, checks_of, load_target
from simtlab.debugger.debuggee import plan_debuggee
from simtlab.debugger.points import Points
from simtlab.debugger.session import Session
from simtlab.program import make_switches
from simtlab.terminal.debugger.commands import Commands
from simtlab.terminal.debugger.prompt import Prompt
from simtlab.terminal.progress import showing_progress
from simtlab.terminal.screen import Screen


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_target_arguments(parser)
    add_check_arguments(parser)
    parser.add_argument("--seed", type=int, metavar="N", help="follow the schedule of `run --seed`")


def execute(arguments: argparse.Namespace) -> int:
    with showing_progress():
        session = open_session(arguments)
    commands = Commands(session, Screen())
    commands.display.where("Ready to start: ")
    Prompt(commands.screen).take_commands(commands)
    return cli.FAILED if commands.display.has_shown_finding else cli.CLEAN


def open_session(arguments: argparse.Namespace, points: Points | None = None) -> Session:
    switches = make_switches(checks_of(arguments), timing=False, seed=arguments.seed)
    load = partial(load_target, arguments)
    return Session(plan_debuggee(load(), arguments.max_steps, load), switches, points)

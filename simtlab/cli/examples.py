"""`simtlab examples`."""

import argparse
import itertools
import shlex
from pathlib import Path

from simtlab.cli import CLEAN
from simtlab.cli.outputs import print_json
from simtlab.examples import copy_example, describe_examples
from simtlab.terminal.screen import Screen


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the list as JSON")
    parser.add_argument(
        "--copy",
        nargs=2,
        metavar=("NAME", "DIR"),
        help="copy an example, with all that it needs, into a folder",
    )


def execute(arguments: argparse.Namespace) -> int:
    if arguments.copy:
        name, directory = arguments.copy
        path = copy_example(name, Path(directory))
        if arguments.json:
            print_json([{"name": name, "path": str(path)}])
        else:
            Screen().line(f"Copied. Run it with: simtlab run {shlex.quote(str(path))}")
    elif arguments.json:
        print_json(describe_examples())
    else:
        _show_list(describe_examples())
    return CLEAN


def _show_list(examples: list[dict[str, str]]) -> None:
    screen = Screen(is_listing=True)
    indent = max((len(each["name"]) for each in examples), default=0) + 4
    for folder, members in itertools.groupby(examples, lambda each: each["folder"]):
        screen.line((folder, "bold"))
        for each in members:
            about = " ".join(each["about"].split()) or " "
            screen.paragraph(about, label=(f"  {each['name']}", "cyan"), indent=indent)
        screen.line()
    screen.paragraph(
        "Run one with `simtlab run NAME`, or get its files with `simtlab examples --copy NAME DIR`."
    )

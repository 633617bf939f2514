"""`simtlab examples`."""

import argparse
import itertools
import os
import shlex
from pathlib import Path

from simtlab.base.errors import LaunchError
from simtlab.base.files import write_atomically
from simtlab.cli import CLEAN
from simtlab.cli.outputs import print_json
from simtlab.examples import describe_examples, find_example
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


def copy_example(name: str, directory: Path) -> Path:
    """Copy a launch file and all that it needs, and return the copy's path.

    A file that is already there is left alone. If it differs, nothing is copied.
    """
    from simtlab.launches.file import files_of
    from simtlab.launches.reader import read_launch

    launch = find_example(name)
    originals = [Path(os.path.normpath(path)) for path in (launch, *files_of(read_launch(launch)))]
    root = os.path.commonpath([path.parent for path in originals])
    contents = {directory / path.relative_to(root): path.read_bytes() for path in originals}
    try:
        present = [path for path in contents if os.path.lexists(path)]
        for path in present:
            if not path.is_file() or path.read_bytes() != contents[path]:
                raise LaunchError(f"{path} already exists; move it, or copy to another folder")
        for path, content in contents.items():
            if path not in present:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, content)
    except OSError as error:
        raise LaunchError(f"{error.filename}: cannot write: {error.strerror}") from None
    return directory / launch.relative_to(root)

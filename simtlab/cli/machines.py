"""`simtlab machines`."""

import argparse

from simtlab.base.errors import LaunchError
from simtlab.cli import CLEAN
from simtlab.cli.outputs import print_json
from simtlab.simulator.machine import Machine, load_machine, machine_names, profile_text
from simtlab.terminal.screen import Cell, Screen, heading


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="a profile's name or .toml file")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--toml", action="store_true", help="print a bundled profile's file, to copy and edit")
    add("--json", action="store_true", help="print the values as JSON")


def execute(arguments: argparse.Namespace) -> int:
    name = arguments.name
    if arguments.toml:
        if name is None:
            raise LaunchError(f"--toml needs a machine: {', '.join(machine_names())}")
        print(profile_text(name), end="")
    elif name is None:
        machines = [load_machine(each) for each in machine_names()]
        if arguments.json:
            print_json([_data(machine) for machine in machines])
        else:
            _show_list(machines)
    elif arguments.json:
        print_json(_data(load_machine(name)))
    else:
        _show_machine(load_machine(name))
    return CLEAN


def _data(machine: Machine) -> dict[str, object]:
    header = {"name": machine.name, "about": machine.about, "caveat": machine.caveat}
    return header | {row.key: row.value for row in machine.rows()}


def _show_list(machines: list[Machine]) -> None:
    rows = [heading("name", "cores", "warps", "lanes", "local", "")]
    for machine in machines:
        shape = map(str, (machine.cores, machine.warps, machine.lanes))
        local = f"{machine.local_memory_bytes / 1024:.0f} KiB"
        rows.append([(machine.name, "cyan"), *shape, local, machine.about])
    screen = Screen(is_listing=True)
    screen.table(rows, "<>>>><", wrap=True)
    screen.line()
    screen.paragraph(
        "`simtlab machines NAME` shows each value and its source. To make your own, edit the "
        "output of `simtlab machines NAME --toml` and pass the file to --machine."
    )


def _show_machine(machine: Machine) -> None:
    screen = Screen(is_listing=True)
    screen.paragraph((machine.name, "bold"), f": {machine.about}")
    screen.paragraph((machine.caveat, "dim"))
    screen.line()
    rows: list[list[Cell]] = []
    for row in machine.rows():
        value = str(row.value).lower() if isinstance(row.value, bool) else str(row.value)
        unit = f", in {row.unit}" if row.unit.lower() not in row.key else ""
        formula = f" (= {row.formula})" if row.formula else ""
        source = f"[{row.source}]", "yellow" if "assumed" in row.source else "dim"
        rows.append(
            [(row.key, "cyan"), (value, "bold"), [f"{row.meaning}{unit}{formula} ", source]]
        )
    screen.table(rows, "<><", wrap=True)

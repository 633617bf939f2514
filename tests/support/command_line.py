"""Running the command line in tests."""

import json
import sys
from typing import NamedTuple

import pytest

from simtlab.cli import main

SIMTLAB = [sys.executable, "-m", "simtlab"]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def run_command(capsys, *words):
    """Run it in this process, which is quick."""
    try:
        status = main([str(word) for word in words])
    except SystemExit as stop:
        status = stop.code
    return Outcome(status, *capsys.readouterr())

"""Runs a random kernel on simtlab in several settings, and says where it differs from PoCL."""

import traceback
from typing import NamedTuple

import numpy as np

import simtlab
from tests.conformance.random_kernels.kernels import RESULTS

WARP_WIDTHS = (1, 4, 7, 32, 64)


class Setting(NamedTuple):
    address_bits: int
    lanes: int
    options: str


def settings(seed):
    """Passes on, passes off and a 32-bit machine, with warp widths that rotate with the seed."""
    builds = ((64, ""), (64, "-cl-opt-disable"), (32, ""))
    return [
        Setting(address_bits, WARP_WIDTHS[(seed + 2 * turn) % len(WARP_WIDTHS)], options)
        for turn, (address_bits, options) in enumerate(builds)
    ]


def disagreements(kernel, expected):
    """A line for each setting in which simtlab gives other bits, reports a bug or fails."""
    lines = []
    for setting in settings(kernel.seed):
        machine = simtlab.load_machine(
            "vortex", lanes=setting.lanes, warps=128, address_bits=setting.address_bits
        )
        arguments = kernel.arguments()
        options = setting.options + " -cl-std=CL3.0" * kernel.is_version_3
        where = f"seed {kernel.seed}, {setting}"
        try:
            program = simtlab.compile(kernel.source, options, machine)
            result = program.run(
                kernel.name, kernel.global_size, kernel.local_size, arguments, timing=False
            )
        except Exception:  # One crash should not end a long campaign.
            lines.append(f"{where}: {traceback.format_exc()}")
            continue
        lines += (f"{where}, line {each.line}: {each.message}" for each in result.findings)
        if not all(map(np.array_equal, arguments[RESULTS], expected)):
            lines.append(f"{where}: results differ from PoCL's")
    return lines

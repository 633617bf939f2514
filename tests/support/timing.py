"""Timing a few lines of OpenCL C."""

import numpy as np

import simtlab
from simtlab.program import prepare_launch
from simtlab.simulator.run import Switches, simulate
from simtlab.traces.windows import EventBudget, choose_window

TEMPLATE = """kernel void k(global float *in, global float *out, int n) {
    int i = get_global_id(0), l = get_local_id(0);
%s
}"""
FIRST_LINE = 3  # Of the body
# A body that keeps so many floats live across a loop
LIVE_VALUES = """enum { LIVE = %d }; float kept[LIVE], sum = 0;
    _Pragma("unroll") for (int v = 0; v < LIVE; v++) kept[v] = i + v;
    _Pragma("unroll 1") for (int r = 0; r < n; r++) {
        float scale = in[r];
        _Pragma("unroll") for (int v = 0; v < LIVE; v++) kept[v] = kept[v] * scale + 1;
    }
    _Pragma("unroll") for (int v = 0; v < LIVE; v++) sum += kept[v];
    out[i] = sum;"""


def timed(
    body, machine, items=32, group=None, n=0, size=1 << 14, window=None, preamble="", **settings
):
    """The Timing of a kernel with this body, on buffers of `size` zeros."""
    program = simtlab.compile(
        preamble + TEMPLATE % body, machine=simtlab.load_machine(machine, **settings)
    )
    args = [np.zeros(size, np.float32), np.zeros(size, np.float32), n]
    return timing_of(program, "k", items, group or items, args, window=window)


def timing_of(*launch, window=None, **limits):
    """The model's own Timing, which holds more than a Result's record of it."""
    launch, _ = prepare_launch(*launch, **limits)
    window = EventBudget(choose_window(window, False), 1).window_for(launch)
    return simulate(launch, Switches(checks=None, window=window)).timing


def cycles_per_trip(body, machine, trips=64, **options):
    """What each further trip of a loop over `n` adds."""
    short, long = (timed(body, machine, n=n, **options).cycles for n in (trips, 2 * trips))
    return (long - short) / trips

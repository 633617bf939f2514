"""What must hold in a launch's record, beyond its types, for the viewers to rely on it."""

import math
import re
from collections.abc import Sequence

import numpy as np
from msgspec.structs import asdict, astuple

from simtlab.traces.container import Array, ContentError
from simtlab.traces.records import AccessTable, Issues, LaunchRecord, TimingRecord

# The page counts in doubles, which hold whole numbers exactly up to here.
_EXACT = 1 << 53
_NEEDED_COUNTERS = {"runs", "lane_runs", "warp_instructions", "bank_conflicts"}


def check_launch(launch: LaunchRecord) -> None:
    machine = launch.machine
    _require(launch.dimensions in (1, 2, 3), "the number of dimensions")
    sizes = zip(launch.global_size, launch.local_size, strict=True)
    _require(all(0 < group <= whole for whole, group in sizes), "the launch's sizes")
    _require(0 < machine.lanes <= 64, "the number of lanes")
    shape = machine.cores, machine.warps, machine.banks, machine.bank_bytes, machine.segment_bytes
    _require(all(0 < count <= 1 << 16 for count in shape), "the machine's shape")
    files = {source.file for source in launch.sources}
    _require(0 < len(files) == len(launch.sources), "the list of sources")
    _require(len(launch.instructions) > 0, "the list of instructions")
    for each in launch.instructions:
        is_valid = each.file in files and 0 <= each.line < 1 << 31 and 0 <= each.size <= 1 << 10
        _require(is_valid, "an instruction")
    if launch.timing:
        _check_totals(launch, launch.timing)
        _check_tables(launch, launch.timing)


def _check_totals(launch: LaunchRecord, timing: TimingRecord) -> None:
    causes = [cause.name for cause in timing.causes]
    _require(_are_names(causes), "the list of causes")
    counters = set(timing.counters)
    has_all = counters >= _NEEDED_COUNTERS and counters >= set(timing.result_counters)
    _require(_are_names(timing.counters) and has_all, "the list of counters")
    pcs, cores = len(launch.instructions), len(timing.core_cycles)
    for name, totals, shape in (
        (
            "core_cycles",
            timing.core_cycles,
            (min(max(cores, 1), launch.machine.cores), len(causes)),
        ),
        ("pc_cycles", timing.pc_cycles, (pcs, len(causes))),
        ("pc_counters", timing.pc_counters, (pcs, len(counters))),
    ):
        _require(totals.shape == shape and _is_within(totals, 0, _EXACT), name)
    adds_up = np.array_equal(timing.core_cycles.sum(axis=0), timing.pc_cycles.sum(axis=0))
    adds_up &= set(timing.core_cycles.sum(axis=1).tolist()) == {timing.cycles}
    _require(adds_up and 0 <= timing.cycles < _EXACT, "the sum of the cycles")
    _require(all(0 <= advice.pc < pcs for advice in timing.advice), "the advice")
    _require(all(0 <= figure < 1 << 64 for figure in astuple(timing.roofline)), "the roofline")


def _check_tables(launch: LaunchRecord, timing: TimingRecord) -> None:
    machine, detail = launch.machine, timing.detail
    limits = {  # Each column's least value, and the one after its greatest
        "pc": (0, len(launch.instructions)),
        "blamed_pc": (0, len(launch.instructions)),
        "cause": (0, len(timing.causes)),
        "core": (0, machine.cores),
        "context": (0, machine.warps),
        "warp": (0, -(-math.prod(launch.local_size) // machine.lanes)),
        "engine": (-1, 1 << 16),
        "region": (-1, len(timing.regions)),
        "access": (-1, len(detail.accesses.pc) if detail else 0),
        "piece": (1, 1 << 10),
        "used": (0, 1 << 16),
        "fewest": (0, 1 << 16),
        "served_by": (-1, 1 << 16),
        "addresses": (-1, _EXACT),
        "mask": (-(1 << 63), 1 << 63),
    }
    tables = [timing.worst_accesses]
    others = (detail.issues, detail.accesses, detail.barriers, detail.transfers) if detail else ()
    for table in (*tables, *others):
        rows = len(table.pc)
        default = (-1 if isinstance(table, AccessTable) else 0, _EXACT)
        for name, column in asdict(table).items():
            shape = (rows, machine.lanes) if name in ("addresses", "served_by") else (rows,)
            is_valid = column.shape == shape and _is_within(column, *limits.get(name, default))
            _require(is_valid, f"the column '{name}'")
        if isinstance(table, Issues):
            _require(bool((np.diff(table.cycle) >= 0).all()), "the order of the events")


def _are_names(names: Sequence[str]) -> bool:
    is_distinct = 0 < len(set(names)) == len(names) <= 120
    return is_distinct and all(re.fullmatch("[a-z][a-z0-9_]{0,63}", name) for name in names)


def _is_within(values: Array, start: int, stop: int) -> bool:
    return not values.size or start <= int(values.min()) <= int(values.max()) < stop


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ContentError(f"{what} does not agree with the rest")

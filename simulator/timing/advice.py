"""The few pieces of advice that a launch's counters support, in the source's own names."""

from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simtlab import ir
from simtlab.ir.types import AddressSpace
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.timing.backend import op_of
from simtlab.simulator.timing.layouts import explain_conflict, explain_spread
from simtlab.simulator.timing.occupancy import local_bytes_of_group
from simtlab.simulator.timing.records import (
    COMPUTE_CAUSES,
    MEMORY_CAUSES,
    Advice,
    Bound,
    Cause,
    Counter,
    Timing,
)

MOST_ADVICE = 4
# A cause must take this share of all cycles to be worth advice by itself.
NOTABLE = 0.15
# Waste is worth it from this share on, or if it is a notable part of all accesses.
SLIGHT = 0.02
# An access is worth advice if this share of its passes or transactions is waste.
WASTEFUL = 1 / 3
# Divergence is, when no more than this share of the lanes is at work.
FEW_LANES = 0.8
# A tile is, when each byte of a buffer is loaded this many times.
MUCH_REUSE = 8

_WASTE = [Counter.BANK_CONFLICTS, Counter.EXTRA_TRANSACTIONS]
_USES = [
    Counter.LOCAL_LOAD_PASSES,
    Counter.LOCAL_STORE_PASSES,
    Counter.GLOBAL_LOAD_TRANSACTIONS,
    Counter.GLOBAL_STORE_TRANSACTIONS,
]
_HAS_NATIVE_FORM = {"sin", "cos", "tan", "exp", "exp2", "exp10", "log", "log2", "log10", "powr"}
_EXPLAINERS = {False: ("transactions", explain_spread), True: ("passes", explain_conflict)}


class _Hint(NamedTuple):
    gain: float  # Roughly the share of the cycles at stake
    pc: int
    subject: str  # As the source spells it, if it has a name
    text: str


def advise(timing: Timing, engine: Engine, rolled: Container[ir.Instruction]) -> list[Advice]:
    adviser = _Adviser(timing, engine)
    hints = [
        *adviser.wasteful_accesses(),
        *adviser.slow_accesses(rolled),
        *adviser.repeated_loads(),
        *adviser.slow_arithmetic(),
        *adviser.waits(),
        *adviser.divergence(),
        *adviser.launch_shape(),
    ]
    advice: dict[tuple[str, int, str], Advice] = {}
    has_several_files = len({site.file for site in timing.sites}) > 1
    for _, pc, subject, text in sorted(hints, key=lambda hint: -hint.gain):
        file, line, *_ = timing.sites[pc]
        where = f"{line} of {Path(file).name}" if has_several_files else f"{line}"
        place = f"`{subject}`, line {where}" if subject else f"Line {where}"
        message = f"{place}: {text}" if pc < adviser.launch_pc else text
        advice.setdefault((file, line, subject), Advice(file, line, pc, message))
    return list(advice.values())[:MOST_ADVICE]


class _Adviser:
    def __init__(self, timing: Timing, engine: Engine) -> None:
        self.timing, self.engine, self.machine = timing, engine, engine.launch.machine
        self.counters = timing.pc_counters
        self.shares = timing.pc_cycles / timing.pc_cycles.sum()
        self.launch_pc = len(timing.sites) - 1
        launch = engine.launch
        self.filled = launch.ndrange.group_size / (launch.warps_per_group * self.machine.lanes)

    def wasteful_accesses(self) -> Iterator[_Hint]:
        rows = self.timing.worst_accesses.rows
        counts, shares = self.counters[rows["pc"]], self.shares[rows["pc"]]
        waste, uses = counts[:, _WASTE].sum(axis=1), counts[:, _USES].sum(axis=1)
        gains = shares[:, [Cause.BANK_CONFLICT, Cause.UNCOALESCED]].sum(axis=1)
        is_wasteful = (uses > 0) & (waste >= WASTEFUL * uses)
        is_worth = (gains >= SLIGHT) | ((waste >= NOTABLE * uses.sum()) & (waste > uses / 2))
        # One lane has no neighbours to line up with.
        worth = np.flatnonzero(is_wasteful & is_worth & (self.machine.lanes > 1)).tolist()
        for index in sorted(worth, key=lambda index: -waste[index])[:MOST_ADVICE]:
            pc, count, fewest = rows[["pc", "count", "fewest"]][index].item()
            is_always = waste[index] == counts[index, Counter.RUNS] * (count - fewest)
            unit, explain = _EXPLAINERS[rows[index]["is_banked"]]
            text = f"{'' if is_always else 'up to '}{count} {unit} where {fewest} would do"
            if explanation := explain(self.timing, self.engine, index):
                text += f"; {explanation}"
            yield _Hint(gains[index], pc, self.timing.sites[pc].text, text)

    def slow_accesses(self, rolled: Container[ir.Instruction]) -> Iterator[_Hint]:
        machine, sites = self.machine, self.timing.sites
        waits = self.shares[:, MEMORY_CAUSES].sum(axis=1)
        for pc in np.flatnonzero(waits[: self.launch_pc] >= NOTABLE).tolist():
            site, taken = sites[pc], f"takes {waits[pc]:.0%} of the cycles"
            if site.space == "private" and not machine.local_memory_holds_private:
                text = (
                    f"this private array is indexed at run time, so it lives in global memory and "
                    f"{taken}; one of up to {machine.register_array_bytes} bytes that all lanes "
                    "index alike stays in registers"
                )
            elif site.space == "global" and site.operation == "atomic":
                text = f"this atomic {taken}; combine within the group first, in local memory"
            elif site.space == "global" and machine.blocking_loads and machine.has_dma:
                text = f"going to DRAM for each value {taken}; move blocks to local memory by DMA"
            elif machine.warps == 1 and self.engine.code.instructions[pc] in rolled:
                text = f"waiting for it {taken}; `#pragma unroll` would overlap the loop's loads"
            else:
                continue
            yield _Hint(waits[pc], pc, site.text, text)

    def repeated_loads(self) -> Iterator[_Hint]:
        """Only for an untiled kernel that waits for a busy cache: a tile hides no latency."""
        timing, rows = self.timing, self.timing.worst_accesses.rows
        gain = self.shares[:, Cause.BANDWIDTH].sum()
        if gain < NOTABLE or rows["is_banked"].any():
            return
        for pc, number in rows[["pc", "region"]].tolist():
            site, region = timing.sites[pc], timing.regions[number]
            times = self.counters[pc, Counter.LANE_RUNS] * site.size / max(1, region.size)
            is_load = (site.space, site.operation) == ("global", "load")
            if is_load and times >= MUCH_REUSE and self.shares[pc].sum() >= NOTABLE:
                text = (
                    f"this loads all of `{region.name}` {times:,.0f} times over; have each group "
                    "load its part once, into local memory"
                )
                yield _Hint(self.shares[pc, Cause.BANDWIDTH], pc, site.text, text)

    def slow_arithmetic(self) -> Iterator[_Hint]:
        machine, shares = self.machine, self.shares[:, COMPUTE_CAUSES].sum(axis=1)
        has_faster_math = machine.native_math_instructions < machine.library_instructions
        for pc in np.flatnonzero(shares[: self.launch_pc] >= NOTABLE).tolist():
            instruction = self.engine.code.instructions[pc]
            op, name = op_of(instruction), instruction.location.builtin
            taken = f"takes {shares[pc]:.0%} of the cycles"
            if op in ir.INTEGER_DIVISIONS:
                text = f"integer division {taken}; for a power of two, use a shift or a mask"
                yield _Hint(shares[pc], pc, "", text)
            elif op and name in _HAS_NATIVE_FORM and has_faster_math and _is_float(instruction):
                text = f"it {taken}; `native_{name}` is faster, and less accurate"
                yield _Hint(shares[pc], pc, name, text)

    def waits(self) -> Iterator[_Hint]:
        timing, waits = self.timing, self.shares[:, Cause.DMA_WAIT]
        if waits.sum() < NOTABLE or not self.machine.has_dma:
            return
        text = f"waiting for transfers takes {waits.sum():.0%} of the cycles"
        busy = timing.roofline.dram_bytes / timing.roofline.peak_bytes_per_cycle / timing.cycles
        if busy > 1 - NOTABLE:
            text += f"; DRAM is busy for {busy:.0%} of the launch, so only moving less would help"
        elif not self.engine.launch.kernel.has_dma_companions:
            text += "; start each transfer earlier, into a second buffer, and compute meanwhile"
        yield _Hint(waits.sum(), int(waits.argmax()), "", text)

    def divergence(self) -> Iterator[_Hint]:
        totals, parted = self.counters.sum(axis=0), self.counters[:, Counter.DIVERGENT_BRANCHES]
        if not parted.any():
            return
        room = totals[Counter.WARP_INSTRUCTIONS] * self.machine.lanes * self.filled
        active, pc = totals[Counter.LANE_INSTRUCTIONS] / room, int(parted.argmax())
        if active <= FEW_LANES:
            text = (
                f"the lanes of a warp part here in {parted[pc]:,} of "
                f"{self.counters[pc, Counter.RUNS]:,} runs, and over the whole launch only "
                f"{active:.0%} of them are active; give neighbouring work-items the same path"
            )
            yield _Hint((1 - active) * self.shares[:, COMPUTE_CAUSES].sum(), pc, "", text)

    def launch_shape(self) -> Iterator[_Hint]:
        machine, occupancy, launch = self.machine, self.timing.occupancy, self.engine.launch
        if self.filled <= FEW_LANES and not _needs_lone_items(launch.kernel):
            text = (
                f"Groups of {launch.ndrange.group_size} fill {self.filled:.0%} of their warps' "
                f"lanes; use a multiple of {machine.lanes}"
            )
            yield _Hint((1 - self.filled) / 2, self.launch_pc, "lanes", text)
        if self.timing.bound is not Bound.OCCUPANCY or occupancy.fraction == 1:
            return
        resident = f"runs only {occupancy.warps_per_core} of its {machine.warps} warps"
        if occupancy.limited_by == "local memory":
            local = [each for each in self.engine.regions if each.space is AddressSpace.LOCAL]
            names = ", ".join(f"`{each.name}`" for each in sorted(local, key=lambda r: -r.size)[:3])
            groups = min(2 * occupancy.groups_per_core, machine.warps // launch.warps_per_group)
            room = machine.local_memory_bytes // groups - machine.reserved_local_bytes
            text = (
                f"A group's {local_bytes_of_group(launch):,} bytes of local memory ({names}) leave "
                f"room for {occupancy.groups_per_core}, so a core {resident}; with "
                f"{room:,} bytes, {groups} groups would fit"
            )
        elif occupancy.limited_by == "groups per core":
            most = machine.max_groups_per_core
            text = f"A core holds {most} groups, so it {resident}; use larger groups"
        elif occupancy.limited_by == "launch size":
            full = machine.cores * max(1, machine.warps // launch.warps_per_group)
            text = (
                f"A core {resident}, too few to hide the waits; {full:,} groups of this size would "
                f"fill the machine, and the launch has {launch.ndrange.group_count:,}"
            )
        else:
            return
        yield _Hint((1 - occupancy.fraction) / 2, self.launch_pc, "occupancy", text)


def _is_float(instruction: ir.Instruction) -> bool:
    return instruction.result is not None and instruction.result.type.scalar is ir.Scalar.F32


def _needs_lone_items(kernel: ir.Kernel) -> bool:
    return any(
        isinstance(each, ir.Transfer) and not each.by_group for each in kernel.instructions()
    )

"""The timing model as Python sees it: it drives the engine through one launch, and reports."""

import time
from functools import lru_cache

import numpy as np

from simtlab import ir
from simtlab.base.errors import LaunchError
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import Allocation
from simtlab.simulator.findings.making import make_finding
from simtlab.simulator.machine import Machine
from simtlab.simulator.native import Module, column
from simtlab.simulator.results import Finding, FindingKind
from simtlab.simulator.timing.advice import advise, in_own_words
from simtlab.simulator.timing.bounds import busiest_unit, find_bound
from simtlab.simulator.timing.chunks import MOST_WORK
from simtlab.simulator.timing.digest.serving import NO_CONTEXT, serve, serve_until_dismissed
from simtlab.simulator.timing.digest.setup import make_digester
from simtlab.simulator.timing.encoding import machine_code
from simtlab.simulator.timing.helper import Helper
from simtlab.simulator.timing.ledger import Accounts, close_accounts, final_ticks
from simtlab.simulator.timing.occupancy import find_occupancy
from simtlab.simulator.timing.recorder import has_closed, take_accesses, take_detail
from simtlab.simulator.timing.records import Access, Counter, Region, Roofline, Site, Timing, Window
from simtlab.simulator.timing.scheduler import run_model
from simtlab.simulator.timing.setup import Sample, machine_table, make_model
from simtlab.simulator.timing.stamps import MOST_CYCLES, MOST_PCS, cycle_of
from simtlab.simulator.timing.state import Progress

_ESTIMATED = "Cycles and counts are estimated from a sample of the groups, which a timeline shows."
_NO_ROOM = "has more resident warps than this computer holds"


class Timer:
    def __init__(
        self,
        engine: Engine,
        window: Window | None = None,
        max_cycles: int | None = None,
        may_use_thread: bool = False,
        sample: Sample | None = None,
    ) -> None:
        """`engine` has a slot for each resident group, and logs at least for timing."""
        if len(engine.code.instructions) >= MOST_PCS:
            raise _too_large(engine, f"has more than {MOST_PCS:,} instructions")
        self.engine, self.window = engine, window
        self.occupancy = occupancy = find_occupancy(engine.launch)
        if sample:
            occupancy = occupancy._replace(cores_used=sample.cores)
        self.code = code = machine_code(engine.launch)
        try:
            hardware = machine_table(engine, code, occupancy, sample)
            self.digester = make_digester(engine, code, hardware, occupancy, window)
            module = Module("the timing of accesses", self.digester, serve, serve_until_dismissed)
            self._serve = module.entry(serve)
            self.model = make_model(
                engine, code, occupancy, self.digester, self._serve.hook, sample
            )
        except (MemoryError, OSError):
            raise _too_large(engine, _NO_ROOM) from None
        self._run = Module("the timing model", self.model, run_model).entry(run_model)
        self._is_complete, self._max_cycles = False, max_cycles
        self._has_reached_limit = False
        self._clock = self.model.clock[0]
        self._clock.last_cycle = min(MOST_CYCLES, max_cycles or MOST_CYCLES)
        self._prints = any(isinstance(each, ir.Print) for each in engine.code.instructions)
        self._helper = None
        if may_use_thread and not self._prints:
            self._helper = Helper(self.digester, self._clock, module.entry(serve_until_dismissed))

    def advance(self, work: int) -> bool:
        """Go on for about `work` of the engine's units, and say whether the launch is over."""
        clock, started = self._clock, time.perf_counter()
        clock.work_limit, self.model.channel.is_halted[0] = clock.work + work, 0
        while (progress := self._run()) == Progress.WAITING:
            time.sleep(0)  # The helper may be waiting for this core.
        if progress == Progress.HALTED and self.digester.desk[0].is_out_of_pages:
            raise _too_large(self.engine, _NO_ROOM)
        self._is_complete = progress == Progress.COMPLETE
        if self._is_past_limit(progress):
            return True
        if progress == Progress.OUT_OF_CYCLES or cycle_of(clock.drained) > MOST_CYCLES:
            raise _too_large(self.engine, f"takes more than {MOST_CYCLES:,} cycles")
        if self._is_complete or (progress == Progress.HALTED and self.engine.control.stop):
            return True
        # While a window is open, both sides would change the recorder.
        if self._helper and has_closed(self.model.recorder, clock.quantum):
            self._helper.count(time.perf_counter() - started)
        return False

    def progress(self) -> tuple[int, int]:
        """Groups finished, and work done. The engine's own figures may be ahead, by any amount."""
        return self._clock.groups_finished, self._clock.work

    def settle(self) -> None:
        """Bring the engine to rest, in a state that owes nothing to the helper."""
        self.dismiss_helper()
        while not self._prints and self._serve(NO_CONTEXT, MOST_WORK):
            pass

    def dismiss_helper(self) -> None:
        if self._helper:
            self._helper.dismiss()

    def _is_past_limit(self, progress: int) -> bool:
        has_ended = progress in (Progress.COMPLETE, Progress.OUT_OF_CYCLES)
        if self._max_cycles and self._max_cycles < MOST_CYCLES and has_ended:
            self._has_reached_limit = (
                not self._is_complete or final_ticks(self.model)[0] > self._max_cycles
            )
        return self._has_reached_limit

    def findings(self) -> list[Finding]:
        """That the launch takes more than `max_cycles`, if it does."""
        if not self._has_reached_limit:
            return []
        launch, pc_ticks = self.engine.launch, final_ticks(self.model)[2]
        costliest = self.engine.code.instructions[int(pc_ticks[:-1].sum(axis=1).argmax())]
        message = (
            f"kernel '{launch.kernel.name}' takes more than {self._max_cycles:,} modelled cycles, "
            "and most of them so far went here"
        )
        first, fix = launch.ndrange.global_id(0, 0), "make it faster, or raise max_cycles"
        return [
            make_finding(FindingKind.CYCLE_LIMIT, costliest.location, message, 1, first, fix=fix)
        ]

    def accounts(self) -> Accounts:
        return close_accounts(self.model, self.digester, self.code.flops)

    def report(self, estimate: Accounts | None = None) -> Timing:
        """The launch so far or, from a sample, the whole of it."""
        launch, recorder = self.engine.launch, self.model.recorder
        cycles, core_cycles, pc_cycles, counters = estimate or self.accounts()
        timed_groups = self.model.sample.size if estimate else None
        totals = counters.sum(axis=0).tolist()
        roofline = _roofline(launch.machine, totals)
        unit = busiest_unit(self.code.tables.operations, pc_cycles)
        bound, reason = find_bound(launch.machine, core_cycles, self.occupancy, totals, unit)
        worst_rows = np.flatnonzero(column(recorder.accesses, Access.mask)[: self.code.sites])
        timing = Timing(
            cycles=cycles,
            core_cycles=core_cycles,
            pc_cycles=pc_cycles,
            pc_counters=counters,
            sites=_sites(launch.kernel),
            regions=self._regions(),
            worst_accesses=take_accesses(recorder, worst_rows),
            occupancy=self.occupancy,
            roofline=roofline,
            bound=bound,
            bound_reason=in_own_words(reason, launch),
            busy_unit=unit,
            plan_notes=self.code.notes,
            plan_listing=self.code.listing,
            advice=[],
            caveats=self._caveats(bool(counters[:, Counter.DMA_TRANSFERS].any())),
            detail=self.window
            and take_detail(recorder, self.window, self._is_complete and not estimate),
            timed_groups=timed_groups,
        )
        if timed_groups:
            timing.caveats.insert(0, _ESTIMATED)
        return timing._replace(advice=advise(timing, self.engine, self.code.plan))

    def _regions(self) -> list[Region]:
        positions = column(self.engine.state.allocations, Allocation.position).tolist()
        return [
            Region(region.name, str(region.space), position, region.size)
            for region, position in zip(self.engine.regions, positions, strict=True)
        ]

    def _caveats(self, has_transfers: bool) -> list[str]:
        machine = self.engine.launch.machine
        caveats = [machine.caveat] if machine.caveat else []
        if changed := machine.overridden_keys():
            caveats.append(f"Changed from the profile: {', '.join(changed)}.")
        if has_transfers and not machine.has_dma:
            caveats.append("This machine has no DMA, so copies are priced as a loop of the group.")
        elif has_transfers and machine.entries.get("dma_latency", ("", "assumed"))[1] == "assumed":
            caveats.append("The costs of DMA are assumed.")
        if not self._is_complete:
            caveats.append("The launch was cut short, and these figures cover only what ran.")
        return caveats


def _too_large(engine: Engine, reason: str) -> LaunchError:
    name = engine.launch.kernel.name
    return LaunchError(f"kernel '{name}' {reason}, so it cannot be timed; turn timing off")


@lru_cache(maxsize=16)
def _sites(kernel: ir.Kernel) -> list[Site]:
    return [*map(_site, kernel.instructions()), Site(*kernel.declared[:3])]


def _site(instruction: ir.Instruction) -> Site:
    file, line, column, _ = instruction.location.span
    if not isinstance(instruction, ir.Access):
        return Site(file, line, column)
    operation = type(instruction).__name__.lower()
    size = instruction.type.size
    text = instruction.text or instruction.location.builtin or ""
    return Site(file, line, column, operation, text, str(instruction.space), size)


def _roofline(machine: Machine, totals: list[int]) -> Roofline:
    # Each scheduler has one float or vector unit, but cores that share a fetch take turns.
    issuers = -(-machine.cores // machine.cores_per_socket)
    issuers *= machine.schedulers if machine.cores_per_socket == 1 else 1
    peak = (
        2.0
        * issuers
        * min(machine.lanes, machine.lanes_per_cycle or machine.lanes)
        * max(1, machine.vector_bytes // 4)
    )
    instructions = float(issuers * machine.issue_width * machine.lanes)
    flops, dram_bytes = totals[Counter.FLOPS], totals[Counter.DRAM_BYTES]
    return Roofline(flops, dram_bytes, peak, machine.dram_bytes_per_cycle, instructions)

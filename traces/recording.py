"""From the outcome of a launch to its record in a trace."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from simtlab import ir
from simtlab.base.options import UnclosedQuoteError, options_in
from simtlab.ir.printer import format_instructions
from simtlab.simulator.machine import Machine
from simtlab.simulator.run import Outcome
from simtlab.simulator.timing import records as model
from simtlab.traces.lines import marked_lines
from simtlab.traces.records import (
    AccessTable,
    Advice,
    Barriers,
    CauseRecord,
    DetailRecord,
    Instruction,
    Issues,
    LaunchRecord,
    MachineRecord,
    Occupancy,
    Region,
    Remark,
    Roofline,
    Source,
    TimingRecord,
    Transfers,
    WindowRecord,
)

Table = TypeVar("Table", Issues, AccessTable, Barriers, Transfers)
Record = TypeVar("Record", bound=Struct)


def record_launch(outcome: Outcome) -> LaunchRecord:
    launch, ndrange = outcome.launch, outcome.launch.ndrange
    instructions = _instructions(
        launch.kernel, tuple(outcome.timing.sites if outcome.timing else ())
    )
    found = [*outcome.findings, *outcome.warnings, *outcome.silenced]
    files = [launch.kernel.declared.file, *marked_lines(instructions, found)]
    return LaunchRecord(
        kernel=launch.kernel.name,
        machine=_machine(launch.machine),
        dimensions=ndrange.dimensions,
        global_size=ndrange.global_size,
        local_size=ndrange.local_size,
        global_offset=ndrange.offset,
        sources=[Source(file, launch.sources.get(file, "")) for file in dict.fromkeys(files)],
        instructions=instructions,
        was_checked=outcome.was_checked,
        findings=outcome.findings,
        language=launch.kernel.language,
        warnings=outcome.warnings,
        silenced=outcome.silenced,
        is_strict=outcome.is_strict,
        output=outcome.output.decode(errors="backslashreplace"),
        timing=_timing(outcome.timing, launch.machine) if outcome.timing else None,
        options=spell_options(launch.recipes),
    )


def spell_options(recipes: Iterable[ir.Recipe]) -> tuple[str, ...]:
    """The build options that shape the code, in one spelling, so that they can be compared."""
    spelt = {}  # By name, since the last -D or -U of a macro holds
    for recipe in recipes:
        with suppress(UnclosedQuoteError):  # Nothing has checked those that come with SPIR-V.
            for option, operand, _ in options_in(recipe.options):
                head, equals, body = operand.partition("=")
                if option == "-D":
                    spelt[head.partition("(")[0]] = f"-D {head}={body if equals else 1}"
                elif option == "-U":
                    spelt[operand] = f"-U {operand}"
                elif not option.startswith(("-I", "-w", "-W")):
                    spelt[option] = option
    return tuple(spelt.values())


@lru_cache(maxsize=16)  # So that the launches of one kernel share one list
def _instructions(kernel: ir.Kernel, sites: tuple[model.Site, ...]) -> list[Instruction]:
    spans = [*(each.location.span for each in kernel.instructions()), kernel.declared]
    sites = sites or tuple(model.Site(span.file, span.line, span.column) for span in spans)
    texts = [*format_instructions(kernel), ""]
    return [_copy(Instruction, site, ir=text) for site, text in zip(sites, texts, strict=True)]


@lru_cache(maxsize=16)
def _settings(machine: Machine) -> dict[str, bool | int | float | str]:
    return {row.key: row.value for row in machine.rows()}


def _machine(machine: Machine) -> MachineRecord:
    return MachineRecord(
        name=machine.name,
        about=machine.about,
        cores=machine.cores,
        warps=machine.warps,
        lanes=machine.lanes,
        banks=machine.banks,
        bank_bytes=machine.bank_bytes,
        segment_bytes=machine.segment_bytes,
        settings=_settings(machine),
    )


def _timing(timing: model.Timing, machine: Machine) -> TimingRecord:
    return TimingRecord(
        cycles=timing.cycles,
        causes=[CauseRecord(each.name.lower(), model.CAUSE_MEANINGS[each]) for each in model.Cause],
        counters=[counter.name.lower() for counter in model.Counter],
        result_counters=list(timing.counters),
        core_cycles=timing.core_cycles,
        pc_cycles=timing.pc_cycles,
        pc_counters=timing.pc_counters,
        bound=str(timing.bound),
        bound_reason=timing.bound_reason,
        advice=[_copy(Advice, each) for each in timing.advice],
        caveats=timing.caveats,
        busy_unit=timing.busy_unit,
        timed_groups=timing.timed_groups,
        plan_notes=[Remark(*each) for each in timing.plan_notes],
        plan_listing=[Remark(*each) for each in timing.plan_listing],
        occupancy=_copy(Occupancy, timing.occupancy),
        roofline=_copy(Roofline, timing.roofline),
        regions=[_copy(Region, each) for each in timing.regions],
        worst_accesses=_accesses(timing.worst_accesses, timing.sites, machine),
        detail=_detail(timing.detail, timing.sites, machine) if timing.detail else None,
    )


def _detail(detail: model.Detail, sites: list[model.Site], machine: Machine) -> DetailRecord:
    window = detail.window
    cores, groups, cycles = (
        None if span is None else (span.start, span.stop)
        for span in (window.cores, window.groups, window.cycles)
    )
    return DetailRecord(
        WindowRecord(cores, groups, cycles, window.max_events, detail.cut_at, detail.is_partial),
        _issues(detail.issues, len(sites) - 1),
        _accesses(detail.accesses, sites, machine),
        _table(Barriers, detail.barriers),
        _table(Transfers, detail.transfers),
    )


def _issues(rows: NDArray[np.void], launch_pc: int) -> Issues:
    """As in the totals, the launcher's own instructions count as the launch, and as dispatch."""
    return _table(
        Issues,
        rows,
        cycles=np.maximum(rows["cycles"], 1),  # Several that issue together each show that cycle.
        pc=np.minimum(rows["pc"], launch_pc),
        blamed_pc=np.minimum(rows["blamed_pc"], launch_pc),
        cause=np.where(rows["blamed_pc"] >= launch_pc, model.Cause.DISPATCH, rows["cause"]),
    )


def _accesses(accesses: model.Accesses, sites: list[model.Site], machine: Machine) -> AccessTable:
    rows, addresses, served_by = accesses
    size = rows["size"]
    is_private = np.array([site.space == "private" for site in sites])[rows["pc"]]
    # The lanes' stacks are interleaved in global memory, far from their arrays' own addresses.
    is_stack = is_private & (rows["is_banked"] == 0)
    limit = np.where(is_stack, machine.private_interleave_bytes, size)
    return _table(
        AccessTable,
        rows,
        used=rows["count"],
        region=np.where(is_stack, -1, rows["region"]),
        piece=np.minimum(size, np.where(rows["is_banked"], machine.widest_access_bytes, limit)),
        addresses=addresses,
        served_by=served_by,
    )


def _copy(kind: type[Record], source: object, **others: object) -> Record:
    """A record whose fields, but for `others`, are those of the same names in `source`."""
    names = [name for name in kind.__struct_fields__ if name not in others]
    return kind(**{name: getattr(source, name) for name in names}, **others)


def _table(kind: type[Table], rows: NDArray[np.void], **others: NDArray[Any]) -> Table:
    columns = (others[name] if name in others else rows[name] for name in kind.__struct_fields__)
    return kind(*(column.astype(np.int64, copy=False) for column in columns))

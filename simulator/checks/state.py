"""All that the checker knows about a launch, as native code sees it."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from simtlab.simulator.checks.aliasing import AliasArea, Aliases, watch_aliases
from simtlab.simulator.checks.guards import Guard, set_guards
from simtlab.simulator.checks.meetings import Meetings, track_meetings
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.checks.pending import PendingCopies, track_copies
from simtlab.simulator.checks.planner import plan_checks
from simtlab.simulator.checks.race_shadows import Races, watch_races
from simtlab.simulator.checks.records import Records, no_records
from simtlab.simulator.checks.registers import Registers, shadow_registers
from simtlab.simulator.checks.shortcuts import Shortcuts, no_shortcuts
from simtlab.simulator.checks.steps import Step
from simtlab.simulator.checks.undefined import Definedness, track_definedness
from simtlab.simulator.checks.zones import list_zones, target_numbers
from simtlab.simulator.engine.instance import WIDEST_ACCESS, Engine
from simtlab.simulator.engine.state import Allocation, Event, Slot, Warp
from simtlab.simulator.native import NO_HOOK, Bytes, Hook, Table, column, table_of


class CheckState(NamedTuple):
    steps: Table[Step]
    duties: Bytes
    events: Table[Event]  # These four are the engine's.
    slots: Table[Slot]
    warps: Table[Warp]
    allocations: Table[Allocation]
    records: Records
    registers: Registers
    tracked: Definedness
    races: Races
    guards: Table[Guard]
    aliases: Aliases
    learnt_uses: Bytes  # As in a Watch
    meetings: Meetings
    shortcuts: Shortcuts
    pending: PendingCopies
    stored_vectors: Bytes  # [lane, byte]: scratch
    transfer_ran: Hook[[int, int]] = NO_HOOK  # These two are in transfers.py.
    group_met: Hook[[int, int]] = NO_HOOK


class Watch(NamedTuple):
    """For a rerun that asks whether racing reads matter."""

    pcs: Collection[int]
    uses: Bytes  # [group, item]: as in watching.py
    is_learning: bool  # It fills in `uses`. Otherwise it leaves out the reads that these excuse.


def initial_state(engine: Engine, options: CheckOptions, watch: Watch | None) -> CheckState:
    plan = plan_checks(engine, options)
    if watch:
        plan = plan._replace(steps=table_of(Step, plan.steps))
        column(plan.steps, Step.is_watched)[list(watch.pcs)] = True
    zones = list_zones(engine)
    records = no_records(plan.steps.size)
    guards, aliases = set_guards(engine), watch_aliases(engine, plan, zones, target_numbers(engine))
    column(guards, Guard.is_active)[:] |= column(aliases.areas, AliasArea.has_cells)
    no_uses = np.zeros((0, 0), np.uint8)
    learnt = watch.uses if watch and watch.is_learning else no_uses
    known = watch.uses if watch and not watch.is_learning else no_uses
    return CheckState(
        steps=plan.steps,
        duties=plan.duties,
        events=engine.state.events,
        slots=engine.state.slots,
        warps=engine.state.warps,
        allocations=engine.state.allocations,
        records=records,
        registers=shadow_registers(engine),
        # An undefined value would hide a watched one that it is combined with.
        tracked=track_definedness(engine, zones, has_origins=learnt.size == 0),
        races=watch_races(engine, plan, zones, records, options, known),
        guards=guards,
        aliases=aliases,
        learnt_uses=learnt,
        shortcuts=no_shortcuts(engine),
        meetings=track_meetings(engine, plan),
        pending=track_copies(engine, plan.steps),
        stored_vectors=np.zeros(engine.lanes * WIDEST_ACCESS, np.uint8),
    )

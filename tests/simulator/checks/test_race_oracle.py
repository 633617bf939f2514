"""Random access patterns, run in random orders, against a comparison of every pair of accesses."""

import functools
import itertools
import random
from typing import NamedTuple

import numpy as np
import pytest

import simtlab
from simtlab.program import prepare_launch
from simtlab.simulator.checks.checker import Checker
from simtlab.simulator.checks.options import CheckOptions
from simtlab.simulator.engine.instance import Engine
from simtlab.simulator.engine.state import LogLevel
from simtlab.simulator.findings.verdict import judge

GROUPS, ITEMS, PHASES, TURNS, BYTES = 3, 6, 3, 2, 32
SOURCE = """
kernel void script(global int4 *actions, global int *flags, global uchar *cells, local uchar *tile)
{
    for (int phase = 0; phase < PHASES; phase++) {
        for (int turn = 0; turn < TURNS; turn++) {
            int4 action = actions[(get_global_id(0) * PHASES + phase) * TURNS + turn];
            SPACE uchar *cell = MEMORY + action.y;
            int seen;
            switch (action.x) {
            case 1: seen = *cell; break;
            case 2: seen = *(SPACE int *)cell; break;
            case 3: seen = ((SPACE int4 *)cell)->x + (*(SPACE int4 *)cell + 1).w; break;
            case 4: *cell = action.z; break;
            case 5: *(SPACE short *)cell = action.z * 0x101; break;
            case 6: *(SPACE int *)cell = action.z * 0x1010101; break;
            case 7: *(SPACE int4 *)cell = action.z * 0x1010101; break;
            case 8: atomic_inc((SPACE int *)cell); break;
            }
        }
        barrier(flags[phase]);
    }
}
"""
# By case: what it does, and to how many bytes
ACTIONS = dict(enumerate(zip("rrrwwwwa", (1, 4, 16, 1, 2, 4, 16, 4), strict=True), start=1))
FLAGS = {"local": 1, "global": 2}


class Access(NamedTuple):
    group: int
    item: int
    phase: int
    turn: int
    case: int
    offset: int
    value: int


def random_access(generator, cases, groups):
    case = generator.choice(cases)
    when = generator.randrange(PHASES), generator.randrange(TURNS)
    offset = generator.randrange(0, BYTES // generator.choice((1, 8)), ACTIONS[case][1])
    who = generator.randrange(groups), generator.randrange(ITEMS)
    return Access(*who, *when, case, offset, generator.choice((0, 0, 0, 1)))


def races(first, second, space, flags, same_value_races):
    (our_kind, our_size), (their_kind, their_size) = ACTIONS[first.case], ACTIONS[second.case]
    if not -our_size < first.offset - second.offset < their_size:
        return False
    kinds = our_kind + their_kind
    is_same_value = kinds == "ww" and first.value == second.value
    if kinds in ("rr", "aa") or (is_same_value and not same_value_races):
        return False
    if first.group != second.group:
        return space == "global"
    between = flags[min(first.phase, second.phase) : max(first.phase, second.phase)]
    return first.item != second.item and not any(flag & FLAGS[space] for flag in between)


@functools.cache
def program_for(space):
    memory = "tile" if space == "local" else "cells"
    options = f"-D PHASES={PHASES} -D TURNS={TURNS} -D SPACE={space} -D MEMORY={memory}"
    return simtlab.compile(SOURCE, options, simtlab.load_machine("vortex", lanes=4))


def kinds_found(accesses, space, flags, same_value_races, generator):
    actions = np.zeros((GROUPS, ITEMS, PHASES, TURNS, 4), np.int32)
    for each in accesses:
        actions[each[:4]][:3] = each[4:]
    arguments = [
        actions,
        np.array(flags, np.int32),
        np.zeros(BYTES, np.uint8),
        simtlab.Local(BYTES),
    ]
    launch, _ = prepare_launch(program_for(space), "script", GROUPS * ITEMS, ITEMS, arguments)
    slots = generator.randint(1, GROUPS)
    engine = Engine(launch, slots, LogLevel.CHECKS)
    checker = Checker(engine, CheckOptions(same_value_races=same_value_races))
    waiting = generator.sample(range(GROUPS), GROUPS)
    while engine.control.groups_finished < GROUPS:
        warp = generator.randrange(slots * launch.warps_per_group)
        slot = warp // launch.warps_per_group
        if engine.state.slots[slot].group < 0 and waiting:
            engine.start_group(slot, waiting.pop())
        engine.run_warp(warp, generator.choice((20, 500)))
    return {finding.kind for finding in judge(engine, checker).findings}


@pytest.mark.parametrize("space", ["local", "global"])
@pytest.mark.parametrize("same_value_races", [False, True])
def test_verdict_matches_all_pairs(space, same_value_races):
    """Each trial grows a set of accesses without a race, and then adds one that has a race."""
    generator = random.Random(f"{space} {same_value_races}")
    racy_trials = 0
    for _ in range(150):
        flags = [generator.randrange(4) for _ in range(PHASES)]
        cases, groups = generator.sample(list(ACTIONS), 3), generator.randint(1, GROUPS)
        rules = space, flags, same_value_races
        clean, guilty = {}, []
        for new in (random_access(generator, cases, groups) for _ in range(30)):
            if any(races(new, old, *rules) for old in clean.values()):
                guilty.append(new)
            else:
                clean.setdefault(new[:4], new)
        assert kinds_found(clean.values(), *rules, generator) == set(), (clean, flags)
        for new in itertools.islice((each for each in guilty if each[:4] not in clean), 1):
            racy_trials += 1
            found = kinds_found([*clean.values(), new], *rules, generator)
            assert found == {"data-race"}, (clean, new, flags)
    assert racy_trials > 100

"""The model of order and of touched bytes, against sets worked out the slow way."""

import random

import numpy as np
import pytest

from simtlab.driver.boxes import Box
from simtlab.driver.hazards import Access, History, Kind, Runs, runs_by_kind
from simtlab.driver.order import Command, Schedule


def bytes_of(box):
    return set(box.within(np.arange(256, dtype=np.uint8)).ravel().tolist())


def random_box(chance):
    width, height, depth = (chance.randint(1, 4) for _ in range(3))
    row_pitch = width + chance.randrange(4)
    slice_pitch = height * row_pitch + chance.randrange(4)
    return Box(chance.randrange(40), width, height, depth, row_pitch, slice_pitch)


def test_boxes_overlap_where_their_bytes_do():
    chance = random.Random(1)
    for _ in range(500):
        one, other = random_box(chance), random_box(chance)
        shared = bytes_of(one) & bytes_of(other)
        found = Runs.of_box(one).first_shared(Runs.of_box(other))
        assert one.overlaps(other) == bool(shared) == bool(found)
        assert not found or (found.start == min(shared) and set(found) <= shared)


def test_runs_hold_the_bytes_of_each_kind():
    touched = np.random.default_rng(1).integers(0, 8, 60, np.uint8).repeat(2)
    for kind, runs in runs_by_kind(touched, 100).items():
        listed = [byte for run in zip(*runs, strict=True) for byte in range(*run)]
        assert listed == (100 + np.flatnonzero(touched & kind)).tolist()
    assert runs_by_kind(np.zeros(4, np.uint8), 0) == {}


@pytest.mark.parametrize("seed", range(20))
def test_a_command_races_exactly_when_nothing_orders_a_conflict(seed):
    chance, schedule, history = random.Random(seed), Schedule(), History()
    queues = [schedule.new_queue(is_in_order) for is_in_order in (True, True, False)]
    follows, accesses, barriers, known = {}, {}, [], set()
    for _ in range(40):
        queue, is_barrier = chance.choice(queues), chance.random() < 0.1
        after = chance.sample(list(follows), min(len(follows), chance.randrange(3)))
        command = schedule.enqueue(Command("", queue), after, is_barrier)
        after += [old for old in (follows if queue.is_in_order else barriers) if old.queue is queue]
        follows[command] = {command}.union(*(follows[old] for old in after))
        barriers += [command] * is_barrier
        finished = known.union(*(follows[last] for last in queue.frontier()))
        assert all(old in finished for old in follows if old.queue is queue)

        byte, kind = chance.randrange(3), chance.choice(list(Kind))
        conflicts = {
            old
            for old, (old_byte, old_kind) in accesses.items()
            if old_byte == byte and (old_kind != kind or kind is Kind.WRITES)
            if old not in follows[command] | known
        }
        access = Access(command, kind, Runs.of_box(Box(byte, 1)), "")
        found = {race.earlier.command for race in history.races(access)}
        assert found <= conflicts and bool(found) == bool(conflicts)
        history.add(access)
        accesses[command] = byte, kind
        if chance.random() < 0.15:
            (awaited := chance.choice(list(follows))).synchronise()
            known |= follows[awaited]


def test_a_gate_releases_commands_oldest_first_and_passes_on_its_failure():
    schedule, ended = Schedule(), []
    queues = [schedule.new_queue() for _ in range(3)]
    gate, broken = Command("gate", None), Command("broken", None)
    for number, (queue, after) in enumerate([(0, [gate]), (1, [gate]), (0, []), (2, [broken])]):
        command = schedule.enqueue(Command(str(number), queues[queue]), after)
        command.observers.append(lambda _, each=command: ended.append((each.name, each.has_failed)))
    assert not ended
    schedule.open_gate(broken, has_failed=True)
    schedule.open_gate(gate, has_failed=False)
    assert ended == [("3", True), ("0", False), ("1", False), ("2", False)]
    assert not schedule.enqueue(Command("later", queues[2])).has_failed

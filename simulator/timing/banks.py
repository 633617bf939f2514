"""The bank rule: how many passes over local memory one access by one warp takes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simtlab.simulator.machine import Machine
from simtlab.simulator.native import Integers, native
from simtlab.simulator.native.primitives import count_lanes, has_lane, lane_bit, lowest_lane
from simtlab.simulator.timing.division import remainder


class Lanes(NamedTuple):
    """Room for working on one access."""

    addresses: Integers  # [lane]
    served_by: Integers  # [lane]
    depths: Integers  # [bank]
    words: Integers  # [bank, depth]
    segments: Integers


class BankRule(NamedTuple):
    banks: int
    bank_bytes: int
    widest_access_bytes: int
    broadcasts: int
    pairs_wide_loads: int


def make_lanes(machine: Machine, widest: int) -> Lanes:
    most_words = machine.lanes * (machine.widest_access_bytes // machine.bank_bytes + 2)
    return Lanes(
        addresses=np.zeros(machine.lanes, np.int64),
        served_by=np.zeros(machine.lanes, np.int64),
        depths=np.zeros(machine.banks, np.int64),
        words=np.zeros((machine.banks, most_words), np.int64),
        segments=np.zeros(machine.lanes * (widest // machine.segment_bytes + 2), np.int64),
    )


def replay_passes(machine: Machine, addresses: Sequence[int], size: int, operation: str) -> int:
    """For a "load", "store" or "atomic" at these byte addresses, with -1 for an inactive lane."""
    rule = BankRule(*(int(getattr(machine, key)) for key in BankRule._fields))
    rule = rule._replace(broadcasts=0) if operation == "atomic" else rule
    lanes = make_lanes(machine, size)
    lanes.addresses[:] = addresses
    mask = sum(lane_bit(lane) for lane, address in enumerate(addresses) if address >= 0)
    return int(count_passes(rule, lanes, mask, size, operation == "load"))


@native
def count_passes(rule: BankRule, lanes: Lanes, mask: int, size: int, is_load: bool) -> int:
    """For `lanes.addresses`. It also sets `lanes.served_by`.

    A value wider than the machine's loads is moved piece by piece, and a piece wider than a bank
    by a few lanes at a time, in *phases*.
    """
    piece = min(size, rule.widest_access_bytes)
    phase = lanes.addresses.size
    if piece > rule.bank_bytes:
        phase = max(1, rule.banks * rule.bank_bytes // piece)
        if is_load and rule.pairs_wide_loads:
            pairs_up = _pairs_up(lanes.addresses, mask, 1) or _pairs_up(lanes.addresses, mask, 2)
            phase *= 2 if pairs_up else 1
    passes, offset = 0, 0
    while offset < size:
        first = 0
        while first < lanes.addresses.size:
            for bank in range(rule.banks):
                lanes.depths[bank] = 0
            deepest = 0
            for lane in range(first, min(first + phase, lanes.addresses.size)):
                if has_lane(mask, lane):
                    start = lanes.addresses[lane] + offset
                    own, last = _serve(rule, lanes, start, min(piece, size - offset))
                    deepest = max(deepest, last + 1)
                    if offset == 0:
                        lanes.served_by[lane] = passes + own
            passes += deepest
            first += phase
        offset += piece
    return passes


@native
def _pairs_up(addresses: Integers, mask: int, distance: int) -> bool:
    for lane in range(addresses.size):
        partner = lane ^ distance
        both_active = has_lane(mask, lane) and has_lane(mask, partner)
        if both_active and addresses[lane] != addresses[partner]:
            return False
    return True


@native
def _serve(rule: BankRule, lanes: Lanes, start: int, size: int) -> tuple[int, int]:
    """Queue one lane's words at their banks. Gives the pass of its first word, and its latest."""
    shift = lowest_lane(rule.bank_bytes)
    first, latest = -1, 0
    for word in range(start >> shift, (start + size - 1 >> shift) + 1):
        bank = remainder(word, rule.banks)
        queued = lanes.depths[bank]
        depth = 0 if rule.broadcasts else queued
        while depth < queued and lanes.words[bank, depth] != word:
            depth += 1
        lanes.words[bank, depth] = word
        lanes.depths[bank] = max(queued, depth + 1)
        first = depth if first < 0 else first
        latest = max(latest, depth)
    return first, latest


@native
def fewest_passes(rule: BankRule, mask: int, size: int, passes: int) -> int:
    """What these lanes would take at the best addresses. A lone lane has nobody to clash with."""
    active = count_lanes(mask)
    if active == 1:
        return passes
    piece = min(size, rule.widest_access_bytes)
    each = piece if rule.broadcasts else max(piece, rule.bank_bytes)
    row = rule.banks * rule.bank_bytes
    return min(passes, (size + piece - 1) // piece * ((active * each + row - 1) // row))

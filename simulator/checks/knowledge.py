"""What a work-item has acquired, and what it has released, in space that does not grow.

A *channel* is an atomic object as one scope sees it, and all releases of a launch are numbered. In
place of a vector clock over millions of work-items, *knowledge* is the last release that its owner
has acquired on each of a few channels, and a *history* is its owner's last few releases. What no
longer fits is filed under ANY_CHANNEL. That can hide a race, but never invents one.
"""

from simtlab.simulator.native import Int32, Row, Table, native
from simtlab.simulator.native.primitives import address_of, copy_bytes

ANY_CHANNEL = 0
KNOWLEDGE_ROWS = 8  # The first is for ANY_CHANNEL.
HISTORY_ROWS = 4


class Acquired(Row):
    channel: int
    number: int  # Of a release, or 0 from the first row that is free


class Released(Row):
    channel: int
    number: int  # Likewise
    # It covers its owner's accesses before these times.
    plain: Int32
    fenced: Int32  # Those that a fence of their own and then a barrier have followed
    atomic: Int32


@native
def is_empty(knowledge: Table[Acquired]) -> bool:
    return knowledge[1].number == 0


@native
def forget(knowledge: Table[Acquired]) -> None:
    if not is_empty(knowledge):
        for known in knowledge:
            known.number = 0


@native
def learn(knowledge: Table[Acquired], channel: int, number: int) -> None:
    oldest = knowledge[1]
    for index in range(1, KNOWLEDGE_ROWS):
        known = knowledge[index]
        if known.number == 0 or known.channel == channel:
            known.channel, known.number = channel, max(known.number, number)
            return
        if known.number < oldest.number:
            oldest = known
    knowledge[0].number = max(knowledge[0].number, min(oldest.number, number))
    if number > oldest.number:
        oldest.channel, oldest.number = channel, number


@native
def learn_all(knowledge: Table[Acquired], source: Table[Acquired]) -> None:
    for index in range(1, KNOWLEDGE_ROWS):
        if source[index].number == 0:
            return
        learn(knowledge, source[index].channel, source[index].number)
    knowledge[0].number = max(knowledge[0].number, source[0].number)


@native
def add_release(
    history: Table[Released], channel: int, number: int, plain: int, fenced: int, atomic: int
) -> None:
    """The newest comes first. One that covers no more than an earlier one is left out."""
    for release in history:
        if (
            release.number
            and release.channel == channel
            and (release.plain, release.atomic) == (plain, atomic)
        ):
            return
    oldest, next_oldest = history[HISTORY_ROWS - 1], history[HISTORY_ROWS - 2]
    if oldest.number:
        next_oldest.number = oldest.number
        next_oldest.plain = max(next_oldest.plain, oldest.plain)
        if next_oldest.channel != oldest.channel:
            next_oldest.channel = ANY_CHANNEL
    start, size = address_of(history), history.strides[0]
    copy_bytes(start + size, start, (HISTORY_ROWS - 1) * size)
    newest = history[0]
    newest.channel, newest.number = channel, number
    newest.plain, newest.fenced, newest.atomic = plain, fenced, atomic


@native
def has_acquired(
    knowledge: Table[Acquired],
    history: Table[Released],
    time: int,
    is_fenced: bool,
    is_atomic: bool,
) -> bool:
    """Whether it knows of a release in `history` that covers an access at `time`."""
    for release in history:
        covered = max(release.plain, release.fenced * is_fenced, release.atomic * is_atomic)
        if release.number and time < covered:
            for known in knowledge:
                is_either = ANY_CHANNEL in (known.channel, release.channel)
                if known.number >= release.number and (
                    is_either or known.channel == release.channel
                ):
                    return True
    return False

"""How the model and the digester talk, which may be from two threads.

The model gives *orders*, and the digester serves them strictly in turn. To serve one, it has the
engine run a warp a little further, writes down a *chunk* for that warp to issue, and gives a
*receipt*. Which orders are given depends on the model's time alone, so the engine does the same
whenever they are served, and on whichever thread.

A chunk is a list of *entries*, in the order in which they are needed: a Run, and then for each of
its operations that needs one, an Item with its Lines, or a Copy. Entries lie in *pages*, the first
entry of each being the Link to the next.
"""

from enum import IntEnum
from typing import NamedTuple

from simtlab.simulator.native import Index, Int32, Integers, Row, Table, native, native_apart
from simtlab.simulator.native.primitives import acquire_i64, address_of, prefetch_range

ENTRY_BYTES = 32
PAGE_ENTRIES = 16
READS_IN_A_WAIT = 2048

EVENTS_PER_SLOT = 128
ANY_EVENT = -1  # What a wait without an operand waits for


class Order(Row):
    group: int  # To start in `slot`, or -1 for a chunk
    slot: Index
    context: Index
    warp: Index
    is_new: bool  # The warp has not run yet.
    is_ahead: bool  # The context is still issuing its last chunk.
    is_watched: bool


class Outlook(IntEnum):
    """Whether the chunk after this one can be ordered at once."""

    GOES_ON = 0
    AT_BARRIER = 1  # Yes, but it is only served once the barrier opens.
    POLLED = 2  # No: what the warp does next should depend on the time.
    UNKNOWN = 3  # No: the warp has ended, or pages are short.


class Receipt(Row):
    work: int  # The engine's, since the last receipt
    context: Index
    first_entry: Int32
    runs: Int32
    outlook: Int32


class Link(Row, size=ENTRY_BYTES):
    following: Index  # The first entry of the chunk's next page


class Run(Row, size=ENTRY_BYTES):
    """Operations that issue one after another."""

    mask: int
    first: Index
    end: Index
    # These are for its last operation.
    instructions: Int32  # Beyond the usual
    warp_status: Int32  # After a barrier or return
    copy_event: int  # What a wait waits for


class Item(Row, size=ENTRY_BYTES):
    """An access that the engine has run, or just the mask of a predicated instruction."""

    mask: int  # 0 if no lane ran it
    count: Int32  # Passes, segments or, in constant memory, addresses
    fewest: Int32
    cycles: Int32  # For which it holds the load-store unit
    lines: Int32  # How many follow
    record: int  # Its row among the recorded accesses, or -1


class Line(Row, size=ENTRY_BYTES):
    """The part of a global access that lies in one cache line."""

    number: int
    segments: int
    repeats: int  # An atomic's lanes whose word another lane has already taken


class Copy(Row, size=ENTRY_BYTES):
    """A transfer."""

    event: int
    size: int
    runs: int
    rounds: Int32  # Of a group that makes the copy itself
    writes: bool


class Channel(NamedTuple):
    orders: Table[Order]  # Two rings, whose size is a power of two
    receipts: Table[Receipt]
    # Each of these has one element, which one side publishes and the other acquires.
    ordered: Integers
    delivered: Integers
    is_halted: Integers  # The digester cannot go on until Python has looked.
    # The same pages, as each kind of entry
    links: Table[Link]
    runs: Table[Run]
    items: Table[Item]
    lines: Table[Line]
    copies: Table[Copy]


@native
def entry_after(channel: Channel, entry: int) -> int:
    return entry + 1 if (entry + 1) % PAGE_ENTRIES else _turn_page(channel, entry)


@native_apart
def _turn_page(channel: Channel, last: int) -> int:
    first = channel.links[last + 1 - PAGE_ENTRIES].following
    prefetch_page(channel, channel.links[first - 1].following)
    return first


@native
def page_address(channel: Channel, entry: int) -> int:
    return address_of(channel.links) + (entry & -PAGE_ENTRIES) * ENTRY_BYTES


@native
def prefetch_page(channel: Channel, entry: int) -> None:
    """It was written by another core, or long ago."""
    prefetch_range(page_address(channel, entry), PAGE_ENTRIES * ENTRY_BYTES)


@native
def wait_briefly(unchanging: Integers) -> None:
    """About a microsecond. Reading the other side's word more often would slow its writes."""
    for _ in range(READS_IN_A_WAIT):
        acquire_i64(address_of(unchanging))

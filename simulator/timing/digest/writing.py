"""Writes the open block into the chunk, and keeps the pages."""

from simtlab.simulator.engine.state import WarpStatus
from simtlab.simulator.native import native, native_apart, native_inline
from simtlab.simulator.native.primitives import HOST_LINE_BYTES, prefetch_to_write
from simtlab.simulator.timing.channel import (
    ENTRY_BYTES,
    PAGE_ENTRIES,
    page_address,
)
from simtlab.simulator.timing.digest.accesses import digest_spill
from simtlab.simulator.timing.digest.state import Digester
from simtlab.simulator.timing.tables import Operation, Section


@native
def begin_chunk(digester: Digester) -> int:
    """Gives its first page."""
    desk, page = digester.desk[0], _new_page(digester)
    desk.entry = desk.first_entry = page * PAGE_ENTRIES + 1
    desk.runs, desk.has_polled = 0, False
    return page


@native
def free_chunk(digester: Digester, first: int) -> None:
    """Its pages are the next to be used, and another core may hold them in its cache."""
    desk, page, last = digester.desk[0], first, -1
    while page >= 0:
        for offset in range(0, PAGE_ENTRIES * ENTRY_BYTES, HOST_LINE_BYTES):
            prefetch_to_write(page_address(digester.channel, page * PAGE_ENTRIES) + offset)
        desk.pages_in_use -= 1
        last, page = page, int(digester.next_pages[page])
    if last >= 0:
        digester.next_pages[last], desk.free_page = desk.free_page, first


@native
def _new_page(digester: Digester) -> int:
    desk = digester.desk[0]
    page = desk.free_page
    if page >= 0:
        desk.free_page = int(digester.next_pages[page])
    else:
        # The last one takes whatever is written before the digester halts.
        page = min(desk.pages_made, digester.next_pages.size - 1)
        desk.pages_made += 1
        desk.is_out_of_pages = desk.pages_made >= digester.next_pages.size
    desk.pages_in_use += 1
    digester.next_pages[page] = -1
    digester.channel.links[page * PAGE_ENTRIES].following = page * PAGE_ENTRIES + 1
    return page


@native
def _new_entry(digester: Digester) -> int:
    desk = digester.desk[0]
    entry = desk.entry
    desk.entry = entry + 1 if (entry + 1) % PAGE_ENTRIES else _add_page(digester, entry)
    return entry


@native_apart
def _add_page(digester: Digester, last_entry: int) -> int:
    full, page = last_entry // PAGE_ENTRIES, _new_page(digester)
    digester.next_pages[full] = page
    digester.channel.links[full * PAGE_ENTRIES].following = page * PAGE_ENTRIES + 1
    return page * PAGE_ENTRIES + 1


@native_apart
def close_block(digester: Digester, last: int) -> None:
    """Write the section `last`, after any that come before it."""
    desk, sections = digester.desk[0], digester.code.sections
    count, number = 0, last
    # Lanes that an overflow has led into the middle of a block have not run all before it.
    while number >= 0 and count < desk.open_stretches:
        count, number = count + 1, sections[number].previous
    while count:
        count, number = count - 1, last
        for _ in range(count):
            number = sections[number].previous
        _write_run(digester, sections[number])
    desk.open_section, desk.open_stretches, desk.held_lines = -1, 0, 0
    desk.serial += 1


@native_inline
def _write_run(digester: Digester, section: Section) -> None:
    desk, code = digester.desk[0], digester.code
    desk.last_run = _new_entry(digester)
    desk.runs += 1
    run = digester.channel.runs[desk.last_run]
    run.mask, run.first, run.end, run.instructions = desk.open_mask, section.first, section.end, 0
    # A block is also closed by lanes that wait within it, and then its end does nothing.
    run.warp_status, run.copy_event = WarpStatus.READY, 0
    for index in range(section.first_item, section.end_item):
        _write_item(digester, code.operations[code.with_items[index]])
    if section.has_copy:
        desk.last_copy = _new_entry(digester)
        copy = digester.channel.copies[desk.last_copy]
        copy.event, copy.size, copy.runs, copy.rounds, copy.writes = 0, 0, 0, 0, False


@native_inline
def _write_item(digester: Digester, operation: Operation) -> None:
    desk, channel, slot = digester.desk[0], digester.channel, operation.slot
    if operation.is_spill:
        slot = digest_spill(digester, operation)
    entry, held = _new_entry(digester), digester.held[slot]
    if held.serial != desk.serial:
        item = channel.items[entry]
        item.mask, item.record = 0, -1
        return
    channel.items[entry] = digester.held_items[slot]
    desk.has_polled |= operation.awaits
    for index in range(held.first_line, held.first_line + digester.held_items[slot].lines):
        channel.lines[_new_entry(digester)] = digester.held_lines[index]

"""Moving bytes to, from and within the device. Commands call these when they run."""

import zlib

import numpy as np

from simtlab.driver.boxes import Box, Bytes, read_host, write_host
from simtlab.driver.hazards import Access, History, Kind, Race, Runs
from simtlab.driver.in_flight import Download, Results, Upload
from simtlab.driver.session import caller
from simtlab.driver.storage import DEFINED, Part


def upload(target: Part, source: Box) -> None:
    """Like `download`, this also takes the addresses of an allocation as the host's side."""
    if on_device := _on_device(source):
        copy(on_device, target)
    else:
        write(target, _take_from_host(source))


def download(source: Part, target: Box) -> None:
    if on_device := _on_device(target):
        copy(source, on_device)
    else:
        _give_to_host(target, read_back(source))


def copy_memory(target: Box, source: Box) -> None:
    """Between plain addresses of any kind."""
    if on_device := _on_device(source):
        download(on_device, target)
    elif on_device := _on_device(target):
        upload(on_device, source)
    else:
        _give_to_host(target, _take_from_host(source))


def fill_memory(target: Box, pattern: bytes) -> None:
    if on_device := _on_device(target):
        fill(on_device, pattern)
    else:
        _give_to_host(target, _repeated(pattern, target))


def copy(source: Part, target: Part) -> None:
    if target.storage.host_address:  # The host can then read it without a call.
        read_back(source)
    else:
        use(source, Kind.READS)
    write(target, source.box.within(source.storage.data), source.storage.written_in(source.box))


def fill(target: Part, pattern: bytes) -> None:
    write(target, _repeated(pattern, target.box))


def map_to_host(source: Part, window: Box, is_read: bool) -> None:
    """`is_read` if the host means to look at the bytes."""
    if is_read:
        read_back(source)
    else:
        use(source, Kind.READS)
    if not source.storage.host_address:
        caller().process.in_flight.finish_before_use(window, caller().journal)
        _deliver(window, source.box.within(source.storage.data))


def unmap_from_host(target: Part, window: Box) -> None:
    if target.storage.host_address:
        use(target, Kind.WRITES)
    else:
        caller().process.in_flight.finish_before_use(window, caller().journal, is_read=True)
        write(target, read_host(window))


def write(target: Part, content: Bytes, written: Bytes | None = None) -> None:
    use(target, Kind.WRITES)
    target.storage.write(target.box, content, written)


def read_back(source: Part) -> Bytes:
    """For the host, which is told of any bytes that are undefined."""
    use(source, Kind.READS)
    written = source.storage.written_in(source.box)
    if written is not None and (written != DEFINED).any():
        command = caller().process.schedule.running
        assert command
        caller().journal.read_undefined(command, source, written)
    return source.box.within(source.storage.data)


def use(part: Part, kind: Kind) -> None:
    refresh(part, will_change=kind is not Kind.READS)
    _record_transfer(part.storage.history, kind, part.box, part.storage.name)


def refresh(part: Part, will_change: bool) -> None:
    """Before any use of a storage, since the host may be using it in place."""
    storage, process, journal = part.storage, caller().process, caller().journal
    if storage.host_address:
        in_host = part.box.moved(storage.host_address)
        process.in_flight.finish_before_use(
            in_host, journal, is_read=not will_change, keeping=storage
        )
        storage.fetch(part.box, will_change)
        if will_change and (command := process.schedule.running):
            whole = Box(storage.host_address, storage.data.size)
            process.in_flight.add(Results(command, whole, storage), journal)


def record(history: History, access: Access, memory: str) -> None:
    """Report any race with an earlier command. `memory` is what to call the bytes' owner."""
    for race in history.races(access):
        if not race.earlier.is_certain:
            caller().journal.warn(
                f"{access.who} may race with {race.earlier.who}: nothing orders them, and that "
                f"launch came before there was a second {caller().process.queue_word}, so the "
                "bytes that it touched are not known"
            )
        elif not race.earlier.command.has_raced:  # One missing wait is one finding.
            race.earlier.command.has_raced = True
            _report(race, memory)
    history.add(access)


def _report(race: Race, memory: str) -> None:
    earlier, later, shared = race
    verbs = [each.kind.name.lower().replace("_", " ") for each in (later, earlier)]
    is_one_queue = earlier.command.queue is later.command.queue
    queue = caller().process.queue_word
    where = f"on the same out-of-order {queue}" if is_one_queue else f"on another {queue}"
    what = f"bytes {shared.start:,} to {shared.stop - 1:,} of {memory}" if memory else "host memory"
    caller().journal.found_in_host(
        later.command,
        f"{later.who} {verbs[0]} {what}, which {earlier.who} {verbs[1]} {where}, and nothing "
        "orders the two",
        "make the later command wait for the earlier one's event, or have the host wait for that "
        f"event or {queue} between them",
        declared=later.declared or earlier.declared,
        other=earlier.command,
    )


def _record_transfer(history: History, kind: Kind, box: Box, memory: str) -> None:
    schedule = caller().process.schedule
    if (command := schedule.running) and caller().journal.is_checking:
        record(history, Access(command, kind, Runs.of_box(box), command.name), memory)


def _on_device(box: Box) -> Part | None:
    part = caller().process.allocations.part_at(box)
    is_on_device = part and not part.storage.host_address and not part.storage.is_mapped(part.box)
    return part if is_on_device else None


def _use_host(box: Box, kind: Kind) -> None:
    process = caller().process
    if not process.schedule.running:  # No queue orders this after anything in flight.
        return
    process.in_flight.finish_before_use(box, caller().journal, is_read=kind is Kind.READS)
    if part := process.allocations.part_at(box):
        _record_transfer(part.storage.history, kind, part.box, part.storage.name)
    elif not process.schedule.running.is_blocking:
        _record_transfer(process.host_history, kind, box, "")


def _take_from_host(source: Box) -> Bytes:
    _use_host(source, Kind.READS)
    content, journal, process = read_host(source), caller().journal, caller().process
    if (command := process.schedule.running) and not command.is_blocking and journal.is_checking:
        process.in_flight.add(Upload(command, source, zlib.crc32(content.data)), journal)
    return content


def _give_to_host(target: Box, content: Bytes) -> None:
    _use_host(target, Kind.WRITES)
    _deliver(target, content)


def _deliver(target: Box, content: Bytes) -> None:
    process = caller().process
    if (command := process.schedule.running) and not command.is_blocking:
        process.in_flight.add(Download(command, target, content.copy()), caller().journal)
    else:
        write_host(target, content)


def _repeated(pattern: bytes, box: Box) -> Bytes:
    return np.frombuffer(pattern * (box.size // len(pattern)), np.uint8)

"""One memory access in text: lanes on banks pass by pass, or on segments of global memory."""

from collections.abc import Iterator

from simtlab.cli.screen import Piece, Screen, heading
from simtlab.traces.records import AccessTable, LaunchRecord, TimingRecord
from simtlab.traces.wording import plural

ROWS_SHOWN = 6
_SEGMENT_WIDTH = 32
_LABEL_ROOM = 12


def show_accesses(
    screen: Screen, launch: LaunchRecord, timing: TimingRecord, line: int | None
) -> None:
    """The worst run of each access on `line`, or else of the worst access of each kind."""
    table = timing.worst_accesses
    rows = list(_choose(launch, timing, line))
    if line is not None and not rows:
        screen.line()
        screen.labelled("Memory", f"no access ran on line {line}")
    for row in rows:
        access = launch.instructions[table.pc[row]]
        used, fewest, is_banked = int(table.used[row]), int(table.fewest[row]), table.is_banked[row]
        cost = plural(used, "pass" if is_banked else "transaction")
        screen.line()
        screen.labelled(
            "Banks" if is_banked else "Segments",
            (access.text or f"a {access.operation}", "bold"),
            f", line {access.line}: ",
            (f"{cost} where {fewest} would do", "bold yellow") if used > fewest else cost,
            (f" (group {table.group[row]}, warp {table.warp[row]})", "dim"),
        )
        if is_banked:
            _show_banks(screen, launch, table, row)
        else:
            _show_segments(screen, launch, timing, row)
        if table.piece[row] < access.size:
            note = f"The first {table.piece[row]} of each lane's {access.size} bytes are drawn."
            screen.paragraph((note, "dim"), indent=2)


def _choose(launch: LaunchRecord, timing: TimingRecord, line: int | None) -> Iterator[int]:
    table = timing.worst_accesses
    if line is not None:
        yield from (row for row, pc in enumerate(table.pc) if launch.instructions[pc].line == line)
        return
    for is_banked, counter in ((1, "bank_conflicts"), (0, "extra_transactions")):
        rows = [row for row, own in enumerate(table.is_banked) if own == is_banked]
        if rows and counter in timing.counters:
            waste = timing.pc_counters[table.pc, timing.counters.index(counter)]
            worst = max(rows, key=lambda row: (waste[row], timing.pc_cycles[table.pc[row]].sum()))
            if waste[worst] or (is_banked and launch.machine.lanes > 1):
                yield worst


def _show_banks(screen: Screen, launch: LaunchRecord, table: AccessTable, row: int) -> None:
    machine, piece = launch.machine, int(table.piece[row])
    cells: dict[tuple[int, int], list[int]] = {}
    for lane, address in enumerate(table.addresses[row].tolist()):
        if address >= 0:
            last = address + piece - 1
            for word in range(address // machine.bank_bytes, last // machine.bank_bytes + 1):
                place = int(table.served_by[row, lane]), word % machine.banks
                cells.setdefault(place, []).append(lane)
    passes = sorted({number for number, _ in cells})
    texts = {at: f"x{len(lanes)}" if lanes[1:] else str(lanes[0]) for at, lanes in cells.items()}
    width = max([2, len(str(machine.banks - 1)), *map(len, texts.values())]) + 1
    room = max((screen.width - _LABEL_ROOM) // width, 4)
    in_use = sorted({bank for _, bank in cells})
    banks = range(machine.banks) if machine.banks <= room else in_use[:room]
    screen.line((f"  {'bank':<8}" + "".join(f"{bank:>{width}}" for bank in banks), "dim"))
    for number in passes[:ROWS_SHOWN]:
        style = "bold yellow" if number >= table.fewest[row] else "bold green"
        pieces = ((texts.get((number, bank)), style) for bank in banks)
        screen.line(
            (f"  {f'pass {number + 1}':<8}", "dim"),
            *((f"{text or '.':>{width}}", style if text else "dim") for text, style in pieces),
        )
    notes = ["Numbers are lanes."]
    if any(lanes[1:] for lanes in cells.values()):
        notes.append("xN is N lanes that share a word.")
    if len(passes) > ROWS_SHOWN:
        notes.insert(0, f"... and {len(passes) - ROWS_SHOWN} more.")
    if len(banks) < machine.banks:
        notes.append(f"{len(banks)} of {machine.banks} banks are shown; {len(in_use)} are in use.")
    screen.paragraph((" ".join(notes), "dim"), indent=2)


def _show_segments(screen: Screen, launch: LaunchRecord, timing: TimingRecord, row: int) -> None:
    table, length = timing.worst_accesses, launch.machine.segment_bytes
    piece = int(table.piece[row])
    users: dict[int, dict[int, None]] = {}
    wanted: set[int] = set()
    for lane, address in enumerate(table.addresses[row].tolist()):
        for byte in range(address, address + piece) if address >= 0 else ():
            users.setdefault(byte - byte % length, {})[lane] = None
            wanted.add(byte)
    region = timing.regions[table.region[row]] if table.region[row] >= 0 else None
    step = max(1, length // _SEGMENT_WIDTH)
    rows: list[list[Piece]] = [heading("segment", f"its {length} bytes", "lanes")]
    for base in sorted(users)[:ROWS_SHOWN]:
        parts = (range(start, start + step) for start in range(base, base + length, step))
        picture = "".join("." if wanted.isdisjoint(part) else "#" for part in parts)
        place = f"{region.name}{base - region.address:+}" if region else hex(base)
        rows.append([place, (picture, "cyan"), " ".join(map(str, users[base]))])
    screen.table(rows, "<<<", indent=2)
    more = f"... and {len(users) - ROWS_SHOWN} more. " if len(users) > ROWS_SHOWN else ""
    use = f"The lanes use {len(wanted):,} of the {len(users) * length:,} bytes moved."
    screen.paragraph((more + use, "dim"), indent=2)

"""One memory access in text: lanes on banks pass by pass, or on segments of global memory."""

from collections.abc import Iterable, Iterator, Mapping

from simtlab.terminal.screen import Piece, Screen, heading
from simtlab.traces.records import AccessTable, LaunchRecord, TimingRecord
from simtlab.traces.wording import plural, words_of

ROWS_SHOWN = 6
_STRIP_WIDTH = 32
_LABEL_ROOM = 10

# A pass and a bank
Place = tuple[int, int]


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
            (
                f" ({words_of(launch).short_group} {table.group[row]}, warp {table.warp[row]})",
                "dim",
            ),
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
    cells: dict[Place, list[int]] = {}
    for lane, address in enumerate(table.addresses[row].tolist()):
        if address >= 0:
            last = address + piece - 1
            for word in range(address // machine.bank_bytes, last // machine.bank_bytes + 1):
                place = int(table.served_by[row, lane]), word % machine.banks
                cells.setdefault(place, []).append(lane)
    passes = sorted({number for number, _ in cells})
    texts = {at: f"x{len(lanes)}" if lanes[1:] else str(lanes[0]) for at, lanes in cells.items()}
    width = max([2, len(str(machine.banks - 1)), *map(len, texts.values())]) + 1
    styles = {
        number: "bold yellow" if number >= table.fewest[row] else "bold green"
        for number in passes[:ROWS_SHOWN]
    }
    notes = [f"... and {len(passes) - ROWS_SHOWN} more."] * (len(passes) > ROWS_SHOWN)
    if _LABEL_ROOM + machine.banks * width <= screen.width:
        _show_bank_grid(screen, texts, styles, machine.banks, width)
        notes.append("Numbers are lanes.")
        if any(lanes[1:] for lanes in cells.values()):
            notes.append("xN is N lanes that share a word.")
    else:
        _show_bank_strips(screen, cells, styles, machine.banks)
        notes.append("# is a bank in use.")
    screen.paragraph((" ".join(notes), "dim"), indent=2)


def _show_bank_grid(
    screen: Screen, texts: Mapping[Place, str], styles: Mapping[int, str], banks: int, width: int
) -> None:
    screen.line((f"  {'bank':<8}" + "".join(f"{bank:>{width}}" for bank in range(banks)), "dim"))
    for number, style in styles.items():
        row = (texts.get((number, bank)) for bank in range(banks))
        screen.line(
            (f"  {f'pass {number + 1}':<8}", "dim"),
            *((f"{text or '.':>{width}}", style if text else "dim") for text in row),
        )


def _show_bank_strips(
    screen: Screen, cells: Mapping[Place, list[int]], styles: Mapping[int, str], banks: int
) -> None:
    """For a screen too narrow to give each bank a lane's number."""
    rows: list[list[Piece]] = [heading("", f"banks 0 to {banks - 1}", "lanes")]
    for number, style in styles.items():
        own = {bank: lanes for (each, bank), lanes in cells.items() if each == number}
        served = {lane for lanes in own.values() for lane in lanes}
        picture = _strip(set(own), range(banks))
        rows.append([(f"pass {number + 1}", "dim"), (picture, style), _list_lanes(served)])
    screen.table(rows, "<<<", indent=2)


def _strip(used: set[int], places: range) -> str:
    step = max(1, len(places) // _STRIP_WIDTH)
    parts = (range(start, start + step) for start in places[::step])
    return "".join("." if used.isdisjoint(part) else "#" for part in parts)


def _list_lanes(lanes: Iterable[int]) -> str:
    """As in `0-7 12`."""
    runs: list[list[int]] = []
    for lane in sorted(lanes):
        if runs and runs[-1][-1] == lane - 1:
            runs[-1].append(lane)
        else:
            runs.append([lane])
    return " ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def _show_segments(screen: Screen, launch: LaunchRecord, timing: TimingRecord, row: int) -> None:
    table, length = timing.worst_accesses, launch.machine.segment_bytes
    piece = int(table.piece[row])
    users: dict[int, set[int]] = {}
    wanted: set[int] = set()
    for lane, address in enumerate(table.addresses[row].tolist()):
        for byte in range(address, address + piece) if address >= 0 else ():
            users.setdefault(byte - byte % length, set()).add(lane)
            wanted.add(byte)
    region = timing.regions[table.region[row]] if table.region[row] >= 0 else None
    rows: list[list[Piece]] = [heading("segment", f"its {length} bytes", "lanes")]
    for base in sorted(users)[:ROWS_SHOWN]:
        picture = _strip(wanted, range(base, base + length))
        place = f"{region.name}{base - region.address:+}" if region else hex(base)
        rows.append([place, (picture, "cyan"), _list_lanes(users[base])])
    screen.table(rows, "<<<", indent=2)
    more = f"... and {len(users) - ROWS_SHOWN} more. " if len(users) > ROWS_SHOWN else ""
    use = f"The lanes use {len(wanted):,} of the {len(users) * length:,} bytes moved."
    screen.paragraph((more + use, "dim"), indent=2)

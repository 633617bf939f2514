"""The words and colours that the page, the terminal and the exports share."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from operator import floordiv
from pathlib import PurePath

from simtlab.base.mangling import readable_name
from simtlab.base.pasted import UNICODE_SPACES
from simtlab.base.text import printable
from simtlab.ir.types import AddressSpace
from simtlab.simulator.vocabulary import VOCABULARIES, Vocabulary
from simtlab.traces.records import LaunchRecord, WindowRecord
from simtlab.traces.windows import NO_END

MODELLED = "Cycles are modelled, not time on hardware."
UNTIMED = "This run was not timed, so it has no cycles."

# Every two stay apart for readers who lack any one kind of cone, which a test checks.
_COLOURS = {
    "issue": "#009c75",
    "unit_busy": "#cb9a00",
    "shared_fetch": "#a5935c",
    "fetch": "#e7dcae",
    "branch": "#8868bf",
    "dependency": "#ecd13d",
    "barrier": "#d294c5",
    "dispatch": "#657482",
    "idle": "#cad3da",
    "memory_latency": "#9bd6f9",
    "cache_miss": "#4ba8f3",
    "bank_conflict": "#d44a00",
    "uncoalesced": "#eb984c",
    "bandwidth": "#2148a8",
    "dma_wait": "#8e2456",
}
_OTHER_COLOUR = "#9c8577"

_VERDICTS = {
    "issue": "instruction issue",
    "banks": "bank conflicts",
    "bandwidth": "memory bandwidth",
    "dma": "DMA transfers",
    "occupancy": "low occupancy",
}


def colour(cause: str) -> str:
    return _COLOURS.get(cause, _OTHER_COLOUR)


def label(name: str) -> str:
    """A cause or counter, for people."""
    return re.sub(r"\b(dma|dram)\b", lambda match: match[0].upper(), name.replace("_", " "))


def verdict(bound: str) -> str:
    return f"Bound by {_VERDICTS.get(bound, bound)}"


def plain(text: str) -> str:
    """Users' text with nothing in it that could steer a terminal or reorder a line."""
    return text if text.isprintable() else printable(re.sub(f"[{UNICODE_SPACES}]", " ", text))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def short_names(files: Iterable[str]) -> dict[str, str]:
    """Each file's name without its folders, unless that would make two alike."""
    names = {file: PurePath(file).name or file for file in files}
    uses = Counter(names.values())
    return {file: name if uses[name] == 1 else file for file, name in names.items()}


def name_kernels(launches: Iterable[LaunchRecord]) -> str:
    return ", ".join(dict.fromkeys(readable_name(launch.kernel) for launch in launches))


def words_of(launch: LaunchRecord) -> Vocabulary:
    return VOCABULARIES.get(launch.language, VOCABULARIES["opencl"])


def space_names(launch: LaunchRecord) -> dict[str, str]:
    """What its language calls each address space."""
    return {str(space): words_of(launch).spaces.get(space, str(space)) for space in AddressSpace}


def counter_label(name: str, launch: LaunchRecord) -> str:
    first, space, rest = label(name).partition(" ")
    return space_names(launch).get(first, first) + space + rest


def describe_sizes(launch: LaunchRecord) -> str:
    def spell(sizes: Iterable[int]) -> str:
        return " \N{MULTIPLICATION SIGN} ".join(islice(map(str, sizes), launch.dimensions))

    words, whole, group = words_of(launch), launch.global_size, launch.local_size
    if words.names_items_by_group:
        return (
            f"{spell(map(floordiv, whole, group))} {words.group}s of {spell(group)} {words.item}s"
        )
    return f"{spell(whole)} {words.item}s in {words.short_group}s of {spell(group)}"


def spell_cycles(cycles: int | None, is_estimate: bool) -> str:
    return f"{'~' * is_estimate}{cycles:,}"


def describe_window(window: WindowRecord) -> str:
    """What the detail leaves out, or nothing if it is whole."""
    if not window.is_partial:
        return ""
    spans = {"core": window.cores, "group": window.groups, "cycle": window.cycles}
    limits = [_describe_span(noun, *span) for noun, span in spans.items() if span]
    if window.cut_at is not None:
        limits.append(f"the first {plural(window.max_events, 'event')}, to cycle {window.cut_at:,}")
    return (
        f"Partial detail: {'; '.join(limits) or 'only some groups'}. Totals cover the whole launch."
    )


def _describe_span(noun: str, start: int, stop: int) -> str:
    if stop >= NO_END:
        return f"{noun}s from {start:,}"
    return f"{noun} {start:,}" if stop == start + 1 else f"{noun}s {start:,} to {stop - 1:,}"

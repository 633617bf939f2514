"""What a launch file expects, and whether a run met it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from simtlab.launches import contents
from simtlab.launches.arguments import NamedBuffer
from simtlab.launches.contents import Contents, read_contents
from simtlab.launches.document import Node
from simtlab.launches.numbers import Array
from simtlab.simulator.results import Finding, FindingKind, WarningKind
from simtlab.traces.records import Expectation, LaunchRecord

MISMATCHES_SHOWN = 5
_CHUNK = 1 << 18  # Elements compared at once, which bounds the temporary arrays


class ExpectedBuffer(NamedTuple):
    name: str
    contents: Contents
    rtol: float
    atol: float


class ExpectedFinding(NamedTuple):
    kind: str
    lines: tuple[int, ...]  # Empty if any will do

    def __str__(self) -> str:
        return f"{self.kind} on line {_either(self.lines)}" if self.lines else self.kind


class Expected(NamedTuple):
    buffers: tuple[ExpectedBuffer, ...] = ()
    findings: tuple[ExpectedFinding, ...] = ()
    warnings: tuple[ExpectedFinding, ...] | None = None  # None allows any.

    def on_any_lines(self) -> "Expected":
        """For a source other than the file's own, whose lines have other numbers."""
        findings = tuple(each._replace(lines=()) for each in self.findings)
        warnings = self.warnings and tuple(each._replace(lines=()) for each in self.warnings)
        return self._replace(findings=findings, warnings=warnings)

    def judge(
        self, arrays: Mapping[str, Array], records: Sequence[LaunchRecord]
    ) -> list[Expectation]:
        verdicts = self.judge_buffers(arrays)
        if self.findings or self.warnings is not None:
            verdicts.append(_judge_findings(self, records))
        return verdicts

    def judge_buffers(self, arrays: Mapping[str, Array]) -> list[Expectation]:
        return [_judge_buffer(each, arrays[each.name]) for each in self.buffers]


def read_expected(node: Node, buffers: Mapping[str, NamedBuffer]) -> Expected:
    node.allow(["buffers", "rtol", "atol", "findings", "warnings"], "'expect'")
    rtol, atol = _tolerances(node, 0, 0)
    listed = node.get("buffers", {})
    listed.allow(buffers, "the list of this file's buffers")
    return Expected(
        tuple(
            _read_buffer(listed[name], name, buffers[name].contents, rtol, atol)
            for name in listed.table()
        ),
        _read_findings(node.get("findings", []), FindingKind),
        _read_findings(node["warnings"], WarningKind) if "warnings" in node else None,
    )


def _tolerances(node: Node, rtol: float, atol: float) -> tuple[float, float]:
    given = node.get("rtol", rtol), node.get("atol", atol)
    for each in given:
        if not 0 <= each.number() <= 1e300:
            raise each.must_be("a number from 0 up")
    return float(given[0].number()), float(given[1].number())


def _read_buffer(
    node: Node, name: str, actual: Contents, rtol: float, atol: float
) -> ExpectedBuffer:
    if not isinstance(node.value, Mapping):
        is_list = isinstance(node.value, list | tuple)
        key = "data" if is_list else "file" if isinstance(node.value, str) else "fill"
        node = Node({key: node.value}, node.document, node.key)
    node.allow([*contents.KEYS, "rtol", "atol"], "an expected buffer")
    expected = read_contents(node, name, like=actual)
    if _is_bytewise(expected, actual):
        if expected.nbytes != actual.nbytes:
            raise node.error(f"has {expected.nbytes:,} bytes, but the buffer has {actual.nbytes:,}")
    elif expected.size != actual.size:
        raise node.error(f"has {expected.size:,} values, but the buffer has {actual.size:,}")
    return ExpectedBuffer(name, expected, *_tolerances(node, rtol, atol))


def _is_bytewise(expected: Contents | Array, actual: Contents | Array) -> bool:
    """Whether the buffer's bytes are to be read as the expected type, having no type to compare."""
    is_raw = actual.dtype == np.uint8 and actual.size != expected.size
    return is_raw or not {expected.dtype.kind, actual.dtype.kind} <= set("biuf")


def _read_findings(listed: Node, kinds: Iterable[str]) -> tuple[ExpectedFinding, ...]:
    def read(node: Node) -> ExpectedFinding:
        node.allow(["kind", "lines"], "an expected finding")
        lines = tuple(each.integer(least=1) for each in node.get("lines", []).one_or_more())
        return ExpectedFinding(node["kind"].choice(list(map(str, kinds))), lines)

    return tuple(map(read, listed.items()))


def _judge_buffer(expected: ExpectedBuffer, actual: Array) -> Expectation:
    name, wanted = expected.name, expected.contents.make()
    if _is_bytewise(wanted, actual):
        actual = actual.reshape(-1).view(np.uint8).view(wanted.dtype).reshape(wanted.shape)
    shape = max(actual.shape, wanted.shape, key=len)
    actual, wanted = actual.reshape(-1), wanted.reshape(-1)
    if actual.dtype.kind == "f":
        with np.errstate(over="ignore"):
            wanted = wanted.astype(actual.dtype)
    count, first = 0, list[int]()
    for start in range(0, actual.size, _CHUNK):
        part = slice(start, start + _CHUNK)
        wrong = np.flatnonzero(_differs(actual[part], wanted[part], expected.rtol, expected.atol))
        count += wrong.size
        first += (start + wrong[: MISMATCHES_SHOWN - len(first)]).tolist()
    limits = {"rtol": expected.rtol * (actual.dtype.kind == "f"), "atol": expected.atol}
    within = ", ".join(f"{key} {limit:g}" for key, limit in limits.items() if limit)
    if not count:
        how = f"within {within}" if within else "exactly"
        return Expectation(name, True, f"{name}: {actual.size:,} of {actual.size:,} match {how}")
    mismatches = tuple(
        name
        + "".join(f"[{each}]" for each in np.unravel_index(index, shape))
        + f" is {actual[index]!s}, expected {wanted[index]!s}"
        for index in first
    )
    beyond = f" by more than {within}" if within else ""
    return Expectation(
        name, False, f"{name}: {count:,} of {actual.size:,} differ{beyond}", mismatches
    )


def _differs(actual: Array, wanted: Array, rtol: float, atol: float) -> Array:
    if actual.dtype.names:  # Member by member, since padding holds anything.
        members = (_differs(actual[name], wanted[name], rtol, atol) for name in actual.dtype.names)
        columns = np.hstack([each.reshape(len(actual), -1) for each in members])
        return np.asarray(columns.any(axis=1))
    if actual.dtype.kind in "fc":
        wide = np.promote_types(actual.dtype, np.float64)
        with np.errstate(all="ignore"):
            close = np.isclose(actual.astype(wide), wanted.astype(wide), rtol, atol, equal_nan=True)
        return np.asarray(~close)
    differs: Array = actual != wanted
    if atol and actual.dtype.kind != "V":
        # In Python's integers, since a float would lose the low bits of a long.
        distance = abs(actual[differs].astype(object) - wanted[differs].astype(object))
        differs[differs.copy()] = ~(distance <= atol)
    return differs


def _judge_findings(expected: Expected, records: Sequence[LaunchRecord]) -> Expectation:
    was_checked = all(record.was_checked for record in records)
    findings = [each for record in records for each in record.findings]
    faults = list(_differences(expected.findings, findings, was_checked))
    listed = list(map(str, expected.findings))
    if expected.warnings is not None:
        warnings = [each for record in records for each in record.warnings]
        differences = _differences(expected.warnings, warnings, was_checked)
        faults += [f"the warning {each}" for each in differences]
        listed += [f"the warning {each}" for each in expected.warnings]
    if faults:
        what = "findings" if expected.warnings is None else "findings and warnings"
        return Expectation(None, False, f"the {what} are not the expected ones", tuple(faults))
    if not listed:
        return Expectation(
            None, True, "none, and no warnings" if was_checked else "none, but checks were off"
        )
    outcome = "found as expected" if was_checked else "not required, since checks were off"
    return Expectation(None, True, f"{outcome}: {', '.join(listed)}")


def _differences(
    expected: Sequence[ExpectedFinding], found: Sequence[Finding], was_checked: bool
) -> Iterator[str]:
    kinds = {each.kind for each in expected}
    for kind in dict.fromkeys(finding.kind for finding in found):
        if kind not in kinds:
            yield f"{kind} was found, but not expected"
    for each in expected if was_checked else ():
        lines = sorted({finding.line for finding in found if finding.kind == each.kind})
        if not lines:
            yield f"{each} was expected, but not found"
        elif each.lines and set(lines).isdisjoint(each.lines):
            yield f"{each} was expected, but it is on line {lines[0]}"


def _either(lines: Sequence[int]) -> str:
    *others, last = map(str, lines)
    return f"{', '.join(others)} or {last}" if others else last

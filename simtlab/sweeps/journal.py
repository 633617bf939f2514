"""The record of finished points, from which an interrupted sweep resumes.

It is JSON Lines: a header, and then one line for each point, appended as it finishes.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from simtlab.base.cache import cache_directory
from simtlab.base.errors import LaunchError
from simtlab.base.files import is_write_protected
from simtlab.sweeps.tasks import Measurement

FORMAT = 1
_KIND = "simtlab sweep journal"
_FIELDS = {
    "cycles": int,
    "counters": dict,
    "failure": str | None,
    "bound": str,
    "causes": dict,
    "caveats": list,
}
_OPTIONAL_FIELDS = {
    "occupancy": dict,
    "objection": str | None,
    "warnings": int,
    "silenced": int,
    "is_estimate": bool,
}


def default_journal(target: Path) -> Path | None:
    """One for each target, so that a wider grid builds on a narrower one."""
    if (folder := cache_directory()) is None:
        return None
    digest = hashlib.sha256(bytes(target.absolute())).hexdigest()[:16]
    return folder / f"sweep-{FORMAT}-{digest}.jsonl"


class Journal:
    """With no path, it records nothing."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self.measurements: dict[str, Measurement] = {}
        if path is not None:
            self._open(path)

    def record(self, key: str, measurement: Measurement) -> None:
        self._append(json.dumps({"key": key, **measurement}) + "\n")

    def _open(self, path: Path) -> None:
        try:
            if path.exists() and not path.is_file():
                raise LaunchError(f"{path}: a journal must be a regular file")
            content = path.read_bytes() if path.exists() else b""
        except OSError as error:
            raise LaunchError(f"{path}: cannot read the journal: {error.strerror}") from None
        if is_write_protected(path):
            raise LaunchError(f"{path}: the journal is write-protected; name another file")
        if not content:
            self._append(json.dumps({"kind": _KIND, "format": FORMAT}) + "\n")
            return
        header, *entries = map(_parse, content.splitlines())
        if header.get("kind") != _KIND:
            raise LaunchError(f"{path} is not a sweep's journal; name another file")
        if header.get("format") != FORMAT:
            raise LaunchError(
                f"{path}: this simtlab reads journals of format {FORMAT}, "
                f"not {header.get('format')}; name another file"
            )
        for entry in entries:
            # A damaged line, such as one that was cut short, only means running its point again.
            if isinstance(key := entry.pop("key", None), str) and _is_whole(entry):
                self.measurements[key] = entry
        self._append("" if content.endswith(b"\n") else "\n")

    def _append(self, text: str) -> None:
        if self._path is None:
            return
        try:
            with self._path.open("ab", buffering=0) as file:
                file.write(text.encode())
        except OSError as error:
            raise LaunchError(f"{self._path}: cannot write the journal: {error.strerror}") from None


def _parse(line: bytes) -> Measurement:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _is_whole(entry: Measurement) -> bool:
    if entry.keys() == {"error"}:
        return isinstance(entry["error"], str)
    kinds: dict[str, Any] = _FIELDS | _OPTIONAL_FIELDS
    return (
        _FIELDS.keys() <= entry.keys() <= kinds.keys()
        and all(isinstance(value, kinds[key]) for key, value in entry.items())
        and all(isinstance(n, int) for key in ("counters", "causes") for n in entry[key].values())
        and all(isinstance(caveat, str) for caveat in entry["caveats"])
    )

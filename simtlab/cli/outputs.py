"""What commands write for programs to read: JSON on standard output, and files."""

import json
import math
import os
from pathlib import Path

from simtlab.base.errors import LaunchError


def json_text(value: object) -> str:
    """Strict JSON, in which NaN and the infinities are text, as they are in launch files."""
    return json.dumps(_finite(value), indent=1, allow_nan=False) + "\n"


def _finite(value: object) -> object:
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def print_json(value: object) -> None:
    print(json_text(value), end="")


def require_writable(path: Path, flag: str) -> None:
    """Refuse, before any long work, a file that could not be written after it."""
    if path.is_dir():
        raise LaunchError(f"{flag} {path}: this is a folder; name a file")
    if path.exists() and not path.is_file():  # A device or a pipe
        return
    try:
        probe = Path(os.path.realpath(path)).with_name(f".simtlab-{os.urandom(8).hex()}.tmp")
        probe.touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        raise LaunchError(f"{flag} {path}: cannot write there: {error.strerror}") from None


def make_folder(folder: Path, flag: str) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LaunchError(f"{flag} {folder}: cannot make this folder: {error.strerror}") from None

"""What commands write for programs to read: JSON on standard output, and files."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager

from simtlab.base.errors import OutputError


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


@contextmanager
def naming(flag: str) -> Iterator[None]:
    """Say which option gave the file that is refused."""
    try:
        yield
    except OutputError as error:
        raise OutputError(f"{flag} {error}") from None

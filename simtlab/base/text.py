"""Text from files, and text for screens."""

import errno
import os
from pathlib import Path

_ENCODINGS = ("utf-8", "windows-1252", "latin-1")  # After a byte-order mark, in this order
# The examples and the profiles. They are UTF-8, so running one need not wait for bs4's import.
_OWN_FOLDERS = [(Path(__file__).parents[1] / name).resolve() for name in ("kernels", "simulator")]


def decode_text(data: bytes) -> str:
    """Decode UTF-8, UTF-16 with its mark or Windows-1252, and `normalise` the text."""
    from bs4.dammit import UnicodeDammit  # Slow to import, and not every command reads text

    text = data and UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup
    return normalise(text or "")


def normalise(text: str) -> str:
    """Drop a byte-order mark and a closing NUL or Ctrl-Z, and end every line with LF."""
    return text.lstrip("\ufeff").rstrip("\0\x1a").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str | os.PathLike[str], max_bytes: int) -> str:
    """The decoded file. Raises OSError, also for a file that is too large or has no end."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(max_bytes + 1)
    except ValueError:
        raise OSError(errno.EINVAL, "Not a valid file name") from None
    if len(data) > max_bytes:
        raise OSError(errno.EFBIG, f"Larger than the limit of {max_bytes >> 20} MiB")
    if any(map(Path(path).resolve().is_relative_to, _OWN_FOLDERS)):
        return normalise(data.decode(errors="replace"))
    return decode_text(data)


def printable(text: str) -> str:
    """Spell out control and invisible characters, such as `\\x1b`. Tabs and newlines stay."""
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() or character in "\t\n" else ascii(character)[1:-1]
        for character in text
    )

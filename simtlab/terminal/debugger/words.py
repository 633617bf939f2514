"""Taking a command's argument apart."""

import re
from collections.abc import Collection

from simtlab.base.errors import LaunchError
from simtlab.base.spelling import suggest
from simtlab.debugger.session import Session


def integer(text: str, least: int = 1) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text.strip()) or int(text) < least:
        raise LaunchError(f"expected a whole number from {least} up, not '{text}'")
    return int(text)


def choose(word: str, names: Collection[str], what: str) -> str:
    """The name that `word` is, or abbreviates."""
    matches = [name for name in names if word and name.startswith(word)]
    if word in names or len(matches) == 1:
        return word if word in names else matches[0]
    guess = " or ".join(matches) or suggest(word, names)
    hint = f"did you mean {guess}?" if guess else f"there are: {', '.join(names)}"
    raise LaunchError(f"there is no {what} '{word}'; {hint}")


def take_flag(argument: str, letters: Collection[str]) -> tuple[str, str]:
    """The letter of a leading `/x`, if there is one, and the rest."""
    match = re.match(r"/(\w*)", argument)
    if match and match[1] not in list(letters):
        known = " ".join(f"/{letter}" for letter in letters)
        raise LaunchError(f"there is no flag '{match[0]}', only {known}")
    return (match[1], argument[match.end() :].strip()) if match else ("", argument)


def take_condition(argument: str) -> tuple[str, str | None]:
    """What stands before `if`, and after it."""
    first, *condition = re.split(r"(?:^|\s+)if\b\s*", argument, maxsplit=1)
    return first, next(iter(condition), None)


def source_place(session: Session, text: str) -> tuple[str, int, str | None]:
    """The file and line of LINE, FILE:LINE, a function or nothing; and the function, if one."""
    here = session.location.span
    if not text:
        return here.file, here.line, None
    name, _, line = text.rpartition(":")
    if not line.isdecimal():
        return *session.places.start_of(text), text
    return session.places.file_named(name) if name else here.file, integer(line), None

"""Names and lists as people type them."""

import difflib
from collections.abc import Iterable


def suggest(name: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `name` most likely misspells, if any is close."""
    if len(name) > 100:
        return None
    by_lower_case = {each.lower(): each for each in sorted(candidates) if each != name}
    matches = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.66)
    return by_lower_case[matches[0]] if matches else None


def split_list(text: str) -> list[str]:
    """At each comma that is outside brackets, so that `min(lanes, 8)` is one value."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]

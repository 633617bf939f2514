"""Which macros differ between two runs, and which lines they reach."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from simtlab.traces.records import LaunchRecord

# For each macro whose expansion differs, the macro that was changed: itself, or one that it uses
Macros = Mapping[str, str]

_DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)((?:.*\\\n)*.*)", re.MULTILINE)
_OPTION = re.compile(r"-D (\w+)(.*)")
_COMMENT = re.compile(r"//.*|/\*.*?\*/")


def changed_macros(before: Sequence[LaunchRecord], after: Sequence[LaunchRecord]) -> Macros:
    old, new = _definitions(before), _definitions(after)
    names = sorted({*old, *new})
    users = defaultdict(list)
    for name in names:
        for word in _words(" ".join(old[name] | new[name])):
            users[word].append(name)
    reached = [name for name in names if old[name] != new[name]]
    origins = {name: name for name in reached}
    for name in reached:  # The list grows as it is walked.
        for user in users[name]:
            if user not in origins:
                origins[user] = origins[name]
                reached.append(user)
    return origins


def macros_in(line: str, macros: Macros) -> list[str]:
    """The changed macros that a line uses, directly or through others."""
    return list(dict.fromkeys(macros[word] for word in _words(line) if word in macros))


def is_definition(line: str) -> bool:
    return bool(_DEFINITION.match(line))


def _definitions(launches: Sequence[LaunchRecord]) -> defaultdict[str, set[str]]:
    """Every body that each macro is given, by an option or in a source."""
    texts = {source.text for launch in launches for source in launch.sources}
    found = [each for text in texts for each in _DEFINITION.findall(text)]
    found += _OPTION.findall("\n".join(word for launch in launches for word in launch.options))
    bodies = defaultdict(set)
    for name, body in found:
        bodies[name].add(" ".join(_COMMENT.sub("", body).split()))
    return bodies


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", _COMMENT.sub("", text))

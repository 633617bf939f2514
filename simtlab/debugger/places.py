"""Lines and functions of the source, as the user names them."""

from collections.abc import Collection, Mapping
from pathlib import Path

from simtlab.base.errors import LaunchError
from simtlab.base.spelling import suggest
from simtlab.simulator.stepping.lines import Line


class Places:
    def __init__(self, sources: Mapping[str, str], lines_with_code: Collection[Line]) -> None:
        self.sources = sources
        self._lines = sorted(lines_with_code, key=lambda line: (line.number, line.file))

    @property
    def functions(self) -> dict[str, tuple[str, int]]:
        """The first line that each runs."""
        return {each.frame.function: (each.file, each.number) for each in reversed(self._lines)}

    def start_of(self, function: str) -> tuple[str, int]:
        functions = self.functions
        # In C++, it may be named without its scope, and without a template's arguments.
        plain = {
            name.partition("<")[0].rpartition("::")[2]: place for name, place in functions.items()
        }
        if place := functions.get(function) or plain.get(function):
            return place
        guess = suggest(function, functions)
        hint = f"did you mean {guess}?" if guess else f"there are: {', '.join(functions)}"
        raise LaunchError(f"there is no function '{function}'; {hint}")

    def file_named(self, name: str) -> str:
        """`name` is a path to one of the program's files, or the last parts of one."""
        ending = Path(name).parts or (name,)
        for file in self.sources:
            if Path(file).parts[-len(ending) :] == ending or is_same_file(file, name):
                return file
        names = ", ".join(Path(file).name for file in self.sources)
        raise LaunchError(f"the program has no file {name}: {names}")

    def lines_of(self, file: str) -> list[int]:
        return list(dict.fromkeys(each.number for each in self._lines if each.file == file))

    def first_with_code(self, file: str, line: int) -> int:
        found = next((number for number in self.lines_of(file) if number >= line), None)
        if found is None:
            raise LaunchError(f"the kernel runs nothing from line {line} of {Path(file).name} on")
        return found


def is_same_file(one: str, other: str) -> bool:
    try:
        return one == other or Path(one).samefile(other)
    except (OSError, ValueError):
        return False

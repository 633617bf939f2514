"""The bundled examples: the launch files under kernels/, each known by its stem."""

from pathlib import Path

import simtlab.kernels
from simtlab.base.documents import read_toml
from simtlab.base.errors import LaunchError
from simtlab.base.spelling import suggest

FOLDER = Path(simtlab.kernels.__file__).parent


def example_paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.rglob("*.toml"))}


def describe_examples() -> list[dict[str, str]]:
    return [
        {
            "name": name,
            "folder": path.parent.relative_to(FOLDER).as_posix(),
            "about": read_toml(path).get("about", ""),
            "path": str(path),
        }
        for name, path in example_paths().items()
    ]


def find_example(name: str, what: str = "example") -> Path:
    paths = example_paths()
    if name not in paths:
        guess = suggest(name, paths)
        hint = f"did you mean '{guess}'?" if guess else "`simtlab examples` lists the examples"
        raise LaunchError(f"there is no {what} '{name}'; {hint}")
    return paths[name]

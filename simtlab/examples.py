"""The bundled examples: the launch files under kernels/, each known by its stem."""

import os
from pathlib import Path

import simtlab.kernels
from simtlab.base.documents import read_toml
from simtlab.base.errors import LaunchError
from simtlab.base.files import write_atomically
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


def copy_example(name: str, directory: Path) -> Path:
    """Copy a launch file and all that it needs, and return the copy's path.

    A file that is already there is left alone. If it differs, nothing is copied.
    """
    from simtlab.launches.file import files_of
    from simtlab.launches.reader import load_launch

    launch = find_example(name)
    originals = [Path(os.path.normpath(path)) for path in (launch, *files_of(load_launch(launch)))]
    root = os.path.commonpath([path.parent for path in originals])
    contents = {directory / path.relative_to(root): path.read_bytes() for path in originals}
    try:
        present = [path for path in contents if os.path.lexists(path)]
        for path in present:
            if not path.is_file() or path.read_bytes() != contents[path]:
                raise LaunchError(f"{path} already exists; move it, or copy to another folder")
        for path, content in contents.items():
            if path not in present:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, content)
    except OSError as error:
        raise LaunchError(f"{error.filename}: cannot write: {error.strerror}") from None
    return directory / launch.relative_to(root)

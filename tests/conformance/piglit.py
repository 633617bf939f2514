"""Runs piglit's OpenCL program tests through `simtlab exec` and piglit's own tester.

    python -m tests.conformance.piglit [--log FILE] [PATTERN ...]

The first run downloads Debian's package, with `apt-get download`, and keeps its OpenCL part in
simtlab's cache folder. Some of it is under the GPL, so none of it belongs in this repository.
The exit status is 1 if a file's result is not the one in piglit_known.toml.
"""

import argparse
import fnmatch
import os
import re
import shlex
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from simtlab.base.cache import cache_directory

FOLDERS = ("tests/cl/program/build", "tests/cl/program/execute", "generated_tests/cl")
PARTS = ("tests/cl/*", "generated_tests/cl/*", "bin/cl-*", "lib/libpiglitutil.so*", "lib/*_cl.so*")
SECONDS_PER_FILE = 600
MARK = "==== "
# One session serves every file, which saves starting simtlab for each.
HOST = f'for file; do echo "{MARK}$file"; timeout {SECONDS_PER_FILE} $TESTER "$file"; done'


class Verdict(NamedTuple):
    name: str
    result: str  # pass, fail, skip, or crash when the tester gave none
    log: str


def install():
    """The folder of the unpacked package. Raises if it cannot be had."""
    home = (cache_directory() or Path(tempfile.gettempdir())) / "piglit"
    if not home.exists():
        with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
            root = Path(scratch, "root")
            root.mkdir()
            # The tester is linked with libEGL, although these tests never use it.
            download = ["apt-get", "download", "-qq", "piglit", "libegl1", "libglvnd0"]
            subprocess.run(download, cwd=scratch, check=True, capture_output=True)
            for package in Path(scratch).glob("*.deb"):
                is_piglit = package.name.startswith("piglit")
                wanted = [f"*/piglit/{part}" for part in PARTS] if is_piglit else ["*.so*"]
                unpack = f'dpkg-deb --fsys-tarfile "$0" | tar -x --wildcards {shlex.join(wanted)}'
                subprocess.run(["sh", "-c", unpack, package], cwd=root, check=True)
            if not home.exists():  # Another process may have been quicker.
                root.rename(home)
    return next(home.glob("usr/lib/*/piglit"))


def list_files(piglit, patterns=("*",)):
    """Paths from the package's folder, of the files whose names match."""
    return [
        str(path.relative_to(piglit))
        for folder in FOLDERS
        for path in sorted((piglit / folder).rglob("*"))
        if path.suffix in (".cl", ".program_test")
        and any(fnmatch.fnmatch(path.name, pattern) for pattern in patterns)
    ]


def run(piglit, files, tester="bin/cl-program-tester", options=()):
    """Yields a Verdict as each file ends."""
    environment = {
        **os.environ,
        "LD_LIBRARY_PATH": f"{piglit / 'lib'}:{piglit.parent}",
        "TESTER": tester,
    }
    command = [sys.executable, "-m", "simtlab", "exec", *options, "--", "sh", "-c"]
    with subprocess.Popen(
        [*command, f"{HOST}; echo '{MARK}'", "sh", *files],
        cwd=piglit,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as session:
        name, log = None, ""
        for line in session.stdout:
            if not line.startswith(MARK):
                log += line
                continue
            if name:
                results = re.findall(r'^PIGLIT: \{"result": "(\w+)"', log, re.MULTILINE)
                yield Verdict(name, results[-1] if results else "crash", log)
            name, log = Path(line.removeprefix(MARK).strip()).name, ""
    if name != "":
        raise RuntimeError(f"the session ended early:\n{log}")


def known_results():
    """For each file that does not pass, its result and the cause."""
    groups = tomllib.loads(Path(__file__).with_name("piglit_known.toml").read_text())["known"]
    return {name: (group["result"], group["cause"]) for group in groups for name in group["files"]}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("patterns", nargs="*", default=["*"], help="such as 'builtin-float-*'")
    parser.add_argument("--log", default=os.devnull, help="keep all output, findings included")
    parser.add_argument("--options", default="", help="for simtlab exec, as --options=--no-check")
    arguments = parser.parse_args()
    piglit, known = install(), known_results()
    files = list_files(piglit, arguments.patterns)
    totals, surprises = Counter(), 0
    with Path(arguments.log).open("w") as log:
        for name, result, text in run(piglit, files, options=shlex.split(arguments.options)):
            print(f"{MARK}{name}\n{text}", file=log, flush=True)
            expected, cause = known.get(name, ("pass", ""))
            totals[result] += 1
            surprises += result != expected
            if result != expected or cause:
                remark = cause if result == expected else f"UNEXPECTED, as it should {expected}"
                print(f"{result:5} {name}: {remark}", flush=True)
    print(f"{len(files)} files: " + ", ".join(f"{n} {result}" for result, n in totals.items()))
    return int(surprises > 0)


if __name__ == "__main__":
    sys.exit(main())

"""Compiles other projects' kernels: every file that clang accepts without `-D` has to compile.

    cd /tmp && apt-get download darktable && pip download --no-deps --only-binary :all: silx pyFAI
    python -m tests.conformance.corpora /tmp/darktable_*.deb /tmp/silx-*.whl /tmp/pyfai-*.whl

A corpus is a Debian package, a wheel or a folder. The exit status is 1 if any such file fails.
"""

import argparse
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import simtlab
from simtlab.base.text import read_text
from simtlab.frontend.opencl.pipeline import compile_source
from simtlab.ir.target import Target

CLANG = ["clang", "-x", "cl", "-cl-std=CL1.2", "-Xclang", "-finclude-default-header"]
MAX_BYTES = 16 << 20


def unpack(corpus, folder):
    if corpus.is_dir():
        return corpus
    if corpus.suffix == ".deb":
        subprocess.run(["dpkg-deb", "--extract", corpus, folder], check=True)
    else:
        with zipfile.ZipFile(corpus) as wheel:
            wheel.extractall(folder)
    return folder


def clang_accepts(path):
    return subprocess.run([*CLANG, "-fsyntax-only", path], capture_output=True).returncode == 0


def survey(name, folder):
    """Print the corpus's counts, and return how many files failed."""
    files = sorted(folder.rglob("*.cl"))
    accepted = [path for path in files if clang_accepts(path)]
    compiled = kernels = 0
    for path in accepted:
        try:
            module = compile_source(read_text(path, MAX_BYTES), str(path), "", Target())
            kernels += len(list(module.kernels.values()))
            compiled += 1
        except simtlab.Error as error:
            print(error)
    print(
        f"{name}: {len(files)} files, clang accepts {len(accepted)}, "
        f"{compiled} of those compile, to {kernels} kernels",
        flush=True,
    )
    return len(accepted) - compiled


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpora", nargs="+", type=Path)
    failures = 0
    for corpus in parser.parse_args().corpora:
        with tempfile.TemporaryDirectory() as folder:
            failures += survey(corpus.name, unpack(corpus, Path(folder)))
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())

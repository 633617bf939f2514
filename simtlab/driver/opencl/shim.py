"""Building the shim, and the environment in which a host finds it and no other platform."""

import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from simtlab.base.cache import cached_file
from simtlab.base.errors import Error
from simtlab.base.files import write_output

_SOURCE = Path(__file__).with_name("shim.c")
# The library stays loaded, as threads may still be inside it when the loader lets go.
_FLAGS = ("-shared", "-fPIC", "-O1", "-pthread", "-Wl,-z,nodelete")


def host_environment(scratch: Path) -> dict[str, str | None]:
    """`scratch` is an empty folder that lasts as long as the host."""
    (scratch / "simtlab.icd").write_bytes(bytes(_library(scratch)) + b"\n")
    return {
        "OCL_ICD_VENDORS": f"{scratch}/",
        "OCL_ICD_FILENAMES": None,
        # Intel's SYCL runtime hides devices that it does not know, and prefers its own back ends.
        "SYCL_DEVICE_ALLOWLIST": "BackendName:opencl",
        "ONEAPI_DEVICE_SELECTOR": None,
    }


def _library(scratch: Path) -> Path:
    text = _SOURCE.read_text() + (_SOURCE.parent.parent / "channel.c").read_text()
    identity = f"{text} {_FLAGS} {platform.machine()} {platform.libc_ver()}"
    name = f"shim_{hashlib.sha256(identity.encode()).hexdigest()[:24]}.so"
    if path := cached_file(name, _compile):
        return path
    write_output(scratch / name, _compile())
    return scratch / name


def _compile() -> bytes:
    candidates = [shlex.split(os.environ.get("CC", "")), ["cc"], ["gcc"], ["clang"]]
    compiler = next((each for each in candidates if each and shutil.which(each[0])), None)
    advice = "install gcc and the C library's headers (on Debian: apt install gcc libc6-dev)"
    if compiler is None:
        raise Error(f"`simtlab exec` needs a C compiler the first time that it runs; {advice}")
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "shim.so")
        command = [*compiler, *_FLAGS, str(_SOURCE), "-o", str(output)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode or not output.exists():
            raise Error(f"{compiler[0]} cannot build {_SOURCE}; {advice}\n{done.stderr}".rstrip())
        return output.read_bytes()

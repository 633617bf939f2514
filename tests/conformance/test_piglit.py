"""A sample of piglit's tests. `python -m tests.conformance.piglit` runs all of its programs."""

import subprocess
from pathlib import Path

import pytest

from tests.conformance import piglit
from tests.support.hosts import require_opencl
from tests.support.outside import require

EVERY = 16
# Tests of the host API that do not pass
DEPARTURES = {
    "cl-api-create-program-with-binary": "makes a kernel without building the program",
    "cl-api-get-command-queue-info": "expects a host's queue to have a CL_QUEUE_SIZE",
    "cl-api-get-device-info": "knows no version 3.0",
    "cl-api-get-extension-function-address-for-platform": "passes NULL, which the loader replaces",
    "cl-api-get-kernel-arg-info": "expects no answer without -cl-kernel-arg-info",
    "cl-custom-use-sub-buffer-in-kernel": "ignores CL_DEVICE_MEM_BASE_ADDR_ALIGN",
}


@pytest.fixture(scope="module")
def package():
    require_opencl()
    try:
        return piglit.install()
    except (OSError, subprocess.CalledProcessError) as error:
        require(False, f"Debian's piglit package ({error})")


def test_a_sample_of_the_programs(package):
    files, known = piglit.list_files(package)[::EVERY], piglit.known_results()
    verdicts = list(piglit.run(package, files))
    assert len(verdicts) == len(files) > 30
    for name, result, log in verdicts:
        assert result == known.get(name, ["pass"])[0], f"{name}\n{log}"


def test_the_host_api(package):
    programs = [*package.glob("bin/cl-api-*"), *package.glob("bin/cl-custom-*")]
    verdicts = list(piglit.run(package, sorted(programs), tester=""))
    assert len(verdicts) == len(programs) > 40
    assert {name for name, result, _ in verdicts if result != "pass"} == DEPARTURES.keys()


def test_the_opencl_c_2_programs_when_built_as_such(package, tmp_path):
    """The tester skips them, since only a device with pipes may claim OpenCL C 2.0."""
    for name in piglit.list_files(package, ["*16-generic.cl"]):
        text = (
            (package / name)
            .read_text()
            .replace("clc_version_min: 20", "build_options: -cl-std=CL2.0")
        )
        (tmp_path / Path(name).name).write_text(text)
    verdicts = list(piglit.run(package, sorted(tmp_path.iterdir())))
    assert [each.result for each in verdicts] == ["pass"] * 3, verdicts

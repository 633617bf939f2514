from pathlib import Path

import pytest

import simtlab
from simtlab.driver.opencl.shim import host_environment
from tests.support.outside import program_path


@pytest.fixture
def library(tmp_path, monkeypatch):
    """Gives the path of the library that a host would load."""
    monkeypatch.setenv("SIMTLAB_CACHE_DIR", str(tmp_path / "cache"))

    def find():
        vendors = Path(host_environment(tmp_path)["OCL_ICD_VENDORS"])
        return Path((vendors / "simtlab.icd").read_text().strip())

    return find


def test_without_a_compiler_it_says_what_to_install(library, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CC", raising=False)
    with pytest.raises(simtlab.Error, match="apt install gcc"):
        library()


def test_the_cache_spares_the_compiler_unless_it_is_damaged(library, monkeypatch):
    program_path("cc")
    path = library()
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert library() == path
    path.write_bytes(b"")
    assert library().read_bytes().startswith(b"\x7fELF")

"""A host that does as SYCL's runtime does: SPIR-V, and pointers inside a struct."""

import re

import simtlab
from tests.support.hosts import HOSTS, build_c_host, run_exec
from tests.support.spirv import write_module


def test_unified_shared_memory_and_its_captures(tmp_path):
    module = write_module(tmp_path, (HOSTS / "unified.cl").read_text())
    saved = tmp_path / "saved"
    done = run_exec("--capture", saved, "--", build_c_host("unified", tmp_path), module)
    assert (done.stdout, done.returncode) == ("", 1), done.stderr
    assert re.findall(r"kernel\.cl:(\d+):\d+: (\S+):", done.stderr)[:1] == [("6", "out-of-bounds")]
    said = " ".join(done.stderr.split())
    assert "past the end of shared allocation #2" in said
    assert "are bytes 20 to 35 of the 32 in device allocation #1" in said
    assert "host allocation #3 has been freed already" in said
    assert re.search(r"note: host allocation #3 is freed here \d+ \| OK\(clMemBlocking", said)
    assert "3 launches on vortex, 2 findings" in said

    first, overrun, freed = (
        simtlab.load_launch(path).run() for path in sorted(saved.glob("*/*.json"))
    )
    assert first.passed
    assert first.buffers["shared_allocation_2"].view("i4").tolist() == [10, 11, 12, 13]
    assert [(each.kind, each.line) for each in overrun.findings] == [("out-of-bounds", 6)]
    assert [(each.kind, each.line) for each in freed.findings] == [("out-of-bounds", 5)]

"""Whole programs, against their output and compute-sanitizer's verdicts on a real GPU."""

import statistics

import pytest

from tests.cuda.comparison import missed, run_twin
from tests.support.cuda import FOLDER, MEASURED, require_cuda, run_file
from tests.support.outside import shared_path

require_cuda()


@pytest.mark.parametrize("name", MEASURED["cycles"])
def test_a_course_program_agrees_with_the_gpu(name, tmp_path):
    run = run_file(FOLDER / "course" / f"{name}.cu", tmp_path, "--timing")
    assert (run.status, run.out) == (0, MEASURED["outputs"][name]), run.err
    launches = zip(run.outcomes, MEASURED["cycles"][name], strict=True)
    assert statistics.mean(abs(ours.timing.cycles / real - 1) for ours, real in launches) < 0.5


@pytest.mark.parametrize("name", ["language", "numbers", "runtime", "warps"])
def test_a_probe_agrees_with_the_gpu(name, tmp_path):
    run = run_file(FOLDER / "probes" / f"{name}.cu", tmp_path)
    assert run.out.splitlines() == MEASURED["outputs"][name].splitlines(), run.err
    assert run.status == 0, run.err


# One of each kind of fault. `python -m tests.cuda.comparison` runs them all.
@pytest.mark.parametrize(
    "name", ["vector_sum 3", "sparse_product 2", "histogram 2", "reduction 1", "reduction 2"]
)
def test_a_twins_bug_is_found(name, tmp_path):
    run = run_twin(name, tmp_path)
    assert MEASURED["sanitizer"][name]
    assert not missed(name, run.kinds), run.err
    assert run.status == 1


def test_a_dead_read_is_found_on_its_line(tmp_path):
    source = shared_path("programs/cuda_dead_read.cu")
    (guilty,) = [n for n, line in enumerate(source.read_text().splitlines(), 1) if "guilty" in line]
    run = run_file(source, tmp_path)
    assert (run.out, run.findings) == ("c[0] = 32\n", {("out-of-bounds", guilty)})

"""The real kernels that the project starts from run unmodified, match numpy and are clean."""

import numpy as np
import pytest

from tests.support import workloads

SEEDS = {
    "eltwise": lambda: workloads.eltwise(12, 300),
    "eltwise accumulating": lambda: workloads.eltwise(8, 1028, loop=1),
    "integral int": lambda: workloads.integral(264, 272),
    "integral float": lambda: workloads.integral(272, 264, np.float32),
    "sad": lambda: workloads.sad(2, 2),
    "correlate full batches": lambda: workloads.correlate(70, 6, 20, 3, 4, 4, 1, 2),
    "correlate short batches": lambda: workloads.correlate(64, 4, 200, 1, 4, 4, 1, 2),
    "correlate row tails": lambda: workloads.correlate(20, 6, 13, 3, 3, 2, 2, 1),
}


@pytest.mark.parametrize("name", SEEDS)
def test_seed_matches_numpy_without_findings(name):
    seed = SEEDS[name]()
    results = seed.run(seed.compile())
    seed.verify()
    for result in results:
        assert result.findings == []
        assert result.machine == ("myriad" if "correlate" in name else "vortex")
        assert result.cycles > 0


@pytest.mark.parametrize("machine", ["hopper", "myriad"])
@pytest.mark.parametrize("name", ["eltwise", "integral int", "sad"])
def test_seed_on_other_machines(name, machine):
    seed = SEEDS[name]()
    results = seed.run(seed.compile(machine))
    seed.verify()
    assert [finding for result in results for finding in result.findings] == []


@pytest.mark.parametrize("name", SEEDS)
def test_seed_with_nobody_watching(name):
    seed = SEEDS[name]()
    results = seed.run(seed.compile(), check=False, timing=False)
    seed.verify()
    assert {result.cycles for result in results} == {None}

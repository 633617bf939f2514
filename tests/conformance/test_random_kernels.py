"""A handful of the random kernels. `python -m tests.conformance.random_kernels` runs any number."""

import pytest

from tests.conformance.random_kernels import pocl
from tests.conformance.random_kernels.comparison import disagreements
from tests.conformance.random_kernels.kernels import generate
from tests.support.outside import require

SEEDS = range(8)


@pytest.fixture(scope="module")
def expected():
    require(pocl.devices(), "PoCL")
    return pocl.reference_results([generate(seed) for seed in SEEDS])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_kernel_agrees_with_pocl_and_has_no_findings(seed, expected):
    assert disagreements(generate(seed), expected[seed]) == []


def test_one_wrong_bit_is_noticed(expected):
    out, totals = expected[0]
    assert len(disagreements(generate(0), [out, totals ^ 1])) == 3

"""Every example runs, and its expected files are what numpy computes."""

import numpy as np
import pytest

import simtlab
from simtlab.cli.examples import copy_example
from tests.kernels.references import EXAMPLES, expected_arrays

# The ends of the ranges that the launch files' comments allow, and some awkward values
OTHER_PARAMETERS = {
    "add_strided": [{"GROUP_X": 2}, {"GROUP_X": 128}],
    "transpose_padded": [{"TILE": 8}, {"TILE": 64, "ROWS": 5}],
    "branch_by_warp": [{"GROUP": 2}, {"GROUP": 1024}],
    "reduce_interleaved": [{"GROUP": 1024}],
    "reduce_strided": [{"GROUP": 2}],
    "reduce_sequential": [{"GROUP": 1}, {"GROUP": 1024}],
    "scan_blocked": [{"BLOCK": 1}, {"BLOCK": 1024}],
    "matmul_tiled": [{"TILE": 4}, {"TILE": 32}],
    "occupancy_high": [{"GROUP": 1024}],
    "dma_double_buffer": [{"GROUPS": 1}, {"GROUPS": 64}],
    "weighted_sum": [{"GROUPS": 1, "GROUP": 1}, {"GROUPS": 9, "GROUP": 333}],
    "integral_image": [{"GROUP": 1}, {"GROUP": 37}, {"GROUP": 256}],
    "block_matching": [{"GROUP": 7}, {"GROUP": 300}],
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_expected_files_are_current(name):
    for file, key, values in expected_arrays(name):
        with np.load(file) as stored:
            assert (stored[key].dtype, stored[key].shape) == (values.dtype, values.shape)
            # Another computer's linear algebra may add in another order, and round the other way.
            last_bit = np.finfo(values.dtype).eps if values.dtype.kind == "f" else 0
            np.testing.assert_allclose(stored[key], values, rtol=last_bit)


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_copy_of_the_example_is_right_and_clean(name, tmp_path):
    result = simtlab.load_launch(copy_example(name, tmp_path)).run()
    assert result.passed
    assert any(expectation.buffer for expectation in result.expectations)
    assert bool(result.findings) == (name == "race_hidden")


@pytest.mark.parametrize("name", OTHER_PARAMETERS)
def test_parameters_do_not_change_the_results(name):
    for parameters in OTHER_PARAMETERS[name]:
        assert simtlab.load_launch(name, parameters=parameters).run(timing=False).passed

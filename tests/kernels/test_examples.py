"""Every example runs, and its expected files are what numpy computes."""

import numpy as np
import pytest

import simtlab
from tests.kernels.references import EXAMPLES, expected_arrays


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_expected_files_are_current(name):
    for file, key, values in expected_arrays(name):
        with np.load(file) as stored:
            np.testing.assert_array_equal(stored[key], values, strict=True)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_example_is_right_and_clean(name):
    result = simtlab.load_launch(name).run()
    assert result.passed and result.expectations and not result.findings

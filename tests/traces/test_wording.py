from itertools import combinations

import numpy as np
import pytest

from simtlab.simulator.timing.records import Cause
from simtlab.traces.lines import lines_to_show
from simtlab.traces.wording import colour, short_names

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB
VISION = {
    "usual": np.eye(3),
    "protan": [[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.0520]],
    "deutan": [[0.3673, 0.8606, -0.2280], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]],
    "tritan": [[1.2555, -0.0767, -0.1788], [-0.0784, 0.9308, 0.1476], [0.0047, 0.6914, 0.3039]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def cielab(code, vision):
    rgb = np.array(list(bytes.fromhex(code[1:]))) / 255
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    x, y, z = np.cbrt(TO_XYZ @ np.clip(vision @ linear, 0, 1) / TO_XYZ.sum(axis=1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISION)
def test_every_two_causes_look_different(vision):
    seen = {cause.name: cielab(colour(cause.name.lower()), VISION[vision]) for cause in Cause}
    for one, other in combinations(seen, 2):
        assert np.linalg.norm(seen[one] - seen[other]) > 15, (one, other)


def test_files_keep_their_folders_only_where_needed():
    names = short_names(["a/k.cl", "a/util.h", "b/util.h"])
    assert names == {"a/k.cl": "k.cl", "a/util.h": "a/util.h", "b/util.h": "b/util.h"}


def test_only_long_gaps_are_folded():
    assert lines_to_show([3, 8, 40], 40, context=1) == [*range(1, 10), 39, 40]
    assert lines_to_show([20, 22], 40, context=0) == [20, 21, 22]

import zlib

import numpy as np
import pytest

import simtlab
from tests.support.launch_files import write_launch

# The first outputs of SplitMix64 from the seed 1234567, as its reference code gives them
REFERENCE = [6457827717110365317, 3203168211198807973, 9817491932198370423, 4593380528125082431]


def contents(folder, **keys):
    path = write_launch(folder, "kernel void copy(global void *a) {}", args=[{"name": "a", **keys}])
    return simtlab.load_launch(path).inputs()["a"]


def plain_splitmix64(state, count):
    for _ in range(count):
        state = z = (state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        yield z ^ z >> 31


def test_random_is_splitmix64(tmp_path):
    keys = {"dtype": "uint64", "count": 4, "fill": "random", "seed": 1234567, "high": 2**64}
    assert contents(tmp_path, **keys).tolist() == REFERENCE


def test_random_values_follow_the_documented_formulas(tmp_path):
    count = 70_000  # More than is made at once
    bits = list(plain_splitmix64(zlib.crc32(b"a"), count))
    whole = contents(tmp_path, dtype="int8", count=count, fill="random", low=-128, high=128)
    assert whole.tolist() == [-128 + x % 256 for x in bits]
    floats = contents(tmp_path, dtype="float32", count=count, fill="random", low=-2, high=0.5)
    assert np.array_equal(floats, np.float32([-2 + 2.5 * ((x >> 11) / 2**53) for x in bits]))
    assert contents(tmp_path, dtype="int", count=3, fill="random").tolist() == [
        x % 100 for x in bits[:3]
    ]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"dtype": "uint8", "count": 258, "fill": "iota"}, np.uint8([*range(256), 0, 1])),
        ({"dtype": "half", "shape": [2, 2], "fill": 0.1}, np.full((2, 2), 0.1, np.float16)),
        ({"dtype": "float", "count": "12 / 4", "fill": "-inf"}, np.full(3, -np.inf, np.float32)),
        ({"dtype": "int64", "data": [[2**63 - 1], [-3.0]]}, np.int64([[2**63 - 1], [-3]])),
        ({"dtype": "double", "data": ["nan", "1 / 8"]}, np.array([np.nan, 0.125])),
    ],
)
def test_fills_and_lists(tmp_path, keys, expected):
    np.testing.assert_array_equal(contents(tmp_path, **keys), expected, strict=True)


def test_files_become_plain_little_endian_arrays(tmp_path):
    values = np.arange(6, dtype=np.int16).reshape(2, 3)
    np.save(tmp_path / "odd.npy", np.asfortranarray(values.astype(">i2")))
    np.savez_compressed(tmp_path / "both.npz", a=values, b=-values)
    values.tofile(tmp_path / "raw.bin")
    assert contents(tmp_path, file="odd.npy").tobytes() == values.tobytes()
    assert np.array_equal(contents(tmp_path, file="both.npz"), values)
    assert np.array_equal(contents(tmp_path, file="both.npz", key="b"), -values)
    assert np.array_equal(contents(tmp_path, file="raw.bin", dtype="short", shape=[2, 3]), values)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"file": "objects.npy"}, "holds values of type object"),
        ({"file": "short.npy"}, "cut short"),
        ({"file": "claims.npy"}, "cut short"),
        ({"file": "text.npy"}, "not an .npy file"),
        ({"file": "text.npz"}, "not an .npz file"),
        ({"file": "text.csv"}, "convert it with numpy.save"),
        ({"file": "text.bin", "dtype": "int32"}, "5 bytes are not a whole number of int32"),
        ({"file": "good.npy", "dtype": "float32"}, "holds float64, but the dtype says float32"),
        ({"file": "good.npy", "count": 9}, "has 8 values of float64, but its count says 9"),
        ({"file": "two.npz"}, "say with 'key' which array to take: x, y"),
        ({"file": "absent.npy"}, "there is no file"),
    ],
)
def test_bad_files_are_refused(tmp_path, keys, message):
    np.save(tmp_path / "objects.npy", np.array([{}, 1], object))
    np.save(tmp_path / "good.npy", np.zeros(8))
    np.savez(tmp_path / "two.npz", x=[1], y=[2])
    (tmp_path / "short.npy").write_bytes((tmp_path / "good.npy").read_bytes()[:-1])
    with (tmp_path / "claims.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (1 << 50,)}
        np.lib.format.write_array_header_1_0(file, header)
    for suffix in ("npy", "npz", "csv", "bin"):
        (tmp_path / f"text.{suffix}").write_text("1,2,3")
    with pytest.raises(simtlab.LaunchError, match=rf"k\.json: args\[a\].*{message}"):
        contents(tmp_path, **keys)

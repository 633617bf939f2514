from pathlib import Path

import pytest

from simtlab.driver.opencl.builds import Binary, BinaryType, Builder, Unit, decode_binary
from simtlab.ir.target import Target

FORMAT_1 = Path(__file__).with_name("format_1.binary").read_bytes()
INCLUDING = Unit("#include <name.h>\nkernel void NAME() {}", "-I headers")


def kernels(builder, units, folder):
    return list(builder.build(units, str(folder), link=True).module.kernels)


def test_a_binary_of_format_1_builds(tmp_path):
    assert kernels(Builder(Target()), decode_binary(FORMAT_1).units, tmp_path) == ["first"]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        FORMAT_1[:-9],
        FORMAT_1.replace(b"program 1", b"program 2"),
        FORMAT_1.replace(b"EXECUTABLE", b"NONE"),
        FORMAT_1.replace(b'"-I headers"', b"7"),
        FORMAT_1.partition(b"{")[0] + b"[" * 100_000,
    ],
    ids=range(6),
)
def test_a_damaged_binary_is_refused(content):
    assert decode_binary(content) is None


def test_the_same_source_is_built_once(tmp_path):
    builder, units = Builder(Target()), [Unit("kernel void k() {}", "")]
    first, second = (builder.build(units, str(tmp_path), link=True) for _ in range(2))
    assert first.module is second.module


def test_source_follows_its_headers_and_a_binary_keeps_them(tmp_path):
    builder, header = Builder(Target()), tmp_path / "headers/name.h"
    header.parent.mkdir()
    header.write_text("#define NAME first")
    built = builder.build([INCLUDING], str(tmp_path), link=True)
    binary = Binary(BinaryType.EXECUTABLE, built.units).encode()
    header.write_text("#define NAME second")
    assert kernels(builder, [INCLUDING], tmp_path) == ["second"]
    header.unlink()
    assert kernels(Builder(Target()), decode_binary(binary).units, tmp_path) == ["first"]

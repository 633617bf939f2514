"""A module that is damaged, or asks for too much, is refused with its place and the cause."""

import struct

import pytest

import simtlab
from simtlab.frontend import spirv
from simtlab.frontend.spirv import binary
from simtlab.ir.target import Target
from tests.frontend.spirv import fuzz
from tests.support.spirv import assemble, kernel_text

COPY = "%result = OpCopyObject %int %x"


def refusal(data, options="", address_bits=64):
    with pytest.raises(simtlab.CompileError) as caught:
        list(spirv.compile_module(data, "k.spv", options, Target(address_bits)).kernels.values())
    assert caught.value.file == "k.spv"
    return caught.value


def nested(first, line):
    return "\n".join([first, *(line.format(n + 1, n) for n in range(70))])


@pytest.mark.parametrize(
    ("parts", "guilty", "message"),
    [
        ({"capabilities": "OpCapability Pipes"}, "Pipes", "the capability Pipes is not supported"),
        (
            {"decorations": 'OpEntryPoint GLCompute %k "s"'},
            "GLCompute",
            "a shader is not supported",
        ),
        ({"declarations": "%odd = OpTypeInt 24 0"}, "%odd", "a 24-bit integer is not supported"),
        ({"code": "%result = OpDPdx %int %x"}, "OpDPdx", "OpDPdx is not supported"),
        ({"code": "%result = OpIAdd %int %x %float"}, "OpIAdd", "is not a value"),
        ({"code": "%result = OpIAdd %int %x %i"}, "OpIAdd", "cannot turn (i32, i64) into i32"),
        ({"code": "%result = OpLoad %int %x"}, "%result =", "where a pointer is needed"),
        (
            {"code": f"%v = OpFunctionCall %void %k %xs %ys %outs\n{COPY}"},
            "OpFunctionCall",
            "recursive",
        ),
        (
            {"declarations": nested("%s0 = OpTypeStruct %int", "%s{} = OpTypeStruct %s{}")},
            "%s64 =",
            "nesting more than 64 deep",
        ),
        (
            {"declarations": nested("%s0 = OpTypeStruct %int", "%s{0} = OpTypeStruct %s{1} %s{1}")},
            "%s29 =",
            "a type of more than",
        ),
    ],
)
def test_the_error_names_the_instruction(parts, guilty, message):
    text = kernel_text(**{"code": COPY} | parts)
    error = refusal(assemble(text))
    assert message in error.message
    assert guilty in [line for line in text.split("\n") if line.strip()][error.line - 1]


def test_every_truncation_is_refused():
    data = assemble(kernel_text(COPY))
    for length in range(len(data)):
        assert refusal(data[:length]).message


def test_files_that_are_no_module():
    data = assemble(kernel_text(COPY))
    assert "spirv-as" in refusal(kernel_text(COPY).encode()).message
    assert "SPIR-V 2.0" in refusal(data[:4] + struct.pack("<I", 2 << 16) + data[8:]).message
    assert "limit of 64 MiB" in refusal(data.ljust(binary.MAX_MODULE_BYTES + 4)).message


def test_settings_that_do_not_fit():
    data = assemble(kernel_text(COPY))
    assert "--set address_bits=64" in refusal(data, address_bits=32).message
    assert "bytes in hex" in refusal(data, "-spec-constant=1:xyz").message


def test_either_byte_order_is_read():
    data = assemble(kernel_text(COPY))
    swapped = b"".join(data[at : at + 4][::-1] for at in range(0, len(data), 4))
    assert binary.decode(swapped, "k.spv") == binary.decode(data, "k.spv")


def test_damaged_modules_load_or_are_refused():
    modules = fuzz.samples()
    assert all(fuzz.load(each, optimise=True) for each in modules)
    loaded = [fuzz.load(fuzz.damage(modules[n % 3], n), optimise=n % 4 > 0) for n in range(200)]
    assert 20 < sum(loaded) < 180

"""The host's C library is the reference for scalars."""

import ctypes
import itertools
import math

import numpy as np
import pytest

from simtlab.ir import types
from simtlab.simulator.printf import Pointer, format_call
from simtlab.simulator.run import Switches, simulate
from tests.support.builtins import run
from tests.support.ir import launch_of

FLAGS = ["", "-", "+", " ", "#", "0", "-0", "+0#", "+ "]
SIZES = ["", "9", ".0", ".3", "12.5", "."]


def in_c(conversion, value):
    buffer = ctypes.create_string_buffer(500)
    ctypes.CDLL(None).snprintf(buffer, len(buffer), conversion.encode(), value)
    return buffer.value.decode()


def format_one(conversion, ctype, *components):
    element = getattr(ctype, "element", ctype)
    return format_call(conversion.encode(), [ctype], [np.array(components, element.dtype)]).decode()


@pytest.mark.parametrize("letter", "diouxX")
@pytest.mark.parametrize("length", ["", "hh", "h", "l"])
def test_integers(letter, length):
    ctype, c_type = (types.LONG, ctypes.c_long) if length == "l" else (types.INT, ctypes.c_int)
    for flags, size, number in itertools.product(FLAGS, SIZES, [0, 8, -1, 70000, -(2**31)]):
        conversion = f"%{flags}{size}{length}{letter}"
        assert format_one(conversion, ctype, number) == in_c(conversion, c_type(number)), conversion


@pytest.mark.parametrize("letter", "fFeEgGaA")
def test_floats(letter):
    numbers = [0.0, -0.0, 1.5, 2.5, -0.1, 1.999999, 1e-7, 123456789.0, 5e-324, -math.inf, math.nan]
    for flags, size, number in itertools.product(FLAGS, [*SIZES, ".15"], numbers):
        conversion = f"%{flags}{size}{letter}"
        expected = in_c(conversion, ctypes.c_double(number))
        assert format_one(conversion, types.DOUBLE, number) == expected, (conversion, number)


def test_vectors_are_parted_by_commas():
    """The examples of section 6.12.13."""
    float4, uchar4 = types.VectorType(types.FLOAT, 4), types.VectorType(types.UCHAR, 4)
    assert format_one("f4 = %2.2v4hlf", float4, 1, 2, 3, 4) == "f4 = 1.00,2.00,3.00,4.00"
    assert format_one("%#v4hhx", uchar4, 0xFA, 0xFB, 0xFC, 0xFD) == "0xfa,0xfb,0xfc,0xfd"
    assert format_one("%v2ld", types.VectorType(types.LONG, 2), -(2**40), 1) == f"{-(2**40)},1"


def test_text_characters_and_pointers():
    text = types.PointerType(types.CHAR, types.AddressSpace.CONSTANT, 64)
    long, short = Pointer(0x100, lambda: b"abcdef"), Pointer(0x200, lambda: b"xy")
    values = [long, short, np.array([65], np.int32), long]
    result = format_call(b"%.3s|%-4s|%3c|%p|100%%", [text, text, types.INT, text], values)
    assert result == b"abc|xy  |  A|0x100|100%"


@pytest.mark.parametrize("conversion", ["%f", "%s", "%v4d", "%q", "%", "%*d", "%999999999d"])
def test_a_conversion_that_does_not_fit_is_shown_as_written(conversion):
    assert format_one(conversion, types.INT, 1) == conversion


def test_missing_and_surplus_arguments():
    assert format_one("%d %d", types.INT, 1) == "1 %d"
    assert format_one("none", types.INT, 1) == "none"


def test_from_a_kernel():
    source = r"""kernel void test() {
        int i = get_global_id(0);
        printf("%s %d %.1f %v2hd %c\n", "item", (char)-i, 0.5f * i, (short2)(i, -3), 'a' + i);
    }"""
    assert run(source, [], (2,), (2,)).output == "item 0 0.0 0,-3 a\nitem -1 0.5 1,-3 b\n"


def printed(body):
    source = f"kernel void k() {{ {body} }}"
    return simulate(launch_of(source, 1, 1), Switches(None, timing=False)).output


def test_bytes_are_exact():
    body = r'printf("\xff%c%4s|%.1s|é%c", 0xe9, "\xc3\xa9", "\xc3\xa9", 0);'
    assert printed(body) == b"\xff\xe9  \xc3\xa9|\xc3|\xc3\xa9\0"


def test_a_string_has_an_address():
    first, second = printed('constant char *s = "abc"; printf("%p %p", s, s + 2);').split()
    assert int(second, 16) - int(first, 16) == 2


def test_long_output_is_streamed_whole():
    pieces = []
    launch = launch_of('kernel void k() { printf("%9000d", (int)get_global_id(0)); }', 600, 1)
    outcome = simulate(launch, Switches(None, timing=False, print_to=pieces.append))
    assert pieces == [b"%9000d" % item for item in range(600)]
    assert outcome.output == b""

"""The driver's numbers, against the Khronos headers."""

import re

import pytest

from simtlab.driver.opencl import unsupported
from simtlab.driver.opencl.builds import BinaryType
from simtlab.driver.opencl.calls import ENTRY_POINTS, signature_of
from simtlab.driver.opencl.dispatch import SLOTS
from simtlab.driver.opencl.errors import Code
from simtlab.driver.opencl.event import Command
from simtlab.driver.opencl.memory import Flags
from simtlab.driver.opencl.queries import QUERY_NAMES
from tests.support.hosts import HEADERS, require_opencl


@pytest.fixture(scope="module")
def headers():
    require_opencl()
    text = "".join(path.read_text(errors="replace") for path in sorted(HEADERS.glob("cl*.h")))
    return re.sub(r"(?s)/\*.*?\*/", "", text)


def test_constants(headers):
    defined = re.findall(r"#define (CL_\w+) +(?:\(1 << (\d+)\)|(-?\d+|0x[\da-fA-F]+)\s)", headers)
    theirs = {name: 1 << int(bit) if bit else int(number, 0) for name, bit, number in defined}
    ours = {name: number for number, name in QUERY_NAMES.items()}
    prefixes = {Code: "", Command: "COMMAND_", Flags: "MEM_", BinaryType: "PROGRAM_BINARY_TYPE_"}
    for enumeration, prefix in prefixes.items():
        ours |= {f"CL_{prefix}{member.name}": member.value for member in enumeration}
    newer = {name for name in ours if name.endswith("_EXT")} - theirs.keys()  # Than Debian 12's
    assert all(theirs.get(name) == ours[name] for name in ours.keys() - newer)


def test_the_order_of_the_dispatch_table(headers):
    table = headers.partition("typedef struct _cl_icd_dispatch {")[2].partition("}")[0]
    assert list(SLOTS.values()) == re.findall(r"(\w+);", table)


def test_errcode_ret_is_where_the_headers_have_it(headers):
    """A wrong position would write through some other argument."""
    pattern = r"CL_API_CALL\s+(cl\w+)\s*\(((?:[^()]|\([^()]*\))*)\)"
    checked = 0
    for name, parameters in re.findall(pattern, headers):
        if name in SLOTS.values() and "errcode_ret" in parameters:
            position = re.sub(r"\([^()]*\)", "", parameters).count(",")
            ours = unsupported.MAKERS.get(name) or signature_of(ENTRY_POINTS[name]).width
            assert ours == position, name
            checked += 1
    assert checked > 25

import pytest

from simtlab.ir import types
from simtlab.simulator.engine.memory import Region
from simtlab.simulator.naming import name_element

FLOAT4 = types.VectorType(types.FLOAT, 4)
MEMBERS = (types.Member("key", types.UCHAR, 0), types.Member("value", FLOAT4, 16))
ENTRY = types.StructType("entry", members=MEMBERS, padded_size=32, strictest_alignment=16)
GRID = types.ArrayType(types.ArrayType(FLOAT4, 5), 4)


@pytest.mark.parametrize(
    ("ctype", "offset", "size", "name"),
    [
        (types.INT, 0, 4, "a"),
        (types.INT, 4, 4, "byte 4 of a"),
        (types.ArrayType(types.INT, 8), -32, 4, "a[-8]"),
        (types.ArrayType(types.INT, 8), 9, 1, "byte 1 of a[2]"),
        (GRID, (3 * 5 + 4) * 16, 16, "a[3][4]"),
        (GRID, (3 * 5 + 4) * 16 + 8, 4, "a[3][4].z"),
        (types.VectorType(types.UCHAR, 16), 11, 1, "a.sb"),
        (types.ArrayType(ENTRY, 4), 64, 32, "a[2]"),
        (types.ArrayType(ENTRY, 4), 64, 1, "a[2].key"),
        (types.ArrayType(ENTRY, 4), 65, 1, "byte 1 of a[2]"),
        (types.ArrayType(ENTRY, 4), 84, 4, "a[2].value.y"),
    ],
)
def test_name_cell(ctype, offset, size, name):
    assert (
        name_element(Region("a", ctype, types.AddressSpace.LOCAL, ctype.size), offset, size) == name
    )

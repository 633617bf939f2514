"""A `^` stands before the column that clang gives."""

import pytest

from simtlab.frontend.importer.spelling import expression_at


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("sum += ^tile[y][f(x[1])] * 2;", "tile[y][f(x[1])]"),
        ("if (i) out[i + 1] ^= a[i];", "out[i + 1]"),
        ("p->rows[i].sum ^+= 1;", "p->rows[i].sum"),
        ("x = nodes[i].next->^value + 1;", "nodes[i].next->value"),
        ("{ *(p + 1) ^= 0; }", "*(p + 1)"),
        ("y = 2 * ^*p;", "*p"),
        ("counts[k]^++;", "counts[k]"),
        ("; ^++counts[k];", "++counts[k]"),
        ("^sycl::group_barrier(item.get_group()); x", "sycl::group_barrier(item.get_group())"),
        ("a = item.^get_id(0) + 1;", "item.get_id(0)"),
        ("a = ^b[first +", "b"),
        ("a ^< b", ""),
    ],
)
def test_the_expression_at_a_column(line, expected):
    text = line.replace("^", "")
    found = expression_at(text, line.index("^"))
    assert text[found.start : found.stop] == expected

"""A trace spells the options as the compiler reads them."""

import pytest

from simtlab import ir
from simtlab.traces.recording import spell_options


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-DA -D B=2 -I here -Ithere -w -Werror -g", ("-D A=1", "-D B=2", "-g")),
        ("-D A=2 -UA", ("-U A",)),
        ("-U A -D A=2", ("-D A=2",)),
        ("-D F(x)=x -U F", ("-U F",)),
        (r'-D "T=unsigned int" -D V=unsigned\ int', ("-D T=unsigned int", "-D V=unsigned int")),
        ("-D C='a' -D N=a", ("-D C='a'", "-D N=a")),
        ("-cl-opt-disable 'never closed", ("-cl-opt-disable",)),
    ],
)
def test_spelling(text, expected):
    assert spell_options([ir.Recipe("k.cl", text)]) == expected

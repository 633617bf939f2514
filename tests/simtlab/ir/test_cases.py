"""Runs the passes and the verifier on the hand-written IR in cases/.

A case starts at `; pass: NAME`, and has what that must give after `; becomes`. Or it starts at
`; error: PATTERN`, which the verifier's complaint must match.
"""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from simtlab.ir.editing import retarget
from simtlab.ir.inlining import inline_calls
from simtlab.ir.ordering import order_blocks
from simtlab.ir.passes import optimise
from simtlab.ir.printer import format_kernel
from simtlab.ir.reader import read_kernel
from simtlab.ir.spaces import resolve_spaces
from simtlab.ir.target import Target
from simtlab.ir.verifier import InvalidIRError, verify


def ordered(kernel):
    return replace(kernel, blocks=order_blocks(kernel.blocks))


PASSES = {
    "inline": lambda kernel: ordered(inline_calls(kernel)),
    "order": ordered,
    "spaces": lambda kernel: ordered(resolve_spaces(kernel, Target())),
    "optimise": lambda kernel: optimise(kernel, Target()),
}


def cases(kind):
    pattern = rf"^; {kind}: (.*)((?s:.*?))(?=^; (?:pass|error):|\Z)"
    return [
        pytest.param(*case, id=f"{path.stem}-{number}")
        for path in sorted(Path(__file__).with_name("cases").glob("*.ir"))
        for number, case in enumerate(re.findall(pattern, path.read_text(), re.MULTILINE), 1)
    ]


def with_labels_in_order(kernel):
    labels = {block.label: position for position, block in enumerate(kernel.blocks)}
    blocks = (retarget(each, labels)._replace(label=labels[each.label]) for each in kernel.blocks)
    return format_kernel(replace(kernel, blocks=tuple(blocks)), is_detailed=True)


@pytest.mark.parametrize(("name", "text"), cases("pass"))
def test_pass(name, text):
    before, after = map(read_kernel, text.split("; becomes"))
    result = PASSES[name](before)
    verify(result)
    assert with_labels_in_order(result) == with_labels_in_order(after)


@pytest.mark.parametrize(("complaint", "text"), cases("error"))
def test_invalid_kernel(complaint, text):
    with pytest.raises(InvalidIRError, match=complaint):
        verify(read_kernel(text))

"""Recognises `blockIdx.x * blockDim.x + threadIdx.x` and `gridDim.x * blockDim.x`.

The IR has a query for each, and the passes and the timing model know more about those than about
the arithmetic.
"""

from simtlab.frontend.cuda.llvm import primitives
from simtlab.frontend.importer import form
from simtlab.ir import Op

_COMBINATIONS = {
    (Op.MUL, frozenset({"group_id", "local_size"})): "group_start",
    (Op.ADD, frozenset({"group_start", "local_id"})): "global_id",
    (Op.MUL, frozenset({"num_groups", "local_size"})): "global_size",
}


class Indices:
    """Of one function."""

    def __init__(self) -> None:
        self._known: dict[form.Value | None, tuple[str, str]] = {}  # The quantity and the axis

    def note_call(self, symbol: str, result: form.Local | None) -> None:
        match symbol.split("."):
            case ["simtlab", "query", quantity, axis]:
                self._known[result] = quantity, axis

    def simplify(self, each: form.Instruction) -> form.Instruction:
        if not (isinstance(each, form.Compute) and all(x in self._known for x in each.operands)):
            return each
        quantities, axes = zip(*map(self._known.__getitem__, each.operands), strict=True)
        quantity = _COMBINATIONS.get((each.op, frozenset(quantities)))
        if not quantity or len(set(axes)) > 1:
            return each
        self._known[each.result] = quantity, axes[0]
        query = primitives.find(["query", quantity, axes[0]], 0)
        return form.Direct(each.result, each.place, query) if query else each

"""Narrows accesses to the components that the source names.

Clang moves a whole vector for `v[i].x`, even to assign it. The other components would then look
read and written, and so like a race with a neighbour, or like undefined values stored.
"""

from collections.abc import Container, Sequence
from math import gcd

from simtlab.frontend.importer import form
from simtlab.ir import types
from simtlab.ir.types import AddressSpace

Code = list[form.Instruction]


def narrow_accesses(code: Code, used_once: Container[form.Local | None]) -> Code:
    narrowed: Code = []
    position = 0
    while position < len(code):
        load, *following = code[position : position + 4]
        found = None
        if isinstance(load, form.Load) and _is_candidate(load) and load.result in used_once:
            found = _read(load, following[:1]) or _write(load, following, used_once)
        count, replacement = found or (0, [load])
        narrowed += replacement
        position += 1 + count
    return narrowed


def _is_candidate(load: form.Load) -> bool:
    pointer, type = load.pointer.type, load.result.type if load.result else None
    is_shared = isinstance(pointer, types.PointerType) and pointer.space is not AddressSpace.PRIVATE
    return is_shared and isinstance(type, types.VectorType) and not load.is_volatile


def _component(load: form.Load, index: int) -> tuple[form.Element, form.Local, int]:
    """The instruction that finds a component, the pointer to it, and its alignment."""
    assert load.result and isinstance(load.result.type, types.VectorType)
    scalar, pointer = load.result.type.element, form.Local(load.pointer.type)
    step = form.Element(pointer, load.place, load.pointer, scalar, (form.Number(types.INT, index),))
    return step, pointer, gcd(load.alignment, index * scalar.size)


def _read(load: form.Load, following: Code) -> tuple[int, Code] | None:
    """How many instructions after the load are replaced too, and by what."""
    picks: Sequence[object]
    match following:
        case [form.Extract(result, _, whole, picks) | form.Shuffle(result, _, whole, _, picks)]:
            first = picks[0] if picks and whole is load.result else None
        case _:
            return None
    if not isinstance(first, int) or list(picks) != list(range(first, first + len(picks))):
        return None
    if first + len(picks) > types.width_of(whole.type):
        return None
    step, pointer, alignment = _component(load, first)
    return 1, [step, form.Load(result, load.place, pointer, alignment)]


def _write(
    load: form.Load, following: Code, used_once: Container[form.Local | None]
) -> tuple[int, Code] | None:
    """A swizzle's value is first widened by a shuffle of its own."""
    has_two = [type(each) for each in following[:2]] == [form.Shuffle] * 2
    code = following[:1] if has_two else []
    match following[len(code) :]:
        case [merge, form.Store(value=value, is_volatile=False) as store, *_] if (
            store.pointer is load.pointer and value is merge.result and merge.result in used_once
        ):
            width, scalar = types.width_of(value.type), types.element_of(value.type)
        case _:
            return None
    changes: dict[int, form.Value] = {}
    match merge:
        case form.Insert(whole=whole, path=(int(index),)) if whole is load.result and index < width:
            changes[index] = merge.part
        case form.Shuffle(first=whole) if whole is load.result and scalar:
            for index, pick in enumerate(merge.picks):
                if pick is None or (pick < width and pick != index):
                    return None
                if pick >= width:
                    changes[index] = part = form.Local(scalar)
                    code.append(form.Extract(part, merge.place, merge.second, (pick - width,)))
        case _:
            return None
    for index, changed in changes.items():
        step, pointer, alignment = _component(load, index)
        code += [step, form.Store(None, store.place, pointer, changed, alignment)]
    return 2 + has_two, code

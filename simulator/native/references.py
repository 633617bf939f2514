"""A numba type for a state that stays where it is: functions pass its address, not its fields.

numba passes a tuple as one argument for each word in it, and a state has hundreds. Compiling that
takes several times as long.
"""

from typing import Any

from llvmlite import ir as llvm
from numba import extending, types
from numba.core.typing import templates

_FIELD_INDEX = llvm.IntType(32)


class Reference(types.Type):  # type: ignore[misc]
    """The address of a NamedTuple, none of whose fields ever changes."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target.instance_class.__name__}")

    @property
    def key(self) -> Any:
        return self.target


@extending.register_model(Reference)
class _Model(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, models: Any, reference: Reference) -> None:
        super().__init__(models, reference, models[reference.target].get_data_type().as_pointer())


@templates.infer_getattr
class _Fields(templates.AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:
        if name not in reference.target.fields:
            return None
        field = reference.target[reference.target.fields.index(name)]
        return Reference(field) if isinstance(field, types.BaseNamedTuple) else field


@extending.lower_getattr_generic(Reference)  # type: ignore[untyped-decorator]
def _get_field(context: Any, builder: Any, reference: Reference, address: Any, name: str) -> Any:
    index = reference.target.fields.index(name)
    field_address = _member_address(builder, address, index)
    if isinstance(reference.target[index], types.BaseNamedTuple):
        return field_address
    return _load(builder, field_address)


def _member_address(builder: Any, address: Any, index: int) -> Any:
    return builder.gep(address, [_FIELD_INDEX(0), _FIELD_INDEX(index)], inbounds=True)


def _load(builder: Any, address: Any) -> Any:
    """Word by word, each marked as unchanging, so that LLVM can keep it in a register."""
    loaded_type = address.type.pointee
    if not isinstance(loaded_type, llvm.Aggregate):
        word = builder.load(address)
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        return word
    value = loaded_type(llvm.Undefined)
    for index in range(len(loaded_type)):
        member = _load(builder, _member_address(builder, address, index))
        value = builder.insert_value(value, member, index)
    return value

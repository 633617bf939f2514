"""`__attribute__((...))`: which are known, and their arguments."""

from collections.abc import Iterable

from simtlab.frontend.opencl.parser import syntax
from simtlab.frontend.opencl.parser.syntax import Attribute
from simtlab.frontend.opencl.semantics.constants import integer_value
from simtlab.frontend.opencl.semantics.context import Context, did_you_mean
from simtlab.ir import types

_OBEYED = (
    "aligned ext_vector_type intel_reqd_sub_group_size opencl_unroll_hint overloadable packed "
    "pragma_pack reqd_sub_group_size reqd_work_group_size"
)
_HARMLESS = (
    "always_inline const convergent deprecated endian fallthrough flatten may_alias noduplicate "
    "noinline nonnull noreturn nosvm nothrow pure unused used vec_type_hint visibility "
    "warn_unused_result work_group_size_hint"
)
_KNOWN = (*_OBEYED.split(), *_HARMLESS.split())
# Ignoring one of these would change what the program means.
_UNSUPPORTED = ("address_space", "alias", "cleanup", "mode", "transparent_union", "vector_size")
_LARGEST_ALIGNMENT = types.VectorType(types.LONG, 16).size
_MAX_ALIGNMENT = 1 << 16


def check_known(context: Context, attributes: Iterable[Attribute]) -> None:
    for name, _, span in attributes:
        context.may_alias |= name == "may_alias"
        if name in _UNSUPPORTED:
            raise context.error(span, f"the attribute '{name}' is not supported")
        if name not in _KNOWN:
            hint = did_you_mean(name, _KNOWN)
            context.warn(span, f"the unknown attribute '{name}' is ignored{hint}")


def find(attributes: Iterable[Attribute], name: str) -> Attribute | None:
    return next((attribute for attribute in attributes if attribute.name == name), None)


def integer_constant(context: Context, node: syntax.Expression, what: str) -> int:
    number = integer_value(context.value(node))
    if number is None:
        raise context.error(node.span, f"{what} must be an integer constant")
    return number


def integer_arguments(context: Context, attribute: Attribute, count: int) -> list[int]:
    name, arguments, span = attribute
    expressions = [each for each in arguments if not isinstance(each, syntax.TypeName)]
    if not len(expressions) == len(arguments) == count:
        raise context.error(span, f"'{name}' takes {count} integer argument{'s' * (count > 1)}")
    numbers = [integer_constant(context, each, f"an argument of '{name}'") for each in expressions]
    if min(numbers) < 0:
        raise context.error(span, f"an argument of '{name}' is negative")
    return numbers


def requested_alignment(context: Context, attributes: Iterable[Attribute]) -> int:
    """Zero if there is no `aligned`."""
    strictest = 0
    for attribute in attributes:
        if attribute.name != "aligned":
            continue
        alignment = _LARGEST_ALIGNMENT
        if attribute.arguments:
            [alignment] = integer_arguments(context, attribute, 1)
        if alignment.bit_count() != 1 or alignment > _MAX_ALIGNMENT:
            message = f"an alignment must be a power of two up to {_MAX_ALIGNMENT}"
            raise context.error(attribute.span, message)
        strictest = max(strictest, alignment)
    return strictest

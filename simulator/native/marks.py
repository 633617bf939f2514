"""The mark on native functions, and the search for all that one of them depends on."""

from collections.abc import Callable, Iterator
from enum import EnumMeta
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

MARKED: set[Callable[..., Any]] = set()
LLVM_ATTRIBUTES: dict[Callable[..., Any], str] = {}


def native(function: Function) -> Function:
    """Allow native code to call `function`. It stays an ordinary Python function too."""
    MARKED.add(function)
    return function


def native_apart(function: Function) -> Function:
    """`native`, but never inlined, so that it does not crowd the registers of a hot caller."""
    LLVM_ATTRIBUTES[function] = "noinline"
    return native(function)


def native_inline(function: Function) -> Function:
    """`native`, and always inlined, however large it is."""
    LLVM_ATTRIBUTES[function] = "alwaysinline"
    return native(function)


def fingerprint(*entries: Callable[..., Any]) -> str:
    """Text that changes whenever the machine code of `entries` could.

    It covers every function that they reach and the value of each constant they name,
    wherever those are defined. numba's own cache looks at one file, and so goes stale.
    """
    parts: list[str] = []
    seen = set(entries)
    pending = list(entries)
    while pending:
        function = pending.pop()
        code = function.__code__
        parts.append(f"{function.__qualname__} {function.__defaults__} {_describe_code(code)}")
        parts.append(LLVM_ATTRIBUTES.get(function, ""))
        for value in _named_values(code, function.__globals__):
            if not isinstance(value, FunctionType):
                parts.append(_describe_constant(value))
            elif value in MARKED and value not in seen:
                seen.add(value)
                pending.append(value)
    return "\n".join(parts)


def _describe_code(code: CodeType) -> str:
    constants = [
        _describe_code(each) if isinstance(each, CodeType) else repr(each)
        for each in code.co_consts
    ]
    return f"{code.co_code.hex()} {code.co_names} {constants}"


def _named_values(code: CodeType, namespace: dict[str, Any]) -> Iterator[object]:
    for name in code.co_names:
        value = namespace.get(name)
        if isinstance(value, ModuleType):
            if value.__name__.startswith("simtlab."):
                yield from (getattr(value, attribute, None) for attribute in code.co_names)
        elif value is not None:
            yield value


def _describe_constant(value: object) -> str:
    if isinstance(value, EnumMeta):
        return repr(list(value.__members__.values()))
    if hasattr(value, "tobytes") and not isinstance(value, type):
        return repr(value.tobytes())
    return repr(getattr(value, "_fields", "")) + repr(value)

"""Expressions over the variables of imported code, which is mostly C++.

They are reworded as OpenCL C, whose compiler knows the variables' types. So they have C's operators
and OpenCL's built-ins, but no overloaded operator and none of the program's functions.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from simtlab import ir
from simtlab.frontend.opencl.inspection import Inspector
from simtlab.frontend.opencl.options import split_options
from simtlab.ir import types
from simtlab.ir.expression import Expression

_FILE = "<expression>"
_PREFIX = "variable_"
# C++ leaves these names free.
_RESERVED = re.compile("local|global|constant|generic|kernel|half|pipe|restrict")
_CUDA_IDS = {
    "threadIdx": "get_local_id",
    "blockIdx": "get_group_id",
    "blockDim": "get_local_size",
    "gridDim": "get_num_groups",
}
_ACCESSOR_DATA = "MData"  # The pointer in a SYCL accessor
_NAME = re.compile(r"(?<![\w.$])(?<!->)[A-Za-z_]\w*(?P<subscript>(?=\s*\[))?")
_DEFINITION = re.compile(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)(.*)$")
# No macro that could upset the preprocessor: none goes on for another line, or has a quote.
_PLAIN_BODY = re.compile(r"[\w\s()\[\]<>=!&|^~?:.,+*/%-]*")


class CppInspector:
    def __init__(self, module: ir.Module, *, is_cuda: bool) -> None:
        self._macros = dict(_macros_of(module)) if is_cuda else {}
        lines = ["#pragma OPENCL EXTENSION cl_khr_fp16 : enable", "#define nullptr 0"]
        if is_cuda:
            lines.append("#define warpSize ((int)get_max_sub_group_size())")
            lines += [
                f"#define {name} ((uint3)({id}(0), {id}(1), {id}(2)))"
                for name, id in _CUDA_IDS.items()
            ]
        for name, body in self._macros.items():
            lines += [f"#undef {name}", f"#define {name}{body}"]
        prelude = ir.Module({}, module.target, {_FILE: "\n".join(lines)})
        self._inspector = Inspector(prelude, ir.Recipe(_FILE, "-cl-std=CL3.0 -w"))

    def compile(self, text: str, variables: Sequence[ir.Variable], *, as_value: bool) -> Expression:
        own = {each.name: each.ctype for each in variables}
        this = own.get("this")
        paths = member_paths(this.pointee) if isinstance(this, types.PointerType) else {}
        members = {name: path[-1].type for name, path in paths.items()}
        self._declare_structs(list(own.values()))

        def reword(match: re.Match[str]) -> str:
            name = match[0]
            if name not in own and name not in members:
                return name
            # A member, or what a lambda has captured, is named without `this`.
            found = _spelling(name) if name in own else f"this->{name}"
            ctype = own.get(name) or members[name]
            if isinstance(ctype, types.PointerType) and ctype.is_reference:
                found, ctype = f"(*{found})", ctype.pointee
            is_indexed = _ACCESSOR_DATA in member_paths(ctype) and match["subscript"] is not None
            return f"{found}.{_ACCESSOR_DATA}" if is_indexed else found

        renamed = [each._replace(name=_spelling(each.name)) for each in variables]
        return self._inspector.compile(_NAME.sub(reword, text), renamed, as_value=as_value)

    def _declare_structs(self, ctypes: list[types.CType]) -> None:
        """Tell the compiler of every struct that can be reached from these types."""
        known = self._inspector.checker.member_paths
        for ctype in ctypes:  # It grows.
            match ctype:
                case types.PointerType(inner) | types.ArrayType(inner):
                    ctypes.append(inner)
                case types.StructType() if ctype not in known:
                    known[ctype] = member_paths(ctype)
                    ctypes.extend(member.type for member in ctype.members or ())


def member_paths(ctype: types.CType) -> dict[str, tuple[types.Member, ...]]:
    """Each member by name, after the unnamed base classes and unions that hold it."""
    members = (ctype.members or ()) if isinstance(ctype, types.StructType) else ()
    inherited = {
        name: (outer, *path)
        for outer in members
        if not outer.name
        for name, path in member_paths(outer.type).items()
    }
    return inherited | {each.name: (each,) for each in members if each.name}


def _spelling(name: str) -> str:
    return _PREFIX + name if _RESERVED.fullmatch(name) else name


def _macros_of(module: ir.Module) -> Iterator[tuple[str, str]]:
    """Debug information has none. One that the sources define twice is left out, not guessed."""
    texts = (re.sub(r"//.*|/\*[\s\S]*?\*/", " ", text) for text in module.sources.values())
    found = [definition for text in texts for definition in _DEFINITION.findall(text)]
    counts = Counter(name for name, _ in found)
    macros = {name: body for name, body in found if counts[name] == 1}
    for flag, operand, _ in split_options(module.recipes[0].options):
        name, equals, value = operand.partition("=")
        if flag == "-D" and name.isidentifier():
            macros[name] = f" {value if equals else 1}"
    return (
        (name, body)
        for name, body in macros.items()
        if _PLAIN_BODY.fullmatch(body) and "::" not in body
    )

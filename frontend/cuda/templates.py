"""Finding a kernel by the name that a user types, and making instances of templates on demand."""

import re
from collections.abc import Callable, Iterator, Mapping

from simtlab import ir

_INSTANCE = re.compile(r"(?:\w+::)*(\w+)\s*<[\w\s:,<>*+-]*>", re.ASCII)
_WANTED = "\nvoid *__simtlab_instance() {{ return (void *){name}; }}\n"


class Kernels(Mapping[str, ir.Kernel]):
    """It lists those that the file itself instantiates. Spaces in a name do not count."""

    def __init__(self, text: str, compile: Callable[[str], ir.Module], own: ir.Module) -> None:
        self._text = text
        self._compile = compile
        self._own = own
        self._found = {_squeezed(name): (own, name) for name in own.kernels}

    def __contains__(self, name: object) -> bool:
        """Raises CompileError if a template cannot take the arguments in the name."""
        if not isinstance(name, str):
            return False
        if _squeezed(name) not in self._found and (match := _INSTANCE.fullmatch(name.strip())):
            declaration = re.compile(rf"\btemplate\s*<[^;{{]*__global__[^;{{]*\b{match[1]}\s*\(")
            if any(map(declaration.search, self._own.sources.values())):
                self._instantiate(name)
        return _squeezed(name) in self._found

    def _instantiate(self, name: str) -> None:
        module = self._compile(self._text + _WANTED.format(name=name))
        template = _squeezed(name).partition("<")[0]
        instances = [each for each in module.kernels if each.partition("<")[0] == template]
        # Defaults and typedefs can make the compiler's name for it another than the user's.
        matches = [each for each in instances if each not in self._own.kernels] or instances
        if len(matches) == 1:
            self._found[_squeezed(name)] = module, matches[0]

    def __getitem__(self, name: str) -> ir.Kernel:
        if name not in self:
            raise KeyError(name)
        module, own_name = self._found[_squeezed(name)]
        return module.kernels[own_name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._own.kernels)

    def __len__(self) -> int:
        return len(self._own.kernels)


def _squeezed(name: str) -> str:
    return "".join(name.split())

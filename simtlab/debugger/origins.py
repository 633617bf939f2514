"""Where source text came from. A host passes strings, which the user knows as files."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Protocol

from simtlab.simulator.results import Finding


class Origins(Protocol):
    @property
    def texts(self) -> Mapping[str, str]:
        """Of the files that `locate` has named."""

    @property
    def binaries(self) -> Mapping[str, bytes]:
        """SPIR-V modules that are in no file."""

    def locate(self, name: str, line: int) -> tuple[str, int]:
        """The user's file and line."""

    def relocate(self, finding: Finding) -> Finding: ...


class OwnFiles:
    """For a program that was compiled from the user's files themselves."""

    texts: Mapping[str, str] = MappingProxyType({})
    binaries: Mapping[str, bytes] = MappingProxyType({})

    def locate(self, name: str, line: int) -> tuple[str, int]:
        return name, line

    def relocate(self, finding: Finding) -> Finding:
        return finding

"""For how long each value takes up registers, by positions in the order of the whole plan."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

from simtlab.simulator.timing.plan.code import Block, Kind, Loop, Node


class Lifetimes:
    """A value is live from its start up to, but not at, its end."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.nodes = [n for block in blocks for n in (*block.copies[0].phis, *block.nodes)]
        self.loops: dict[Loop, range] = {}
        position = 0
        for block in blocks:
            first = position
            for node in (*block.copies[0].phis, *block.nodes):
                node.position = position
                position += 1
            loop = block.copies[-1].loop
            while loop:
                self.loops[loop] = range(self.loops.get(loop, range(first, 0)).start, position)
                loop = loop.parent

        self.starts = {node: node.position for node in self.nodes if node.type}
        self.ends = {node: node.position + 1 for node in self.starts}
        self.readers: dict[Node, list[Node]] = {node: [] for node in self.starts}
        for node in self.nodes:
            for source in node.sources:
                if source.kind is not Kind.INPUT:
                    self.readers[source].append(node)
                    self.ends[source] = max(self.ends[source], self._needed_until(source, node))
        for node in self.starts:
            if node.is_hoisted and node.copy.loop and (span := self.loops.get(node.copy.loop)):
                self.starts[node], self.ends[node] = span.start, max(span.stop, self.ends[node])

    def _needed_until(self, value: Node, reader: Node) -> int:
        """One that was made before a loop is needed on all of its trips."""
        end, loop = reader.position, reader.copy.loop
        while loop and (span := self.loops.get(loop)) and value.position < span.start:
            end, loop = span.stop, loop.parent
        return end

    def pressure(self) -> list[int]:
        return pressure(
            ((self.starts[n], self.ends[n], n.words) for n in self.starts), len(self.nodes)
        )


def pressure(spans: Iterable[tuple[int, int, int]], length: int) -> list[int]:
    """The registers in use at each position, for values given as (start, end, words)."""
    changes = [0] * (length + 1)
    for start, end, words in spans:
        changes[start] += words
        changes[end] -= words
    return list(accumulate(changes))

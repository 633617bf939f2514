"""Runs the LALR(1) tables over the tokens."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from simtlab.frontend.opencl.features import Feature
from simtlab.frontend.opencl.parser import syntax
from simtlab.frontend.opencl.parser.actions import Actions
from simtlab.frontend.opencl.parser.mistakes import Mistake
from simtlab.frontend.opencl.parser.tables import END, load_tables
from simtlab.frontend.opencl.parser.terminals import normalise, terminal_of
from simtlab.frontend.opencl.tokens import Token
from simtlab.frontend.sources import Sources

_ONLY_CHILD = [0]


def parse_unit(
    tokens: Sequence[Token],
    sources: Sources,
    type_names: Iterable[str],
    features: Feature = Feature.NONE,
) -> list[syntax.Function | syntax.Statement]:
    """A translation unit, in which `type_names` are typedefs from the start."""
    tree = _Parser(tokens, sources, type_names, features).parse("unit")
    return cast(list[syntax.Function | syntax.Statement], tree)


def parse_expression(
    tokens: Sequence[Token],
    sources: Sources,
    type_names: Iterable[str],
    features: Feature = Feature.NONE,
) -> syntax.Expression:
    """One expression on its own. There must be at least one token."""
    return cast(
        syntax.Expression, _Parser(tokens, sources, type_names, features).parse("lone_expression")
    )


class _Parser:
    def __init__(
        self,
        tokens: Sequence[Token],
        sources: Sources,
        type_names: Iterable[str],
        features: Feature,
    ) -> None:
        self.tokens = list(normalise(tokens, sources, features))
        self.sources = sources
        self.tables = load_tables()
        self.actions = Actions(self.tokens, sources, type_names)
        self.states: list[int] = []

    def parse(self, start: str) -> Any:
        actions, moves, type_names = self.actions, self.tables.moves, self.actions.type_names
        rules: list[tuple[str, int, Any, list[int | None]]] = [
            (nonterminal, length, action and getattr(actions, action), kept)
            for nonterminal, length, action, kept in self.tables.rules
        ]
        states = self.states = [self.tables.start_states[start]]
        end = self.tables.end_states[start]
        values: list[Any] = [None]
        starts = [0]  # Where each value's tokens begin
        for position, token in enumerate([*self.tokens, None]):
            terminal = terminal_of(token) if token else END
            name = token.text if token and terminal == "NAME" else None
            while token or states[-1] != end:
                # Asked anew each time, since a reduction may have closed a scope.
                move = moves[states[-1]].get("TYPE_NAME" if name in type_names else terminal)
                if move is None:
                    mistake = Mistake(self.tokens[:position], token, self._accepts, type_names)
                    raise self.sources.error(*mistake.explain())
                if move >= 0:
                    states.append(move)
                    values.append(token)
                    starts.append(position)
                    break
                nonterminal, length, action, kept = rules[~move]
                if length == 1 and not action:
                    states[-1] = moves[states[-2]][nonterminal]
                    continue
                base = len(states) - length
                first = actions.start = starts[base] if length else position
                actions.stop = position
                if length == 1 and kept == _ONLY_CHILD:  # The commonest by far
                    values[-1] = action(values[-1])
                    states[-1] = moves[states[-2]][nonterminal]
                    continue
                children = [None if child is None else values[base + child] for child in kept]
                values[base:] = [action(*children) if action else children[0]]
                states[base:] = [moves[states[base - 1]][nonterminal]]
                starts[base:] = [first]
        return values[-1]

    def _accepts(self, terminal: str) -> bool:
        """LALR merges look-aheads, so only trying a terminal tells whether it could come next."""
        states = self.states.copy()
        while (move := self.tables.moves[states[-1]].get(terminal)) is not None and move < 0:
            rule = self.tables.rules[~move]
            del states[len(states) - rule.length :]
            states.append(self.tables.moves[states[-1]][rule.nonterminal])
        return move is not None

"""Runs the LALR(1) tables over the tokens."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, cast

from simtlab.frontend.opencl.features import Feature
from simtlab.frontend.opencl.parser import syntax
from simtlab.frontend.opencl.parser.actions import Actions
from simtlab.frontend.opencl.parser.mistakes import Mistake
from simtlab.frontend.opencl.parser.tables import END, load_tables
from simtlab.frontend.opencl.parser.terminals import normalise, terminals_of
from simtlab.frontend.opencl.tokens import Token
from simtlab.frontend.sources import Sources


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


@cache
def _pass_up(below: int, nonterminal: str, terminal: str) -> int:
    """The state after a run of rules that only rename, as from `primary` up to `expression`."""
    moves, rules, *_ = load_tables()
    state = moves[below][nonterminal]
    move = moves[state].get(terminal, 0)
    if move < 0 and rules[~move].length == 1 and not rules[~move].action:
        return _pass_up(below, rules[~move].nonterminal, terminal)
    return state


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
        rules: list[tuple[str, int, Any, list[int]]] = [
            (nonterminal, length, action and getattr(actions, action), children)
            for nonterminal, length, action, children in self.tables.rules
        ]
        states = self.states = [self.tables.start_states[start]]
        end = self.tables.end_states[start]
        values: list[Any] = [None]  # This stays, to stand for any absent child.
        value_at = values.__getitem__
        starts = [0]  # Where each value's tokens begin
        terminals = terminals_of(self.tokens)
        for position, token in enumerate([*self.tokens, None]):
            terminal = terminals[token.text] if token else END
            name = token.text if token and terminal == "NAME" else None
            actions.stop = position
            while token or states[-1] != end:
                if name:  # Asked anew each time, since a reduction may have closed a scope
                    terminal = "TYPE_NAME" if name in type_names else "NAME"
                move = moves[states[-1]].get(terminal)
                if move is None:
                    mistake = Mistake(self.tokens[:position], token, self._accepts, type_names)
                    raise self.sources.error(*mistake.explain())
                if move >= 0:
                    states.append(move)
                    values.append(token)
                    starts.append(position)
                    break
                nonterminal, length, action, children = rules[~move]
                if length == 1 and not action:
                    states[-1] = _pass_up(states[-2], nonterminal, terminal)
                    continue
                if not length:
                    starts.append(position)
                    states.append(states[-1])
                    values.append(None)
                actions.start = starts[-length or -1]
                value = action(*map(value_at, children)) if action else values[children[0]]
                if length > 1:
                    del values[1 - length :], states[1 - length :], starts[1 - length :]
                values[-1] = value
                states[-1] = moves[states[-2]][nonterminal]
        return values[-1]

    def _accepts(self, terminal: str) -> bool:
        """LALR merges look-aheads, so only trying a terminal tells whether it could come next."""
        states = self.states.copy()
        while (move := self.tables.moves[states[-1]].get(terminal)) is not None and move < 0:
            rule = self.tables.rules[~move]
            del states[len(states) - rule.length :]
            states.append(self.tables.moves[states[-1]][rule.nonterminal])
        return move is not None

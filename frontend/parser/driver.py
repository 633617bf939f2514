"""Runs the LALR(1) tables over the tokens, and explains a token that does not fit."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from simtlab.errors import CompileError
from simtlab.frontend.parser import syntax
from simtlab.frontend.parser.actions import Actions
from simtlab.frontend.parser.tables import END, load_tables
from simtlab.frontend.parser.terminals import KEYWORDS, normalise, terminal_of
from simtlab.frontend.sources import Sources
from simtlab.frontend.tokens import Span, Token, TokenKind
from simtlab.text import suggest


def parse_unit(
    tokens: Sequence[Token], sources: Sources, type_names: Iterable[str]
) -> list[syntax.Function | syntax.Statement]:
    """A translation unit, in which `type_names` are typedefs from the start."""
    tree = _Parser(tokens, sources, type_names).parse("unit")
    return cast(list[syntax.Function | syntax.Statement], tree)


def parse_expression(
    tokens: Sequence[Token], sources: Sources, type_names: Iterable[str]
) -> syntax.Expression:
    """One expression on its own. There must be at least one token."""
    return cast(syntax.Expression, _Parser(tokens, sources, type_names).parse("lone_expression"))


class _Parser:
    def __init__(
        self, tokens: Sequence[Token], sources: Sources, type_names: Iterable[str]
    ) -> None:
        self.tokens = list(normalise(tokens, sources))
        self.sources = sources
        self.tables = load_tables()
        self.actions = Actions(self.tokens, sources, type_names)
        self.states: list[int] = []

    def parse(self, start: str) -> Any:
        actions, moves, type_names = self.actions, self.tables.moves, self.actions.type_names
        rules = [
            (rule.nonterminal, rule.length, rule.action and getattr(actions, rule.action), kept)
            for rule in self.tables.rules
            for kept in [rule.children]
        ]
        states = self.states = [self.tables.start_states[start]]
        values: list[Any] = [None]
        starts = [0]  # Where each value's tokens begin
        for position, token in enumerate([*self.tokens, None]):
            terminal = terminal_of(token) if token else END
            name = token.text if token and terminal == "NAME" else None
            while states[-1] != self.tables.end_states[start] or token:
                # Asked anew each time, since a reduction may have closed a scope.
                move = moves[states[-1]].get("TYPE_NAME" if name in type_names else terminal)
                if move is None:
                    raise self._error(position)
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

    def _error(self, position: int) -> CompileError:
        token = self.tokens[position] if position < len(self.tokens) else None
        previous = self.tokens[position - 1] if position else None
        if error := self._misspelling(position):
            return error
        expected = self._expected(at_end=token is None)
        if previous and (token is None or expected == "';'"):
            file, line, column, length = previous.span
            where = f"before '{token.text}'" if token else "at the end of the input"
            just_after = Span(file, line, column + length)
            return self.sources.error(just_after, f"expected {expected} {where}")
        assert token
        for word in (token, previous):  # As in `int half = n / 2`
            if word and word.text in KEYWORDS and expected == "a name":
                return self.sources.error(word.span, f"expected a name; '{word.text}' is a keyword")
        return self.sources.error(token.span, f"expected {expected} before '{token.text}'")

    def _expected(self, *, at_end: bool) -> str:
        if self._accepts("if"):
            return "'}'" if at_end and self._accepts("}") else "a statement"
        if self._accepts("NUMBER"):
            return "an expression"
        if self._accepts("RECORD"):
            return "'}'" if at_end and self._accepts("}") else "a type"
        if self._accepts("NAME"):
            return "a name"
        for punctuator in (";", ")", "]", "}", ":", "(", "{", "=", "while"):
            if self._accepts(punctuator):
                return f"'{punctuator}'"
        return "an operator"

    def _misspelling(self, position: int) -> CompileError | None:
        """An unknown word stands where a type must, or runs into another word."""
        type_names = self.actions.type_names
        if position == len(self.tokens):
            return None
        word = self.tokens[position]
        if not (terminal_of(word) == "NAME" and self._accepts("RECORD")):
            if not position or word.kind not in (TokenKind.NAME, TokenKind.NUMBER):
                return None
            word, line = self.tokens[position - 1], word.span.line
            starts_statement = position < 2 or self.tokens[position - 2].text in "{};()"
            if terminal_of(word) != "NAME" or word.span.line != line or not starts_statement:
                return None
        if word.text in type_names:
            return None
        spelt_in_full = ("__kernel", "__global", "__local", "__constant", "__private")
        guess = suggest(word.text, [*sorted(type_names), *KEYWORDS, *spelt_in_full])
        hint = f"; did you mean '{guess}'?" if guess else ""
        return self.sources.error(word.span, f"unknown type name '{word.text}'{hint}")

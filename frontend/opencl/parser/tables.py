"""The parser's tables, made by Lark from the grammar and cached as JSON.

Importing Lark and analysing the grammar take far longer than compiling a kernel does, and Lark's
own cache is a pickle. With the tables as plain data, a warm start needs neither.
"""

import json
import zlib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from simtlab.base.cache import cached

END = "$END"
_GRAMMAR = Path(__file__).with_name("opencl.lark")


class Rule(NamedTuple):
    nonterminal: str
    length: int
    action: str | None
    # Which of the rule's symbols the action receives: -1 is the last, and 0 an absent `[optional]`.
    children: list[int]


class Tables(NamedTuple):
    # For each state, by symbol: the state to shift to, or ~n to reduce by rule n. A terminal with
    # one spelling goes by that spelling.
    moves: list[dict[str, int]]
    rules: list[Rule]
    start_states: dict[str, int]
    end_states: dict[str, int]


@cache
def load_tables() -> Tables:
    grammar = _GRAMMAR.read_bytes()
    version = zlib.crc32(grammar + Path(__file__).read_bytes())
    data = cached(f"grammar-{version:08x}", lambda: json.dumps(_analyse(grammar.decode())).encode())
    moves, rules, starts, ends = json.loads(data)
    return Tables(moves, [Rule(*rule) for rule in rules], starts, ends)


def _analyse(grammar: str) -> Tables:
    from lark import Lark
    from lark.parsers.lalr_analysis import Shift

    lark = Lark(grammar, parser="lalr", lexer="basic", start=["unit", "lone_expression"])
    table: Any = lark.parse_interactive("", start="unit").parser_state.parse_conf.parse_table
    spellings = {terminal.name: terminal.pattern.value for terminal in lark.terminals}
    numbers = {rule: number for number, rule in enumerate(lark.rules)}
    moves = [
        {
            spellings.get(symbol, str(symbol)): target if move is Shift else ~numbers[target]
            for symbol, (move, target) in table.states[state].items()
        }
        for state in range(len(table.states))
    ]
    return Tables(moves, list(map(_plain_rule, lark.rules)), table.start_states, table.end_states)


def _plain_rule(rule: Any) -> Rule:
    children = []
    symbols = enumerate(rule.expansion, -len(rule.expansion))
    for is_absent in rule.options.empty_indices or [False] * len(rule.expansion):
        if is_absent:
            children.append(0)
            continue
        position, symbol = next(symbols)
        if rule.options.keep_all_tokens or not (symbol.is_term and symbol.filter_out):
            children.append(position)
    action = rule.alias and str(rule.alias)
    return Rule(str(rule.origin.name), len(rule.expansion), action, children)

"""Finds an expression in a line of C or C++, of which debug information gives only one column.

Clang points at the start of a subscript or a call, at a member's name, and at the operator of an
assignment.
"""

import re

_WORD = re.compile(r"\w+(::\w+)*")
_OPERATOR = re.compile(r"\+\+|--|(<<|>>|[-+*/%&|^=!<>])=|&&|\|\||<<|>>|\S")
_ASSIGNMENT = re.compile(r"(<<|>>|[-+*/%&|^])?=(?!=)|\+\+|--")
_MEMBER = re.compile(r"(\.|->)\w+")
_PREFIX = re.compile(r"(\+\+|--|\*)\s*")
_CLOSERS = {"(": ")", "[": "]"}
_OPENERS = {")": "(", "]": "["}
_LONGEST = 200  # Characters looked at on each side


def token_at(line: str, start: int) -> range:
    token = _WORD.match(line, start) or _OPERATOR.match(line, start)
    return range(start, token.end() if token else start + 1)


def expression_at(line: str, position: int) -> range:
    """What is accessed or called there: `tile[y][x]`, `*p`, `node->next`. It may be empty."""
    left = max(position - _LONGEST, 0)
    text, at = line[left : position + _LONGEST], position - left
    if _ASSIGNMENT.match(text, at):
        end = len(text[:at].rstrip())
        start = _start_of(text, end)
        while start < end and start and text[start - 1] == "*":
            start -= 1
        if start < end:
            return range(left + start, left + end)
    if text.endswith((".", "->"), 0, at):
        member = token_at(text, at).stop
        end = _past_brackets(text, member) if text.startswith("(", member) else member
        return range(left + _start_of(text, member), left + end)
    return range(position, left + _end_of(text, at))


def _end_of(text: str, start: int) -> int:
    at = start
    while prefix := _PREFIX.match(text, at):
        at = prefix.end()
    word = _WORD.match(text, at)
    if not word and not text.startswith("(", at):
        return start
    at = word.end() if word else at
    while True:
        member = _MEMBER.match(text, at)
        onward = member.end() if member else _past_brackets(text, at)
        if onward == at:
            return at
        at = onward


def _past_brackets(text: str, start: int) -> int:
    """`start` itself, unless a bracket opens there and closes in the text."""
    opener, depth = text[start : start + 1], 0
    for at in range(start, len(text) if opener in _CLOSERS else start):
        depth += (text[at] == opener) - (text[at] == _CLOSERS[opener])
        if depth == 0:
            return at + 1
    return start


def before_brackets(text: str, end: int) -> int:
    """`end` itself, unless a bracket closes just before it and opens in the text."""
    closer, depth = text[:end][-1:], 0
    for at in reversed(range(end if closer in _OPENERS else 0)):
        depth += (text[at] == closer) - (text[at] == _OPENERS[closer])
        if depth == 0:
            return at
    return end


def _start_of(text: str, end: int) -> int:
    at = end
    while True:
        while (earlier := before_brackets(text, at)) < at:
            at = earlier
        while at and (text[at - 1].isalnum() or text[at - 1] == "_"):
            at -= 1
        if not text.endswith((".", "->"), 0, at):
            return at
        at -= 1 if text[at - 1] == "." else 2

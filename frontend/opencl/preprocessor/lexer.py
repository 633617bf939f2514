"""Text to preprocessing tokens (C99 5.1.1.2, phases 2 and 3)."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, islice

from simtlab.base.pasted import SMART_QUOTES, SMART_QUOTES_CAUSE, UNICODE_SPACES
from simtlab.base.text import normalise
from simtlab.frontend.opencl.preprocessor.limits import MAX_FILE_SIZE, MAX_SOURCE_TOKENS
from simtlab.frontend.opencl.tokens import Token, TokenKind
from simtlab.frontend.sources import Sources
from simtlab.ir.spans import Span

Line = list[Token]

# The commonest come first. Nothing backtracks, and an unclosed quote takes the rest of its line,
# so time is linear.
_PATTERNS = {
    "NAME": r"(?!\d)[\w$]++",
    "PUNCTUATOR": r"[][(){},;~?]|->|\+\+|--|&&|\|\||\#\#?|\.\.\.|\.(?![0-9])"
    r"|(?!<:|:>|<%|%>|%:|/\*)(?:(?:<<|>>|[-+*/%&|^<>=!])=?|:)",
    "newline": r"\n",
    "NUMBER": r"\.?[0-9](?:[eEpP][-+]|[\w.])*+",
    "STRING": r'"(?:\\.|[^"\\\n])*+"',
    "CHARACTER": r"'(?:\\.|[^'\\\n])++'",
    "digraph": r"<:|:>|<%|%>|%:%:|%:",
    "unclosed_comment": r"/\*",
    "OTHER": r"""''|["'].*|.""",
    "end": r"\Z",
}
_GAP = rf"[ \t]*+(?:[\f\v\0{UNICODE_SPACES}][ \t]*+|/\*(?s:.*?)\*/[ \t]*+|//.*+)*+"
_TOKEN = re.compile(
    _GAP + "(?:" + "|".join(f"(?P<{name}>{pattern})" for name, pattern in _PATTERNS.items()) + ")"
)
_COMMENT_OR_LITERAL = re.compile(
    rf"""//.*+|/\*(?s:.*?)(?:\*/|\Z)|{_PATTERNS["STRING"]}|{_PATTERNS["CHARACTER"]}|["'].*+"""
)
_KINDS = dict(TokenKind.__members__)
_TOO_MANY_TOKENS = f"the source has more than the limit of {MAX_SOURCE_TOKENS:,} tokens"
_DIGRAPHS = {"<:": "[", ":>": "]", "<%": "{", "%>": "}", "%:": "#", "%:%:": "##"}


def tokenize(text: str, file: str) -> list[Token]:
    """The tokens of `text` as they stand: no directive is obeyed and no macro expanded."""
    return [token for line in read_lines(text, file, Sources()) for token in line]


def read_lines(text: str, file: str, sources: Sources) -> list[Line]:
    """Register `text` in `sources`, and return those of its logical lines that hold tokens."""
    if len(text) > MAX_FILE_SIZE:
        limit = f"the source is larger than the limit of {MAX_FILE_SIZE >> 20} MiB"
        raise sources.error(Span(file, 1, 1), limit)
    text = sources.texts[file] = normalise(text)
    if text[1:16:2] == "\0" * 8 or text[:16:2] == "\0" * 8:
        raise sources.error(
            Span(file, 1, 1), "the text is UTF-16 without its mark; save it as UTF-8"
        )
    if text.count("\n") >= MAX_SOURCE_TOKENS:  # The end of a line counts as a token.
        raise sources.error(Span(file, MAX_SOURCE_TOKENS, 1), _TOO_MANY_TOKENS)
    text, line_starts = _splice(text)
    _warn_of_continued_comments(text, line_starts, file, sources)
    lines: list[Line] = []
    tokens: Line = []
    line = before_line = next_line_start = start = 0
    previous_end = -1
    new = tuple.__new__  # Twice as fast as a NamedTuple's constructor, and this is the hot loop.
    for match in islice(_TOKEN.finditer(text), MAX_SOURCE_TOKENS):
        group = match.lastgroup or ""
        kind = _KINDS.get(group)
        if kind is None and group in ("newline", "end"):
            if tokens:
                lines.append(tokens)
                tokens = []
            if group == "end":
                return lines
            continue
        word = match[group]
        end = match.end()
        start = end - len(word)
        if start >= next_line_start:
            line = bisect_right(line_starts, start)
            before_line, next_line_start = line_starts[line - 1] - 1, line_starts[line]
        span = new(Span, (file, line, start - before_line, end - start))
        if kind is None:
            if group == "unclosed_comment":
                raise sources.error(span, "unterminated /* comment")
            kind, word = TokenKind.PUNCTUATOR, _DIGRAPHS[word]
        tokens.append(new(Token, (kind, word, span, start > previous_end)))
        previous_end = end
    raise sources.error(Span(file, line, start - before_line), _TOO_MANY_TOKENS)


def _warn_of_continued_comments(
    text: str, line_starts: list[int], file: str, sources: Sources
) -> None:
    """A backslash at the end of a `//` comment silently takes in the code on the next line."""
    if "\\" not in sources.texts[file]:
        return
    for match in _COMMENT_OR_LITERAL.finditer(text):
        line = bisect_right(line_starts, match.start())
        swallowed = text[line_starts[line] : match.end()].strip() if match[0][:2] == "//" else ""
        if swallowed and not swallowed.startswith("//"):
            span = Span(file, line, match.start() - line_starts[line - 1] + 1, 2)
            sources.warn(
                span, "this // comment ends in a backslash, so the next line is part of it"
            )


def _splice(text: str) -> tuple[str, list[int]]:
    """Join lines that end in a backslash. Also returns where each line starts in the result."""
    pieces = [
        line.rstrip()[:-1] if "\\" in line and line.rstrip().endswith("\\") else line + "\n"
        for line in text.split("\n")
    ]
    return "".join(pieces), list(accumulate(map(len, pieces), initial=0))


def single_token(text: str, span: Span, space_before: bool) -> Token | None:
    """The token that `text` spells, or None if it spells none or several."""
    match = _TOKEN.match(text)
    group = match.lastgroup if match else None
    if match is None or group is None or match.span(group) != (0, len(text)):
        return None
    if group == "digraph":
        return Token(TokenKind.PUNCTUATOR, _DIGRAPHS[text], span, space_before)
    return Token(_KINDS[group], text, span, space_before) if group in _KINDS else None


def spell(tokens: Iterable[Token]) -> str:
    """The tokens as text, with one space wherever there was any."""
    return "".join(
        f" {token.text}" if token.space_before else token.text for token in tokens
    ).lstrip()


def stray_cause(token: Token) -> str:
    """What is wrong with a token of kind OTHER, for the person who typed or pasted it."""
    character = token.text[0]
    if token.text == "''":
        return "empty character constant"
    if character in "\"'":
        return f"missing terminating {character} character"
    if character in SMART_QUOTES:
        return SMART_QUOTES_CAUSE
    if character.isascii():
        return f"unexpected character '{character}'"
    name = unicodedata.name(character, "no name").lower()
    cause = f"unexpected character '{character}' (U+{ord(character):04X}, {name})"
    is_dash = unicodedata.category(character) == "Pd" or name == "minus sign"
    plain = "-" if is_dash else unicodedata.normalize("NFKC", character)
    return f"{cause}; use a plain '{plain}'" if plain.isascii() else cause

"""Sorts the preprocessor's tokens into the grammar's terminals."""

from collections.abc import Iterator, Sequence

from simtlab.frontend.preprocessor import tokenize
from simtlab.frontend.tokens import Token, TokenKind

PRECEDENCE = {
    operator: level
    for level, operators in enumerate(
        ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"]
    )
    for operator in operators.split()
}

# Later stages see only the plain spelling of each of these.
_PLAIN_SPELLINGS = {
    **{f"__{word}": word for word in ("global", "local", "constant", "private", "kernel")},
    **{f"__{word}": word for word in ("read_only", "write_only", "read_write")},
    **{
        f"__{word}{suffix}": word
        for word in ("const", "volatile", "restrict", "inline", "signed", "typeof")
        for suffix in ("", "__")
    },
    "__alignof": "_Alignof",
    "__alignof__": "_Alignof",
    "__attribute": "__attribute__",
}

_CLASSES = {
    "BASIC_TYPE": "void bool char short int long half float double signed unsigned",
    "MODIFIER": "typedef extern static inline auto register kernel const volatile restrict "
    "global local constant private read_only write_only read_write",
    "RECORD": "struct union",
    "SIZE_QUERY": "sizeof vec_step _Alignof",
    "BINARY_OPERATOR": "|| && | ^ == != < > <= >= << >> / %",
    "ASSIGNING_OPERATOR": "+= -= *= /= %= &= |= ^= <<= >>=",
    "STEP": "++ --",
}
_OWN_TERMINALS = (
    "break case continue default do else enum for goto if return switch while "
    "typeof __attribute__ __builtin_offsetof"
)
_TERMINALS = {
    **{text: terminal for terminal, texts in _CLASSES.items() for text in texts.split()},
    **{keyword: keyword for keyword in _OWN_TERMINALS.split()},
    "true": "NUMBER",
    "false": "NUMBER",
}
KEYWORDS = tuple(text for text in _TERMINALS if text.isalpha())


def terminal_of(token: Token) -> str:
    """Any identifier is a NAME here: only the parser knows which are types at the moment."""
    if token.kind is TokenKind.PUNCTUATOR:
        return _TERMINALS.get(token.text, token.text)
    return _TERMINALS.get(token.text) or token.kind.name


def normalise(tokens: Sequence[Token]) -> Iterator[Token]:
    """Keywords get one spelling, `#pragma unroll` becomes an attribute, and other pragmas go."""
    unroll: Token | None = None
    for token in tokens:
        if token.kind is TokenKind.PRAGMA:
            if token.text.replace("(", " ").split()[:1] in (["unroll"], ["nounroll"]):
                unroll = token
            continue
        if unroll and token.text in ("for", "while", "do"):
            yield from _unroll_attribute(unroll)
        unroll = None
        if token.text in _PLAIN_SPELLINGS:
            yield token._replace(text=_PLAIN_SPELLINGS[token.text])
        elif token.text != "__extension__":
            yield token


def _unroll_attribute(pragma: Token) -> Iterator[Token]:
    word, _, count = pragma.text.strip().partition("unroll")
    text = f"__attribute__((opencl_unroll_hint({1 if word == 'no' else count})))"
    return (token._replace(span=pragma.span) for token in tokenize(text, pragma.span.file))

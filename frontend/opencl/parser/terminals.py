"""Sorts the preprocessor's tokens into the grammar's terminals."""

import re
from collections.abc import Iterator, Sequence

from simtlab.frontend.opencl.features import Feature
from simtlab.frontend.opencl.preprocessor import tokenize
from simtlab.frontend.opencl.tokens import Token, TokenKind
from simtlab.frontend.sources import Sources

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
    "_Bool": "bool",
}
_UNSUPPORTED = {
    **dict.fromkeys(("asm", "__asm", "__asm__"), "inline assembly"),
    **{
        word: f"'{word}'" for word in ("_Alignas", "_Atomic", "_Complex", "_Generic", "__auto_type")
    },
    # These take a type as an argument, so they would not even parse as calls.
    **{
        f"__builtin_{name}": f"clang's '__builtin_{name}'"
        for name in ("astype", "convertvector", "types_compatible_p", "va_arg")
    },
}
_FIRST_WORD = re.compile(r"\s*(\w*)(.*)")
_PACK = re.compile(r"\((push|pop(?=\))|),?(1|2|4|8|16|)\)")

_CLASSES = {
    "BASIC_TYPE": "void bool char short int long half float double signed unsigned",
    "MODIFIER": "typedef extern static inline auto register kernel const volatile restrict "
    "global local constant private __generic read_only write_only read_write",
    "RECORD": "struct union",
    "SIZE_QUERY": "sizeof vec_step _Alignof",
    "BINARY_OPERATOR": "|| && | ^ == != < > <= >= << >> / %",
    "ASSIGNING_OPERATOR": "+= -= *= /= %= &= |= ^= <<= >>=",
    "STEP": "++ --",
}
_OWN_TERMINALS = (
    "break case continue default do else enum for goto if return switch while "
    "typeof __attribute__ __builtin_offsetof _Static_assert"
)
_TERMINALS = {
    **{text: terminal for terminal, texts in _CLASSES.items() for text in texts.split()},
    **{keyword: keyword for keyword in _OWN_TERMINALS.split()},
    "true": "NUMBER",
    "false": "NUMBER",
}
BASIC_TYPE_WORDS = _CLASSES["BASIC_TYPE"].split()
KEYWORDS = tuple(text for text in _TERMINALS if text.isalpha())


def terminal_of(token: Token) -> str:
    """Any identifier is a NAME here: only the parser knows which are types at the moment."""
    if token.kind is TokenKind.PUNCTUATOR:
        return _TERMINALS.get(token.text, token.text)
    return _TERMINALS.get(token.text) or token.kind.name


def terminals_of(tokens: Sequence[Token]) -> dict[str, str]:
    """By spelling, of which a long program has far fewer than it has tokens."""
    examples = {token.text: token for token in tokens}
    return {text: terminal_of(token) for text, token in examples.items()}


def normalise(tokens: Sequence[Token], sources: Sources, features: Feature) -> Iterator[Token]:
    """Keywords get one spelling, the pragmas that matter become attributes, and the others go."""
    spellings = _PLAIN_SPELLINGS
    if Feature.VERSION_2 in features:
        spellings = spellings | {"generic": "__generic"}  # Before that, it is anybody's name.
    unroll: list[Token] = []
    packings = [0]  # The stack of `#pragma pack`; zero is the natural layout.
    pragma = TokenKind.PRAGMA
    for token in tokens:
        text = token.text
        if token.kind is pragma:
            word, rest = _FIRST_WORD.findall(text)[0]
            if word in ("unroll", "nounroll"):
                unroll = _attribute("opencl_unroll_hint", rest if word == "unroll" else 1, token)
            elif word == "pack":
                _pack(packings, rest, token, sources)
            continue
        if text in _UNSUPPORTED:
            raise sources.error(token.span, f"{_UNSUPPORTED[text]} is not supported")
        if unroll and text in ("for", "while", "do"):
            yield from unroll
        unroll = []
        if text in spellings:
            yield token._replace(text=spellings[text])
        elif text != "__extension__":
            yield token
        if packings[-1] and text in ("struct", "union"):
            yield from _attribute("pragma_pack", packings[-1], token)


def _attribute(name: str, argument: object, origin: Token) -> list[Token]:
    tokens = tokenize(f"__attribute__(({name}({argument})))", origin.span.file)
    return [token._replace(span=origin.span) for token in tokens]


def _pack(packings: list[int], argument: str, pragma: Token, sources: Sources) -> None:
    match = _PACK.fullmatch(argument.replace(" ", ""))
    if not match:
        message = "'#pragma pack' takes (), (N), (push), (push, N) or (pop), with N up to 16"
        raise sources.error(pragma.span, message)
    action, size = match.groups()
    if action == "push":
        packings.append(int(size or packings[-1]))
    elif action != "pop":
        packings[-1] = int(size or 0)
    elif len(packings) > 1:
        packings.pop()

"""One macro: reading its definition, and putting arguments into its body (C99 6.10.3)."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from simtlab.frontend.opencl.preprocessor.lexer import Line, single_token, spell
from simtlab.frontend.opencl.preprocessor.limits import MAX_EXPANSION_TOKENS, MAX_PASTED_CHARACTERS
from simtlab.frontend.opencl.tokens import Token, TokenKind
from simtlab.frontend.sources import Sources
from simtlab.ir.spans import Span


class Piece(NamedTuple):
    """A token of a macro's body, with the `#` and `##` around it folded in."""

    kind: TokenKind
    text: str
    space_before: bool
    parameter: int | None = None
    stringified: bool = False
    pasted: bool = False  # Onto the piece before it.
    expanded: bool = False  # An argument is expanded first, unless `#` or `##` works on it.


class Macro(NamedTuple):
    body: tuple[Piece, ...] = ()
    parameters: tuple[str, ...] | None = None  # None for an object-like macro.
    variadic: bool = False  # The last parameter takes all remaining arguments.
    span: Span | None = None  # None for a predefined macro.
    computed: bool = False  # The expander works out its value, as for `__LINE__`.


def parse_definition(name: Token, rest: Line, sources: Sources) -> Macro:
    """The macro defined by `#define name rest`."""
    if not rest or rest[0].text != "(" or rest[0].space_before:
        return Macro(_parse_body(rest, None, sources), span=name.span)
    close = next((index for index, token in enumerate(rest) if token.text == ")"), None)
    if close is None:
        raise sources.error(rest[0].span, "missing ')' in macro parameter list")
    parameters, variadic = _parse_parameters(rest[1 : close + 1], sources)
    body = _parse_body(rest[close + 1 :], parameters, sources)
    return Macro(body, tuple(parameters), variadic, name.span)


def _parse_parameters(tokens: Line, sources: Sources) -> tuple[dict[str, int], bool]:
    """Each parameter's position, and whether the last is variadic. `tokens` end with `)`."""
    parameters: dict[str, int] = {}
    if len(tokens) == 1:
        return parameters, False
    remaining = iter(tokens)
    while True:
        token = next(remaining)
        variadic = token.text == "..."
        if token.kind is not TokenKind.NAME and not variadic:
            raise sources.error(token.span, "expected a name in macro parameter list")
        name = "__VA_ARGS__" if variadic else token.text
        if name in parameters:
            raise sources.error(token.span, f"duplicate macro parameter name '{name}'")
        parameters[name] = len(parameters)
        token = next(remaining)
        if token.text == "..." and not variadic:
            variadic, token = True, next(remaining)
        if token.text == ")":
            return parameters, variadic
        if variadic or token.text != ",":
            expected = "')' after '...'" if variadic else "',' or ')'"
            raise sources.error(token.span, f"expected {expected} in macro parameter list")


def _parse_body(
    tokens: Line, parameters: Mapping[str, int] | None, sources: Sources
) -> tuple[Piece, ...]:
    for token in tokens[:1] + tokens[-1:]:
        if token.text == "##":
            raise sources.error(token.span, "'##' cannot appear at either end of a macro")
    pieces: list[Piece] = []
    pasted = False
    remaining = iter(tokens)
    for token in remaining:
        if token.text == "##":
            pieces[-1] = pieces[-1]._replace(expanded=False)
            pasted = True
            continue
        stringified = token.text == "#" and parameters is not None
        operand = next(remaining, token) if stringified else token
        parameter = parameters.get(operand.text) if parameters else None
        if stringified and parameter is None:
            raise sources.error(token.span, "'#' is not followed by a macro parameter")
        spaced = token.space_before and bool(pieces)
        expanded = parameter is not None and not stringified and not pasted
        pieces.append(
            Piece(operand.kind, operand.text, spaced, parameter, stringified, pasted, expanded)
        )
        pasted = False
    return tuple(pieces)


def with_space(token: Token, space_before: bool) -> Token:
    return (
        token if token.space_before == space_before else token._replace(space_before=space_before)
    )


def quote(text: str) -> str:
    return '"' + _escape(text) + '"'


def _escape(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')


class Substituter:
    """Builds the replacement for each use of a macro, and keeps their total within the limits."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._tokens_left = MAX_EXPANSION_TOKENS
        self._characters_left = MAX_PASTED_CHARACTERS

    def substitute(
        self, macro: Macro, arguments: Sequence[Line], expanded: Mapping[int, Line], use: Span
    ) -> Line:
        """`arguments` are as written, and lack the variadic one if the use left it out."""
        self.count_tokens(len(macro.body) + 1, use)
        result: Line = []
        left_is_empty = True  # Whether the left side of a `##` here would have no tokens.
        space_owed = False  # An empty argument leaves its space to the next token.
        for piece in macro.body:
            spaced = space_owed or (piece.space_before and not piece.pasted)
            pastes = piece.pasted and not left_is_empty
            if piece.parameter is None:
                tokens = [tuple.__new__(Token, (piece.kind, piece.text, use, spaced))]
            else:
                omitted = piece.parameter == len(arguments)
                tokens = [] if omitted else arguments[piece.parameter]
                if piece.expanded:
                    tokens = expanded.get(piece.parameter, [])
                elif piece.stringified:
                    tokens = [self._stringify(tokens, use)]
                elif pastes and result[-1].text == "," and _is_variadic(macro, piece):
                    # GNU's `, ## __VA_ARGS__` pastes nothing, and drops a needless comma.
                    if omitted:
                        result.pop()
                    pastes, left_is_empty = False, omitted
                    spaced = bool(tokens) and tokens[0].space_before
                self.count_tokens(len(tokens), use)
            if tokens:
                if pastes:
                    result[-1] = self._paste(result[-1], tokens[0], use)
                else:
                    result.append(with_space(tokens[0], spaced))
                result += tokens[1:]
            space_owed = spaced and not tokens
            left_is_empty = not tokens and (left_is_empty or not piece.pasted)
        return result

    def count_tokens(self, count: int, use: Span) -> None:
        self._tokens_left -= count
        if self._tokens_left < 0:
            limit = f"macros expand to more than the limit of {MAX_EXPANSION_TOKENS:,} tokens"
            raise self._sources.error(use, limit)

    def count_characters(self, tokens: Sequence[Token], use: Span) -> None:
        """To be called before `tokens` are joined into one."""
        self._characters_left -= sum(len(token.text) for token in tokens)
        if self._characters_left < 0:
            limit = f"macros build more than the limit of {MAX_PASTED_CHARACTERS >> 20} MiB of text"
            raise self._sources.error(use, limit)

    def _paste(self, left: Token, right: Token, use: Span) -> Token:
        self.count_characters((left, right), use)
        text = left.text + right.text
        token = single_token(text, use, left.space_before)
        if token is None:
            raise self._sources.error(use, f"pasting formed '{text}', which is not one token")
        return token

    def _stringify(self, tokens: Line, use: Span) -> Token:
        self.count_tokens(len(tokens), use)
        self.count_characters(tokens, use)
        literals = (TokenKind.STRING, TokenKind.CHARACTER)
        text = spell(
            token._replace(text=_escape(token.text)) if token.kind in literals else token
            for token in tokens
        )
        string = single_token(f'"{text}"', use, False)
        if string is None or string.kind is not TokenKind.STRING:
            raise self._sources.error(use, f"'#' cannot make a string of '{text}'")
        return string


def _is_variadic(macro: Macro, piece: Piece) -> bool:
    return macro.variadic and piece.parameter == len(macro.parameters or ()) - 1

"""Explains, in a user's words, why a token does not fit the grammar."""

from collections.abc import Callable, Collection, Sequence
from itertools import pairwise

from simtlab.base.spelling import suggest
from simtlab.frontend.opencl.names import ORDERS, SCOPES, unavailable_name
from simtlab.frontend.opencl.parser.terminals import KEYWORDS, terminal_of
from simtlab.frontend.opencl.tokens import Token, TokenKind
from simtlab.ir.spans import Span

Complaint = tuple[Span, str]

_SPELT_IN_FULL = ("__kernel", "__global", "__local", "__constant", "__private")
_LOOK_BACK = 3  # Tokens, as in `atomic_int *p` or `(atomic_int *)`
_QUOTED = (TokenKind.CHARACTER, TokenKind.STRING)
_CLOSERS = (";", ")", "]", "}", ":", "(", "{", "=", "while")


class Mistake:
    """`before` fitted; `token` does not, or is None at the end. `accepts` tries a terminal."""

    def __init__(
        self,
        before: Sequence[Token],
        token: Token | None,
        accepts: Callable[[str], bool],
        type_names: Collection[str],
    ) -> None:
        self.before = before
        self.token = token
        self.accepts = accepts
        self.type_names = type_names

    def explain(self) -> Complaint:
        token, expected = self.token, self._expected()
        if token is None:
            return _just_after(self.before[-1]), f"expected {expected} at the end of the input"
        if (
            complaint := self._later_version(token)
            or self._unknown_type(token)
            or self._known_slip(token, expected)
        ):
            return complaint
        span = _just_after(self.before[-1]) if expected == "';'" else token.span
        return span, f"expected {expected} before '{token.text}'"

    def _back(self, distance: int) -> str:
        return self.before[-distance].text if distance <= len(self.before) else ";"

    def _expected(self) -> str:
        if self.token is None and self.accepts("}"):
            return "'}'"
        kinds = {
            "if": "a statement",
            "NUMBER": "an expression",
            "RECORD": "a type",
            "NAME": "a name",
        }
        kinds |= {closer: f"'{closer}'" for closer in _CLOSERS}
        return next((kind for each, kind in kinds.items() if self.accepts(each)), "an operator")

    def _later_version(self, token: Token) -> Complaint | None:
        """A name from OpenCL C 2.0 was taken for a variable's, here or just before."""
        if token.text == "^" and not self.accepts("BINARY_OPERATOR"):
            return token.span, "blocks are not supported"
        for word in (token, *reversed(self.before[-_LOOK_BACK:])):
            is_known = word.text in self.type_names or word.text in ORDERS | SCOPES
            if not is_known and (reason := unavailable_name(word.text)):
                return word.span, reason
        return None

    def _unknown_type(self, token: Token) -> Complaint | None:
        """A word stands where a type must, runs into another word, or is used like a cast."""
        if terminal_of(token) == "NAME" and self.accepts("RECORD"):
            word = token
        elif token.kind not in (TokenKind.NAME, TokenKind.NUMBER) or not self.before:
            return None
        elif (self._back(3), self._back(1)) == ("(", ")"):
            word = self.before[-2]
            if self._back(4).isidentifier() and self._back(4) != "return":
                return None
        elif self._back(2) in "{};()":
            word = self.before[-1]
        else:
            return None
        is_unknown = terminal_of(word) == "NAME" and word.text not in self.type_names
        if not is_unknown or word.span.line != token.span.line:
            return None
        tags = (
            f"{keyword.text} {tag.text}"
            for keyword, tag in pairwise(self.before)
            if keyword.text in ("struct", "union", "enum") and tag.text == word.text
        )
        known = [*sorted(self.type_names), *KEYWORDS, *_SPELT_IN_FULL]
        guess = next(tags, None) or suggest(word.text, known)
        hint = f"; did you mean '{guess}'?" if guess else ""
        return word.span, f"unknown type name '{word.text}'{hint}"

    def _known_slip(self, token: Token, expected: str) -> Complaint | None:
        match self._back(1), token.text, expected:
            case ")", "{", "';'" if not self.accepts("STEP"):  # So it ends a declarator.
                return token.span, "a function cannot be defined here; is a '}' missing above?"
            case ";" | "}", "}", "a type":
                return token.span, "this '}' closes nothing"
            case "?", ":", _:
                return token.span, "'?:' without a middle operand is not supported"
            case _, "...", "':'" | "']'":
                return token.span, "ranges are not supported"
            case "L" | "u" | "U" | "u8" as prefix, _, _ if token.kind in _QUOTED:
                return self.before[-1].span, f"wide literals, as with '{prefix}', are not supported"
        if expected != "a name":
            return None
        last = next((t for t in reversed(self.before) if terminal_of(t) != "MODIFIER"), token)
        if last.text == "}" and self.accepts(";"):
            return _just_after(last), "expected ';' after '}'"
        for word in (token, self.before[-1]):  # As in `int half = n / 2`
            if word.text in KEYWORDS:
                return word.span, f"expected a name; '{word.text}' is a keyword"
        return None


def _just_after(token: Token) -> Span:
    file, line, column, length = token.span
    return Span(file, line, column + length)

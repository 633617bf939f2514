"""Obeying directives, and so deciding which lines reach the macro expander (C99 6.10)."""

import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from simtlab.base.errors import CompileError
from simtlab.base.pasted import LINE_NUMBERS_CAUSE
from simtlab.base.spelling import suggest
from simtlab.frontend.opencl.features import enabled_by, macros_of
from simtlab.frontend.opencl.options import OPTIONS_FILE, Options
from simtlab.frontend.opencl.preprocessor.conditions import is_true
from simtlab.frontend.opencl.preprocessor.expansion import Expander
from simtlab.frontend.opencl.preprocessor.includes import Includes, directive_name
from simtlab.frontend.opencl.preprocessor.lexer import (
    Line,
    read_lines,
    spell,
    stray_cause,
    tokenize,
)
from simtlab.frontend.opencl.preprocessor.limits import (
    MAX_INCLUDE_DEPTH,
    MAX_INCLUDES,
    MAX_SOURCE_SIZE,
    MAX_SOURCE_TOKENS,
)
from simtlab.frontend.opencl.preprocessor.macros import Macro, parse_definition
from simtlab.frontend.opencl.preprocessor.predefined import extensions, predefined_macros
from simtlab.frontend.opencl.tokens import Token, TokenKind
from simtlab.frontend.sources import Sources
from simtlab.ir.spans import Span
from simtlab.ir.target import Target

_OPENERS = ("if", "ifdef", "ifndef")
_CONDITIONALS = (*_OPENERS, "elif", "elifdef", "elifndef", "else", "endif")


def preprocess(
    text: str,
    file: str,
    options: Options,
    target: Target,
    sources: Sources,
    *,
    headers: Mapping[str, str] = MappingProxyType({}),
) -> list[Token]:
    """The tokens of a program, for the parser. Every file read is registered in `sources`.

    `file` is "<source>" for a text that comes from no file. `headers` are in-memory includes.
    """
    macros = dict(predefined_macros(target, options.standard, options.fast_relaxed_math))
    includes = Includes(file, options.include_paths, headers, sources)
    preprocessor = _Preprocessor(macros, includes, sources, target)
    preprocessor.apply_options(options)
    tokens = preprocessor.run(file, read_lines(text, file, sources))
    _check_output(tokens, sources)
    return tokens


def _check_output(tokens: Line, sources: Sources) -> None:
    """Refuse what no program holds while its cause can still be named."""
    if tokens and tokens[0].kind is TokenKind.NUMBER and sources.has_line_numbers(tokens[0].span):
        raise sources.error(tokens[0].span, LINE_NUMBERS_CAUSE)
    size = 0
    other = TokenKind.OTHER
    for token in tokens:
        size += len(token.text)
        if token.kind is other:
            raise sources.error(token.span, stray_cause(token))
        if size > MAX_SOURCE_SIZE:
            cause = f"macros expand to more than the limit of {MAX_SOURCE_SIZE >> 20} MiB"
            raise sources.error(token.span, cause)


class _Conditional(NamedTuple):
    """An `#if` whose `#endif` is still to come."""

    opener: Token
    active: bool  # The lines of the current branch count.
    settled: bool  # No later branch can be taken.
    after_else: bool = False


class _OpenFile(NamedTuple):
    name: str
    lines: Iterator[Line]
    conditionals: list[_Conditional]


class _Preprocessor:
    def __init__(
        self, macros: dict[str, Macro], includes: Includes, sources: Sources, target: Target
    ) -> None:
        self._extensions = ("all", *extensions(target))
        self._macros = macros
        self._includes = includes
        self._sources = sources
        self._expander = Expander(macros, sources, self._pragma_operator)
        self._open_files: list[_OpenFile] = []
        self._included_once: set[str] = set()
        self._pushed_macros: dict[str, list[Macro | None]] = {}
        self._include_count = 0
        self._token_count = 0
        self._size = 0

    def apply_options(self, options: Options) -> None:
        """Obey -U and -D, each as a line of its own, which is quoted only if it is at fault."""
        directives = [f"#undef {name}" for name in options.undefines]
        directives += [f"#define {name} {value}" for name, value in options.defines]
        for directive in directives:
            for line in read_lines(" ".join(directive.splitlines()), OPTIONS_FILE, self._sources):
                self._obey(line[1], line[2:])
        self._sources.texts.pop(OPTIONS_FILE, None)

    def run(self, file: str, lines: list[Line]) -> Line:
        self._open(file, lines, Span(file, 1, 1))
        return self._expander.expand_text(self._text_lines())

    def _text_lines(self) -> Iterator[Line]:
        """The lines that count, with an empty one for each directive and each end of a file."""
        while self._open_files:
            _, lines, conditionals = self._open_files[-1]
            line = next(lines, None)
            if line is None:
                if conditionals:
                    opener = conditionals[-1].opener
                    raise self._error(opener, f"this #{opener.text} has no #endif")
                self._open_files.pop()
                yield []
                continue
            name = directive_name(line)
            if name in _CONDITIONALS:
                self._branch(line[1], line[2:], conditionals)
                yield []
            elif conditionals and not conditionals[-1].active:
                continue
            elif name is None:
                yield line
            else:
                yield self._obey(line[1], line[2:]) if name else []

    def _obey(self, directive: Token, rest: Line) -> Line:
        match directive.text:
            case "define":
                self._define(self._macro_name(directive, rest), rest[1:])
            case "undef":
                self._macros.pop(self._macro_name(directive, rest).text, None)
            case "include":
                self._include(directive, rest)
            case "pragma":
                end = (rest[-1] if rest else directive).span
                span = directive.span
                if end.line == span.line:
                    span = span._replace(length=end.column + end.length - span.column)
                return self._pragma(rest, span)
            case "line":
                self._renumber(directive, rest)
            case "error":
                raise self._error(directive, f"#error {spell(rest)}".rstrip())
            case "warning":
                self._sources.warn(directive.span, f"#warning {spell(rest)}".rstrip())
            case "ident":
                pass
            case _ if directive.kind is TokenKind.NUMBER:  # A line marker, from `cpp` or `cc -E`.
                self._renumber(directive, [directive, *rest])
            case unknown:
                known = (*_CONDITIONALS, "define", "undef", "include", "pragma", "line", "error")
                guess = suggest(unknown, known)
                hint = f"; did you mean '#{guess}'?" if guess else ""
                raise self._error(directive, f"unknown directive '#{unknown}'{hint}")
        return []

    def _error(self, token: Token, message: str) -> CompileError:
        cause = stray_cause(token) if token.kind is TokenKind.OTHER else message
        return self._sources.error(token.span, cause)

    # Macros

    def _macro_name(self, directive: Token, rest: Line) -> Token:
        if not rest or rest[0].kind is not TokenKind.NAME:
            at = rest[0] if rest else directive
            raise self._error(at, f"expected a macro name after '{directive.text}'")
        if rest[0].text == "defined" and directive.text in ("define", "undef"):
            raise self._error(rest[0], "'defined' cannot be a macro name")
        return rest[0]

    def _is_defined(self, name: str) -> bool:
        return name in self._macros and name != "defined"

    def _define(self, name: Token, rest: Line) -> None:
        macro = parse_definition(name, rest, self._sources)
        old = self._macros.get(name.text)
        # Programs often bring their own M_PI or FLT_MAX, so predefined macros give way silently.
        if old and old.span and old._replace(span=macro.span) != macro:
            where = (
                "the build options"
                if old.span.file == OPTIONS_FILE
                else f"{old.span.file}:{old.span.line}"
            )
            self._sources.warn(name.span, f"'{name.text}' redefined; it was defined in {where}")
        self._macros[name.text] = macro

    # Conditionals

    def _branch(self, directive: Token, rest: Line, conditionals: list[_Conditional]) -> None:
        name = directive.text
        if name in _OPENERS:
            skipped = bool(conditionals) and not conditionals[-1].active
            current = _Conditional(directive, active=False, settled=skipped)
        elif conditionals:
            current = conditionals.pop()
        else:
            raise self._error(directive, f"#{name} without #if")
        if name == "endif":
            return
        if current.after_else:
            raise self._error(directive, f"#{name} after #else")
        active = not current.settled and self._holds(directive, rest)
        settled = current.settled or active
        conditionals.append(_Conditional(current.opener, active, settled, name == "else"))

    def _holds(self, directive: Token, rest: Line) -> bool:
        name = directive.text
        if name in ("if", "elif"):
            tokens = list(self._answer_queries(self._expander.expand_condition(rest)))
            return is_true(tokens, directive.span, self._sources)
        holds = name == "else"
        if not holds:
            holds = self._is_defined(self._macro_name(directive, rest).text) != name.endswith(
                "ndef"
            )
            rest = rest[1:]
        if rest:  # As in `#ifdef A && B` or `#else if`, which do not mean what they seem to.
            self._sources.warn(rest[0].span, f"extra tokens at the end of #{name} are ignored")
        return holds

    def _answer_queries(self, tokens: Line) -> Iterator[Token]:
        """Replace each `defined` and `__has_include`, with its operand, by 0 or 1."""
        remaining = iter(tokens)
        for token in remaining:
            if token.text == "defined":
                operand = self._query_operand(token, remaining)
                answer = self._is_defined(self._macro_name(token, operand).text)
                if len(operand) > 1:
                    raise self._error(operand[1], "missing ')' after 'defined'")
            elif token.text == "__has_include":
                name, angled = self._file_name(token, self._query_operand(token, remaining))
                self._count_include(token.span)
                answer = self._includes.find(name, angled, self._open_files[-1].name) is not None
            else:
                yield token
                continue
            yield Token(TokenKind.NUMBER, str(int(answer)), token.span)

    def _query_operand(self, query: Token, remaining: Iterator[Token]) -> Line:
        first = next(remaining, None)
        if first is None or first.text != "(":
            return [first] if first else []
        operand: Line = []
        for token in remaining:
            if token.text == ")":
                return operand
            operand.append(token)
        raise self._error(first, f"missing ')' after '{query.text}'")

    # Files

    def _include(self, directive: Token, rest: Line) -> None:
        if rest and rest[0].kind is TokenKind.NAME:
            rest = self._expander.expand(rest)
        name, angled = self._file_name(directive, rest)
        span, includer = rest[0].span, self._open_files[-1].name
        self._count_include(span)
        found = self._includes.find(name, angled, includer)
        if found is None:
            raise self._sources.error(span, self._includes.not_found(name, angled, includer))
        if self._included_once and self._includes.identity(found) in self._included_once:
            return
        file = self._includes.read(found, span)
        if file.guard is None or not self._is_defined(file.guard):
            self._open(file.name, file.lines, span)

    def _file_name(self, directive: Token, rest: Line) -> tuple[str, bool]:
        """The name in `"name"` or `<name>`, and whether it is the latter."""
        self._expander.substituter.count_characters(rest, directive.span)
        if rest and rest[0].kind is TokenKind.STRING and len(rest[0].text) > 2:
            return rest[0].text[1:-1], False
        if match := re.match(r"<([^>]+)>", spell(rest)):
            return match[1], True
        raise self._error(rest[0] if rest else directive, 'expected "FILENAME" or <FILENAME>')

    def _count_include(self, span: Span) -> None:
        self._include_count += 1
        if self._include_count > MAX_INCLUDES:
            raise self._sources.error(span, f"more than the limit of {MAX_INCLUDES:,} includes")

    def _open(self, name: str, lines: list[Line], directive: Span) -> None:
        if len(self._open_files) > MAX_INCLUDE_DEPTH:
            cause = f"includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}"
            raise self._sources.error(directive, f"{cause}; does '{name}' lack an include guard?")
        self._token_count += sum(map(len, lines))
        self._size += len(self._sources.texts[name])
        if self._token_count > MAX_SOURCE_TOKENS or self._size > MAX_SOURCE_SIZE:
            limit = f"{MAX_SOURCE_TOKENS:,} tokens or {MAX_SOURCE_SIZE >> 20} MiB"
            cause = f"the included files have more than the limit of {limit}"
            raise self._sources.error(directive, cause)
        self._open_files.append(_OpenFile(name, iter(lines), []))

    def _renumber(self, directive: Token, rest: Line) -> None:
        operands = self._expander.expand(rest)
        self._expander.substituter.count_characters(operands, directive.span)
        if not operands or not re.fullmatch("[0-9]{1,10}", operands[0].text):
            raise self._error(operands[0] if operands else directive, "#line takes a line number")
        if len(operands) == 1:
            file, _ = self._sources.presumed_place(directive.span)
        elif operands[1].kind is TokenKind.STRING:
            file = _unquote(operands[1])
        else:
            raise self._error(operands[1], "#line takes a file name in quotes")
        end = rest[-1].span
        self._sources.renumber(end.file, end.line + 1, file, int(operands[0].text))

    # Pragmas

    def _pragma_operator(self, string: Token, use: Span) -> Line:
        try:
            words = tokenize(_unquote(string), use.file)
        except CompileError as error:
            raise self._sources.error(use, error.message) from None
        self._expander.substituter.count_tokens(len(words), use)
        return self._pragma([word._replace(span=use) for word in words], use)

    def _pragma(self, words: Line, span: Span) -> Line:
        """Obey a pragma that is meant for the preprocessor; make any other one token."""
        match [word.text for word in words]:
            case ["once"]:
                self._included_once.add(self._includes.identity(span.file))
            case ["push_macro", "(", string, ")"]:
                name = string.strip('"')
                self._pushed_macros.setdefault(name, []).append(self._macros.get(name))
            case ["pop_macro", "(", string, ")"]:
                self._pop_macro(string.strip('"'))
            case texts:
                self._check_extension(words)
                if texts[:1] == ["unroll"]:
                    words = [words[0], *self._expander.expand(words[1:])]
                    self._expander.substituter.count_characters(words, span)
                pragma = Token(TokenKind.PRAGMA, spell(words), span, True)
                self._define_extensions(pragma)
                return [pragma]
        return []

    def _define_extensions(self, pragma: Token) -> None:
        """Under OpenCL C 1.2, some extensions have macros only once a pragma has asked for them."""
        for name in macros_of(enabled_by(pragma)):
            if name not in self._macros:
                one = pragma._replace(kind=TokenKind.NUMBER, text="1")
                macro = parse_definition(pragma._replace(text=name), [one], self._sources)
                self._macros[name] = macro._replace(span=None)

    def _check_extension(self, words: Line) -> None:
        match [word.text for word in words]:
            case ["OPENCL", "EXTENSION", name, ":", "enable"] if name not in self._extensions:
                self._sources.warn(words[2].span, f"this machine has no extension '{name}'")

    def _pop_macro(self, name: str) -> None:
        if pushed := self._pushed_macros.get(name):
            self._macros.pop(name, None)
            if (macro := pushed.pop()) is not None:
                self._macros[name] = macro


def _unquote(string: Token) -> str:
    return re.sub(r'\\(["\\])', r"\1", string.text[1:-1])

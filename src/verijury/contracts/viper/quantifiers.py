"""Finding the universal quantifiers of a Viper text. One with syntax that is not known here is left as it is."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from verijury.contracts.cursor import Cursor, Mistake, Span, Token
from verijury.contracts.viper.words import KEYWORDS, tokens

_ORDER = (
    "<==>",
    "==>",
    "--*",
    "||",
    "&&",
    "== !=",
    "< <= > >= in",
    "+ - ++ union intersection setminus subset",
    "* / \\ %",
)
_LEVELS = {op: level for level, ops in enumerate(_ORDER) for op in ops.split()}
_VALUES = ("true", "false", "null", "none", "write", "wildcard", "result")
_APPLIED = ("acc", "perm", "Seq", "Set", "Multiset", "domain", "range")
_DECLARATIONS = ("method", "function", "predicate", "domain", "field", "define", "import", "adt")
_DEPTH_LIMIT = 150


class Term(NamedTuple):
    """`head` is an operator, or `name`, `call`, `field` or a binder's keyword. `name` is what it names or binds."""

    head: str
    name: str
    args: "tuple[Term, ...]"
    span: Span
    depth: int

    @property
    def shape(self) -> tuple[object, ...]:
        """Equal for terms that differ only in their place."""
        return (self.head, self.name, *(arg.shape for arg in self.args))

    def below(self) -> "Iterator[Term]":
        yield self
        for arg in self.args:
            yield from arg.below()

    @property
    def names(self) -> set[str]:
        return {term.name for term in self.below() if term.head == "name"}


class Quantifier(NamedTuple):
    """`variables` has the type of each, as one word. `colons` is the place of `::`."""

    start: int
    variables: dict[str, str]
    colons: Span
    triggers: list[tuple[Term, ...]]
    body: Term
    #: Where the triggers end.
    body_start: int


class Text(NamedTuple):
    quantifiers: list[Quantifier]
    functions: set[str]
    macros: set[str]
    names: set[str]
    #: Each macro with the place of its body, and the places of the quantifiers that were not understood.
    definitions: list[tuple[str, Span]]
    unread: list[Span]
    existentials: list[Quantifier]
    #: Whether it imports a file of the user's, which may have macros.
    has_imports: bool


def read(text: str) -> Text:
    """Quantifiers in macros are passed over, as any term may stand for a parameter there."""
    words = tokens(text)
    functions, macros = ({b.text for a, b in pairwise(words) if a.text == word} for word in ("function", "define"))
    has_imports = any(a.text == "import" and b.kind == "string" for a, b in pairwise(words))
    whole, place = Text([], functions, macros, {word.text for word in words}, [], [], [], has_imports), 0
    while place < len(words):
        reader, word = _Reader(words, place), words[place]
        place += 1
        if word.text == "define":
            name, place = reader.peek(1), reader.after_macro()
            whole.definitions.append((name.text, (name.end, words[min(place, len(words)) - 1].end)))
        elif word.text in ("forall", "exists"):
            try:
                (whole.quantifiers if word.text == "forall" else whole.existentials).append(reader.quantifier())
            except Mistake:
                whole.unread.append((word.start, words[_next_declaration(words, place)].start))
    return whole


def _next_declaration(words: list[Token], start: int) -> int:
    """Or else the end. `domain(m)` declares nothing."""
    last = len(words) - 1
    return next(
        (at for at in range(start, last) if words[at].text in _DECLARATIONS and words[at + 1].text != "("), last
    )


def declarations(words: list[Token]) -> Iterator[tuple[int, int]]:
    """The number of the first token of each, and of the next one's."""
    at = _next_declaration(words, 0)
    while words[at].kind != "end":
        yield at, (at := _next_declaration(words, at + 1))


def names_in(text: str, span: Span) -> set[str]:
    return set(re.findall(r"[\w$']+", text[slice(*span)]))


def macro_bodies(text: str, whole: Text) -> list[tuple[str, set[str]]]:
    """Each macro with the words that it has."""
    return [(name, names_in(text, span)) for name, span in whole.definitions]


def with_macros(words: set[str], bodies: list[tuple[str, set[str]]]) -> set[str]:
    """The words, and each macro that brings one in."""
    while more := {name for name, body in bodies if name not in words and body & words}:
        words = words | more
    return words


def macro_arguments(words: list[Token], macros: set[str]) -> list[Span]:
    calls = (at for at, word in enumerate(words) if word.text in macros and words[at + 1].text == "(")
    return [(words[at].end, words[at + Cursor(words, at).after_brackets(1) - 1].end) for at in calls]


class _Reader(Cursor):
    def term(self, head: str, start: int, *args: Term, name: str = "") -> Term:
        if (depth := 1 + max((arg.depth for arg in args), default=0)) > _DEPTH_LIMIT:
            raise self.unexpected("less")
        return Term(head, name, args, self.since(start), depth)

    def after_macro(self) -> int:
        self.position += 2
        bracket = self.tokens[self.position : self.position + self.after_brackets(0)]
        if self.at("(") and all(
            one.text == "," or (one.kind == "name" and one.text not in KEYWORDS) for one in bracket[1:-1]
        ):
            self.position += len(bracket)
        start = self.position
        if self.at("{"):
            return start + self.after_brackets(0)
        with suppress(Mistake):
            self.expression()
            return self.position
        return _next_declaration(self.tokens, start)

    def quantifier(self) -> Quantifier:
        start, triggers = self.next().start, []
        variables: dict[str, str] = {}
        while not variables or self.takes(","):
            name = self.name()
            self.expect(":")
            variables[name] = self._type()
        colons = self.peek().span
        self.expect("::")
        while self.takes("{"):
            triggers.append(self._listed("}"))
        body_start, body = self.since(0)[1], self.expression()
        if self.peek().kind == "symbol" and not self.at(")", "}", "]", "{", ",", ";", ":", "@"):
            raise self.unexpected("the end")
        return Quantifier(start, variables, colons, triggers, body, body_start)

    def _type(self) -> str:
        name = self.name()
        self.position += self.after_brackets(0) if self.at("[") else 0
        return name

    def _listed(self, closer: str) -> tuple[Term, ...]:
        return tuple(self.separated(closer, self.expression))

    def expression(self) -> Term:
        with self.nested():
            start, term = self.peek().start, self._binary(0)
            if not self.takes("?"):
                return term
            then = self.expression()
            self.expect(":")
            return self.term("?", start, term, then, self.expression())

    def _binary(self, lowest: int) -> Term:
        start, term = self.peek().start, self._suffixed()
        while _LEVELS.get(op := self.peek().text, -1) >= lowest:
            self.next()
            term = self.term(op, start, term, self._right_of(op))
        return term

    def _right_of(self, op: str) -> Term:
        with self.nested():
            return self._binary(_LEVELS[op] + (op != "==>"))

    def _suffixed(self) -> Term:
        start, term = self.peek().start, self._atom()
        while self.at(".", "["):
            if self.next().text == ".":
                term = self.term("field", start, term, name=self.name())
                continue
            parts = [] if self.at("..") else [self.expression()]
            head = "slice" if self.takes("..", ":=") else "index"
            parts += [self.expression()] if head == "slice" and not self.at("]") else []
            self.expect("]")
            term = self.term(head, start, term, *parts)
        return term

    def _atom(self) -> Term:
        start, word = self.peek().start, self.peek().text
        if word in ("forall", "exists"):
            inner = self.quantifier()
            return self.term(word, start, inner.body, name=" ".join(inner.variables))
        kind = self.next().kind
        if word in ("!", "-"):
            with self.nested():
                return self.term(f"{word}x", start, self._suffixed())
        if word == "[":
            low = self.expression()
            self.expect("..")
            return self.term("interval", start, low, *self._listed(")"))
        if word in ("(", "|"):
            inner_term = self.expression()
            is_typed = word == "(" and self.takes(":") and bool(self._type())
            self.expect(")" if word == "(" else "|")
            head = "size" if word == "|" else "typed" if is_typed else None
            return self.term(head, start, inner_term) if head else inner_term._replace(span=self.since(start))
        if word == "old":
            label = self._type_arguments()
            self.expect("(")
            return self.term("old", start, *self._listed(")"), name=label)
        if word in ("unfolding", "asserting", "let"):
            name = self.name() if word == "let" and self.peek(1).text == "==" else ""
            self.takes("==")
            first = self._suffixed()
            self.expect("in")
            return self.term(word, start, first, self.expression(), name=name)
        if kind == "number" or word in _VALUES:
            return self.term("value", start, name=word)
        if kind != "name" or (word in KEYWORDS and word not in _APPLIED):
            raise self.unexpected("a value")
        if word in _APPLIED:
            self._type_arguments()
        return (
            self.term("call", start, *self._listed(")"), name=word)
            if self.takes("(")
            else self.term("name", start, name=word)
        )

    def _type_arguments(self) -> str:
        count = self.after_brackets(0) if self.at("[") else 0
        return "".join(self.next().text for _ in range(count))

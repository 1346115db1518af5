"""The quantifiers of a Viper text, and a parser for as much of Viper's expressions as they commonly have."""

from collections.abc import Iterator
from typing import NamedTuple

from verijury.contracts.cursor import Cursor, Span
from verijury.contracts.viper.words import KEYWORDS

#: From the loosest to the tightest.
_PRECEDENCE = (
    ("<==>",),
    ("==>",),
    ("--*",),
    ("||",),
    ("&&",),
    ("==", "!="),
    ("<", "<=", ">", ">=", "in"),
    ("+", "-", "++", "union", "intersection", "setminus", "subset"),
    ("*", "/", "\\", "%"),
)
_LEVELS = {operator: level for level, operators in enumerate(_PRECEDENCE) for operator in operators}
_CONSTANTS = ("true", "false", "null", "none", "write", "wildcard", "result")
#: The keywords that are written like calls.
_APPLIED = ("acc", "perm", "Seq", "Set", "Multiset", "domain", "range")
#: Any other symbol after a quantifier is an operator that is not known here, so the body would be cut short.
_AFTER_A_QUANTIFIER = (")", "}", "]", "{", ",", ";", ":", "@")
#: The functions on terms recurse, so a term must not be as deep as Python's stack.
_DEPTH_LIMIT = 150


class Term(NamedTuple):
    """All terms have one shape, as matching a trigger only compares heads and goes on to the arguments.

    The head of a binary operator is its spelling. The others are:

    - `name` and `value`: a variable and a constant. `name` is the word itself.
    - `call` and `field`: `f(x)` and `x.f`. `name` is `f`.
    - `index`, `slice`, `size`, `interval` and `typed`: `s[i]`, `s[i..j]`, `|s|`, `[i..j)` and `(x: T)`.
    - `!x`, `-x` and `?`: the unary operators and the conditional.
    - `old`: `name` is its label, with the brackets.
    - `forall`, `exists` and `let`: `name` has the variables, with spaces between them.
    - `unfolding` and `asserting`.
    """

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
        """This term and all within it, in preorder."""
        yield self
        for arg in self.args:
            yield from arg.below()

    @property
    def names(self) -> set[str]:
        return {term.name for term in self.below() if term.head == "name"}

    @property
    def is_quantifier(self) -> bool:
        return self.head in ("forall", "exists")

    @property
    def is_permission(self) -> bool:
        return self.head == "call" and self.name == "acc"


class Quantifier(NamedTuple):
    start: int
    #: The type of each, without its type arguments.
    variables: dict[str, str]
    #: The place of `::`.
    colons: Span
    triggers: list[tuple[Term, ...]]
    body: Term
    #: Where the triggers end.
    body_start: int


class TermParser(Cursor):
    """Each method raises `Mistake` at syntax that is not known here."""

    def quantifier(self) -> Quantifier:
        start = self.next().start
        variables: dict[str, str] = {}
        while not variables or self.takes(","):
            name = self.name()
            self.expect(":")
            variables[name] = self._type()
        colons = self.peek().span
        self.expect("::")
        triggers = []
        while self.takes("{"):
            triggers.append(self._listed("}"))
        body_start = self.previous().end
        body = self.expression()
        if self.peek().kind == "symbol" and not self.at(*_AFTER_A_QUANTIFIER):
            raise self.unexpected("the end")
        return Quantifier(start, variables, colons, triggers, body, body_start)

    def expression(self) -> Term:
        with self.nested():
            start = self.peek().start
            first = self._binary(lowest_level=0)
            if not self.takes("?"):
                return first
            then = self.expression()
            self.expect(":")
            return self._term("?", start, first, then, self.expression())

    def _term(self, head: str, start: int, *args: Term, name: str = "") -> Term:
        depth = 1 + max((arg.depth for arg in args), default=0)
        if depth > _DEPTH_LIMIT:
            raise self.unexpected("less nesting")
        return Term(head, name, args, self.since(start), depth)

    def _type(self) -> str:
        name = self.name()
        self._in_square_brackets()
        return name

    def _in_square_brackets(self) -> str:
        """Type arguments or a label, with the brackets. It is empty if no bracket opens here."""
        count = self.after_brackets(0) if self.at("[") else 0
        return "".join(self.next().text for _ in range(count))

    def _listed(self, closer: str) -> tuple[Term, ...]:
        return self.separated(closer, self.expression)

    def _binary(self, lowest_level: int) -> Term:
        start = self.peek().start
        left = self._suffixed()
        while _LEVELS.get(self.peek().text, -1) >= lowest_level:
            operator = self.next().text
            level = _LEVELS[operator]
            with self.nested():
                right = self._binary(level if operator == "==>" else level + 1)
            left = self._term(operator, start, left, right)
        return left

    def _suffixed(self) -> Term:
        start = self.peek().start
        base = self._atom()
        while True:
            if self.takes("."):
                base = self._term("field", start, base, name=self.name())
            elif self.takes("["):
                base = self._subscript(base, start)
            else:
                return base

    def _subscript(self, base: Term, start: int) -> Term:
        """An update, `s[i := v]`, counts as a slice: neither can stand in a trigger here."""
        parts = [] if self.at("..") else [self.expression()]
        is_slice = self.takes("..", ":=")
        if is_slice and not self.at("]"):
            parts.append(self.expression())
        self.expect("]")
        return self._term("slice" if is_slice else "index", start, base, *parts)

    def _atom(self) -> Term:
        token = self.peek()
        start, word = token.start, token.text
        if word in ("forall", "exists"):
            inner = self.quantifier()
            return self._term(word, start, inner.body, name=" ".join(inner.variables))
        self.next()
        match word:
            case "!" | "-":
                with self.nested():
                    return self._term(f"{word}x", start, self._suffixed())
            case "[":
                low = self.expression()
                self.expect("..")
                return self._term("interval", start, low, *self._listed(")"))
            case "(":
                return self._parenthesised(start)
            case "|":
                collection = self.expression()
                self.expect("|")
                return self._term("size", start, collection)
            case "old":
                label = self._in_square_brackets()
                self.expect("(")
                return self._term("old", start, *self._listed(")"), name=label)
            case "unfolding" | "asserting" | "let":
                return self._with_body(word, start)
        if token.kind == "number" or word in _CONSTANTS:
            return self._term("value", start, name=word)
        if word in _APPLIED:
            self._in_square_brackets()
        elif token.kind != "name" or word in KEYWORDS:
            raise self.unexpected("a value")
        if self.takes("("):
            return self._term("call", start, *self._listed(")"), name=word)
        return self._term("name", start, name=word)

    def _parenthesised(self, start: int) -> Term:
        inner = self.expression()
        if self.takes(":"):
            self._type()
            self.expect(")")
            return self._term("typed", start, inner)
        self.expect(")")
        return inner._replace(span=self.since(start))

    def _with_body(self, keyword: str, start: int) -> Term:
        """`let x == (value) in body`, `unfolding P() in body` or `asserting (a) in body`."""
        variable = self.name() if keyword == "let" and self.peek(1).text == "==" else ""
        self.takes("==")
        first = self._suffixed()
        self.expect("in")
        return self._term(keyword, start, first, self.expression(), name=variable)

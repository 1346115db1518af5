"""Texts with places in them, and moving through their tokens. The readers of PVL and of Viper share this."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple, TypeVar, cast

from verijury.core.errors import InputError

#: The readers recurse, so brackets and blocks must not nest as deep as Python's stack.
NESTING_LIMIT = 60
OPENING_BRACKETS = ("(", "[", "{")
CLOSING_BRACKETS = (")", "]", "}")
#: A message quotes so many characters of the source at most.
_QUOTE_LIMIT = 100
_Item = TypeVar("_Item")


class Span(NamedTuple):
    """Offsets in a text. The character at `end` is the first that is not part of the span."""

    start: int
    end: int

    def contains(self, offset: int) -> bool:
        return self.start <= offset < self.end

    def of(self, text: str) -> str:
        return text[self.start : self.end]


#: The span of what is generated, and so has no place in the source.
NOWHERE = Span(0, 0)


class Mistake(Exception):
    """A text cannot be read. `Source.error` makes it an error for the user."""

    def __init__(self, cause: str, span: Span) -> None:
        super().__init__(cause)
        self.cause = cause
        self.span = span


def unsupported(what: str, span: Span) -> Mistake:
    return Mistake(f"not supported: {what}", span)


class Source:
    def __init__(self, text: str, file: str) -> None:
        self.text = text
        self.file = file
        self._line_starts = [0, *(line_feed.end() for line_feed in re.finditer("\n", text))]

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def error(self, mistake: Mistake) -> InputError:
        line = self.line(mistake.span.start)
        column = mistake.span.start - self._line_starts[line - 1] + 1
        return InputError(mistake.cause, self.file, line, column)

    def quoted(self, span: Span) -> str:
        text = " ".join(span.of(self.text).split())
        return f"`{text[:_QUOTE_LIMIT]} ...`" if len(text) > _QUOTE_LIMIT else f"`{text}`"


#: Only Viper has a `string`. Only PVL has an `escaped` keyword, such as `\forall`, and `refused` tokens.
TokenKind = Literal["name", "number", "symbol", "string", "escaped", "refused", "end"]


class Token(NamedTuple):
    kind: TokenKind
    text: str
    start: int
    end: int

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


def tokens_of(text: str, pattern: re.Pattern[str]) -> list[Token]:
    """The pattern has a group for each kind of token, and the group `skip`. The last token is of the kind `end`."""
    tokens = [
        Token(cast(TokenKind, match.lastgroup), match.group(), *match.span())
        for match in pattern.finditer(text)
        if match.lastgroup != "skip"
    ]
    tokens.append(Token("end", "", len(text), len(text)))
    return tokens


def after_brackets(tokens: list[Token], position: int) -> int:
    """The position after the bracket at `position` and its partner, or after the token if it opens no bracket."""
    depth = 0
    while position < len(tokens) - 1:
        if tokens[position].text in OPENING_BRACKETS:
            depth += 1
        elif tokens[position].text in CLOSING_BRACKETS:
            depth -= 1
        position += 1
        if depth <= 0:
            break
    return position


class Cursor:
    """A position among tokens. Past the last token, every token is the last."""

    def __init__(self, tokens: list[Token], position: int = 0) -> None:
        self.tokens = tokens
        self.position = position
        self._depth = 0

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def previous(self) -> Token:
        return self.tokens[max(self.position - 1, 0)]

    def at(self, *texts: str) -> bool:
        return self.peek().text in texts

    def next(self) -> Token:
        token = self.peek()
        if token.kind != "end":
            self.position += 1
        return token

    def skip(self, count: int) -> None:
        self.position += count

    def takes(self, *texts: str) -> bool:
        """Whether the next token is one of these. If so, the cursor moves past it."""
        if not self.at(*texts):
            return False
        self.next()
        return True

    def expect(self, text: str) -> None:
        if not self.takes(text):
            raise self.unexpected(repr(text))

    def separated(self, closer: str, read_item: Callable[[], _Item]) -> tuple[_Item, ...]:
        """Items with commas between them, and then the closer."""
        items: list[_Item] = []
        while not self.takes(closer):
            if items and not self.takes(","):
                raise self.unexpected(f"',' or {closer!r}")
            items.append(read_item())
        return tuple(items)

    def name(self) -> str:
        if self.peek().kind != "name":
            raise self.unexpected("a name")
        return self.next().text

    def unexpected(self, wanted: str) -> Mistake:
        token = self.peek()
        instead = f"found {token.text[:40]!r}" if token.text else "the file ends"
        return Mistake(f"expected {wanted}, but {instead}", token.span)

    def since(self, start: int) -> Span:
        """From this offset to the end of what has been read."""
        return Span(start, self.previous().end)

    def after_brackets(self, ahead: int) -> int:
        """How far ahead the token is that follows the bracket `ahead` and its partner."""
        return after_brackets(self.tokens, self.position + ahead) - self.position

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > NESTING_LIMIT:
            raise Mistake(f"nested deeper than the limit of {NESTING_LIMIT}", self.peek().span)
        try:
            yield
        finally:
            self._depth -= 1

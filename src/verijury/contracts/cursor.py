"""Texts with places in them, and moving through their tokens."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from verijury.core.errors import InputError

NESTING_LIMIT = 60
#: From one offset in a text to another.
Span = tuple[int, int]
_Item = TypeVar("_Item")


class Mistake(Exception):
    def __init__(self, cause: str, span: Span) -> None:
        super().__init__(cause)
        self.cause, self.span = cause, span


def unsupported(what: str, span: Span) -> Mistake:
    return Mistake(f"not supported: {what}", span)


class Source:
    def __init__(self, text: str, file: str) -> None:
        self.text, self.file = text, file
        self._starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def line(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def error(self, mistake: Mistake) -> InputError:
        line = self.line(mistake.span[0])
        return InputError(mistake.cause, self.file, line, mistake.span[0] - self._starts[line - 1] + 1)

    def quoted(self, span: Span) -> str:
        text = " ".join(self.text[span[0] : span[1]].split())
        return f"`{text[:100]}{' ...' * (len(text) > 100)}`"


class Token(NamedTuple):
    """`kind` is the name of the group that matched it, or `end`."""

    kind: str
    text: str
    start: int
    end: int

    @property
    def span(self) -> Span:
        return self.start, self.end


def tokens_of(text: str, pattern: re.Pattern[str]) -> list[Token]:
    """What the group `skip` matches is left out."""
    found = (one for one in pattern.finditer(text) if one.lastgroup != "skip")
    return [*(Token(one.lastgroup or "", one[0], *one.span()) for one in found), Token("end", "", len(text), len(text))]


class Cursor:
    def __init__(self, tokens: list[Token], place: int = 0) -> None:
        self.tokens, self.place, self._depth = tokens, place, 0

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[min(self.place + ahead, len(self.tokens) - 1)]

    def at(self, *texts: str) -> bool:
        return self.peek().text in texts

    def next(self) -> Token:
        token = self.peek()
        self.place += token.kind != "end"
        return token

    def takes(self, *texts: str) -> bool:
        return self.at(*texts) and bool(self.next())

    def expect(self, text: str) -> None:
        if not self.takes(text):
            raise self.unexpected(repr(text))

    def separated(self, closer: str, item: Callable[[], _Item]) -> list[_Item]:
        """Items with commas between them, and then the closer."""
        items: list[_Item] = []
        while not self.takes(closer):
            if items and not self.takes(","):
                raise self.unexpected(f"',' or {closer!r}")
            items.append(item())
        return items

    def name(self) -> str:
        if self.peek().kind != "name":
            raise self.unexpected("a name")
        return self.next().text

    def unexpected(self, wanted: str) -> Mistake:
        token = self.peek()
        return Mistake(
            f"expected {wanted}, but {f'found {token.text[:40]!r}' if token.text else 'the file ends'}", token.span
        )

    def since(self, start: int) -> Span:
        return start, self.tokens[max(self.place - 1, 0)].end

    def after_brackets(self, ahead: int) -> int:
        """How far ahead the token is that follows the bracket there and its partner."""
        depth = 0
        while (token := self.peek(ahead)).kind != "end":
            depth, ahead = depth + (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}")), ahead + 1
            if depth <= 0:
                break
        return ahead

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > NESTING_LIMIT:
            raise Mistake(f"nested deeper than the limit of {NESTING_LIMIT}", self.peek().span)
        try:
            yield
        finally:
            self._depth -= 1

"""The top-level items of a program, the names that they declare, and its struct and union definitions.

This works on tokens, so an item that no grammar understands does not hide its neighbours.
"""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from verijury.c.analysis.lexer import KEYWORDS, NAME, TAGS, TOKEN, closing, split, token_before, word_before

_NAME = re.compile(NAME)
_ATTRIBUTES = re.compile(r"\[\s*\[")
_STRUCTURE = re.compile(r"[;{(=]")
_TYPEDEF = re.compile(r"(?<![\w$])typedef(?![\w$])")
#: As in `f(a, b) int`.
_OLD_STYLE_HEAD = re.compile(rf"(?<![\w$])({NAME})\s*\(\s*{NAME}(?:\s*,\s*{NAME})*\s*\)\s*{NAME}")
_RECORD = re.compile(rf"(?<![\w$])(struct|union)(?![\w$])\s*+({NAME})?\s*+\{{")
#: A function's body follows its parameters, the brackets of a pointer to an array that it returns, or the declarations
#: of its old-style parameters. The brace of a struct or an enumeration follows a word.
_BEFORE_A_BODY = (")", "]", ";", "")


class Declarator(NamedTuple):
    """`dimensions` counts the array brackets on the name."""

    name: str
    offset: int
    function: bool
    dimensions: int
    bit_field: bool


class Item(NamedTuple):
    """A declaration, or a function definition whose opening brace is at `body`."""

    start: int
    end: int
    body: int | None
    declarators: tuple[Declarator, ...]
    typedef: bool

    @property
    def defined_function(self) -> str | None:
        """The name of the function, if this is its definition."""
        return self.declarators[0].name if self.body is not None and self.declarators else None

    def declarator_of(self, name: str) -> Declarator | None:
        for declarator in self.declarators:
            if declarator.name == name:
                return declarator
        return None


class Record(NamedTuple):
    """A struct or union with its members. The span ends at the closing brace."""

    keyword: str
    tag: str | None
    start: int
    end: int
    members: tuple[Declarator, ...]


def find_items(plain: str) -> tuple[list[Item], set[str]]:
    """The items in order, and the names of the types that they define."""
    items: list[Item] = []
    types: set[str] = set()
    for start, end, body in _spans(plain):
        if body is not None and not plain[start:body].strip():
            start = _take_back_old_style_head(plain, items, start, body)
        declared = tuple(declarators(plain, start, body or end, types))
        if body is not None:
            # Any further declarators are old-style parameters.
            declared = declared[:1]
        is_typedef = body is None and _TYPEDEF.search(plain, start, end) is not None
        if is_typedef:
            types.update(declarator.name for declarator in declared)
        items.append(Item(start, end, body, declared, is_typedef))
    return items, types


def _take_back_old_style_head(plain: str, items: list[Item], start: int, body: int) -> int:
    """Remove the items that were really the head of `f(a, b) int a; int b; {`, and give the start of that head."""
    while items and items[-1].body is None:
        start = items.pop().start
        head = _OLD_STYLE_HEAD.search(plain, start, body)
        if head and head[1] not in KEYWORDS:
            break
    return start


def _spans(plain: str) -> Iterator[tuple[int, int, int | None]]:
    """The start and end of each item, and the opening brace of its body if it has one."""
    start = position = 0
    has_initialiser = False
    while match := _STRUCTURE.search(plain, position):
        mark = match[0]
        position = closing(plain, match.start()) if mark in "({" else match.end()
        if mark == "=":
            has_initialiser = True
        is_body = mark == "{" and not has_initialiser and word_before(plain, match.start()) in _BEFORE_A_BODY
        if is_body or mark == ";":
            yield start, position, match.start() if is_body else None
            start = position
            has_initialiser = False


def declarators(plain: str, start: int, end: int, types: Set[str]) -> Iterator[Declarator]:
    """What one declaration declares: in each part, the first name that is no keyword, tag or type."""
    for position, stop in split(plain, start, end, ","):
        previous = ""
        while (token := _next_token(plain, position, stop)) and token[0] not in "=:[;":
            word, position = token[0], token.end()
            if word == "{":
                position = closing(plain, token.start())
            elif _NAME.fullmatch(word) and word not in KEYWORDS and word not in types and previous not in TAGS:
                yield _declarator(plain, token, stop)
                break
            previous = word


def _declarator(plain: str, name: re.Match[str], stop: int) -> Declarator:
    before, position = name.start(), name.end()
    # Parentheses around the bare name change nothing: `int (f)(void)` is a function, but `int (*f)(void)` is not.
    while (token := _next_token(plain, position, stop)) and token[0] == ")":
        opening, before = token_before(plain, before)
        if opening != "(":
            break
        position = token.end()
    following = token[0] if token else ""
    dimensions = 0
    while token and token[0] == "[":
        dimensions += 1
        token = _next_token(plain, closing(plain, token.start()), stop)
    return Declarator(
        name[0], name.start(), function=following == "(", dimensions=dimensions, bit_field=following == ":"
    )


def _next_token(plain: str, position: int, stop: int) -> re.Match[str] | None:
    """The attributes of C23, such as `[[nodiscard]]`, are passed over."""
    token = TOKEN.search(plain, position, stop)
    while token and token[0] == "[" and _ATTRIBUTES.match(plain, token.start()):
        token = TOKEN.search(plain, closing(plain, token.start()), stop)
    return token


def find_records(plain: str, item: Item, types: Set[str]) -> Iterator[Record]:
    for match in _RECORD.finditer(plain, item.start, item.end):
        end = closing(plain, match.end() - 1)
        parts = split(plain, match.end(), end - 1, ";")
        members = tuple(member for start, stop in parts for member in declarators(plain, start, stop, types))
        keyword, tag = match.groups()
        yield Record(keyword, tag, match.start(), end, members)

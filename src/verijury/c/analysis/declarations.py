"""The top-level items of a program, the names that they declare, and its struct and union definitions.

This works on tokens, so an item that no grammar understands does not hide its neighbours.
"""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from verijury.c.analysis.lexer import KEYWORDS, NAME, TAGS, TOKEN, closing, split, token_before

_NAME = re.compile(NAME)
_ATTRIBUTES = re.compile(r"\[\s*\[")
_STRUCTURE = re.compile(r"[;{(=]")
_OLD_STYLE_HEAD = re.compile(rf"(?<![\w$])({NAME})\s*\(\s*{NAME}(?:\s*,\s*{NAME})*\s*\)\s*{NAME}")
_RECORD = re.compile(rf"(?<![\w$])(struct|union)(?![\w$])\s*+({NAME})?\s*+\{{")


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
            # An old-style definition: what looked like declarations were its head and parameters.
            while items and items[-1].body is None:
                start = items.pop().start
                head = _OLD_STYLE_HEAD.search(plain, start, body)
                if head and head[1] not in KEYWORDS:
                    break
        found = tuple(declarators(plain, start, body or end, types))
        typedef = body is None and re.search(r"(?<![\w$])typedef(?![\w$])", plain[start:end]) is not None
        if typedef:
            types.update(declarator.name for declarator in found)
        items.append(Item(start, end, body, found if body is None else found[:1], typedef))
    return items, types


def _spans(plain: str) -> Iterator[tuple[int, int, int | None]]:
    start = position = 0
    initialised = False
    while match := _STRUCTURE.search(plain, position):
        position = closing(plain, match.start()) if match[0] in "({" else match.end()
        initialised |= match[0] == "="
        is_body = match[0] == "{" and not initialised and token_before(plain, match.start())[0] in ")];"
        if is_body or match[0] == ";":
            yield start, position, match.start() if is_body else None
            start, initialised = position, False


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
    return Declarator(name[0], name.start(), following == "(", dimensions, following == ":")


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
        yield Record(match[1], match[2], match.start(), end, members)

"""GNU extensions: where they are, and a view of the code without them that a plain C grammar can read."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from verijury.c.analysis.lexer import NAME, Edit, apply, closing, split


class Attribute(NamedTuple):
    """`name` has no surrounding underscores. The span includes the arguments."""

    name: str
    start: int
    end: int


class Extension(NamedTuple):
    """An `attribute` list, an `asm`, or a construct whose operand is a type (`typeof`, `offsetof`, ...)."""

    kind: str
    start: int
    opening: int
    end: int
    attributes: tuple[Attribute, ...] = ()


_WITH_OPERAND = re.compile(
    r"(?<![\w$])(?:__(attribute)(?:__)?|(?:__)?(asm)(?:__)?(?:\s+(?:__)?(?:volatile|goto|inline)(?:__)?)*"
    r"|(?:__)?(typeof)(?:__)?|__builtin_(offsetof|types_compatible_p|va_arg)|(?:_A|__a)(lignof)(?:__)?"
    r"|_(Static_assert|Alignas|Atomic))\s*\("
)
_CASE_RANGE = re.compile(r"\bcase\b[^:;.]*(\.\.\.[^:;]*)")
_STAND_INS = {"typeof": "__t", "offsetof": "0", "types_compatible_p": "0", "lignof": "0", "Atomic": "__t"}
_SPELLINGS = re.compile(
    r"(?<![\w$])(?:__(?:const|volatile|restrict|inline)(?:__)?|__extension__|_Noreturn|restrict|inline)(?![\w$])"
    r"|(?<![\w$])(__signed(?:__)?|__int128)(?![\w$])"
)


def find_extensions(code: str) -> list[Extension]:
    found = []
    for match in _matches(_WITH_OPERAND, code, "_|asm|typeof"):
        kind, opening = match[match.lastindex or 0], match.end() - 1
        end = closing(code, opening)
        attributes = _attributes(code, opening, end) if kind == "attribute" else ()
        found.append(Extension(kind, match.start(), opening, end, attributes))
    return found


def _attributes(code: str, opening: int, end: int) -> tuple[Attribute, ...]:
    inner = code.find("(", opening + 1, end)
    name = re.compile(NAME)
    spans = split(code, inner + 1, closing(code, inner) - 1, ",") if inner > 0 else ()
    words = ((name.search(code, start, stop), stop) for start, stop in spans)
    return tuple(Attribute(word[0].strip("_"), word.start(), stop) for word, stop in words if word)


def simplify(code: str, extensions: list[Extension]) -> str:
    edits: list[Edit] = []
    for extension in extensions:
        start, end = extension.start, extension.end
        if extension.kind == "va_arg":
            start, end = next(split(code, extension.opening + 1, end - 1, ","))[1], end - 1
        edits.append((start, end, _STAND_INS.get(extension.kind, "").ljust(end - start)))
    edits += [(*match.span(1), " " * len(match[1])) for match in _CASE_RANGE.finditer(code)] if "..." in code else []
    code = apply(code, edits)
    spelled = _matches(_SPELLINGS, code, "_|restrict|inline")
    return apply(code, ((*match.span(), ("long" if match[1] else "").ljust(len(match[0]))) for match in spelled))


def _matches(pattern: re.Pattern[str], code: str, beginnings: str) -> Iterator[re.Match[str]]:
    """What `finditer` gives. That would try each place in turn, as the pattern begins by looking behind."""
    words = "|".join(rf"{word}(?<![\w$]{word})" for word in beginnings.split("|"))
    return filter(None, (pattern.match(code, found.start()) for found in re.finditer(words, code)))

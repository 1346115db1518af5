"""GNU extensions: where they are, and a view of the code without them that a plain C grammar can read."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, cast

from verijury.c.analysis.lexer import NAME, Edit, apply, closing, split

Kind = Literal[
    "attribute",
    "asm",
    "typeof",
    "offsetof",
    "types_compatible_p",
    "va_arg",
    "alignof",
    "assertion",
    "alignas",
    "atomic",
]


class Attribute(NamedTuple):
    """`name` has no surrounding underscores. The span includes the arguments."""

    name: str
    start: int
    end: int


class Extension(NamedTuple):
    """A keyword and its operands, whose parenthesis is at `opening`."""

    kind: Kind
    start: int
    opening: int
    end: int
    attributes: tuple[Attribute, ...] = ()


_NAME = re.compile(NAME)
#: Each group is named after its kind.
_KEYWORD_WITH_OPERANDS = re.compile(
    r"""(?<![\w$])(?:
        (?P<attribute> __attribute(?:__)? )
      | (?P<asm> (?:__)?asm(?:__)? (?:\s+(?:__)?(?:volatile|goto|inline)(?:__)?)* )
      | (?P<typeof> (?:__)?typeof(?:__)? )
      | (?P<offsetof> __builtin_offsetof )
      | (?P<types_compatible_p> __builtin_types_compatible_p )
      | (?P<va_arg> __builtin_va_arg )
      | (?P<alignof> (?:_Alignof|__alignof)(?:__)? )
      | (?P<assertion> _Static_assert )
      | (?P<alignas> _Alignas )
      | (?P<atomic> _Atomic )
    )\s*\(""",
    re.VERBOSE,
)
#: A type or a value in the place of an extension that is one. The other kinds leave only blanks.
_STAND_INS: dict[Kind, str] = {
    "typeof": "__t",
    "atomic": "__t",
    "offsetof": "0",
    "types_compatible_p": "0",
    "alignof": "0",
}
_CASE_RANGE = re.compile(r"\bcase\b[^:;.]*(?P<upper_end>\.\.\.[^:;]*)")
#: Qualifiers and specifiers, which are blanked, and integer types, which become `long`.
_LONE_KEYWORD = re.compile(
    r"(?<![\w$])(?:__(?:const|volatile|restrict|inline)(?:__)?|__extension__|_Noreturn|restrict|inline)(?![\w$])"
    r"|(?<![\w$])(?P<integer>__signed(?:__)?|__int128)(?![\w$])"
)


def find_extensions(code: str) -> list[Extension]:
    extensions = []
    for keyword in _matches(_KEYWORD_WITH_OPERANDS, code, prefixes=("_", "asm", "typeof")):
        kind = cast(Kind, keyword.lastgroup)
        opening = keyword.end() - 1
        end = closing(code, opening)
        attributes = tuple(_attributes(code, opening, end)) if kind == "attribute" else ()
        extensions.append(Extension(kind, keyword.start(), opening, end, attributes))
    return extensions


def _attributes(code: str, opening: int, end: int) -> Iterator[Attribute]:
    """The list stands in a second pair of parentheses."""
    inner = code.find("(", opening + 1, end)
    if inner < 0:
        return
    for start, stop in split(code, inner + 1, closing(code, inner) - 1, ","):
        if name := _NAME.search(code, start, stop):
            yield Attribute(name[0].strip("_"), name.start(), stop)


def simplify(code: str, extensions: list[Extension]) -> str:
    """The code with blanks or stand-ins for all extensions. Every offset stays."""
    edits = [_removal(code, extension) for extension in extensions]
    if "..." in code:
        edits += [_padded(*case.span("upper_end"), "") for case in _CASE_RANGE.finditer(code)]
    code = apply(code, edits)
    keywords = _matches(_LONE_KEYWORD, code, prefixes=("_", "restrict", "inline"))
    return apply(code, (_padded(*keyword.span(), "long" if keyword["integer"] else "") for keyword in keywords))


def _removal(code: str, extension: Extension) -> Edit:
    if extension.kind == "va_arg":
        # Without its second operand, which is a type, it reads like a call.
        _, end_of_first_operand = next(split(code, extension.opening + 1, extension.end - 1, ","))
        return _padded(end_of_first_operand, extension.end - 1, "")
    return _padded(extension.start, extension.end, _STAND_INS.get(extension.kind, ""))


def _padded(start: int, end: int, replacement: str) -> Edit:
    return start, end, replacement.ljust(end - start)


def _matches(pattern: re.Pattern[str], code: str, prefixes: Sequence[str]) -> Iterator[re.Match[str]]:
    """The matches of a pattern that begins at a word with one of the prefixes.

    `pattern.finditer` is much slower: as the pattern begins by looking behind, it would be tried at every offset.
    """
    starts = "|".join(rf"{prefix}(?<![\w$]{prefix})" for prefix in prefixes)
    return filter(None, (pattern.match(code, start.start()) for start in re.finditer(starts, code)))

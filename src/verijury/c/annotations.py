"""Specifications in comments, as ACSL, JML, VerCors and VeriFast write them. No verifier of the jury reads those."""

import re
from collections.abc import Iterator
from typing import NamedTuple

#: Literals are matched so as to be passed over. An apostrophe that is not closed on its line is prose under `#if 0`.
#: A string that is not closed ends with its line, as it does for GCC.
_COMMENT = re.compile(
    r"""(?<!\w)(?:u8|[LuU])?R"(?P<tag>[^\s()\\]{0,16})\(.*?\)(?P=tag)" """
    r"""| "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.){1,10}' """
    r"""| (?P<comment>//(?:\\\n|[^\n])*+ | /\*.*?(?:\*/|\Z))""",
    re.VERBOSE | re.DOTALL,
)
_CLAUSES = (
    r"requires|ensures|assert|assigns|assignable|decreases|terminates|lemma|maintaining|context_everywhere"
    r"|loop[\s_@]+(?:invariant|variant|assigns)"
)
#: These are English words too, so they count only in a comment with the semicolon that ends a clause.
_COMMON_WORDS = (
    r"check|admit|assume|assumes|allocates|frees|exits|breaks|continues|invariant|behaviou?r|ghost|axiom|axiomatic"
    r"|predicate|logic|inductive|context|given|yields|req|ens|for|type|global"
)
_STARTS_WITH_CLAUSE = re.compile(rf"[\s@]*({_CLAUSES})\b")
_HAS_KEYWORD = re.compile(rf"(?<![\w\\])({_CLAUSES}|(?!for|type|global)(?:{_COMMON_WORDS}))\b")
#: Doxygen's `@{`, `@}` and `@param` and Splint's `@null@` and `@-flag@` follow the `@` without a space.
#: Frama-C's own annotations, such as `loop unroll`, may come before a clause.
_OF_ANOTHER_TOOL = re.compile(rf"(?!(?:{_COMMON_WORDS}|loop|slevel|split|merge|eva_\w+|widen_hints)\b)[\w{{}}+=-]")


class Annotation(NamedTuple):
    """`keyword` is its first, and `comment` is all of it. One that `is_in_directive` is in no output of GCC."""

    keyword: str
    line: int
    comment: str
    is_in_directive: bool


def find_annotations(source: str) -> Iterator[Annotation]:
    """Those of one file before preprocessing, so also those under `#if 0`."""
    if "/*@" not in source and "//@" not in source:
        return
    line, counted = 1, 0
    for token in _COMMENT.finditer(source):
        comment = token["comment"] or ""
        if comment[2:3] == "@" and (keyword := _keyword(comment[3:])):
            line, counted = line + source.count("\n", counted, token.start()), token.start()
            yield Annotation(keyword, line, comment, _is_in_directive(source, token.start()))


def _keyword(body: str) -> str | None:
    found = _STARTS_WITH_CLAUSE.match(body)
    if not found and ";" in body and not _OF_ANOTHER_TOOL.match(body):
        found = _HAS_KEYWORD.search(body)
    return " ".join(found[1].replace("@", " ").split()) if found else None


def _is_in_directive(source: str, offset: int) -> bool:
    start = source.rfind("\n", 0, offset) + 1
    while source.endswith("\\\n", 0, start):
        start = source.rfind("\n", 0, start - 1) + 1
    return source[start:offset].lstrip().startswith("#")

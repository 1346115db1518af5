"""Specifications in comments, as ACSL, JML, VerCors and VeriFast write them. No verifier of the jury reads those."""

import re
from collections.abc import Iterator
from typing import NamedTuple

#: Literals are matched so as to be passed over. An apostrophe that is not closed on its line is prose under `#if 0`.
#: A string that is not closed ends with its line, as it does for GCC.
_LITERAL_OR_COMMENT = re.compile(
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
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]")
_STARTS_WITH_CLAUSE = re.compile(rf"[\s@]*({_CLAUSES})\b")
_HAS_KEYWORD = re.compile(rf"(?<![\w\\])({_CLAUSES}|(?!for|type|global)(?:{_COMMON_WORDS}))\b")
#: Doxygen's `@{`, `@}` and `@param` and Splint's `@null@` and `@-flag@` follow the `@` without a space.
#: Frama-C's own annotations, such as `loop unroll`, may come before a clause.
_OF_ANOTHER_TOOL = re.compile(rf"(?!(?:{_COMMON_WORDS}|loop|slevel|split|merge|eva_\w+|widen_hints)\b)[\w{{}}+=-]")


class Annotation(NamedTuple):
    #: Its first keyword.
    keyword: str
    line: int
    comment: str
    #: If so, it is in no output of GCC.
    is_in_directive: bool


def find_annotations(source: str) -> Iterator[Annotation]:
    """The annotations in a file before preprocessing, including any under `#if 0`."""
    if "/*@" not in source and "//@" not in source:
        return
    line = 1
    counted_up_to = 0
    for token in _LITERAL_OR_COMMENT.finditer(source):
        comment = token["comment"] or ""
        if comment.startswith(("/*@", "//@")) and (keyword := _first_keyword(comment[len("/*@") :])):
            line += source.count("\n", counted_up_to, token.start())
            counted_up_to = token.start()
            yield Annotation(keyword, line, comment, _is_in_directive(source, token.start()))


def _first_keyword(body: str) -> str | None:
    # The encoding is not known, so any byte beyond ASCII may belong to a space, such as one that does not break.
    body = _BEYOND_ASCII.sub(" ", body)
    keyword = _STARTS_WITH_CLAUSE.match(body)
    if not keyword and ";" in body and not _OF_ANOTHER_TOOL.match(body):
        keyword = _HAS_KEYWORD.search(body)
    return " ".join(keyword[1].replace("@", " ").split()) if keyword else None


def _is_in_directive(source: str, offset: int) -> bool:
    start = source.rfind("\n", 0, offset) + 1
    while source.endswith("\\\n", 0, start):
        start = source.rfind("\n", 0, start - 1) + 1
    return source[start:offset].lstrip().startswith("#")

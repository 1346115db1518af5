"""The tokens of Viper, and changing its text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from verijury.contracts.cursor import Span, Token, tokens_of

KEYWORDS = frozenset(
    """
    acc adt apply applying assert asserting assume axiom Bool case decreases define derives domain else elseif ensures
    epsilon exhale exists false field fold forall forperm fresh function goto if import in inhale Int interpretation
    intersection invariant label let lhs Map match method Multiset new none null old package perm Perm predicate
    quasihavoc quasihavocall range Rational Ref refute requires result returns Seq Set setminus subset true unfold
    unfolding union unique unreachable var while wildcard without write
    """.split()  # noqa: SIM905
)
_PATTERN = re.compile(
    r"""(?P<skip>\s+|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))|(?P<string>"[^"]*")|(?P<name>[A-Za-z_$][\w$']*)|(?P<number>\d+)
    |(?P<symbol><==>|==>|--\*|\+\+|::|:=|\.\.|&&|\|\||[=!<>]=|.)""",
    re.VERBOSE,
)


class Edit(NamedTuple):
    """The text from `start` up to `end` is replaced."""

    start: int
    end: int
    replacement: str


def insertion(offset: int, text: str) -> Edit:
    return Edit(offset, offset, text)


def tokens(text: str) -> list[Token]:
    return tokens_of(text, _PATTERN)


def names_of(text: str, without_first: str = "") -> set[str]:
    """`without_first` counts only from its second occurrence, as the first declares it."""
    names = [word.text for word in tokens(text) if word.kind == "name"]
    if without_first:
        names.remove(without_first)
    return set(names)


def spelled(text: str, span: Span) -> str:
    """On one line, without comments."""
    without_comments = _PATTERN.sub(lambda match: " " if match.lastgroup == "skip" else match[0], span.of(text))
    return " ".join(without_comments.split())


def edited(text: str, edits: Sequence[Edit]) -> str:
    """What follows an edit stays on its line. Insertions at one offset keep their order."""
    pieces = []
    copied_up_to = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        lost_line_feeds = "\n" * text.count("\n", edit.start, edit.end)
        pieces += [text[copied_up_to : edit.start], edit.replacement, lost_line_feeds]
        copied_up_to = edit.end
    return "".join([*pieces, text[copied_up_to:]])


def has_update(text: str) -> bool:
    """Whether it has `s[i := v]`."""
    open_brackets = 0
    for word in tokens(text):
        if word.text == "[":
            open_brackets += 1
        elif word.text == "]":
            open_brackets -= 1
        elif word.text == ":=" and open_brackets > 0:
            return True
    return False

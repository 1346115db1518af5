"""The tokens of Viper, and changing its text."""

import re
from collections.abc import Sequence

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
#: From where to where the text is replaced, and by what.
Edit = tuple[int, int, str]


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
    return " ".join(_PATTERN.sub(lambda one: " " if one.lastgroup == "skip" else one[0], text[slice(*span)]).split())


def edited(text: str, edits: Sequence[Edit]) -> str:
    """What follows an edit stays on its line."""
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[done:start], new, "\n" * text.count("\n", start, end)]
        done = end
    return "".join([*pieces, text[done:]])


def has_update(text: str) -> bool:
    """Whether it has `s[i := v]`."""
    depth = 0
    for word in tokens(text):
        depth += (word.text == "[") - (word.text == "]")
        if depth > 0 and word.text == ":=":
            return True
    return False

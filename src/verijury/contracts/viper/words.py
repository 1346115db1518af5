"""The tokens of Viper."""

import re

from verijury.contracts.cursor import Token, tokens_of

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
    r"""(?P<skip>\s+|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))|(?P<text>"[^"\n]*")|(?P<name>[A-Za-z_$][\w$']*)|(?P<number>\d+)
    |(?P<symbol><==>|==>|--\*|\+\+|::|:=|\.\.|&&|\|\||[=!<>]=|.)""",
    re.VERBOSE,
)


def tokens(text: str) -> list[Token]:
    return tokens_of(text, _PATTERN)

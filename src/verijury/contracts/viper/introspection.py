"""Where a back end keeps the wrong permissions, which `perm` and `forperm` let a program see and build on.

Both back ends may take a different footprint for a magic wand in each case of its left side, though the wand has
one for all. Carbon answers `perm` within `unfolding` as if nothing were unfolded.
"""

from verijury.contracts.cursor import CLOSING_BRACKETS, OPENING_BRACKETS
from verijury.contracts.viper.quantifiers import scan
from verijury.contracts.viper.words import tokens

_INTROSPECTION = {"perm", "forperm"}
#: No expression goes on past one of these.
_BOUNDARIES = frozenset(
    "apply assert assume define ensures exhale fold function if inhale invariant method package predicate refute "  # noqa: SIM905
    "requires unfold var while".split()
)


def may_see_a_footprint(words: set[str]) -> bool:
    return "package" in words and bool(words & _INTROSPECTION)


def may_see_into_unfolding(text: str) -> bool:
    """Whether `perm` or `forperm` may stand in the body of an `unfolding` or an `applying`."""
    found = scan(text)
    unfolding_words = found.with_macros({"unfolding", "applying"})
    introspecting_words = found.with_macros(_INTROSPECTION)
    depth = 0
    # The depth of brackets at the outermost `unfolding` whose body may still go on.
    unfolding_depth = None
    for token in tokens(text):
        if token.text in OPENING_BRACKETS:
            depth += 1
        elif token.text in CLOSING_BRACKETS:
            depth -= 1
        if unfolding_depth is not None and (depth < unfolding_depth or token.text in _BOUNDARIES):
            unfolding_depth = None
        if unfolding_depth is not None and token.text in introspecting_words:
            return True
        if unfolding_depth is None and token.text in unfolding_words:
            unfolding_depth = depth
    return False

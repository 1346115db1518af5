"""Where a back end keeps the wrong permissions, which `perm` and `forperm` let a program see and build on.

Both back ends may take a different footprint for a magic wand in each case of its left side, though the wand has
one for all. Carbon answers `perm` within `unfolding` as if nothing were unfolded.
"""

from verijury.contracts.viper.quantifiers import macro_bodies, read, with_macros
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
    bodies = macro_bodies(text, read(text))
    openers, asking = (with_macros(words, bodies) for words in ({"unfolding", "applying"}, _INTROSPECTION))
    depth, opened_at = 0, None
    for word in (one.text for one in tokens(text)):
        depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
        if opened_at is not None and (depth < opened_at or word in _BOUNDARIES):
            opened_at = None
        if opened_at is not None and word in asking:
            return True
        if opened_at is None and word in openers:
            opened_at = depth
    return False

"""Help with a name that is misspelt."""

import difflib
from collections.abc import Iterable


def nearest(word: str, names: Iterable[str]) -> str:
    """The end of a message about a word that is none of the names."""
    by_case = {name.lower()[:60]: name for name in names}
    near = difflib.get_close_matches(word.lower()[:60], by_case, 1, 0)
    return f"; the nearest is {by_case[near[0]]!r}" if near else ""

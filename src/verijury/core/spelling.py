"""Names: those that are misspelt, and those that go into another language."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

#: Only so many characters of a name count. A name in the user's input may have millions.
_LONGEST = 60


def nearest(word: str, names: Iterable[str]) -> str:
    """The end of a message about a word that is none of the names."""
    by_lower_case = {name.lower()[:_LONGEST]: name for name in names}
    matches = difflib.get_close_matches(word.lower()[:_LONGEST], by_lower_case, n=1, cutoff=0)
    return f"; the nearest is {by_lower_case[matches[0]]!r}" if matches else ""


class Namer:
    """Gives each name a spelling in ASCII that is no keyword and no other name's."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self._taken = set(reserved)

    def __call__(self, name: str, ending: str = "") -> str:
        # NFKD parts a letter from its accent, so that the letter stays.
        stem = re.sub(r"\W", "", unicodedata.normalize("NFKD", name), flags=re.ASCII)[:_LONGEST]
        if not stem[:1].isalpha():
            stem = f"v{stem}"
        spelling = stem + ending
        count = 1
        while spelling in self._taken:
            count += 1
            spelling = f"{stem}_{count}{ending}"
        self._taken.add(spelling)
        return spelling

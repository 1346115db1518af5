"""Names: those that are misspelt, and those that go into another language."""

import difflib
import re
import unicodedata
from collections.abc import Iterable


def nearest(word: str, names: Iterable[str]) -> str:
    """The end of a message about a word that is none of the names."""
    by_case = {name.lower()[:60]: name for name in names}
    near = difflib.get_close_matches(word.lower()[:60], by_case, 1, 0)
    return f"; the nearest is {by_case[near[0]]!r}" if near else ""


class Namer:
    """Gives each name a spelling in ASCII that is no keyword and no other name's."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self._taken = set(reserved)

    def __call__(self, name: str, ending: str = "") -> str:
        plain = re.sub(r"\W", "", unicodedata.normalize("NFKD", name), flags=re.ASCII)[:60]
        plain = plain if plain[:1].isalpha() else f"v{plain}"
        spelling, count = plain + ending, 1
        while spelling in self._taken:
            count += 1
            spelling = f"{plain}_{count}{ending}"
        self._taken.add(spelling)
        return spelling

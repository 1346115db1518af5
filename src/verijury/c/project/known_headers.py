"""The files of a project consist mostly of the same headers, and each uses little of those.

So the declarations that the front end has found in one file are left out of the next, unless that has their names.
A *piece* is the text between two line markers.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from verijury.c.analysis.lexer import Span
from verijury.c.frontend import linkage

_MARKER = re.compile(r'(\n# \d+ ".*)')
#: Words in strings count too, as an `alias` has its target in a string.
_WORD = re.compile(r"[\w$]+")


class _Piece(NamedTuple):
    """Offsets are from its start."""

    text: str
    #: The items that a file can do without, by each word that they declare.
    optional: dict[str, list[Span]]
    #: All else that is not blank.
    fixed: list[Span]


class _Stretch(NamedTuple):
    """A part of a shortened text."""

    text: str
    #: Whether it stands in the place of code that is left out.
    is_a_cut: bool = False


class Shortened(NamedTuple):
    """A text in which all that is left keeps its line and its column."""

    text: str
    #: The offsets at which something is left out.
    cuts: list[int]
    #: The pieces that are seen for the first time, by their offsets.
    new_pieces: dict[int, str]

    def is_cut_only_between(self, items: Sequence[linkage.Span]) -> bool:
        """A header may also be included within a struct or a function, where its declarations mean something else."""
        return all(bisect_right(self.cuts, item.start) >= bisect_left(self.cuts, item.end) for item in items)


class KnownHeaders:
    def __init__(self) -> None:
        #: By their texts.
        self._pieces: dict[str, _Piece] = {}

    def shortened(self, text: str) -> Shortened:
        # Each piece comes after its marker, and the first has none.
        parts = ["", *_MARKER.split(text)]
        pieces = [(marker, piece) for marker, piece in zip(parts[::2], parts[1::2], strict=True) if piece.strip()]
        needed = self._needed([piece for _, piece in pieces])
        texts = []
        cuts = []
        new_pieces = {}
        length = 0
        for marker, piece in pieces:
            if piece not in needed:
                new_pieces[length + len(marker)] = piece
                stretches = [_Stretch(marker + piece)]
            elif needed[piece]:
                stretches = [_Stretch(marker), *_with_only(piece, sorted(needed[piece]))]
            else:
                stretches = [_Stretch("", is_a_cut=True)]
            for stretch in stretches:
                if stretch.is_a_cut:
                    cuts.append(length)
                texts.append(stretch.text)
                length += len(stretch.text)
        return Shortened("".join(texts), cuts, new_pieces)

    def _needed(self, pieces: list[str]) -> dict[str, set[Span]]:
        """For each piece that is known, the spans to keep. An optional item is kept if kept code has its word."""
        known = [self._pieces[piece] for piece in pieces if piece in self._pieces]
        needed = {piece.text: set(piece.fixed) for piece in known}
        newly_kept = [piece for piece in pieces if piece not in needed]
        newly_kept += [piece.text[start:end] for piece in known for start, end in piece.fixed]
        seen: set[str] = set()
        while words := set(_WORD.findall(" ".join(newly_kept))) - seen:
            seen |= words
            newly_kept = []
            for piece in known:
                for word in piece.optional.keys() & words:
                    needed[piece.text].update(piece.optional[word])
                    newly_kept += [piece.text[start:end] for start, end in piece.optional[word]]
        return needed

    def learn(self, shortened: Shortened, items: Sequence[linkage.Span]) -> None:
        """`items` are all the items of the shortened text, in order."""
        for offset, text in shortened.new_pieces.items():
            first = bisect_left(items, offset, key=lambda item: item.start)
            last = bisect_right(items, offset + len(text), key=lambda item: item.end)
            self._pieces[text] = _piece(text, offset, items[first:last])


def _piece(text: str, offset: int, items: Sequence[linkage.Span]) -> _Piece:
    """`offset` is where the piece starts in the text of the `items`, which lie wholly within it."""
    optional = defaultdict(list)
    fixed = []
    position = 0
    for item in items:
        start, end = item.start - offset, item.end - offset
        # A pragma within an item may go on behind it.
        if not item.is_optional or "#" in text[start:end]:
            continue
        if text[position:start].strip():
            fixed.append((position, start))
        for name in item.declared:
            # A tag has its keyword before it.
            optional[name.split()[-1]].append((start, end))
        position = end
    if text[position:].strip():
        fixed.append((position, len(text)))
    return _Piece(text, optional, fixed)


def _with_only(piece: str, spans: list[Span]) -> Iterator[_Stretch]:
    """These spans of the piece, with the line breaks and spaces that keep each in its place."""
    position = 0
    for start, end in spans:
        skipped = piece[position:start]
        _, _, on_the_last_line = skipped.rpartition("\n")
        yield _Stretch("\n" * skipped.count("\n") + " " * len(on_the_last_line), is_a_cut=bool(skipped.strip()))
        yield _Stretch(piece[start:end])
        position = end
    yield _Stretch("", is_a_cut=bool(piece[position:].strip()))

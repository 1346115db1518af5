"""The files of a project consist mostly of the same headers, and each uses little of those.

So the declarations that the front end has found in one file are left out of the next, unless that has their names.
A *piece* is the text between two line markers.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from verijury.c.frontend.linkage import Span

_MARKER = re.compile(r'(\n# \d+ ".*)')
#: Those in strings too, as an `alias` has its target in one.
_WORD = re.compile(r"[\w$]+")


class _Piece(NamedTuple):
    """Offsets are from its start."""

    text: str
    #: The items that a file can do without, by each word that they declare.
    optional: dict[str, list[tuple[int, int]]]
    #: All else that is not blank.
    fixed: list[tuple[int, int]]


class Shortened(NamedTuple):
    """A text in which all that is left keeps its line and its column."""

    text: str
    #: The offsets at which something is left out.
    cuts: list[int]
    #: The pieces that are seen for the first time, each with its offset.
    new: list[tuple[int, str]]

    def is_cut_between(self, spans: Sequence[Span]) -> bool:
        """A header may also be included within a struct or a function, where its declarations mean something else."""
        return all(bisect_right(self.cuts, span.start) >= bisect_left(self.cuts, span.end) for span in spans)


class KnownHeaders:
    def __init__(self) -> None:
        self._pieces: dict[str, _Piece] = {}

    def shortened(self, text: str) -> Shortened:
        # Each piece comes after its marker, and the first has none.
        parts = ["", *_MARKER.split(text)]
        pieces = [(marker, piece) for marker, piece in zip(parts[::2], parts[1::2], strict=True) if piece.strip()]
        kept = self._needed([piece for _, piece in pieces])
        shortened, texts, length = Shortened("", [], []), [], 0
        for marker, piece in pieces:
            if piece not in kept:
                shortened.new.append((length + len(marker), piece))
                stretches: Iterable[tuple[str, bool]] = [(marker + piece, False)]
            elif kept[piece]:
                stretches = [(marker, False), *_with_only(piece, sorted(kept[piece]))]
            else:
                stretches = [("", True)]
            for stretch, is_cut in stretches:
                if is_cut:
                    shortened.cuts.append(length)
                texts.append(stretch)
                length += len(stretch)
        return shortened._replace(text="".join(texts))

    def _needed(self, pieces: list[str]) -> dict[str, set[tuple[int, int]]]:
        """The spans to keep of each piece that is known."""
        known = [self._pieces[piece] for piece in pieces if piece in self._pieces]
        kept = {piece.text: set(piece.fixed) for piece in known}
        texts = [piece for piece in pieces if piece not in kept]
        texts += [piece.text[start:end] for piece in known for start, end in piece.fixed]
        seen: set[str] = set()
        while words := set(_WORD.findall(" ".join(texts))) - seen:
            seen |= words
            texts = []
            for piece in known:
                for word in piece.optional.keys() & words:
                    kept[piece.text].update(piece.optional[word])
                    texts += [piece.text[start:end] for start, end in piece.optional[word]]
        return kept

    def learn(self, shortened: Shortened, spans: Sequence[Span]) -> None:
        """`spans` are those of all items of its text, in order."""
        for offset, text in shortened.new:
            piece, position = _Piece(text, defaultdict(list), []), 0
            first = bisect_left(spans, offset, key=lambda span: span.start)
            last = bisect_right(spans, offset + len(text), key=lambda span: span.end)
            for span in spans[first:last]:
                start, end = span.start - offset, span.end - offset
                # A pragma within an item may go on behind it.
                if span.is_optional and "#" not in text[start:end]:
                    if text[position:start].strip():
                        piece.fixed.append((position, start))
                    for name in span.declared:
                        piece.optional[name.split()[-1]].append((start, end))
                    position = end
            if text[position:].strip():
                piece.fixed.append((position, len(text)))
            self._pieces[text] = piece


def _with_only(piece: str, spans: list[tuple[int, int]]) -> Iterator[tuple[str, bool]]:
    """Those spans and the blanks between them. Each comes with whether code is left out there."""
    position = 0
    for start, end in spans:
        skipped = piece[position:start]
        yield "\n" * skipped.count("\n") + " " * len(skipped.rpartition("\n")[2]), bool(skipped.strip())
        yield piece[start:end], False
        position = end
    yield "", bool(piece[position:].strip())

"""Reading the states that observe.c wrote."""

from array import array
from collections.abc import Mapping, Sequence

from verijury.c.invariants.cut_points import CutPoint
from verijury.c.invariants.guess.regions import Row
from verijury.c.invariants.terms.expression import Expr
from verijury.c.invariants.vocabulary import Vocabulary


def read_rows(samples: bytes, vocabularies: Mapping[CutPoint, Vocabulary]) -> dict[CutPoint, list[Row]]:
    """The distinct states at each cut point.

    After one word of its own, the file has a record for each state: the index of its vocabulary, the count of its
    atoms, and their values. The program under test may have damaged it, so reading stops at a record that does not fit.
    """
    words = array("q", samples)
    cuts = list(vocabularies)
    states: dict[CutPoint, list[tuple[int, ...]]] = {cut: [] for cut in cuts}
    position = 1
    while position + 1 < len(words):
        index, count = words[position : position + 2]
        if not 0 <= index < len(cuts) or count != len(vocabularies[cuts[index]].atoms):
            break
        start = position + 2
        position = start + count
        states[cuts[index]].append(tuple(words[start:position]))
    return {cut: [_row(vocabularies[cut].atoms, state) for state in dict.fromkeys(states[cut])] for cut in cuts}


def _row(atoms: Sequence[Expr], values: Sequence[int]) -> Row:
    return {atom: atom.type.wrapped(value) for atom, value in zip(atoms, values, strict=True)}

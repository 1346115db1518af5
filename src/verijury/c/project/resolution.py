"""Which definition each name with external linkage has, as GNU ld decides it."""

from verijury.c.frontend.linkage import Strength
from verijury.c.project.objects import ObjectFile
from verijury.c.project.private_names import PrivateNames
from verijury.c.project.reach import Defined, Reach
from verijury.core.errors import InputError
from verijury.core.verdict import Reason, Undecided

_INLINE = (Strength.INLINE, Strength.ALWAYS_INLINE)
#: The lowest rank wins. A tentative definition beats a weak one with and without -fcommon.
_RANKS = {Strength.STRONG: 0, Strength.TENTATIVE: 1, Strength.WEAK: 2, Strength.INLINE: 3, Strength.ALWAYS_INLINE: 3}


class Resolution:
    """Raises `InputError` for two strong definitions, and `Undecided` if the choice depends on how it is built."""

    def __init__(self, reach: Reach, names: PrivateNames) -> None:
        self._names = names
        #: The definitions that give way to another, by their files and the offsets of their names.
        self.overridden: set[tuple[ObjectFile, int]] = set()
        #: Why no proof counts.
        self.doubt: Undecided | None = None
        for name in dict.fromkeys(name for file in reach.items for name in file.definitions):
            _check_is_defined_once(reach.definitions(name))
        for name in reach.externals:
            if candidates := reach.definitions(name):
                winner = min(candidates, key=lambda candidate: _RANKS[candidate.strength])
                for loser in candidates:
                    if loser.file is not winner.file:
                        self._override(loser, winner)

    def _override(self, loser: Defined, winner: Defined) -> None:
        self.overridden.add((loser.file, loser.definition.at))
        name = loser.definition.name
        if loser.definition.size != winner.definition.size:
            detail = f"{name} has one size in {winner.place} and another in {loser.place}"
            raise Undecided(Reason.UNSUPPORTED, detail, "give it one type")
        is_tied = _RANKS[loser.strength] == _RANKS[winner.strength]
        another_build_may_use_the_loser = loser.strength in _INLINE or (is_tied and loser.strength is Strength.WEAK)
        if not another_build_may_use_the_loser or self._are_alike(loser, winner):
            return
        if is_tied:
            places = f"{winner.place} and {loser.place}"
            detail = f"{name} has different {loser.strength} definitions ({places}), and no other"
            raise Undecided(Reason.UNSUPPORTED, detail, "link only the file whose definition the program has")
        detail = f"the inline definition of {name} ({loser.place}) differs from its external one ({winner.place})"
        doubt = Undecided(Reason.UNSUPPORTED, f"{detail}, and a call may use either", "make the inline one static")
        if loser.strength is Strength.ALWAYS_INLINE:
            raise doubt
        # Without optimisation GCC calls the external definition, so a failure of that is real.
        if self.doubt is None:
            self.doubt = doubt

    def _are_alike(self, first: Defined, second: Defined) -> bool:
        return self._names.meaning(first.file, first.item) == self._names.meaning(second.file, second.item)


def _check_is_defined_once(candidates: list[Defined]) -> None:
    """Only strong definitions count. Old C has a tentative one in each file that includes a header."""
    strong = [candidate for candidate in candidates if candidate.strength is Strength.STRONG]
    if strong and strong[-1].file is not strong[0].file:
        first, last = (candidate.file.location(candidate.definition.at) for candidate in (strong[0], strong[-1]))
        raise InputError(f"{strong[0].definition.name} is also defined in {first.file}", last.file, last.line)

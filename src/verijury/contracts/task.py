"""A program with contracts, and the Viper of each variant."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from verijury.contracts.cursor import Source
from verijury.contracts.imports import SIZE_LIMIT, files_of, is_viper, with_imports_from
from verijury.contracts.listing import Listing, Place
from verijury.contracts.names import CONTRACTS
from verijury.contracts.viper.amounts import has_unguarded_amount, may_multiply, with_guarded_amounts
from verijury.contracts.viper.inference import may_lose_old
from verijury.contracts.viper.introspection import may_see_into_unfolding
from verijury.contracts.viper.triggers import looping, with_triggers
from verijury.contracts.viper.words import has_update, tokens
from verijury.core.actor import Context
from verijury.core.description import Description
from verijury.core.errors import InputError
from verijury.core.task import Task
from verijury.core.verdict import Undecided
from verijury.files.read import read_text

if TYPE_CHECKING:
    from verijury.contracts.pvl.front_end import Lowered

_WARNING_LIMIT = 10
#: Without it, any share of a permission meets a function's precondition.
_FOR_PVL = ("--respectFunctionPrePermAmounts",)


class Encoding(NamedTuple):
    """The values of the options of these names."""

    arrays: str = "domain"
    triggers: str = "0"


class ContractTask(Task):
    """`program` is None for a file in Viper."""

    def __init__(self, source: Source, program: "Lowered | None") -> None:
        super().__init__(CONTRACTS, Path(source.file), CONTRACTS)
        self.source = source
        self.program = program
        self.flags = _FOR_PVL if program else ()
        self._imports = () if program else files_of(Path(source.file))[0][1:]
        #: What one variant has found out for all: an error in the file, or why a proof would say nothing.
        self.rejection: InputError | None = None
        self.vacuity: Undecided | None = None
        #: For each back end whose proof lacks only a measure, the functions that have none.
        self.unmeasured: dict[str, list[str]] = {}
        #: The time of a failed proof by a variant that does not loop endlessly.
        self.failed_in: float | None = None
        self._listings: dict[Encoding, Listing] = {}

    def listing(self, encoding: Encoding) -> Listing:
        """Raises `Undecided` if the arrays cannot be encoded in that way."""
        if encoding not in self._listings:
            if encoding.triggers == "0":
                listing = self._plain(encoding.arrays)
                multiplies = may_multiply(f"{self._imported}\n{listing.text}")
                text = with_guarded_amounts(listing.text, multiplies_predicates=multiplies)
            else:
                listing = self.listing(encoding._replace(triggers="0"))
                text = with_triggers(listing.text, encoding.triggers)
            self._listings[encoding] = listing._replace(text=text)
        return self._listings[encoding]

    def _plain(self, arrays: str) -> Listing:
        if self.program:
            from verijury.contracts.pvl.arrays import ENCODINGS
            from verijury.contracts.pvl.emit import emit

            return emit(self.program.program, self.source, ENCODINGS[arrays])
        folder = os.path.dirname(os.path.abspath(self.source.file))
        return Listing(with_imports_from(folder, self.source.text))

    @cached_property
    def _imported(self) -> str:
        return "\n".join(read_text(file, SIZE_LIMIT) for file in self._imports)

    def has_file(self, place: Place) -> bool:
        """Whether the place is in the text itself, or in a file of the user's that is Viper."""
        return not place.file or (os.path.isabs(place.file) and is_viper(place.file))

    def extras(self, back_end: str) -> list[str]:
        """What `run_viper` must do for the guards. An outline takes time, and most programs need none."""
        if self.program:
            return ["outline"] if self.program.has_functions else []
        extras = ["outline"] if self.words & {"function", "axiom", "--*"} else []
        if back_end == "carbon" and any(map(has_update, (self.source.text, self._imported))):
            extras.append("updates")
        return extras

    @cached_property
    def words(self) -> set[str]:
        """Those of a file in Viper and of its imports. PVL has none."""
        texts = () if self.program else (self.source.text, self._imported)
        return {word.text for text in texts for word in tokens(text)}

    def misleads(self, back_end: str, encoding: Encoding) -> str | None:
        """What this back end alone may prove too much from. What is imported is not rewritten."""
        text, imported = self.listing(encoding).text, self._imported
        if back_end == "carbon":
            return "`perm` within `unfolding`" if may_see_into_unfolding(f"{imported}\n{text}") else None
        if has_unguarded_amount(text, imported):
            return "the amount of a quantified permission in a macro or an import"
        if may_lose_old(f"{imported}\n{text}"):
            return "a subscript that reads the heap, in a quantifier with `old` and without triggers"
        return None

    def loops_endlessly(self, encoding: Encoding) -> bool:
        return any(loop.is_endless for loop in looping(self.listing(encoding).text))

    def check_read(self) -> None:
        if self.rejection:
            raise self.rejection

    def warnings(self, context: Context) -> list[str]:
        listing = self.listing(Encoding())
        of_loops = []
        for loop in looping(listing.text):
            if line := listing.source_line(loop.offset):
                cause = f"the trigger {loop.trigger} matches {loop.match} in its own body"
                of_loops.append(f"the quantifier on line {line} may loop: {cause}")
        return [*listing.warnings, *dict.fromkeys(of_loops)][:_WARNING_LIMIT]

    def description(self) -> Description:
        from verijury.contracts.description import ContractDescription

        return ContractDescription(self.listing(Encoding()).text, self.program and self.program.constructs)

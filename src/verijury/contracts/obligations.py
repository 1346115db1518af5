"""What a back end's proof leaves open, and must be shown before the proof counts.

Each check raises `Undecided` if it fails, and also if it cannot be run to its end.
"""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import TypeVar

from verijury.contracts.backend.run import Error, run_viper
from verijury.contracts.listing import Listing, Place
from verijury.contracts.task import ContractTask
from verijury.contracts.viper import axioms, measures, termination, wands
from verijury.contracts.viper.outline import Member, Outline
from verijury.contracts.viper.probes import background
from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided

_Key = TypeVar("_Key")
#: A wrong guess of a measure may keep Z3 busy for ever. Silicon takes an assertion to fail after so many milliseconds.
_FOR_A_PROBE = ("--assertTimeout", "5000")
#: A search for a contradiction that is not there may never end, so each gets so many milliseconds.
_FOR_A_CONTRADICTION = ("--assertTimeout", "500")


class Obligations:
    """Those of one proof. `listing` is what `back_end` has proved, and `outline` is how Viper has read that."""

    def __init__(self, task: ContractTask, back_end: str, listing: Listing, outline: Outline, context: Context) -> None:
        self._task = task
        self._back_end = back_end
        self._listing = listing
        self._outline = outline
        self._context = context

    def check(self) -> None:
        self._check_packages()
        self._check_wands()
        self._check_termination()
        self._check_consistency()

    def _check_packages(self) -> None:
        if package := wands.package_with_cases(self._outline):
            raise Undecided(
                Reason.GUARD,
                f"Silicon and Carbon may prove too much from the `package` {self._at(package.place)}, "
                "as what it takes may depend on values that the wand's left side brings",
                "let its conditions and receivers be variables, or move it to a method of its own",
            )

    def _check_wands(self) -> None:
        back_end, outline = self._back_end, self._outline
        if back_end == "silicon" and (fault := wands.silicon_fault(outline)):
            raise Undecided(Reason.GUARD, f"Silicon may prove too much from {fault}", "use carbon")
        unchecked = wands.unchecked_by(back_end, outline)
        probes = {nth: wands.well_formedness_probe(wand, back_end, str(nth)) for nth, wand in enumerate(unchecked)}
        if failed := self._failing(probes, background(outline, list(probes.values()))):
            places = ", ".join(self._at(unchecked[nth].place) for nth in sorted(failed))
            raise Undecided(
                Reason.GUARD,
                f"{back_end.title()} does not check that a wand is well formed, and it may not be {places}",
                "give each side the permissions for what it reads",
            )

    def _check_termination(self) -> None:
        if circular := termination.recursive_through_axioms(self._outline):
            raise Undecided(
                Reason.GUARD,
                f"an axiom names {self._named(circular[0])}, whose definition or proof may then rest on itself",
                "declare that function in the domain",
            )
        unproved = self._task.unmeasured.get(self._back_end) or self._without_measure()
        if unproved:
            self._task.unmeasured[self._back_end] = unproved
            raise Undecided(
                Reason.GUARD,
                f"the proof needs recursive functions to terminate, and no measure was found for {', '.join(unproved)}",
                "write `decreases` with an integer that each recursive call lowers, and that is not negative",
            )

    def _without_measure(self) -> list[str]:
        """The first function of each group that is not shown to terminate, with its place."""
        outline = self._outline
        groups = termination.needed_groups(outline)
        rounds = [measures.in_rounds(group, outline) if termination.can_be_probed(group) else [] for group in groups]
        unproved = set(range(len(groups)))
        for guesses in zip_longest(*rounds, fillvalue=()):
            probes = {
                (nth, number): termination.probe(groups[nth], guess, f"{nth}${number}", outline)
                for nth in sorted(unproved)
                for number, guess in enumerate(guesses[nth])
            }
            failed = self._failing(probes, termination.background_of(list(probes.values()), outline))
            passed = probes.keys() - failed
            unproved -= {nth for nth, _ in passed}
        return [self._named(groups[nth][0]) for nth in sorted(unproved)]

    def _check_consistency(self) -> None:
        outline = self._outline
        functions = [function for function in axioms.assumed_functions(outline) if self._is_users(function)]
        # A probe has an error if `false` follows in it.
        probes = {}
        if any(map(self._is_users, axioms.with_axioms(outline))):
            probes["axioms", ""] = axioms.axiom_probe(outline)
        for nth, function in enumerate(functions):
            probes["before", function.name], probes["after", function.name] = axioms.function_probes(function, str(nth))
        errors = self._errors("silicon", probes, background(outline, list(probes.values())), _FOR_A_CONTRADICTION)
        # The shared declarations are proved already. Here they may run out of time, which stops no probe.
        relevant = [error for key, of_probe in errors.items() for error in of_probe if key or not error.place]
        for error in relevant:
            if not error.code.startswith("refute.failed"):
                raise Undecided(Reason.GUARD, f"the search for a contradiction could not be run: {error.message}")
        causes = ["the axioms contradict each other"] if ("axioms", "") in errors else []
        for function in functions:
            if ("after", function.name) in errors and ("before", function.name) not in errors:
                causes.append(f"the postcondition of {self._named(function)} is unsatisfiable")
        if causes:
            self._task.vacuity = Undecided(Reason.VACUOUS, f"{causes[0]}, so anything can be proved", "")
            raise self._task.vacuity

    def _failing(self, probes: Mapping[_Key, str], shared: str) -> set[_Key]:
        """After an error in the shared declarations, the back end may have passed over a probe."""
        errors = self._errors(self._back_end, probes, shared, _FOR_A_PROBE if self._back_end == "silicon" else ())
        return set(probes) if None in errors else {key for key in probes if key in errors}

    def _errors(
        self, back_end: str, probes: Mapping[_Key, str], shared: str, flags: Sequence[str]
    ) -> dict[_Key | None, list[Error]]:
        """Those of each probe that has any. The key of all others is None."""
        if not probes:
            return {}
        # For each line, the probe that it is part of.
        owners: list[_Key | None] = [None] * (shared.count("\n") + 1)
        for key, text in probes.items():
            owners += [key] * (text.count("\n") + 1)
        # The variant's turn may be nearly over, and its proof would be lost with it. But other variants need time too.
        context = self._context.within(self._context.whole.part(share=0.5))
        report = run_viper(back_end, "\n".join([shared, *probes.values()]), [*self._task.flags, *flags], context)
        if report.is_rejected:
            cause = f"the proof could not be checked, as Viper rejects the check: {report.errors[0].message}"
            raise Undecided(Reason.GUARD, cause)
        errors: dict[_Key | None, list[Error]] = {}
        for error in report.errors:
            place = error.place
            owner = owners[place.line - 1] if place and not place.file and 0 < place.line <= len(owners) else None
            errors.setdefault(owner, []).append(error)
        return errors

    def _is_users(self, member: Member) -> bool:
        """The encoding of PVL and Viper's own library declare things too."""
        if self._task.program:
            origin = self._listing.origin(member.place)
            return bool(origin and origin.line)
        return bool(member.place and self._task.has_file(member.place))

    def _named(self, function: Member) -> str:
        origin = self._listing.origin(function.place)
        return f"{origin.what if origin else f'`{function.name}`'} {self._at(function.place)}"

    def _at(self, place: Place | None) -> str:
        if origin := self._listing.origin(place):
            return f"on line {origin.line}"
        if not place:
            return "of the program"
        return f"on line {place.line} of {place.file}" if place.file else f"on line {place.line}"

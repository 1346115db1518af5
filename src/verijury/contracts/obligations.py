"""What a back end's proof leaves open, and must be shown before the proof counts.

Each check raises `Undecided` if it fails, and also if it cannot be run to its end.
"""

from collections.abc import Mapping, Sequence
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
#: Most functions have their measure among the first guesses, and each guess costs a proof of the function's body.
_GUESSES_IN_ROUNDS = (slice(0, 3), slice(3, 10), slice(10, None))
#: A search for a contradiction that is not there may never end, so each gets so many milliseconds.
_FOR_A_CONTRADICTION = ("--assertTimeout", "500")


class Obligations:
    """Those of one proof. `listing` is what `back_end` has proved, and `outline` is how Viper has read that."""

    def __init__(self, task: ContractTask, back_end: str, listing: Listing, outline: Outline, context: Context) -> None:
        self._task, self._back_end, self._listing, self._outline = task, back_end, listing, outline
        # The variant's turn may be nearly over, and its proof would be lost with it.
        self._context = context.within(context.whole)

    def check(self) -> None:
        self._check_packages()
        if self._back_end == "silicon":
            self._check_wands_for_silicon()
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

    def _check_wands_for_silicon(self) -> None:
        """Carbon has neither fault."""
        if fault := wands.silicon_fault(self._outline):
            raise Undecided(Reason.GUARD, f"Silicon may prove too much from {fault}", "use carbon")
        all_wands = self._outline.wands
        probes = {nth: wands.well_formedness_probe(wand, str(nth)) for nth, wand in enumerate(all_wands)}
        if failed := self._failing(probes, background(self._outline, list(probes.values()))):
            raise Undecided(
                Reason.GUARD,
                f"the wand {self._at(all_wands[min(failed)].place)} may not be well formed, which Silicon does not check",
                "give each side the permissions for what it reads, or use carbon",
            )

    def _check_termination(self) -> None:
        unproved = self._task.unmeasured.get(self._back_end) or self._without_measure()
        if not unproved:
            return
        self._task.unmeasured[self._back_end] = unproved
        raise Undecided(
            Reason.GUARD,
            f"the proof holds only if {unproved} terminates, and no measure was found that shows it",
            "write `decreases` with an integer that each recursive call lowers, and that is not negative",
        )

    def _without_measure(self) -> str | None:
        """A function that is not shown to terminate, with its place."""
        groups = termination.needed_groups(self._outline)
        guesses = {}
        for nth, group in enumerate(groups):
            written = measures.written(group)
            # Some orders, as that of an ADT, are known only to Viper's own check.
            if not written and termination.is_checked_by_viper(group):
                continue
            if not termination.can_be_probed(group):
                return self._named(group[0])
            guesses[nth] = [[written] if written else [], *map(measures.guesses(group).__getitem__, _GUESSES_IN_ROUNDS)]
        for round_ in range(1 + len(_GUESSES_IN_ROUNDS)):
            probes = {
                (nth, number): termination.probe(groups[nth], guess, f"{nth}${number}", self._outline)
                for nth, rounds in guesses.items()
                for number, guess in enumerate(rounds[round_])
            }
            failed = self._failing(probes, termination.background_of(list(probes.values()), self._outline))
            for nth in {nth for nth, number in probes if (nth, number) not in failed}:
                del guesses[nth]
        return self._named(groups[min(guesses)][0]) if guesses else None

    def _check_consistency(self) -> None:
        outline = self._outline
        functions = [function for function in axioms.assumed_functions(outline) if self._is_users(function)]
        domains = [domain for domain in axioms.with_axioms(outline) if self._is_users(domain)]
        probes = {("axioms", ""): axioms.axiom_probe(outline, "all")} if domains else {}
        for nth, function in enumerate(functions):
            before, after = axioms.function_probes(function, str(nth))
            probes |= {("before", function.name): before, ("after", function.name): after}
        shared = background(outline, list(probes.values()))
        errors = self._errors("silicon", probes, shared, _FOR_A_CONTRADICTION)
        # A refutation also fails if another error keeps it from being reached.
        absurd = {key for key, own in errors.items() if all(error.code.startswith("refute.failed") for error in own)}
        if ("axioms", "") in absurd:
            cause = "the axioms contradict each other"
        elif function_name := next((n for step, n in probes if step == "after" and _is_new(n, absurd)), None):
            cause = f"the postcondition of {self._named(outline.named[function_name])} is unsatisfiable"
        else:
            return
        self._task.vacuity = Undecided(Reason.VACUOUS, f"{cause}, so anything can be proved", "")
        raise self._task.vacuity

    def _failing(self, probes: Mapping[_Key, str], shared: str) -> set[_Key]:
        """After an error in the shared declarations, the back end may have passed over a probe."""
        errors = self._errors(self._back_end, probes, shared)
        return set(probes) if None in errors else {key for key in probes if key in errors}

    def _errors(
        self, back_end: str, probes: Mapping[_Key, str], shared: str, flags: Sequence[str] = ()
    ) -> dict[_Key | None, list[Error]]:
        """Those of each probe that has any. The key of all others is None."""
        if not probes:
            return {}
        owners: list[_Key | None] = [None] * (shared.count("\n") + 1)
        for key, text in probes.items():
            owners += [key] * (text.count("\n") + 1)
        report = run_viper(back_end, "\n".join([shared, *probes.values()]), [*self._task.flags, *flags], self._context)
        if report.is_rejected:
            cause = f"the proof could not be checked, as Viper rejects the check: {report.errors[0].message}"
            raise Undecided(Reason.GUARD, cause)
        errors: dict[_Key | None, list[Error]] = {}
        for error in report.errors:
            is_placed = error.place and not error.place.file and 0 < error.place.line <= len(owners)
            owner = owners[error.place.line - 1] if error.place and is_placed else None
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
        return f"the function {origin.what if origin else f'`{function.name}`'} {self._at(function.place)}"

    def _at(self, place: Place | None) -> str:
        if origin := self._listing.origin(place):
            return f"on line {origin.line}"
        if not place:
            return "of the program"
        return f"on line {place.line} of {place.file}" if place.file else f"on line {place.line}"


def _is_new(function_name: str, absurd: set[tuple[str, str] | None]) -> bool:
    """Whether `false` follows after a call, but not from the precondition."""
    return ("after", function_name) in absurd and ("before", function_name) not in absurd

"""What Viper's report means for the user's file."""

from verijury.contracts.backend.run import Error, Report
from verijury.contracts.listing import SATISFIABLE, Listing, Origin, Place
from verijury.contracts.task import ContractTask, Encoding
from verijury.contracts.viper.introspection import may_see_a_footprint
from verijury.core.errors import InputError
from verijury.core.evidence import Counterexample, Failure, Location, Proof
from verijury.core.verdict import Reason, Undecided

_METHODS = {"silicon": "symbolic execution", "carbon": "verification conditions"}
_LACKING = "it may be the proof that is lacking, not the program that is wrong"
_REASONS = {
    "assertion.false": "may not hold",
    "insufficient.permission": "may lack a permission",
    "qp.not.injective": "may name one location more than once",
    "receiver.not.injective": "may name one location more than once",
    "division.by.zero": "may divide by zero",
    "negative.permission": "may have a negative permission",
    "permission.not.positive": "may have no positive permission",
    "seq.index.negative": "may have an index out of bounds",
    "seq.index.length": "may have an index out of bounds",
    "tuple.false": "may not decrease",
    "refutation.true": "holds, or is not reached",
}
_OCCASIONS = {"invariant.not.established": "on entry, ", "invariant.not.preserved": "after an iteration, "}


def check_open(task: ContractTask) -> None:
    """Raises `Undecided` if another variant has shown that there is nothing to prove."""
    if task.rejection:
        raise Undecided(Reason.UNSUPPORTED, task.rejection.cause)
    if task.vacuity:
        raise task.vacuity


def answer_of(task: ContractTask, back_end: str, encoding: Encoding, report: Report) -> Proof | Counterexample:
    """Raises `Undecided`."""
    listing = task.listing(encoding)
    if report.is_rejected:
        failure, place = _failure(task, listing, report.errors[0]), report.errors[0].place
        if not task.program and listing == task.listing(Encoding()):
            is_placed = place and task.has_file(place)
            task.rejection = InputError(
                failure.message, failure.location.file, *(place[1:] if place and is_placed else ())
            )
        said = report.errors[0].message if task.program else failure.message
        cause = f"Viper rejects this variant at line {failure.location.line}: {said}"
        raise Undecided(Reason.UNSUPPORTED, cause)
    errors = [error for error in report.errors if not _is_vacuity(listing, error)]
    if errors:
        if task.unmeasured:
            raise Undecided(Reason.INCONCLUSIVE, "its proof fails, but another variant's lacks only a measure", "")
        failures = tuple(
            sorted(dict.fromkeys(_failure(task, listing, error) for error in errors), key=lambda one: one.location[:2])
        )
        return Counterexample(
            stack=(failures[0].location,), note=_LACKING, fault=failures[0].message, failures=failures
        )
    if report.errors:
        origin = listing.origin(report.errors[0].place) or Origin(None, "")
        task.vacuity = Undecided(
            Reason.VACUOUS,
            f"{origin.what} on line {origin.line} is unsatisfiable",
            "write `requires false` if that is meant",
        )
    check_open(task)
    if may_see_a_footprint(task.words):
        raise Undecided(
            Reason.GUARD, "Silicon and Carbon may prove too much from `package` in a program with `perm` or `forperm`"
        )
    if doubt := task.misleads(back_end, encoding):
        (other,) = _METHODS.keys() - {back_end}
        raise Undecided(Reason.GUARD, f"{back_end.title()} may prove too much from {doubt}", f"use {other}")
    assumptions = task.program.assumptions if task.program else ()
    if "package" in task.words:
        assumptions += ("what each `package` takes does not depend on values that its wand's left side brings",)
    pins = (
        f"--use {back_end}" + f" --arrays {encoding.arrays}" * bool(task.program) + f" --triggers {encoding.triggers}"
    )
    return Proof(f"{_METHODS[back_end]}; {pins} pins this variant", assumptions)


def _is_vacuity(listing: Listing, error: Error) -> bool:
    origin = listing.origin(error.place)
    return error.code.startswith("refute.failed") and origin is not None and origin.what.startswith(SATISFIABLE + " `")


def _failure(task: ContractTask, listing: Listing, error: Error) -> Failure:
    file = task.source.file
    if not task.program:
        place = error.place or Place("", 1, 1)
        if not task.has_file(place):
            # Viper's message may quote the file.
            return Failure(Location(file, 1), f"there is an error in {place.file}, which it imports", error.code)
        return Failure(Location(place.file or file, place.line), error.message.rstrip("."), error.code)
    kind, _, reason = error.code.partition(":")
    own, cause = listing.origin(error.place), listing.origin(error.cause)
    own = own if own and own.line else cause if cause and cause.line else Origin(1, "the program")
    said = _REASONS.get(reason, f"may fail ({error.message})")
    if not cause or cause == own:
        text = f"{own.what} {said}"
    elif cause.line is None:
        text = f"in {own.what}, {cause.what}"
    elif kind in ("call.precondition", "application.precondition", "fold.failed"):
        text = f"at {own.what}, {cause.what} on line {cause.line} {said}"
    else:
        own, text = cause, f"{cause.what} {said}"
    return Failure(Location(file, own.line or 1), _OCCASIONS.get(kind, "") + text, error.code)

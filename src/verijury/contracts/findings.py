"""What Viper's report means for the user's file."""

from typing import NoReturn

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
#: For these kinds of error, the cause is a clause of another declaration, so a message names both places.
_CAUSED_ELSEWHERE = ("call.precondition", "application.precondition", "fold.failed")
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
        _give_up_on_rejection(task, listing, report.errors[0])
    if errors := [error for error in report.errors if not _is_vacuity(listing, error)]:
        return _failed_proof(task, listing, errors)
    if report.errors:
        origin = listing.origin(report.errors[0].place)
        assert origin
        task.vacuity = Undecided(
            Reason.VACUOUS,
            f"{origin.what} on line {origin.line} is unsatisfiable",
            "write `requires false` if that is meant",
        )
    check_open(task)
    _check_guards(task, back_end, encoding)
    return _proof(task, back_end, encoding)


def _give_up_on_rejection(task: ContractTask, listing: Listing, error: Error) -> NoReturn:
    """If Viper rejects the user's own text, the file is at fault. If it rejects a rewritten one, the variant is."""
    failure = _failure(task, listing, error)
    if not task.program and listing == task.listing(Encoding()):
        if error.place and task.has_file(error.place):
            task.rejection = InputError(failure.message, failure.location.file, error.place.line, error.place.column)
        else:
            task.rejection = InputError(failure.message, failure.location.file)
    message = error.message if task.program else failure.message
    raise Undecided(Reason.UNSUPPORTED, f"Viper rejects this variant at line {failure.location.line}: {message}")


def _failed_proof(task: ContractTask, listing: Listing, errors: list[Error]) -> Counterexample:
    if task.unmeasured:
        raise Undecided(Reason.INCONCLUSIVE, "its proof fails, but another variant's lacks only a measure", "")
    distinct = dict.fromkeys(_failure(task, listing, error) for error in errors)
    failures = tuple(sorted(distinct, key=lambda failure: (failure.location.file, failure.location.line)))
    return Counterexample(stack=(failures[0].location,), note=_LACKING, fault=failures[0].message, failures=failures)


def _check_guards(task: ContractTask, back_end: str, encoding: Encoding) -> None:
    """Those that read the text. `obligations.py` has those that read Viper's own tree."""
    if may_see_a_footprint(task.words):
        raise Undecided(
            Reason.GUARD, "Silicon and Carbon may prove too much from `package` in a program with `perm` or `forperm`"
        )
    if construct := task.misleads(back_end, encoding):
        (other,) = _METHODS.keys() - {back_end}
        raise Undecided(Reason.GUARD, f"{back_end.title()} may prove too much from {construct}", f"use {other}")


def _proof(task: ContractTask, back_end: str, encoding: Encoding) -> Proof:
    assumptions = task.program.assumptions if task.program else ()
    if "package" in task.words:
        assumptions += ("what each `package` takes does not depend on values that its wand's left side brings",)
    flags = [f"--use {back_end}"]
    if task.program:
        flags.append(f"--arrays {encoding.arrays}")
    flags.append(f"--triggers {encoding.triggers}")
    return Proof(f"{_METHODS[back_end]}; {' '.join(flags)} pins this variant", assumptions)


def _is_vacuity(listing: Listing, error: Error) -> bool:
    origin = listing.origin(error.place)
    return error.code.startswith("refute.failed") and origin is not None and origin.what.startswith(SATISFIABLE + " `")


def _failure(task: ContractTask, listing: Listing, error: Error) -> Failure:
    return _failure_in_pvl(task.source.file, listing, error) if task.program else _failure_in_viper(task, error)


def _failure_in_viper(task: ContractTask, error: Error) -> Failure:
    file = task.source.file
    place = error.place or Place("", 1, 1)
    if not task.has_file(place):
        # Viper's message may quote the file.
        return Failure(Location(file, 1), f"there is an error in {place.file}, which it imports", error.code)
    return Failure(Location(place.file or file, place.line), error.message.rstrip("."), error.code)


def _failure_in_pvl(file: str, listing: Listing, error: Error) -> Failure:
    """`site` is the statement or clause that fails, and `cause` is the part that may not hold."""
    kind, _, reason = error.code.partition(":")
    site, cause = listing.origin(error.place), listing.origin(error.cause)
    if not (site and site.line):
        site = cause if cause and cause.line else Origin(1, "the program")
    complaint = _REASONS.get(reason, f"may fail ({error.message})")
    line = site.line
    if not cause or cause == site:
        text = f"{site.what} {complaint}"
    elif cause.line is None:
        # The encoding added that clause, and its origin says what a failure means.
        text = f"in {site.what}, {cause.what}"
    elif kind in _CAUSED_ELSEWHERE:
        text = f"at {site.what}, {cause.what} on line {cause.line} {complaint}"
    else:
        line = cause.line
        text = f"{cause.what} {complaint}"
    return Failure(Location(file, line or 1), _OCCASIONS.get(kind, "") + text, error.code)

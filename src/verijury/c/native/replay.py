"""Replaying an alarm on the native program. Only a faithful run confirms or refutes it."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from verijury.c.analysis import library
from verijury.c.analysis.library import unlinked
from verijury.c.frontend.protocol import OWN, PROGRAM
from verijury.c.guards.calls import ADD_THE_CODE
from verijury.c.native.build import Binary, binaries
from verijury.c.native.execute import Report, run_inputs
from verijury.c.native.reproducer import reproducer
from verijury.c.native.source import has_threads
from verijury.c.properties import ASSERTIONS, RACES, TERMINATION, UNREACH
from verijury.c.task import HARNESS, MODELS, CTask
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample, Input, Location
from verijury.core.verdict import Reason, Undecided

_FRAMES = 10
_IN_MODELS = {
    f"{library.MODEL}apart": "a copy between regions that overlap",
    f"{library.MODEL}class": "a character class of what is no character",
}
CANNOT_RUN = (Reason.UNSUPPORTED, Reason.MISSING, Reason.CRASH)


def replay(task: CTask, inputs: Sequence[Input], context: Context) -> Counterexample:
    """The alarm, confirmed or with a note on why not.

    Raises `Undecided` if it is refuted, in doubt or cannot be run.
    """
    try:
        runs = []
        for binary in binaries(task, context):
            runs.append((binary, report := run_inputs(task, binary, inputs, context)))
            # A pointer that nothing defines is invalid with either pattern.
            is_guessed = binary.variables and "an access through" in report.note
            if report.ending == "failed" and report.faithful and not is_guessed:
                return _confirmed(task, binary, report, context)
        binary, report = runs[0]
        if task.property_name not in (UNREACH, ASSERTIONS):
            _check_open(task, binary, report)
    except Undecided as why:
        if why.reason in CANNOT_RUN:
            raise Undecided(why.reason, f"its alarm could not be replayed: {why.detail}", why.advice) from None
        if why.reason in (Reason.CANCELLED, Reason.GUARD, Reason.REFUTED):
            raise
        raise Undecided(why.reason, f"{why.detail} while replaying its alarm") from None
    return _presented(task, Counterexample(_placed(task, inputs), note=_unsettled(task, report)))


def _confirmed(task: CTask, binary: Binary, report: Report, context: Context) -> Counterexample:
    seen = _placed(task, report.inputs)
    stack, functions = _stack(task, binary, report, context)
    made = None if task.property_name == RACES else reproducer(task, binary, seen, report, context)
    task.learnt.failed.add(task.property_name)
    found = Counterexample(seen, True, stack, reproducer=made, script=seen, failing_call=report.failing_call)
    fault = next((_IN_MODELS[name] for name in functions if name in _IN_MODELS), report.note)
    return _presented(task, found, fault + (", with its buffer at an odd address" if binary.is_skewed else ""))


def _check_open(task: CTask, binary: Binary, report: Report) -> None:
    """A prover guesses at what is missing, and would see a fault in any use of the guess. Only uninitialised memory
    is as arbitrary as it takes it to be."""
    if lacking := report.stub or next(iter(binary.variables), None):
        raise Undecided(
            Reason.GUARD, f"its alarm was not confirmed, and may rest on {lacking}, which is not defined", ADD_THE_CODE
        )
    if report.ending in ("undefined", "crashed") and (report.initialised or task.learnt.failed):
        raise Undecided(Reason.GUARD, f"its alarm comes after other undefined behaviour: the replay met {report.note}")
    if report.initialised and report.ending != "limit":
        raise Undecided(Reason.REFUTED, "its alarm did not show in a replay")
    if task.property_name in (RACES, TERMINATION):
        raise Undecided(Reason.GUARD, "its alarm could not be confirmed")


def _presented(task: CTask, found: Counterexample, fault: str = "") -> Counterexample:
    """In the user's terms. Site 0 reads 0 where no thread switches, and an allocation 0 where it succeeds."""
    inputs = []
    for one in found.inputs:
        if one.source.startswith(library.FAILING):
            place = one.location if one.location and one.location.file != MODELS else None
            inputs += [Input(one.site, 1, "NULL", one.source.removeprefix(library.FAILING), place)] * bool(one.bits)
        elif (one.site or one.bits or not found.confirmed) and not (one.location and one.location.file == HARNESS):
            inputs.append(one._replace(source=one.source.removeprefix(library.CBMC_INPUT)))
    arguments = task.harness.arguments(found.inputs) if task.harness else ()
    fault = fault or ("a failed assertion" if task.property_name == ASSERTIONS else "")
    return replace(found, inputs=tuple(inputs), arguments=arguments, fault=fault or None)


def confirmed_failure(task: CTask, inputs: Sequence[Input], context: Context) -> Counterexample | None:
    """The failure on these inputs, if a replay confirms one. Raises `Undecided` if there is no replay."""
    try:
        alarm = replay(task, inputs, context)
    except Undecided as why:
        if why.reason in (Reason.REFUTED, Reason.GUARD):
            return None
        raise
    return alarm if alarm.confirmed else None


def _unsettled(task: CTask, report: Report) -> str:
    """Why a run that did not confirm the alarm does not dispose of it either."""
    if report.stub:
        return f"the run calls {report.stub}, which has no body here"
    if not report.initialised and not (task.property_name == ASSERTIONS and report.ending == "undefined"):
        return "the run depends on uninitialised memory or on a variable without a definition"
    if report.ending in ("undefined", "crashed"):
        raise Undecided(Reason.GUARD, f"its alarm rests on undefined behaviour: the replay met {report.note}")
    if report.ending == "limit":
        raise Undecided(Reason.GUARD, f"its alarm could not be checked: the replay ended at {report.note}")
    if has_threads(task.program):
        return "the failure needs an interleaving of threads that the replay did not take"
    raise Undecided(Reason.REFUTED, "its alarm is false: the program does not fail on those inputs")


def _placed(task: CTask, inputs: Sequence[Input]) -> tuple[Input, ...]:
    used = {one.site for one in inputs}
    places: dict[int, tuple[str, Location | None]] = {0: ("thread switch", None)}
    places |= {s.number: (f"{s.function}()", task.program.location(s.offset)) for s in task.sites if s.number in used}
    return tuple(Input(*one[:3], *places[one.site]) for one in inputs if one.site in places)


def _stack(task: CTask, binary: Binary, report: Report, context: Context) -> tuple[tuple[Location, ...], list[str]]:
    """The program's own frames from the failure outwards, and the functions of all frames."""
    folder = binary.path.parent
    arguments = ["addr2line", "-f", "-e", str(binary.path), *report.frames]
    lines = task.compiler.binutil(arguments, folder, context).splitlines()
    functions = [name.removeprefix(OWN).replace(PROGRAM, "main") for name in lines[::2]]
    stack = []
    for function, place in zip(functions, lines[1::2], strict=False):
        match = re.fullmatch(r"(.*):(\d+)(?: \(.*\))?", place)
        if match and function in task.program.functions and function != task.program.error_function:
            file = match[1].removeprefix(os.path.realpath(folder) + "/")
            stack.append(Location(file, int(match[2]), unlinked(function)))
    own = [frame for frame in stack if frame.file not in (MODELS, HARNESS)]
    return tuple(own[:_FRAMES] or [frame for frame in stack if frame.file == HARNESS]), functions

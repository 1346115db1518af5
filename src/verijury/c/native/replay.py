"""Replaying an alarm on the native program. Only a faithful run confirms or refutes it."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.library import HARNESS
from verijury.c.frontend.protocol import OWN, PROGRAM
from verijury.c.native.build import Binary, binaries, build
from verijury.c.native.execute import Ending, Report, run_inputs
from verijury.c.native.reproducer import reproducer
from verijury.c.native.source import has_threads
from verijury.c.properties import ASSERTIONS, RACES, TERMINATION, UNREACH
from verijury.c.task import MODELS, CTask
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample, Input, Location
from verijury.core.verdict import Reason, Undecided

#: The reasons which say that the program cannot be built or run on this machine.
CANNOT_RUN = (Reason.UNSUPPORTED, Reason.MISSING, Reason.CRASH)
#: The site from which the runtime's scheduler reads where to switch threads. The program's sites begin at 1.
_SCHEDULER_SITE = 0
#: The most frames that a counterexample shows.
_MOST_FRAMES = 10
#: These models fail by an index out of bounds, which would tell the user nothing. So each has words of its own.
_FAULTS_IN_MODELS = {
    f"{library.MODEL}apart": "a copy between regions that overlap",
    f"{library.MODEL}class": "a character class of what is no character",
}
#: As addr2line writes it: `ring.c:7`, or `ring.c:7 (discriminator 2)`.
_PLACE = re.compile(r"(?P<file>.*):(?P<line>\d+)(?: \(.*\))?")


class _Frame(NamedTuple):
    function: str
    #: None where there is no debugging information, as in the runtime.
    place: Location | None


def replay(task: CTask, inputs: Sequence[Input], context: Context) -> Counterexample:
    """The alarm, confirmed or with a note on why not.

    Raises `Undecided` if it is refuted, in doubt or cannot be run.
    """
    try:
        return _replay(task, inputs, context)
    except Undecided as undecided:
        if undecided.reason in (Reason.CANCELLED, Reason.GUARD, Reason.REFUTED):
            raise
        if undecided.reason in CANNOT_RUN:
            detail = f"its alarm could not be replayed: {undecided.detail}"
            raise Undecided(undecided.reason, detail, undecided.advice) from None
        raise Undecided(undecided.reason, f"{undecided.detail} while replaying its alarm") from None


def confirmed_failure(task: CTask, inputs: Sequence[Input], context: Context) -> Counterexample | None:
    """The failure on these inputs, if a replay confirms one. Raises `Undecided` if there is no replay."""
    try:
        alarm = replay(task, inputs, context)
    except Undecided as undecided:
        if undecided.reason in (Reason.REFUTED, Reason.GUARD):
            return None
        raise
    return alarm if alarm.confirmed else None


def _replay(task: CTask, inputs: Sequence[Input], context: Context) -> Counterexample:
    """Any binary can confirm the alarm. Only that of the program's own text can refute it."""
    reports = {}
    for binary in binaries(task, context):
        report = run_inputs(task, binary, inputs, context)
        if task.harness and report.ending is Ending.LIMIT:
            # A prover that may choose a length freely tends to choose one that no machine has the memory for.
            report = run_inputs(task, binary, _with_short_lengths(task, inputs), context)
        # A pointer that nothing defines is invalid with either pattern, so such a run only seems faithful.
        may_rest_on_a_stub = bool(binary.stubbed_variables) and report.is_through_a_bad_pointer
        if report.has_failed and report.faithful and not may_rest_on_a_stub:
            return _confirmed(task, binary, _simplest(task, binary, report, context), context)
        reports[binary] = report

    original = build(task, context)
    if task.property_name not in (UNREACH, ASSERTIONS):
        _check_unconfirmed_fault(task, original, reports[original])
    alarm = Counterexample(_with_places(task, inputs), note=_why_unconfirmed(task, reports[original]))
    return _presented(task, alarm, (), context)


def _with_short_lengths(task: CTask, inputs: Sequence[Input]) -> list[Input]:
    assert task.harness
    lines = {line.number for line in task.harness.length_lines}
    placed = _with_places(task, inputs)
    sites = {
        read.site for read in placed if read.location and read.location.file == HARNESS and read.location.line in lines
    }
    return [
        read._replace(bits=min(read.bits, library.LONGEST_IN_A_RUN)) if read.site in sites else read for read in inputs
    ]


def _simplest(task: CTask, binary: Binary, report: Report, context: Context) -> Report:
    """A 0 may be a value that no caller passes, as in an enumeration that begins with 1."""
    if task.harness is None or task.harness.doubts or task.harness.stubs:
        return report
    from verijury.c.native.shrinking import shrunk

    simpler = shrunk(task, binary, report, context)
    guesses = [task.harness.story(_with_places(task, own.inputs)).guesses for own in (simpler, report)]
    return simpler if len(guesses[0]) <= len(guesses[1]) else report


def _confirmed(task: CTask, binary: Binary, report: Report, context: Context) -> Counterexample:
    inputs = _with_places(task, report.inputs)
    frames = _frames(task, binary, report, context)
    # Only the runtime can see a race.
    standalone = None if task.property_name == RACES else reproducer(task, binary, inputs, report, context)
    failure = Counterexample(
        inputs,
        confirmed=True,
        stack=_users_stack(task, frames),
        reproducer=standalone,
        script=inputs,
        failing_call=report.failing_call,
        fault=_fault(binary, report, frames),
    )
    failure = _presented(task, failure, [library.unlinked(frame.function) for frame in frames], context)
    if not failure.doubts:
        task.learnt.failed.add(task.property_name)
    return failure


def _fault(binary: Binary, report: Report, frames: Sequence[_Frame]) -> str | None:
    """What went wrong, if that is more than a call of the error function."""
    in_models = [_FAULTS_IN_MODELS[frame.function] for frame in frames if frame.function in _FAULTS_IN_MODELS]
    fault = in_models[0] if in_models else report.note
    if binary.is_skewed:
        fault += ", with its buffer at an odd address"
    return fault or None


def _check_unconfirmed_fault(task: CTask, binary: Binary, report: Report) -> None:
    """For the properties that are not about a call. Raises `Undecided` unless the alarm may stay unconfirmed.

    A prover guesses at whatever is not defined, and would see a fault in any use of its guess. Only uninitialised
    memory is really as arbitrary as a prover takes it to be.
    """
    undefined = [report.stub] if report.stub else binary.stubbed_variables
    if undefined:
        detail = f"its alarm was not confirmed, and may rest on {undefined[0]}, which is not defined"
        raise Undecided(Reason.GUARD, detail, "add the file that defines it")
    if report.met_undefined_behaviour and (report.initialised or task.learnt.failed):
        raise Undecided(Reason.GUARD, f"its alarm comes after other undefined behaviour: the replay met {report.note}")
    if report.initialised and report.ending is not Ending.LIMIT:
        raise Undecided(Reason.REFUTED, "its alarm did not show in a replay")
    if task.property_name in (RACES, TERMINATION):
        raise Undecided(Reason.GUARD, "its alarm could not be confirmed")


def _why_unconfirmed(task: CTask, report: Report) -> str:
    """Why a run that did not confirm the alarm does not dispose of it either. Raises `Undecided` if it does."""
    if report.stub:
        return f"the run calls {report.stub}, which has no body here"
    # An assertion counts only if nothing undefined comes before it, whatever the uninitialised memory holds.
    is_undefined_first = task.property_name == ASSERTIONS and report.ending is Ending.UNDEFINED
    if not report.initialised and not is_undefined_first:
        return "the run depends on uninitialised memory or on a variable without a definition"
    if report.met_undefined_behaviour:
        raise Undecided(Reason.GUARD, f"its alarm rests on undefined behaviour: the replay met {report.note}")
    if report.ending is Ending.LIMIT:
        raise Undecided(Reason.GUARD, f"its alarm could not be checked: the replay ended at {report.note}")
    if has_threads(task.program):
        return "the failure needs an interleaving of threads that the replay did not take"
    raise Undecided(Reason.REFUTED, "its alarm is false: the program does not fail on those inputs")


def _with_places(task: CTask, inputs: Sequence[Input]) -> tuple[Input, ...]:
    """Each input with the call that reads it. An input of a site that the program does not have is left out."""
    used = {value.site for value in inputs}
    sites = {site.number: site for site in task.sites if site.number in used}
    locations = {number: task.program.location(site.offset) for number, site in sites.items()}
    placed = []
    for value in inputs:
        if value.site in sites:
            placed.append(value._replace(source=f"{sites[value.site].function}()", location=locations[value.site]))
        elif value.site == _SCHEDULER_SITE:
            placed.append(value._replace(source="thread switch", location=None))
    return tuple(placed)


def _presented(task: CTask, alarm: Counterexample, functions: Sequence[str], context: Context) -> Counterexample:
    """In the user's terms: only the inputs that tell something, and a harness's inputs as the function's arguments."""
    inputs = [_renamed(value) for value in alarm.inputs if _is_worth_showing(value, alarm)]
    fault = alarm.fault
    if fault is None and task.property_name == ASSERTIONS:
        fault = "a failed assertion"
    shown = replace(alarm, inputs=tuple(inputs), fault=fault)
    if task.harness is None:
        return shown
    from verijury.c.harness.doubts import doubts_about

    story = task.harness.story(alarm.inputs)
    doubts = doubts_about(shown, story, functions, task, context)
    of_stubs = task.harness.inputs_of_stubs(alarm.inputs)
    return replace(shown, inputs=(*of_stubs, *inputs), arguments=story.arguments, calls=story.calls, doubts=doubts)


def _is_worth_showing(value: Input, alarm: Counterexample) -> bool:
    if value.source.startswith(library.FAILING):
        # 0 is an allocation that succeeds.
        return value.bits != 0
    if value.site == _SCHEDULER_SITE:
        # 0 is a point at which no thread switches.
        return value.bits != 0 or not alarm.confirmed
    return value.location is None or value.location.file != HARNESS


def _renamed(value: Input) -> Input:
    """As the user's text has the call. An allocation that fails is shown as `malloc() = NULL`."""
    if not value.source.startswith(library.FAILING):
        return value._replace(source=value.source.removeprefix(library.CBMC_INPUT))
    is_in_a_model = value.location is not None and value.location.file == MODELS
    location = None if is_in_a_model else value.location
    return Input(value.site, bits=1, value="NULL", source=value.source.removeprefix(library.FAILING), location=location)


def _frames(task: CTask, binary: Binary, report: Report, context: Context) -> list[_Frame]:
    """All frames from the failure outwards. For each address, addr2line writes its function and then its place."""
    folder = binary.path.parent
    arguments = ["addr2line", "-f", "-e", str(binary.path), *report.frames]
    lines = task.compiler.binutil(arguments, folder, context).splitlines()
    # addr2line puts the folder of the build before each relative name.
    build_prefix = os.path.realpath(folder) + "/"
    frames = []
    for symbol, place in zip(lines[::2], lines[1::2], strict=False):
        # Core C has other names for the program's functions.
        function = symbol.removeprefix(OWN).replace(PROGRAM, "main")
        location = None
        if match := _PLACE.fullmatch(place):
            file = match["file"].removeprefix(build_prefix)
            location = Location(file, int(match["line"]), library.unlinked(function))
        frames.append(_Frame(function, location))
    return frames


def _users_stack(task: CTask, frames: Sequence[_Frame]) -> tuple[Location, ...]:
    """The frames in the user's own code. If there are none, those in the harness."""
    program = task.program
    places = [
        frame.place
        for frame in frames
        if frame.place and frame.function in program.functions and frame.function != program.error_function
    ]
    if users := [place for place in places if place.file not in (MODELS, HARNESS)]:
        return tuple(users[:_MOST_FRAMES])
    return tuple(place for place in places if place.file == HARNESS)

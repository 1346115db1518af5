"""The `main` of a harness: it brings about a state of the static variables, and then makes the last call."""

from collections.abc import Callable
from contextlib import suppress

from verijury.c.harness.calls import Calls
from verijury.c.harness.code import Function
from verijury.c.harness.objects import Objects
from verijury.c.harness.reading import Reading, RunEnded
from verijury.c.harness.record import Choice
from verijury.c.harness.survey.records import FOLLOWED, Exposure, Static, Use
from verijury.c.harness.types import is_integer, is_volatile
from verijury.c.harness.words import MAKING, RESETTING, SETTING, SHUTTING_DOWN, STOPPING, has_word
from verijury.c.symbolic.protocol import Role
from verijury.core.evidence import Argument

ArgumentsReader = Callable[[Reading], list[Argument]]


def write_main(calls: Calls) -> ArgumentsReader:
    """Gives the reader of the last call's arguments, and of the static variables that the harness has set."""
    draft, survey = calls.draft, calls.draft.survey
    if draft.scenario.by_calls:
        calls.constructors = Objects(calls).constructed
    with draft.code.function("int main(void)") as main:
        for static in survey.statics:
            if static.exposure is Exposure.UNDEFINED:
                _observe(static, calls, main)
        # An interrupt may change such a variable while a loop waits for that.
        is_polled = any(static.type and is_volatile(static.type) and static.has_writers for static in survey.statics)
        draft.is_exhaustive &= not (is_polled and survey.has_loops)
        read_state = _state_by_calls(calls, main) if draft.scenario.by_calls else _state_by_hand(calls, main)
        if len(survey.roots) == 1:
            read_call = calls.call(main, survey.routines[survey.roots[0]], {}, is_last=True)
        else:
            read_call = calls.one_of(main, [calls.step(root) for root in survey.roots])
        main.add("return 0;")

    def read(reading: Reading) -> list[Argument]:
        state = []
        with suppress(RunEnded):
            state = read_state(reading)
            read_call(reading)
        return [*reading.arguments, *state]

    return read


def _observe(undefined: Static, calls: Calls, main: Function) -> None:
    draft = calls.draft
    draft.doubts.append(f"no file defines {undefined.name}")
    if undefined.type and is_integer(undefined.type):
        line = main.add(f"{draft.primitive('observe')}({undefined.name});")
        draft.choices.append(Choice(line, Role.VALUE, undefined.name))


def _state_by_hand(calls: Calls, main: Function) -> ArgumentsReader:
    draft = calls.draft
    for name in draft.terms.first_calls:
        main.add(calls.step(name, must_succeed=True).statement)
    values = calls.values(main)
    readers = {}
    for static in draft.survey.statics:
        if static.exposure is Exposure.UNDEFINED:
            continue
        draft.doubts.append(f"the harness gives {static.name} any value")
        draft.conventions[f"{static.name} has any value"] = None
        if static.type is None:
            draft.open_statics.append(static.name)
            continue
        if static.is_initially_zero and static.handling.uses & (FOLLOWED | Use.CALLED):
            static.handling.uses |= Use.NULL_TESTED
        made_before = draft.followed_pointers + len(draft.makers)
        readers[static.name] = values.static_variable(static)
        if draft.followed_pointers + len(draft.makers) > made_before and (
            static.has_writers or static.points_to_a_variable
        ):
            # The library may have pointed it anywhere, as into another variable or to a block that it has freed.
            draft.is_exhaustive = False
    values.finish()
    return lambda reading: [Argument(name, read(reading)) for name, read in readers.items()]


def _state_by_calls(calls: Calls, main: Function) -> ArgumentsReader:
    draft, survey = calls.draft, calls.draft.survey
    first, writers = _first_calls_and_writers(calls)
    steps = [calls.step(name, must_succeed=has_word(name, MAKING)) for name in first]
    for step in steps:
        main.add(step.statement)
    readers = [step.read for step in steps]
    if first:
        undoing = [name for name in survey.writers if name not in writers]
        since = f", and {' or '.join(undoing)} has not been called since" if undoing else ""
        draft.conventions[f"{' and '.join(first)} came first{since}"] = None
    if closed := [static.name for static in survey.statics if static.exposure is Exposure.CLOSED]:
        draft.conventions[f"only calls of the library change {', '.join(closed)}"] = None
    exposed = [static for static in survey.statics if static.exposure is Exposure.OPEN]

    def expose() -> None:
        values = calls.values(main)
        for static in exposed:
            if static.type and not draft.scenario.is_tame:
                values.static_variable(static)
        values.finish()

    for static in exposed:
        _note_exposed(static, calls)
    expose()
    if writers:
        readers.append(calls.any_sequence(main, [calls.step(name) for name in writers], after_each=expose))

    def read(reading: Reading) -> list[Argument]:
        for reader in readers:
            reader(reading)
        return []

    return read


def _first_calls_and_writers(calls: Calls) -> tuple[list[str], list[str]]:
    """A realistic harness first calls all that sets the library up, and never what shuts it down."""
    draft = calls.draft
    first, writers = list(draft.terms.first_calls), draft.survey.writers
    if first or draft.scenario.is_tame:
        writers = [
            name
            for name in writers
            if not has_word(name, STOPPING if draft.scenario.is_tame else SHUTTING_DOWN) or name == calls.target
        ]
    if draft.scenario.is_tame:
        for words in (MAKING, RESETTING, SETTING):
            first += [name for name in writers if has_word(name, words) and name not in (*first, calls.target)]
    return first, writers


def _note_exposed(static: Static, calls: Calls) -> None:
    draft = calls.draft
    if draft.scenario.is_tame:
        if static.is_initially_zero and not static.has_writers:
            draft.doubts.append(f"callers may be meant to set {static.name} first")
    elif static.type is None:
        # It begins with any value, but no statement of the harness can change it again between two calls.
        draft.open_statics.append(static.name)
        draft.is_exhaustive &= not static.has_writers

"""The harness of one function."""

import difflib
import pickle
from collections.abc import Callable, Sequence
from pathlib import Path

from verijury.c.analysis.calls import calls_of
from verijury.c.analysis.program import Program
from verijury.c.frontend.declared import Sort, Spelled
from verijury.c.harness.calls import Calls
from verijury.c.harness.draft import Draft, Terms
from verijury.c.harness.entry_point import write_main
from verijury.c.harness.reading import Reading, without_repetitions
from verijury.c.harness.record import Harness, Story
from verijury.c.harness.scenario import Scenario
from verijury.c.harness.survey.records import Exposure, Survey, Use
from verijury.c.harness.terms import is_balanced, terms_of
from verijury.c.harness.types import bare, inner, is_integer, key_of, pointed_record
from verijury.c.harness.words import CLOSING, ENDING, HANDLES, MAKING, RESETTING, SETTING, has_word
from verijury.c.models.texts import for_core_c
from verijury.c.options import COptions
from verijury.c.queries import Refused, live_text, query
from verijury.core.actor import Context
from verijury.core.errors import UsageError
from verijury.core.evidence import Input
from verijury.core.verdict import Reason, Undecided

#: For the provers that unwind loops, buffers and strings are at most this long, unless the code needs more.
DEFAULT_LENGTH = 16
#: They are made to outgrow the code's own arrays and loops of up to this length, so that an overflow is within reach.
_OUTGROWN = 64
#: How many names a message lists.
_LISTED = 12
_ASSERTING = ("__verijury_assert", "assert", "__CPROVER_assert", "__VERIFIER_assert")


def write_harness(
    program: Program,
    source: Path,
    others: Sequence[Program],
    options: COptions,
    scenario: Scenario,
    data_model: str,
    context: Context,
) -> Harness:
    """`program` is the file with the function as its entry, and `others` are the further files of the library."""
    function, terms = str(options.function), terms_of(options)
    defined = {item.defined_function for item in program.items}
    for name in terms.first_calls:
        if name not in defined:
            raise UsageError(
                f"--call-first names {name}, but {source} defines: {listed_functions(program, source, name)}"
            )
    whole = _with_all_entries(program, source)
    survey = _survey(program, whole, source, others, function, terms, scenario, data_model, context)
    taken = {declarator.name for item in program.items for declarator in item.declarators}
    draft = Draft(survey, scenario, terms, options.max_length or _longest(survey, function), data_model, taken)
    if "strlen" in terms.names and "strlen" not in taken:
        draft.code.declare("__SIZE_TYPE__ strlen(const char *);")
    calls = Calls(draft, function, _assertions(whole, survey))
    calls.stubs.missing_functions()
    read = write_main(calls)
    may_drop_a_block = survey.writes_static_pointers or survey.overwrites_given_pointers
    if terms.minds_leaks and may_drop_a_block and (whole.allocates or others or draft.allocators):
        # A call may overwrite the only pointer to an earlier call's block, and the harness builds only what is read.
        draft.is_exhaustive = False
    _check_are_known(draft, function)
    text = draft.code.text()

    def story(inputs: Sequence[Input]) -> Story:
        reading = Reading(inputs)
        arguments = read(reading)
        is_one_call = len(reading.calls) <= 1 and survey.roots == [function]
        shown = () if is_one_call else tuple(without_repetitions(reading.calls))
        return Story(tuple(arguments), shown, tuple(reading.guesses), tuple(reading.doubts_about_leaks))

    return _harness(function, text, story, draft)


def _harness(function: str, text: str, story: Callable[[Sequence[Input]], Story], draft: Draft) -> Harness:
    survey, scenario = draft.survey, draft.scenario
    routine = survey.routines[function]
    doubts = list(draft.doubts)
    if survey.has_callers and survey.roots == [function]:
        doubts.insert(0, f"{function} is static, and its callers may never pass these arguments")
    if survey.casts_numbers_to_pointers:
        doubts.append("the code takes a number for an address, and the harness gives any number")
    if survey.writes_statics and has_word(function, CLOSING):
        doubts.append(f"callers may call {function} only once for each call that it undoes")
    if survey.statics and any(is_integer(part.type) and has_word(part.name, HANDLES) for part in routine.type.parts):
        doubts.append("callers may pass only the handles that the library has given them")
    has_opaque_objects = any(
        (lifecycle := survey.lifecycles.get(key_of(record))) and not lifecycle.is_transparent
        for root in survey.roots
        for part in survey.routines[root].type.parts
        if (record := pointed_record(part.type))
    )
    has_own_state = any(static.exposure is Exposure.CLOSED for static in survey.statics)
    single = [
        part.name
        for part, handling in zip(routine.type.parts, routine.parameters, strict=True)
        if function not in survey.roots
        and pointed_to_size(part.type)
        and Use.INDEXED not in handling.uses
        and not handling.casts
    ]
    conventions = [*draft.conventions, *draft.terms.assumptions]
    conventions += [
        f"{stub.name}: {condition}"
        for stub in draft.stubs.values()
        for condition in draft.terms.stubs.get(stub.name, ())
    ]
    conventions += [
        f"{stub.name} {stub.restraint}"
        for stub in draft.stubs.values()
        if stub.restraint and stub.name in draft.terms.stubs
    ]
    if len(draft.buffers) > 1:
        conventions.append("no two of these overlap")
    if function not in survey.roots:
        conventions = [f"{function} is called only by way of {', '.join(survey.roots)}", *conventions]
    return Harness(
        function,
        text,
        scenario,
        bounds=tuple(conventions),
        loops=draft.loops,
        longest=draft.longest,
        has_free_lengths=draft.has_free_lengths,
        length_lines=tuple(
            line for place, line in draft.number_lines.items() if any(place in count for count in draft.counts)
        ),
        has_variable_lengths=bool(draft.counts),
        compares_objects=survey.compares_objects and len(draft.buffers) > 1,
        has_links=bool(draft.makers),
        story=story,
        gaps=tuple(draft.gaps),
        choices=tuple(draft.choices),
        buffers=tuple(draft.buffers),
        stubs=tuple(
            stub._replace(restraint="") if stub.name in draft.terms.stubs else stub for stub in draft.stubs.values()
        ),
        doubts=tuple(doubts),
        doubts_about_memory=tuple(draft.doubts_about_memory),
        is_exhaustive=draft.is_exhaustive
        and survey.is_complete
        and not scenario.is_tame
        and not (survey.has_unusual_calls and not scenario.callers),
        allocators=tuple(draft.allocators),
        doubts_about_leaks=tuple(draft.doubts_about_leaks),
        open_statics=tuple(draft.open_statics),
        single_pointers=tuple(single),
        has_callers=survey.has_callers or survey.has_unusual_calls,
        has_further_callers=survey.has_further_callers,
        has_state=has_own_state or has_opaque_objects,
        initialisers=_initialisers(survey, function),
        size_of_its_callers=survey.size_of_its_callers if draft.buffers or routine.assertions else 0,
    )


def _initialisers(survey: Survey, function: str) -> tuple[str, ...]:
    """The writers that are named so, or else any that does not shut the library down."""
    writers = [name for name in survey.writers if name != function and not has_word(name, ENDING)]
    named = [name for name in writers if has_word(name, MAKING | RESETTING | SETTING)]
    return tuple(named or writers)


def pointed_to_size(type: Spelled) -> int | None:
    return bare(inner(type)).size if bare(type).sort is Sort.POINTER else None


def _with_all_entries(program: Program, source: Path) -> Program:
    """An inline function of a header is live only if it is used, as clang may reject those of GCC's own headers."""
    entries = []
    for item in program.items:
        is_inline = item.body is not None and "inline" in program.code[item.start : item.body]
        if item.defined_function and (not is_inline or program.location(item.start).file == str(source)):
            entries.append(item.defined_function)
        elif item.body is None and not item.typedef:
            makers = [declarator.name for declarator in item.declarators if has_word(declarator.name, MAKING)]
            if makers and not program.location(item.start).file.startswith("/usr/"):
                entries += makers
    return program.entered_at([*entries, *program.functions])


def _survey(
    program: Program,
    whole: Program,
    source: Path,
    others: Sequence[Program],
    function: str,
    terms: Terms,
    scenario: Scenario,
    data_model: str,
    context: Context,
) -> Survey:
    offsets, places = program.markers
    ends = [*offsets[1:], len(program.text)]
    own_spans = [
        (start, end) for start, end, (file, _) in zip(offsets, ends, places, strict=True) if file == str(source)
    ]
    further = [(live_text(_with_all_entries(other, source)), _exported(other)) for other in others]
    try:
        arguments = (
            live_text(whole),
            own_spans,
            further,
            for_core_c(),
            data_model,
            function,
            scenario,
            terms.first_calls,
        )
        return _unpickled(query("harness.survey.surveying.survey", arguments, context))
    except Refused as refusal:
        if scenario.by_calls or scenario.callers:
            raise Undecided(
                Reason.UNSUPPORTED, f"its callers cannot be read past {whole.describe(refusal.finding)}"
            ) from None
    try:
        # What clang rejects may be in another function. Nothing is then known of the callers.
        arguments = (live_text(program), own_spans, further, for_core_c(), data_model, function, scenario, ())
        survey = _unpickled(query("harness.survey.surveying.survey", (*arguments, True), context))
    except Refused:
        # No prover is given such a program, but a search still finds its failures.
        try:
            survey = _unpickled(
                query("harness.survey.surveying.bare_survey", (live_text(program), data_model, function), context)
            )
        except Refused as refusal:
            detail = f"the signature of {function} cannot be read from {program.describe(refusal.finding)}"
            raise Undecided(Reason.UNSUPPORTED, detail) from None
    return survey


def _unpickled(answer: str) -> Survey:
    survey: Survey = pickle.loads(answer.encode("latin-1"))
    return survey


def _exported(program: Program) -> list[str]:
    """The functions and variables that the file defines for others."""
    names = []
    for item in program.items:
        specifiers = program.plain[item.start : item.declarators[0].offset].split() if item.declarators else ["static"]
        if item.typedef or "static" in specifiers:
            continue
        if item.defined_function:
            names.append(item.defined_function)
        elif "=" in program.plain[item.start : item.end] or (
            "(" not in program.plain[item.start : item.end] and "extern" not in specifiers
        ):
            names += [declarator.name for declarator in item.declarators]
    return names


def _assertions(program: Program, survey: Survey) -> dict[str, list[str]]:
    wanted = {at for routine in survey.routines.values() for at in routine.assertions}
    texts = {}
    calls = [call for name in _ASSERTING if wanted and name in program.uses for call in calls_of(program, name)]
    for call in calls:
        if call.start in wanted:
            lines = program.text[slice(*call.arguments[0])].splitlines()
            # Line markers stand around each macro of a system header.
            condition = " ".join(line.strip() for line in lines if not line.lstrip().startswith("#"))
            has_a_literal = '"' in condition or "'" in condition
            texts[call.start] = _without_parentheses(
                condition.strip() if has_a_literal else " ".join(condition.split())
            )
    return {name: [texts[at] for at in routine.assertions if at in texts] for name, routine in survey.routines.items()}


def _without_parentheses(condition: str) -> str:
    """The macro `assert` puts a pair around its argument."""
    return (
        condition[1:-1].strip()
        if condition.startswith("(") and condition.endswith(")") and is_balanced(condition[1:-1])
        else condition
    )


def _longest(survey: Survey, function: str) -> int:
    parameters = survey.routines[function].type.parts
    arrays = [part.written_length for part in parameters if isinstance(part.written_length, int)]
    outgrowing = [length + 1 for length in (*arrays, *survey.array_lengths) if length <= _OUTGROWN]
    return max([DEFAULT_LENGTH, *outgrowing, *(count for count in survey.loop_counts if count <= _OUTGROWN)])


def _check_are_known(draft: Draft, function: str) -> None:
    """The user may give only the end of a path."""
    if draft.scenario != Scenario():
        return
    for path in draft.terms.lengths:
        if not any(pointer == path or pointer.endswith(f".{path}") for pointer in draft.pointers):
            known = ", ".join(dict.fromkeys(draft.pointers)) or "none"
            raise UsageError(f"--length names {path}, but the pointers of {function} are: {known}")


def listed_functions(program: Program, path: Path, near: str = "") -> str:
    """The functions that the file itself defines, for a message. The names that are most like `near` come first."""
    names = [
        item.defined_function
        for item in program.items
        if item.body and item.defined_function and program.location(item.body).file == str(path)
    ]
    names = list(dict.fromkeys([*difflib.get_close_matches(near, names), *names]))
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more

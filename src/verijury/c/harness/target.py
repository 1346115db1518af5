"""The harness of one function, and the bounds under which it calls it."""

import difflib
import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from verijury.c.analysis.lexer import mask, names_in
from verijury.c.analysis.library import ASSUME
from verijury.c.analysis.program import Program
from verijury.c.frontend.declared import Part, Sort, Spelled, Usage, Use, from_table
from verijury.c.harness.lengths import STRING, Length
from verijury.c.harness.types import RECORDS, declared, inner, layers, sort_of
from verijury.c.harness.values import Reading
from verijury.c.harness.writer import Writer
from verijury.c.models.texts import for_core_c
from verijury.c.options import COptions
from verijury.c.queries import Refused, live_text, query
from verijury.c.task import Harness
from verijury.core.actor import Context
from verijury.core.errors import UsageError
from verijury.core.evidence import Argument, Input
from verijury.core.options import listed
from verijury.core.verdict import Reason, Undecided

#: Buffers and strings are at most so long, or just longer than any local array of up to `_OUTGROWN` elements.
DEFAULT_LENGTH, _OUTGROWN = 16, 64
_LISTED = 12


def write_harness(program: Program, function: str, options: COptions, data_model: str, context: Context) -> Harness:
    """`program` has the function as its entry."""
    text = live_text(program)
    try:
        signature = from_table(query("frontend.importer.signature.signature", (text, function, data_model), context))
    except Refused as refusal:
        detail = f"the signature of {function} cannot be read from {program.describe(refusal.finding)}"
        raise Undecided(Reason.UNSUPPORTED, detail) from None
    try:
        arguments = (text, for_core_c(), function, data_model, program.error_function)
        usage = Usage(*query("frontend.usage.usage", arguments, context))
    except Refused:
        # No prover is given such a program, but a search still finds its failures.
        usage = None
    return _harness(function, signature, usage, _names_in_bodies(program), options)


def _harness(function: str, signature: Spelled, usage: Usage | None, named: set[str], options: COptions) -> Harness:
    parameters, result, given = signature.parts, inner(signature), _given_lengths(options)
    for number, parameter in enumerate(parameters, 1):
        # C23 lets a definition leave out the name of a parameter that it does not use.
        parameter.name = parameter.name or f"unnamed_{number}"
    longest = options.max_length or _longest(parameters, usage)
    writer = Writer(longest, given, partial(_uses, usage), named)
    for parameter in parameters:
        writer.say(f"{declared(parameter.type, parameter.name)};")
    read = writer.group(parameters, "", "")
    if strange := next(
        (path for path in given if not any(re.search(rf"(^|\.){re.escape(path)}$", p) for p in writer.lengths)), None
    ):
        raise UsageError(
            f"--length names {strange}, but the pointers of {function} are: {', '.join(writer.lengths) or 'none'}"
        )
    assumed = list(map(_condition, listed(options.assume)))
    for condition in assumed:
        writer.say(f"{ASSUME}({condition});")
    call = f"{function}({', '.join(parameter.name for parameter in parameters)});"
    if sort_of(result) in (Sort.POINTER, *RECORDS) or any("intptr" in layer.name for layer in layers(result)):
        # What the function returns is not lost.
        writer.say(f"static {declared(result, 'verijury_result')};")
        call = f"verijury_result = {call}"
    writer.say(call)
    heads = [f"void {ASSUME}(int condition);", *writer.heads, "", "int main(void) {"]

    def arguments(inputs: Sequence[Input]) -> tuple[Argument, ...]:
        return tuple(Argument(*pair) for pair in read(Reading(inputs, len(heads))))

    bounds = (*_bounds(writer, longest), *assumed, *writer.remarks, *_about_statics(usage))
    text = "\n".join([*heads, *writer.lines, "  return 0;", "}", ""])
    return Harness(function, text, bounds, writer.loops, arguments, tuple(writer.gaps))


def _names_in_bodies(program: Program) -> set[str]:
    """By their spelling, so that none is missed where the front end cannot read the code."""
    bodies = [(item.body, item.end) for item in program.functions.values() if item.body is not None]
    return {name for start, end in bodies for name in names_in(program.code, start, end)}


def _uses(usage: Usage | None, pointer: Part, is_parameter: bool) -> Collection[Use]:
    """Code that cannot be read is taken to need much of a pointer, so that no failure comes of too short a buffer."""
    if usage:
        return (usage.parameters if is_parameter else usage.members).get(pointer.name, ())
    if sort_of(inner(pointer.type)) in RECORDS:
        return ()
    return (Use.COPIED, Use.INDEXED, Use.PASSED, Use.CAST, Use.FILLED)


def _longest(parameters: Sequence[Part], usage: Usage | None) -> int:
    arrays = [parameter.written_length for parameter in parameters if isinstance(parameter.written_length, int)]
    loops = []
    if usage:
        arrays += usage.array_lengths
        loops = usage.loop_counts
    outgrowing = [length + 1 for length in arrays if length <= _OUTGROWN]
    return max([DEFAULT_LENGTH, *outgrowing, *(count for count in loops if count <= _OUTGROWN)])


def _given_lengths(options: COptions) -> dict[str, Length]:
    given: dict[str, Length] = {}
    for text in listed(options.length):
        if not (found := re.fullmatch(r"\s*([\w.>\[\]-]+)\s*=\s*(?:(\d{1,6})|([A-Za-z_]\w*))\s*", text)):
            raise UsageError(f"--length takes POINTER=NUMBER, POINTER=NAME or POINTER={STRING}, not {text!r}")
        given[found[1].replace("->", ".")] = int(found[2]) if found[2] else found[3]
    return given


def _condition(text: str) -> str:
    """It must be one expression without side effects."""
    code, depth = mask(text), 0
    for bracket in re.findall(r"[()]", code):
        depth += 1 if bracket == "(" else -1 if depth else len(code)
    if depth or not code.strip() or re.search(r"[;{}\0]|/[/*]|\+\+|--|(?<![=!<>])=(?!=)|(?:<<|>>)=|\\$", code):
        raise UsageError(f"--assume takes one C expression without side effects, not {text!r}")
    return " ".join(text.strip().splitlines())


def _bounds(writer: Writer, longest: int) -> Iterator[str]:
    for path, length in writer.lengths.items():
        if length == STRING:
            yield f"{path} is a string of at most {longest} characters"
        elif isinstance(length, str):
            yield f"{path} has exactly {length} elements, and {length} is at most {longest}"
        else:
            yield f"{path} points to {'one element' if length == 1 else f'{length} elements'}"
    if writer.lengths:
        yield "no such pointer is null, and each has a heap block of its own"


def _about_statics(usage: Usage | None) -> Iterator[str]:
    if usage is None:
        yield "static variables have their initial values"
    elif changing := [name for name in usage.statics if name not in ("stdin", "stdout", "stderr")]:
        yield f"static variables have their initial values: {', '.join(changing[:_LISTED])}"


def listed_functions(program: Program, path: Path, near: str = "") -> str:
    """The functions that the file itself defines, those most like `near` first."""
    items = (item for item in program.items if item.body is not None and item.declarators)
    names = [item.declarators[0].name for item in items if program.location(item.body or 0).file == str(path)]
    names = list(dict.fromkeys([*difflib.get_close_matches(near, names), *names]))
    return ", ".join(names[:_LISTED]) + (f" and {len(names) - _LISTED} more" if len(names) > _LISTED else "")

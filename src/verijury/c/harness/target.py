"""The harness of one function, and the bounds under which it calls it."""

import difflib
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path

from verijury.c.analysis.lexer import mask, names_in
from verijury.c.analysis.library import ASSUME
from verijury.c.analysis.program import Program
from verijury.c.frontend.declared import Part, Sort, Spelled, Usage, Use, from_table
from verijury.c.harness.lengths import Extent, Length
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

#: Buffers and strings are at most this long, unless the code needs more.
DEFAULT_LENGTH = 16
#: They are made to outgrow the code's own arrays and loops of up to this length, so that an overflow is within reach.
_OUTGROWN = 64
#: How many names a message lists.
_LISTED = 12
_GIVEN_LENGTH = re.compile(r"\s*(?P<path>[\w.>\[\]-]+)\s*=\s*(?:(?P<number>\d{1,6})|(?P<name>[A-Za-z_]\w*))\s*")
_NO_PURE_EXPRESSION = re.compile(
    r"""[;{}\0] | /[/*] | \\$        # these end the expression, or hide what follows it
      | \+\+ | --
      | (?<![=!<>])=(?!=) | (?:<<|>>)=  # assignments
    """,
    re.VERBOSE,
)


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
    parameters = signature.parts
    for number, parameter in enumerate(parameters, 1):
        # C23 lets a definition leave out the name of a parameter that it does not use.
        if not parameter.name:
            parameter.name = f"unnamed_{number}"
    given = _given_lengths(options)
    longest = options.max_length or _longest(parameters, usage)
    writer = Writer(longest, given, partial(_uses_of, usage), named)
    for parameter in parameters:
        writer.add_line(f"{declared(parameter.type, parameter.name)};")
    read_arguments = writer.group(parameters)
    _check_are_pointers(given, writer.lengths, function)
    assumed = list(map(_condition, listed(options.assume)))
    for condition in assumed:
        writer.add_line(f"{ASSUME}({condition});")
    _add_call(writer, function, signature)
    head = [f"void {ASSUME}(int condition);", *writer.declarations, "", "int main(void) {"]

    def arguments(inputs: Sequence[Input]) -> tuple[Argument, ...]:
        return tuple(read_arguments(Reading(inputs, lines_before_body=len(head))))

    return Harness(
        function,
        text="\n".join([*head, *writer.lines, "  return 0;", "}", ""]),
        bounds=(*_bounds_on_pointers(writer, longest), *assumed, *writer.remarks, *_bounds_on_statics(usage)),
        loops=writer.longest_loop,
        arguments=arguments,
        gaps=tuple(writer.gaps),
    )


def _add_call(writer: Writer, function: str, signature: Spelled) -> None:
    call = f"{function}({', '.join(parameter.name for parameter in signature.parts)});"
    result = inner(signature)
    if sort_of(result) in (Sort.POINTER, *RECORDS) or any("intptr" in layer.name for layer in layers(result)):
        # The result is kept, so that a block which the function returns does not count as lost.
        writer.add_line(f"static {declared(result, 'verijury_result')};")
        writer.add_line(f"verijury_result = {call}")
    else:
        writer.add_line(call)


def _names_in_bodies(program: Program) -> set[str]:
    """By their spelling, so that none is missed where the front end cannot read the code."""
    bodies = [(item.body, item.end) for item in program.functions.values() if item.body is not None]
    return {name for start, end in bodies for name in names_in(program.code, start, end)}


def _uses_of(usage: Usage | None, pointer: Part, *, is_parameter: bool) -> Collection[Use]:
    """Code that cannot be read is taken to need much of a pointer, so that no failure comes of too short a buffer."""
    if usage:
        uses = usage.parameters if is_parameter else usage.members
        return uses.get(pointer.name, ())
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
    """Those of `--length`, by the path of the pointer."""
    lengths: dict[str, Length] = {}
    for text in listed(options.length):
        given = _GIVEN_LENGTH.fullmatch(text)
        if not given:
            raise UsageError(f"--length takes POINTER=NUMBER, POINTER=NAME or POINTER=string, not {text!r}")
        path = given["path"].replace("->", ".")
        if given["number"]:
            lengths[path] = int(given["number"])
        else:
            lengths[path] = Extent.STRING if given["name"] == "string" else given["name"]
    return lengths


def _check_are_pointers(given: Iterable[str], pointers: Collection[str], function: str) -> None:
    """The user may give only the end of a path."""
    for path in given:
        if not any(pointer == path or pointer.endswith(f".{path}") for pointer in pointers):
            known = ", ".join(pointers) or "none"
            raise UsageError(f"--length names {path}, but the pointers of {function} are: {known}")


def _condition(text: str) -> str:
    """The text on one line. It must be one expression without side effects."""
    code = mask(text)
    if not code.strip() or not _has_balanced_parentheses(code) or _NO_PURE_EXPRESSION.search(code):
        raise UsageError(f"--assume takes one C expression without side effects, not {text!r}")
    return " ".join(text.strip().splitlines())


def _has_balanced_parentheses(code: str) -> bool:
    steps = (1 if parenthesis == "(" else -1 for parenthesis in re.findall(r"[()]", code))
    depths = list(accumulate(steps, initial=0))
    return min(depths) == 0 and depths[-1] == 0


def _bounds_on_pointers(writer: Writer, longest: int) -> Iterator[str]:
    for path, length in writer.lengths.items():
        if length is Extent.STRING:
            yield f"{path} is a string of at most {longest} characters"
        elif isinstance(length, str):
            yield f"{path} has exactly {length} elements, and {length} is at most {longest}"
        elif length == 1:
            yield f"{path} points to one element"
        else:
            yield f"{path} points to {length} elements"
    if writer.lengths:
        yield "no such pointer is null, and each has a heap block of its own"


def _bounds_on_statics(usage: Usage | None) -> Iterator[str]:
    if usage is None:
        yield "static variables have their initial values"
    elif changing := [name for name in usage.statics if name not in ("stdin", "stdout", "stderr")]:
        yield f"static variables have their initial values: {', '.join(changing[:_LISTED])}"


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

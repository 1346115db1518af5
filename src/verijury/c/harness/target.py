"""The harness of one function, and the bounds under which it calls it."""

import difflib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from verijury.c.analysis.declarations import Item
from verijury.c.analysis.lexer import mask
from verijury.c.analysis.library import ASSUME
from verijury.c.analysis.program import Program
from verijury.c.harness.lengths import STRING, Length
from verijury.c.harness.types import declared, kind, signature
from verijury.c.harness.values import Reading
from verijury.c.harness.writer import Writer
from verijury.c.preprocess import Preprocessor
from verijury.c.task import Harness
from verijury.core.errors import UsageError
from verijury.core.evidence import Argument, Input
from verijury.core.options import Options, listed

#: Buffers and strings are at most so long, or just longer than any local array of up to `_OUTGROWN` elements.
DEFAULT_LENGTH, _OUTGROWN = 16, 64
_LISTED = 12


def write_harness(program: Program, function: str, options: Options, preprocessor: Preprocessor) -> Harness:
    """`program` has the function as its entry."""
    entry, item = signature(program, function, preprocessor), program.functions[function]
    parameters, given = entry.having("formal_parameter"), _given_lengths(options)
    code = " ".join(_body(program, one) for one in program.functions.values())
    longest = options.max_length or max(
        [DEFAULT_LENGTH, *(size + 1 for size in _array_sizes(program)), *_loop_counts(code)]
    )
    writer = Writer(longest, given, code)
    for parameter in parameters:
        writer.say(f"{declared(parameter.type, parameter.name)};")
    read = writer.group(parameters, "", "", program.plain[item.start : item.body], _body(program, item))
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
    if kind(entry.type) in ("pointer", "structure", "union") or "intptr" in declared(entry.type):
        # What the function returns is not lost.
        writer.say(f"static {declared(entry.type, 'verijury_result')};")
        call = f"verijury_result = {call}"
    writer.say(call)
    heads = [f"void {ASSUME}(int condition);", *writer.heads, "", "int main(void) {"]

    def arguments(inputs: Sequence[Input]) -> tuple[Argument, ...]:
        return tuple(Argument(*pair) for pair in read(Reading(inputs, len(heads))))

    bounds = (*_bounds(writer, longest), *assumed, *writer.remarks, *_about_globals(program))
    text = "\n".join([*heads, *writer.lines, "  return 0;", "}", ""])
    return Harness(function, text, bounds, writer.loops, arguments, tuple(writer.gaps))


def _body(program: Program, item: Item) -> str:
    """Without literals, but for a 0 in the place of the character that ends a string."""
    body = program.code[item.body : item.end]
    return re.sub(
        r"'0' ", lambda m: "0" if program.text.startswith("'\\0'", (item.body or 0) + m.start()) else m[0], body
    )


def _given_lengths(options: Options) -> dict[str, Length]:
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


def _array_sizes(program: Program) -> Iterator[int]:
    for found in program.search(
        re.compile(r"(?<![\w$])(?!return|else)\w+\s+\w+\s*\[[\s(]*(\d{1,2})[\s)]*\]"), program.plain
    ):
        yield from [int(found[1])] * (int(found[1]) <= _OUTGROWN)


def _loop_counts(code: str) -> Iterator[int]:
    return (
        int(count)
        for count in re.findall(r"\bfor\s*\([^;]*;\s*\w+\s*<\s*\(?(\d\d)\)?\s*;", code)
        if int(count) <= _OUTGROWN
    )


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


def _about_globals(program: Program) -> Iterator[str]:
    changing = [
        d.name
        for item in program.live
        if not item.typedef
        for d in item.declarators
        if d.name in program.variables and "const" not in " ".join(d.words).rpartition("*")[2].split()
    ]
    bodies = " ".join(program.code[item.body : item.end] for item in program.functions.values())
    changing = sorted(
        {*changing, *re.findall(r"\bstatic\b(?![^;=]*\bconst\b[^;=*]*[;=])[^;=\[]*?(?<!\w)(\w++)\s*+[;=\[]", bodies)}
        - {"stdout", "stderr", "stdin"}
    )
    if changing:
        yield f"static variables have their initial values: {', '.join(changing[:_LISTED])}"


def listed_functions(program: Program, path: Path, near: str = "") -> str:
    """The functions that the file itself defines, those most like `near` first."""
    items = (item for item in program.items if item.body is not None and item.declarators)
    names = [item.declarators[0].name for item in items if program.location(item.body or 0).file == str(path)]
    names = list(dict.fromkeys([*difflib.get_close_matches(near, names), *names]))
    return ", ".join(names[:_LISTED]) + (f" and {len(names) - _LISTED} more" if len(names) > _LISTED else "")

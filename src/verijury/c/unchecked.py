"""Claims that a file makes and that its preprocessed text has lost: annotations, and assertions that a macro removes.

No verifier sees them, so no proof covers them. GCC is asked again only if a file's text gives a reason.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from verijury.c.analysis.lexer import mask, names_in
from verijury.c.analysis.program import Program
from verijury.c.annotations import find_annotations
from verijury.c.definition import SOURCE_LIMIT, Definition
from verijury.c.preprocess import Preprocessed, Preprocessor
from verijury.c.properties import UNREACH
from verijury.c.unpreprocessed import source_text
from verijury.core.errors import InputError
from verijury.core.sharing import Memo, Sharing
from verijury.core.verdict import Reason, Undecided
from verijury.files.read import read_raw

#: Verijury's own `assert.h`.
HEADERS = Path(__file__).parent / "models" / "include"
#: These take a condition. Without a body, each is an assertion.
_CHECKING = ("assert", "__verijury_assert", "__VERIFIER_assert", "__CPROVER_assert", "__ESBMC_assert")
#: A call of any of these is known to be checked.
_ASSERTING = (*_CHECKING, "__assert_fail", "reach_error", "__VERIFIER_error")
#: In GCC's output: the name of a macro, and its replacement.
_USED_MACRO = re.compile(r"^#define (\w+)(?:\(.*?\))?(.*)", re.MULTILINE)
#: It ends the text that GCC is asked about. GCC lists a macro only once a token follows its use.
_SENTINEL = "/*@ verijury */ ;"
#: White space, backslashes, and all that is not ASCII.
_CHANGEABLE = re.compile(r"[^!-\[\]-~]+")
#: How many annotations a message names.
_NAMED = 5


class Unchecked(NamedTuple):
    """An annotation's `name` is its first keyword."""

    kind: Literal["annotation", "NDEBUG", "macro", "function"]
    name: str
    place: str


class Unit(NamedTuple):
    """A source file, its flags, and what GCC made of them."""

    path: Path
    raw: bytes
    flags: Sequence[str]
    preprocessed: Preprocessed


class _File(NamedTuple):
    """A source or a header before preprocessing, with the name that messages give it."""

    name: str
    text: str


#: By the error function: the headers that were read. A header that can make no claim has None.
_HEADERS_READ = Memo[str, dict[Path, _File | None]]()


def find_unchecked(unit: Unit, definition: Definition, gcc: Preprocessor, *, keeps_assertions: bool) -> list[Unchecked]:
    """`keeps_assertions` unless the user has defined NDEBUG."""
    if definition.is_sv_comp:
        return []
    source = _File(str(unit.path), source_text(unit.raw))
    # A source may include itself.
    files = list(dict.fromkeys([source, *_headers_that_may_claim(unit, definition, gcc)]))
    unchecked: list[Unchecked] = []
    if keeps_assertions:
        # For unreach-call a failed `assert` is no failure, so it may be defined at will.
        macros = (definition.error_function,) if definition.checks.properties == (UNREACH,) else _ASSERTING
        unchecked += _removed_assertions(unit, files, ("NDEBUG", *macros), gcc)
    return [*unchecked, *_annotations(unit, files, gcc)]


def find_idle_assertions(program: Program, definition: Definition) -> Iterator[Unchecked]:
    """Functions that are named like an assertion, and whose body is not known to fail. It may come from `assert.h`."""
    if definition.is_sv_comp or definition.checks.properties == (UNREACH,):
        return
    for name in _CHECKING:
        function = program.functions.get(name)
        if function and function.body and names_in(program.code, function.body, function.end).isdisjoint(_ASSERTING):
            place = program.location(function.body)
            yield Unchecked("function", name, f"{place.file}:{place.line}")


def doubt_about(unchecked: Sequence[Unchecked]) -> Undecided | None:
    """Why a proof that the program's assertions hold does not count."""
    if not unchecked:
        return None
    for claim in unchecked:
        if claim.kind == "NDEBUG":
            detail = f"NDEBUG is defined ({claim.place}) and then tested, which may remove assertions"
            return Undecided(Reason.GUARD, detail, "remove that definition, or pass -D NDEBUG to check no assertion")
    for claim in unchecked:
        if claim.kind in ("macro", "function"):
            detail = f"the program's own {claim.kind} {claim.name} ({claim.place}) is not known to check its condition"
            advice = f"have the {claim.kind} call __assert_fail or reach_error, or remove it"
            return Undecided(Reason.GUARD, detail, advice)
    named = [f"{annotation.name} ({annotation.place})" for annotation in dict.fromkeys(unchecked)]
    more = f" and {len(named) - _NAMED:,} more" if len(named) > _NAMED else ""
    detail = f"annotations in comments are not checked: {', '.join(named[:_NAMED])}{more}"
    return Undecided(Reason.GUARD, detail, "check the annotations with another tool, or write them with assert")


def _headers_that_may_claim(unit: Unit, definition: Definition, gcc: Preprocessor) -> Iterator[_File]:
    """The files of a project share their headers, so each is read once in a run."""
    sharing = gcc.context.common or Sharing()
    known = sharing.once(_HEADERS_READ, definition.error_function, gcc.context.budget, dict)
    for header in unit.preprocessed.headers:
        if header not in known:
            known[header] = _if_it_may_claim(header, ("NDEBUG", definition.error_function, *_ASSERTING))
        if file := known[header]:
            yield file


def _if_it_may_claim(header: Path, macros: Sequence[str]) -> _File | None:
    """The header, if it has an annotation or seems to define one of the macros. Few headers do."""
    if header.is_relative_to(HEADERS) or header.is_char_device():
        return None
    name = header.relative_to(Path.cwd()) if header.is_relative_to(Path.cwd()) else header
    file = _File(str(name), source_text(read_raw(header, SOURCE_LIMIT)))
    may_claim = any(find_annotations(file.text)) or any(_definition_in(file, macro) for macro in macros)
    return file if may_claim else None


def _removed_assertions(
    unit: Unit, files: Sequence[_File], macros: Sequence[str], gcc: Preprocessor
) -> Iterator[Unchecked]:
    places = {name: place for name in macros if (place := _first_definition(name, files, unit.flags))}
    if not places:
        return
    # -dU lists the definition of each macro that is expanded or tested.
    for name, replacement in _USED_MACRO.findall(_preprocessed_with("-dU", unit, gcc)):
        if name not in places:
            continue
        if name == "NDEBUG":
            yield Unchecked("NDEBUG", name, places[name])
        elif set(re.findall(r"\w+", mask(replacement))).isdisjoint(_ASSERTING):
            yield Unchecked("macro", name, places[name])


def _first_definition(macro: str, files: Sequence[_File], flags: Sequence[str]) -> str | None:
    """The first file and line, or else the first flag, that seems to define the macro."""
    for file in files:
        if place := _definition_in(file, macro):
            return place
    for flag, value in pairwise(flags):
        if flag == "-D" and re.search(rf"\b{macro}\b", value.partition("=")[0]):
            return f"-D {value}"
    return None


def _definition_in(file: _File, macro: str) -> str | None:
    """The place that seems to define the macro. It has no line if a backslash splits the definition."""
    joined_lines = file.text.replace("\\\n", "")
    if macro not in joined_lines or _offset_of_define(macro, joined_lines) is None:
        return None
    offset = _offset_of_define(macro, file.text)
    if offset is None:
        return file.name
    line = file.text.count("\n", 0, offset) + 1
    return f"{file.name}:{line}"


def _offset_of_define(macro: str, text: str) -> int | None:
    """Many `define /*` take quadratic time. A limit can stop that between two attempts, but not within one search."""
    definition = re.compile(rf"define(?:[ \t\f\v]|/\*(?s:.*?)\*/)++{macro}\b")
    for word in re.finditer("define", text):
        if definition.match(text, word.start()):
            return word.start()
    return None


def _annotations(unit: Unit, files: Sequence[_File], gcc: Preprocessor) -> Iterator[Unchecked]:
    annotations = [(file, annotation) for file in files for annotation in find_annotations(file.text)]
    if not annotations:
        return
    kept = _outside_skipped_groups(unit, gcc)
    for file, annotation in annotations:
        gcc.context.budget.check()
        if kept is None or annotation.is_in_directive or _compact(annotation.comment) in kept:
            yield Unchecked("annotation", annotation.keyword, f"{file.name}:{annotation.line}")


def _outside_skipped_groups(unit: Unit, gcc: Preprocessor) -> str | None:
    """The compact text with its comments, but for what `#if` leaves out. None if GCC does not give it."""
    # -fdirectives-only leaves macros alone, so no comment is lost in an argument. But GCC then rejects an apostrophe
    # under `#if 0`. -C is the usual preprocessing with the comments kept.
    for flag in ("-fdirectives-only", "-C"):
        with suppress(InputError):
            text = _preprocessed_with(flag, unit, gcc)
            if _SENTINEL in text:
                return _compact(text)
    return None


def _preprocessed_with(flag: str, unit: Unit, gcc: Preprocessor) -> str:
    return gcc.preprocess(unit.path, unit.raw, [*unit.flags, flag], f"\n\n{_SENTINEL}\n".encode()).text


def _compact(text: str) -> str:
    """What no encoding, line ending or joined line changes."""
    return _CHANGEABLE.sub("", text)

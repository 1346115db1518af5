"""Claims that a file makes and that its preprocessed text has lost: annotations, and assertions that a macro removes.

No verifier sees them, so no proof covers them. GCC is asked again only if a file's text gives a reason.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from verijury.c.analysis.lexer import mask, names_in
from verijury.c.analysis.program import Program
from verijury.c.annotations import find_annotations
from verijury.c.definition import SOURCE_LIMIT, Definition
from verijury.c.preprocess import Preprocessed, Preprocessor
from verijury.c.properties import UNREACH
from verijury.core.errors import InputError
from verijury.core.sharing import Memo, Sharing
from verijury.core.verdict import Reason, Undecided
from verijury.files.read import as_text, read_text

#: Verijury's own `assert.h`.
HEADERS = Path(__file__).parent / "models" / "include"
#: These take a condition. Without a body, each is an assertion.
_CHECKING = ("assert", "__verijury_assert", "__VERIFIER_assert", "__CPROVER_assert", "__ESBMC_assert")
#: A call of any of these is known to be checked.
_ASSERTING = (*_CHECKING, "__assert_fail", "reach_error", "__VERIFIER_error")
_USED_MACRO = re.compile(r"^#define (\w+)(?:\(.*?\))?(.*)", re.MULTILINE)
#: It ends the text that GCC is asked about. GCC lists a macro only once a token follows its use.
_SENTINEL = "/*@ verijury */ ;"
_NAMED = 5
#: By the error function: the text of each header that was read and may make a claim.
_SKIMMED = Memo[str, dict[Path, dict[str, str]]]()


class Unchecked(NamedTuple):
    """`kind` is "annotation", "NDEBUG", "macro" or "function". An annotation's `name` is its first keyword."""

    kind: str
    name: str
    place: str


class Unit(NamedTuple):
    """A source file, its flags, and what GCC made of them."""

    path: Path
    raw: bytes
    flags: Sequence[str]
    preprocessed: Preprocessed


def find_unchecked(unit: Unit, definition: Definition, keeps_assertions: bool, gcc: Preprocessor) -> list[Unchecked]:
    """`keeps_assertions` unless the user has defined NDEBUG."""
    if definition.is_sv_comp:
        return []
    texts = {str(unit.path): as_text(unit.raw)}
    sharing = gcc.context.common or Sharing()
    skimmed = sharing.once(_SKIMMED, definition.error_function, gcc.context.budget, dict)
    for header in unit.preprocessed.headers:
        if header not in skimmed:
            skimmed[header] = _if_it_may_claim(header, ("NDEBUG", definition.error_function, *_ASSERTING))
        texts |= skimmed[header]
    # For unreach-call a failed `assert` is no failure, so it may be defined at will.
    macros = (definition.error_function,) if definition.checks.properties == (UNREACH,) else _ASSERTING
    removed = _removed_assertions(unit, texts, ("NDEBUG", *macros), gcc) if keeps_assertions else ()
    return [*removed, *_annotations(unit, texts, gcc)]


def find_idle_assertions(program: Program, definition: Definition) -> Iterator[Unchecked]:
    """Functions that are named like an assertion, and whose body is not known to fail. It may come from `assert.h`."""
    if definition.is_sv_comp or definition.checks.properties == (UNREACH,):
        return
    for name in _CHECKING:
        item = program.functions.get(name)
        if item and item.body and names_in(program.code, item.body, item.end).isdisjoint(_ASSERTING):
            place = program.location(item.body)
            yield Unchecked("function", name, f"{place.file}:{place.line}")


def doubt_about(unchecked: Sequence[Unchecked]) -> Undecided | None:
    """Why a proof that the program's assertions hold does not count."""
    if macro := next((one for one in unchecked if one.kind == "NDEBUG"), None):
        detail = f"NDEBUG is defined ({macro.place}) and then tested, which may remove assertions"
        return Undecided(Reason.GUARD, detail, "remove that definition, or pass -D NDEBUG to check no assertion")
    if own := next((one for one in unchecked if one.kind in ("macro", "function")), None):
        detail = f"the program's own {own.kind} {own.name} ({own.place}) is not known to check its condition"
        return Undecided(Reason.GUARD, detail, f"have the {own.kind} call __assert_fail or reach_error, or remove it")
    if not unchecked:
        return None
    named = [f"{one.name} ({one.place})" for one in dict.fromkeys(unchecked)]
    more = f" and {len(named) - _NAMED:,} more" if len(named) > _NAMED else ""
    detail = f"annotations in comments are not checked: {', '.join(named[:_NAMED])}{more}"
    return Undecided(Reason.GUARD, detail, "check the annotations with another tool, or write them with assert")


def _if_it_may_claim(header: Path, macros: Sequence[str]) -> dict[str, str]:
    """Its text by its name, if it has an annotation or seems to define one of the macros. Few headers do."""
    if header.is_relative_to(HEADERS) or header.is_char_device():
        return {}
    short = header.relative_to(Path.cwd()) if header.is_relative_to(Path.cwd()) else header
    texts = {str(short): (text := read_text(header, SOURCE_LIMIT))}
    may_claim = any(find_annotations(text)) or any(_definition_of(macro, texts, ()) for macro in macros)
    return texts if may_claim else {}


def _removed_assertions(
    unit: Unit, texts: Mapping[str, str], macros: Sequence[str], gcc: Preprocessor
) -> Iterator[Unchecked]:
    places = {name: place for name in macros if (place := _definition_of(name, texts, unit.flags))}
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


def _definition_of(macro: str, texts: Mapping[str, str], flags: Sequence[str]) -> str | None:
    """The first place that seems to define it."""
    pattern = re.compile(rf"define(?:[ \t\f\v]|/\*(?s:.*?)\*/)++{macro}\b")
    for file, text in texts.items():
        if macro in (joined := text.replace("\\\n", "")) and _at_a_define(pattern, joined):
            if not (found := _at_a_define(pattern, text)):
                return file
            line = text.count("\n", 0, found.start()) + 1
            return f"{file}:{line}"
    values = (value for flag, value in pairwise(flags) if flag == "-D")
    return next((f"-D {value}" for value in values if re.search(rf"\b{macro}\b", value.partition("=")[0])), None)


def _at_a_define(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    """Many `define /*` take quadratic time. A limit can stop that between two attempts, but not within one search."""
    attempts = (pattern.match(text, word.start()) for word in re.finditer("define", text))
    return next(filter(None, attempts), None)


def _annotations(unit: Unit, texts: Mapping[str, str], gcc: Preprocessor) -> Iterator[Unchecked]:
    found = [(file, annotation) for file, text in texts.items() for annotation in find_annotations(text)]
    kept = _outside_skipped_groups(unit, gcc) if found else None
    for file, annotation in found:
        gcc.context.budget.check()
        if kept is None or annotation.is_in_directive or _compact(annotation.comment) in kept:
            yield Unchecked("annotation", annotation.keyword, f"{file}:{annotation.line}")


def _outside_skipped_groups(unit: Unit, gcc: Preprocessor) -> str | None:
    """The compact text with its comments, but for what `#if` leaves out. None if GCC does not give it."""
    # With macros left alone, no comment is lost in an argument. But GCC then rejects an apostrophe under `#if 0`.
    for flag in ("-fdirectives-only", "-C"):
        with suppress(InputError):
            if _SENTINEL in (text := _preprocessed_with(flag, unit, gcc)):
                return _compact(text)
    return None


def _preprocessed_with(flag: str, unit: Unit, gcc: Preprocessor) -> str:
    return gcc.preprocess(unit.path, unit.raw, [*unit.flags, flag], f"\n\n{_SENTINEL}\n".encode()).text


def _compact(text: str) -> str:
    """What no encoding, line ending or joined line changes."""
    return re.sub(r"[^!-\[\]-~]+", "", text)

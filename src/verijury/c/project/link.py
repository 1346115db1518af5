"""Several preprocessed files as one text that means the same.

It has the items that the program can reach, at their own lines. What two files declare alike, as from a header, is kept
once. A private name that clashes gets a suffix, and a definition that gives way to another becomes a declaration.
"""

import re
from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple

from verijury.c.analysis.lexer import Edit, apply
from verijury.c.frontend.linkage import Item, Passing
from verijury.c.preprocess import marker
from verijury.c.project.objects import ObjectFile, names_of
from verijury.c.project.private_names import PrivateNames, tags_among, tokens_of
from verijury.c.project.reach import Reach
from verijury.c.project.resolution import Resolution
from verijury.core.verdict import Reason, Undecided

_MARKER = re.compile(r'# (?P<line>\d+) (?P<file>"(?:[^"\\\n]++|\\.)*+")(?: [12])?(?P<other_flags>.*)\n')
#: The flags 1 and 2 say that a header begins or ends, and GCC ignores a marker whose partner has been left out.
_NESTING = re.compile(r'(\n# \d+ "(?:[^"\\\n]++|\\.)*+") [12]')
#: The pragmas that must be kept. A pragma for a loop is not among them, as it goes with its function.
_PRAGMA = re.compile(r"\n[ \t]*(#[ \t]*pragma\b(?![ \t]+(?:omp|GCC[ \t]+(?:unroll|ivdep|novector))\b).*)")
#: These change what names stand for, or would go on into the next file.
_REFUSED_PRAGMA = re.compile(r"#[ \t]*pragma[ \t]+(weak|redefine_extname|scalar_storage_order|ms_struct)\b")


class Linked(NamedTuple):
    text: str
    #: Why no proof counts, as another build may link these files otherwise.
    doubt: Undecided | None


class _Edited(NamedTuple):
    """An item with its text in the linked program."""

    item: Item
    text: str
    #: Equal for items that declare the same alike.
    identity: Hashable


def link(reach: Reach, error_functions: Collection[str]) -> Linked:
    """A static function among the `error_functions` has its meaning by its name, so it must keep that name."""
    for file in reach.items:
        _check_is_readable(file, reach.reached(file))
    _check_calls_without_prototypes(reach)
    names = PrivateNames(reach)
    resolution = Resolution(reach, names)
    written: set[Hashable] = set()
    texts = []
    for file in reach.items:
        items = reach.reached(file)
        _check_can_be_renamed(file, items, names, error_functions)
        edited = [_edited(file, item, names, resolution) for item in items]
        new = [candidate for candidate in edited if candidate.identity not in written]
        written.update(candidate.identity for candidate in new)
        texts += [marker(file.path).decode("latin-1"), _tag_declarations(file, items, names)]
        texts += [*_at_their_places(file.text, new), "\n"]
    return Linked(_NESTING.sub(r"\1", "".join(texts)), resolution.doubt or _doubt_about_the_order(reach))


def _tag_declarations(file: ObjectFile, items: list[Item], names: PrivateNames) -> str:
    """The item that first names a tag may be left out, and in a prototype the tag would then be a new type."""
    tags = tags_among(name for item in items for name in names_of(item) if not name.startswith("enum "))
    return "".join(f"{tag}{names.suffix(file, tag)};" for tag in tags)


def _edited(file: ObjectFile, item: Item, names: PrivateNames, resolution: Resolution) -> _Edited:
    edits: list[Edit] = []
    for mention in item.mentions:
        if suffix := names.suffix(file, mention.name):
            edits.append((mention.start, mention.end, file.text[mention.start : mention.end] + suffix))
    # `__func__` keeps the function's name without the suffix.
    edits += [(start, end, f'"{name}"') for start, end, name in item.own_names if names.suffix(file, name)]
    for definition in item.definitions:
        if definition.removal and (file, definition.at) in resolution.overridden:
            start, end, replacement = definition.removal
            edits.append((start, end, replacement + _line_at(file.text, end)))
    within = [(start - item.start, end - item.start, new) for start, end, new in edits]
    text = apply(file.text[item.start : item.end], within)
    return _Edited(item, text, identity=(tokens_of(text), *item.layout))


def _at_their_places(text: str, items: list[_Edited]) -> Iterator[str]:
    """The new texts of these items, with the pragmas between them. Each keeps its line and column."""
    position = 0
    for item, edited, _ in items:
        skipped = text[position : item.start]
        if position and skipped.isspace():
            yield skipped
        elif position and "\n" not in skipped:
            yield " " * len(skipped)
        else:
            yield from (f"\n{pragma}" for pragma in _PRAGMA.findall(skipped))
            start_of_line = text.rfind("\n", 0, item.start) + 1
            yield _line_at(text, item.start) + " " * (item.start - start_of_line)
        yield edited
        position = item.end
    yield from (f"\n{pragma}" for pragma in _PRAGMA.findall(text, position))
    if any("pack" in pragma for pragma in _PRAGMA.findall(text)):
        # The packing must not go on into the next file.
        yield "\n#pragma pack()"


def _line_at(text: str, offset: int) -> str:
    """The line marker that goes on at the line of the offset."""
    start = offset
    while start:
        start = text.rfind("\n# ", 0, start) + 1
        if last := _MARKER.match(text, start):
            line = int(last["line"]) + text.count("\n", last.end(), offset)
            return f"\n# {line} {last['file']}{last['other_flags']}\n"
    return "\n"


def _check_is_readable(file: ObjectFile, items: list[Item]) -> None:
    for item in items:
        if item.fault:
            raise _refusal(file, item.fault.at, item.fault.what)
    for pragma in _PRAGMA.finditer(file.text):
        if refused := _REFUSED_PRAGMA.match(pragma[1]):
            raise _refusal(file, pragma.start(1), f"#pragma {refused[1]}")


def _check_can_be_renamed(
    file: ObjectFile, items: list[Item], names: PrivateNames, error_functions: Collection[str]
) -> None:
    for item in items:
        meaningful = [mention.name for mention in item.mentions if mention.name in error_functions]
        for name in (*item.pinned, *meaningful):
            if names.suffix(file, name):
                raise _refusal(file, item.start, f"a private {name} that must keep its name, which another file has")


def _check_calls_without_prototypes(reach: Reach) -> None:
    """In one text, the prototype in another file would convert the arguments and the result, and so hide a fault."""
    items = [(file, item) for file in reach.items for item in reach.reached(file)]
    first = {prototype.function: (file, prototype) for file, item in reversed(items) for prototype in item.prototypes}
    for file, item in items:
        for call in item.calls_without_prototypes:
            if call.function not in first:
                continue
            owner, prototype = first[call.function]
            if owner is not file and not _suits(call, prototype):
                what = f"a call of {call.function} without a prototype, which does not suit {owner.place(prototype.at)}"
                raise _refusal(file, call.at, what)


def _suits(call: Passing, prototype: Passing) -> bool:
    arguments = call.arguments[: len(prototype.arguments)] if prototype.is_variadic else call.arguments
    return arguments == prototype.arguments and prototype.result in (call.result, "void")


def _doubt_about_the_order(reach: Reach) -> Undecided | None:
    """The constructors of several files run in the order of the linker's command, which is not known."""
    first_users: dict[str, ObjectFile] = {}
    for file in reach.items:
        if not file.constructors:
            continue
        from_constructors = Reach(reach.items)
        from_constructors.follow(file, file.constructors)
        for name in filter(from_constructors.definitions, from_constructors.externals):
            first_user = first_users.setdefault(name, file)
            if first_user is not file:
                detail = f"the constructors of {first_user.path} and {file.path} both use {name}"
                advice = "call them from one constructor"
                return Undecided(Reason.UNSUPPORTED, f"{detail}, and their order is not known", advice)
    return None


def _refusal(file: ObjectFile, offset: int, what: str) -> Undecided:
    return Undecided(Reason.UNSUPPORTED, f"the files cannot be linked, as {file.place(offset)} has {what}")

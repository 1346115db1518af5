"""A preprocessed program: what it defines, what of that can matter, and what it takes from outside."""

import copy
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from verijury.c.analysis.declarations import Declarator, Item, Record, declarators, find_items, find_records
from verijury.c.analysis.extensions import Extension, find_extensions, simplify
from verijury.c.analysis.lexer import KEYWORDS, NAME, WORD, Edit, Span, is_after_member_operator, mask, names_in
from verijury.core.evidence import Location
from verijury.core.lazy import lazy

#: Attributes by which a definition can take effect although nothing names it.
_ROOTING = frozenset({"constructor", "destructor", "section", "ifunc", "alias", "weakref", "copy"})
_MARKER = re.compile(r'^[ \t]*# (?P<line>\d+) "(?P<file>(?:[^"\\\n]++|\\.)*+)".*\n', re.MULTILINE)
_DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_PRAGMA = re.compile(r"\s*#\s*pragma")
#: The keyword, the tag, and the character that follows them.
_TAG = re.compile(rf"(?<![\w$])(struct|union|enum)\s+({NAME})\s*(?=(.))", re.DOTALL)
_TAG_WORD = re.compile("struct|union|enum")
_ENUMERATION = re.compile(r"(?<![\w$])enum\b[^{};]*+(?:\{(?P<constants>[^}]*))?")
_ENUMERATION_CONSTANT = re.compile(rf"(?:^|,)\s*({NAME})")
_CALLED = re.compile(r"\s*\(")
_LOCAL_TYPEDEF = re.compile(r"typedef(?<![\w$]typedef)(?![\w$])")
_EXTERN_WITHOUT_VALUE = re.compile(r"\s*extern\b[^=]*$")
_C23_ATTRIBUTES = re.compile(r"\[\s*\[")
_NO_ITEM = Item(start=0, end=0, body=None, declarators=(), typedef=False)


class Markers(NamedTuple):
    """For each line marker, the offset after it, and the file and line that it names."""

    offsets: list[int]
    places: list[tuple[str, int]]


class Program:
    """`text` is the source, `code` is it without literals and directives, `plain` also without extensions.

    An item is *live* if a chain of names leads to it from one of its `entries`. Nothing else can affect a run.
    """

    def __init__(self, text: str, error_function: str = "reach_error", entry: str = "main") -> None:
        self.text = text
        self.error_function = error_function
        self.code = mask(text)
        extensions = find_extensions(self.code)
        self.plain = simplify(self.code, extensions)
        self.items, self.types = find_items(self.plain)
        self._starts = [item.start for item in self.items]
        self._extensions: dict[int, list[Extension]] = defaultdict(list)
        for extension in extensions:
            self._extensions[self.item_at(extension.start).start].append(extension)
        self._enter([entry])

    def _enter(self, entries: Iterable[str]) -> None:
        self.live = self._find_live(entries)
        #: The live definitions of functions.
        self.functions = {name: item for item in self.live if (name := item.defined_function)}
        self._add_local_types()

    def entered_at(self, entries: Iterable[str]) -> "Program":
        """The same text, in which all that these functions name is live."""
        other = copy.copy(self)
        for name, member in vars(Program).items():
            if isinstance(member, lazy):
                vars(other).pop(name, None)
        other._enter(entries)
        return other

    def _add_local_types(self) -> None:
        for function in self.functions.values():
            for typedef in _LOCAL_TYPEDEF.finditer(self.plain, function.start, function.end):
                if first := next(declarators(self.plain, typedef.end(), function.end, self.types), None):
                    self.types.add(first.name)

    def item_at(self, offset: int) -> Item:
        if not self.items:
            return _NO_ITEM
        return self.items[max(0, bisect_right(self._starts, offset) - 1)]

    def extensions(self, item: Item) -> list[Extension]:
        return self._extensions.get(item.start, [])

    def span(self, item: Item) -> Span:
        """The part of an item that counts. The error function's body does not: to call it is to fail."""
        if item.body and item.defined_function == self.error_function:
            return item.start, item.body
        return item.start, item.end

    def search(self, pattern: re.Pattern[str], view: str | None = None) -> Iterator[re.Match[str]]:
        """The matches in the live items of `view`, which is `code` by default."""
        for item in self.live:
            yield from pattern.finditer(view or self.code, *self.span(item))

    @lazy
    def uses(self) -> dict[str, list[int]]:
        """Where each identifier stands in the live items."""
        offsets = defaultdict(list)
        for match in self.search(WORD):
            if match[1]:
                offsets[match[1]].append(match.start())
        return dict(offsets)

    @lazy
    def variables(self) -> dict[str, int]:
        """The global variables, each with its array dimensions."""
        return {
            declarator.name: declarator.dimensions
            for declarator in self._live_declarators()
            if not declarator.function and declarator.name not in self.functions
        }

    @property
    def declared_functions(self) -> set[str]:
        """The functions that the live items declare or define."""
        return {declarator.name for declarator in self._live_declarators() if declarator.function}

    def _live_declarators(self) -> Iterator[Declarator]:
        """Those of variables and functions."""
        for item in self.live:
            if not item.typedef:
                yield from item.declarators

    @lazy
    def externals(self) -> frozenset[str]:
        """Every function without a body. A local pointer that is called is among them too, harmlessly."""
        functions = self.declared_functions
        for name, offsets in self.uses.items():
            if name in KEYWORDS or name in self.types or name in self.variables:
                continue
            if any(self._is_called(name, offset) for offset in offsets):
                functions.add(name)
        return frozenset(functions - self.functions.keys())

    @property
    def allocates(self) -> bool:
        return any(name.removeprefix("__builtin_") in ("malloc", "calloc", "realloc") for name in self.externals)

    def is_only_declared(self, variable: str) -> bool:
        declarations = (item for item in self.live if item.declarator_of(variable))
        return all(_EXTERN_WITHOUT_VALUE.match(self.plain, item.start, item.end) for item in declarations)

    def _is_called(self, name: str, offset: int) -> bool:
        if not _CALLED.match(self.plain, offset + len(name)):
            return False
        # A name within an extension, such as that of an attribute, is blank in `plain`.
        return self.plain.startswith(name, offset) and not is_after_member_operator(self.plain, offset)

    @lazy
    def records(self) -> list[Record]:
        tagged = (item for item in self.live if _TAG_WORD.search(self.plain, item.start, item.end))
        return [record for item in tagged for record in find_records(self.plain, item, self.types)]

    @lazy
    def directives(self) -> list[re.Match[str]]:
        """The lines that start with `#`, but not those inside a raw string."""
        # A search for `#` is faster than one for the start of a line.
        starts = (self.text.rfind("\n", 0, mark.start()) + 1 for mark in re.finditer("#.*", self.text))
        lines = [line for start in starts if (line := _DIRECTIVE.match(self.text, start))]
        if 'R"' not in self.text:
            return lines
        return [line for line in lines if not self._in_string(line.start())]

    def _in_string(self, offset: int) -> bool:
        return self.code.count('"', 0, offset) % 2 == 1

    def without_dead_items(self) -> Iterator[Edit]:
        """Edits that remove what is not live. Directives and line breaks stay.

        So does a declaration of each tag that live code uses. A tag that is first seen in a prototype would be a new
        type there.
        """
        live = {item.start for item in self.live}
        for item in self.items:
            if item.start not in live:
                tags = _TAG.findall(self.plain, item.start, item.body or item.end)
                kept = [f"{keyword} {tag};" for keyword, tag, _ in tags if keyword != "enum" and tag in self.uses]
                yield item.start, item.end, self.skeleton(item.start, item.end) + "".join(dict.fromkeys(kept))

    def skeleton(self, start: int, end: int) -> str:
        """A span without its code: only line breaks and directives."""
        first = bisect_left(self.directives, start, key=re.Match.start)
        last = bisect_left(self.directives, end, key=re.Match.start)
        parts = []
        for line in self.directives[first:last]:
            parts += ["\n" * self.text.count("\n", start, line.start()), line[0]]
            start = line.end()
        return "".join(parts) + "\n" * self.text.count("\n", start, end)

    def location(self, offset: int) -> Location:
        """The user's file and line for an offset."""
        marker = bisect_right(self.markers.offsets, offset) - 1
        start = self.markers.offsets[marker] if marker >= 0 else 0
        file, line = self.markers.places[marker] if marker >= 0 else ("", 1)
        return Location(file, line + self.text.count("\n", start, offset), self.item_at(offset).defined_function)

    def describe(self, finding: tuple[int, str]) -> str:
        """What was found at an offset, with its place. Code that is not in the text has a negative offset."""
        offset, what = finding
        if offset < 0:
            return what
        location = self.location(offset)
        return f"{what} ({location.file}:{location.line})"

    @lazy
    def markers(self) -> Markers:
        lines = list(_MARKER.finditer(self.text))
        places = [(unquote(marker["file"]), int(marker["line"])) for marker in lines]
        return Markers([marker.end() for marker in lines], places)

    def _find_live(self, entries: Iterable[str]) -> list[Item]:
        # A name is taken out when it is first reached.
        unreached: dict[str, list[Item]] = defaultdict(list)
        pending = []
        for item in self.items:
            names = self._declared(item)
            for name in names:
                unreached[name].append(item)
            if not names or self._is_root(item):
                pending.append(item)
        # A pragma may give a function another name, as `#pragma weak a = b` does.
        pragmas = " ".join(line[0] for line in self.directives if _PRAGMA.match(line[0]))
        for name in (*entries, *re.findall(NAME, pragmas)):
            pending += unreached.pop(name, ())
        live = {}
        while pending:
            item = pending.pop()
            if item.start not in live:
                live[item.start] = item
                for name in self._mentioned(item):
                    pending += unreached.pop(name, ())
        return sorted(live.values())

    def _mentioned(self, item: Item) -> set[str]:
        names = names_in(self.code, *self.span(item)) | self._declared(item)
        for extension in self.extensions(item):
            if extension.kind in ("asm", "attribute"):
                # Their strings may name a function, as in `alias("f")`.
                names.update(re.findall(r"[A-Za-z_]\w*", self.text[extension.opening : extension.end]))
        return names

    def _declared(self, item: Item) -> set[str]:
        """Its declarators, and the tags and enumeration constants that it declares outside a body."""
        names = {declarator.name for declarator in item.declarators}
        end = item.body or item.end
        if not _TAG_WORD.search(self.plain, item.start, end):
            return names
        names.update(tag for _, tag, after in _TAG.findall(self.plain, item.start, end) if after in "{;")
        for enumeration in _ENUMERATION.finditer(self.plain, item.start, end):
            names.update(_ENUMERATION_CONSTANT.findall(enumeration["constants"] or ""))
        return names

    def _is_root(self, item: Item) -> bool:
        """Whether the item may take effect without being named, as a constructor or under another name."""
        extensions = self.extensions(item)
        if any(attribute.name in _ROOTING for extension in extensions for attribute in extension.attributes):
            return True
        if item.body is None and any(extension.kind == "asm" for extension in extensions):
            # The label gives a variable or a defined function another name. That of a library function does no harm.
            defined = self.all_defined_functions
            return any(not declarator.function or declarator.name in defined for declarator in item.declarators)
        # Attributes in double brackets are not read, so any of them may be `[[gnu::constructor]]`.
        return _C23_ATTRIBUTES.search(self.code, item.start, item.body or item.end) is not None

    @lazy
    def all_defined_functions(self) -> set[str]:
        """With those that are not live."""
        return {name for item in self.items if (name := item.defined_function)}


def is_inline_only(program: Program, item: Item) -> bool:
    """Whether it is a body that GCC may ignore in favour of another definition of the function."""
    head = program.code[item.start : item.body] if item.body else ""
    return bool(re.search(r"\bextern\b", head)) and "gnu_inline" in head and "always_inline" not in head


def unquote(name: str) -> str:
    """The file name that GCC has written like this in a line marker."""

    def character(escape: re.Match[str]) -> str:
        is_octal_byte = escape[1][0] in "0123"
        return chr(int(escape[1], 8)) if is_octal_byte else escape[1]

    unescaped = re.sub(r"\\([0-7]{1,3}|.)", character, name)
    return unescaped.encode("latin-1", "replace").decode(errors="surrogateescape")

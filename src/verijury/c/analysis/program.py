"""A preprocessed program: what it defines, what of that can matter, and what it takes from outside."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from verijury.c.analysis.declarations import Item, Record, declarators, find_items, find_records
from verijury.c.analysis.extensions import Extension, find_extensions, simplify
from verijury.c.analysis.lexer import KEYWORDS, NAME, WORD, Edit, mask, names_in, token_before
from verijury.core.evidence import Location
from verijury.core.lazy import lazy

#: Attributes by which a definition can take effect although nothing names it.
_ROOTING = frozenset({"constructor", "destructor", "section", "ifunc", "alias", "weakref", "copy"})
_MARKER = re.compile(r'^[ \t]*# (\d+) "((?:[^"\\\n]++|\\.)*+)".*\n', re.MULTILINE)
_DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_TAG = re.compile(rf"(?<![\w$])(struct|union|enum)\s+({NAME})\s*(?=(.))", re.DOTALL)
_TAG_WORD = re.compile("struct|union|enum")
_CALLED = re.compile(r"\s*\(")
_LOCAL_TYPEDEF = re.compile(r"typedef(?<![\w$]typedef)(?![\w$])")


class Program:
    """`text` is the source, `code` is it without literals and directives, `plain` also without extensions.

    An item is *live* if a chain of names leads to it from the function `entry`. Nothing else can affect a run.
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
        self.live = self._find_live(entry)
        self.functions = {i.declarators[0].name: i for i in self.live if i.body is not None and i.declarators}
        for item in self.functions.values():
            for typedef in _LOCAL_TYPEDEF.finditer(self.plain, item.start, item.end):
                local = next(declarators(self.plain, typedef.end(), item.end, self.types), None)
                self.types.update([local.name] if local else [])

    def item_at(self, offset: int) -> Item:
        return self.items[max(0, bisect_right(self._starts, offset) - 1)] if self.items else _NOTHING

    def extensions(self, item: Item) -> list[Extension]:
        return self._extensions.get(item.start, [])

    def span(self, item: Item) -> tuple[int, int]:
        """The part of an item that counts. The error function's body does not: to call it is to fail."""
        is_error = item.body is not None and any(d.name == self.error_function for d in item.declarators)
        return item.start, item.body if is_error and item.body else item.end

    def search(self, pattern: re.Pattern[str], view: str | None = None) -> Iterator[re.Match[str]]:
        """The matches in the live items."""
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
        declared = (d for item in self.live if not item.typedef for d in item.declarators if not d.function)
        return {d.name: d.dimensions for d in declared if d.name not in self.functions}

    @lazy
    def externals(self) -> frozenset[str]:
        """Every function without a body. A local pointer that is called is among them too, harmlessly."""
        declared = {d.name for item in self.live if not item.typedef for d in item.declarators if d.function}
        for name, offsets in self.uses.items():
            if name not in KEYWORDS and name not in self.types and name not in self.variables:
                declared.update([name] if any(self._is_called(name, offset) for offset in offsets) else [])
        return frozenset(declared - self.functions.keys())

    @property
    def allocates(self) -> bool:
        return any(name.removeprefix("__builtin_") in ("malloc", "calloc", "realloc") for name in self.externals)

    def is_only_declared(self, variable: str) -> bool:
        items = (item for item in self.live if any(d.name == variable for d in item.declarators))
        return all(re.match(r"\s*extern\b[^=]*$", self.plain[item.start : item.end]) for item in items)

    def _is_called(self, name: str, offset: int) -> bool:
        if not _CALLED.match(self.plain, offset + len(name)) or not self.plain.startswith(name, offset):
            return False
        before, start = token_before(self.plain, offset)
        return before != "." and self.plain[start - 1 : start + 1] != "->"

    @lazy
    def records(self) -> list[Record]:
        tagged = (item for item in self.live if _TAG_WORD.search(self.plain, item.start, item.end))
        return [record for item in tagged for record in find_records(self.plain, item, self.types)]

    @lazy
    def directives(self) -> list[re.Match[str]]:
        """The lines that start with `#`, but not those inside a raw string."""
        starts = dict.fromkeys(self.text.rfind("\n", 0, mark.start()) + 1 for mark in re.finditer("#.*", self.text))
        found = filter(None, (_DIRECTIVE.match(self.text, start) for start in starts))
        return [line for line in found if not self._in_string(line.start())] if 'R"' in self.text else [*found]

    def _in_string(self, offset: int) -> bool:
        return self.code.count('"', 0, offset) % 2 == 1

    def without_dead_items(self) -> Iterator[Edit]:
        """Edits that remove what is not live. Directives stay, and so do lines and the first sight of a tag."""
        live = {item.start for item in self.live}
        for item in self.items:
            if item.start not in live:
                tags = _TAG.findall(self.plain, item.start, item.body or item.end)
                kept = [f"{word} {tag};" for word, tag, _ in tags if word != "enum" and tag in self.uses]
                yield item.start, item.end, self.skeleton(item.start, item.end) + "".join(dict.fromkeys(kept))

    def skeleton(self, start: int, end: int) -> str:
        """A span without its code: only line breaks and directives."""
        first = bisect_right(self.directives, start - 1, key=re.Match.start)
        parts = []
        for line in self.directives[first : bisect_right(self.directives, end - 1, key=re.Match.start)]:
            parts += ["\n" * self.text.count("\n", start, line.start()), line[0]]
            start = line.end()
        return "".join(parts) + "\n" * self.text.count("\n", start, end)

    def location(self, offset: int) -> Location:
        """The user's file and line for an offset."""
        offsets, places = self.markers
        index = bisect_right(offsets, offset) - 1
        start, (file, line) = (offsets[index], places[index]) if index >= 0 else (0, ("", 1))
        item = self.item_at(offset)
        function = item.declarators[0].name if item.body is not None and item.declarators else None
        return Location(file, line + self.text.count("\n", start, offset), function)

    def describe(self, finding: tuple[int, str]) -> str:
        """What was found at an offset, with its place. Code that is not in the text has a negative offset."""
        offset, what = finding
        return what if offset < 0 else "{} ({}:{})".format(what, *self.location(offset))

    @lazy
    def markers(self) -> tuple[list[int], list[tuple[str, int]]]:
        """The offset after each line marker, and the file and line that it names."""
        found = list(_MARKER.finditer(self.text))
        return [match.end() for match in found], [(unquote(match[2]), int(match[1])) for match in found]

    def _find_live(self, entry: str) -> list[Item]:
        by_name: dict[str, list[Item]] = defaultdict(list)
        pending = []
        for item in self.items:
            names = self._declared(item)
            for name in names:
                by_name[name].append(item)
            if not names or self._is_root(item):
                pending.append(item)
        pragmas = " ".join(line[0] for line in self.directives if re.match(r"\s*#\s*pragma", line[0]))
        pending += [item for name in [entry, *re.findall(NAME, pragmas)] for item in by_name.pop(name, [])]
        live = {}
        while pending:
            item = pending.pop()
            if item.start not in live:
                live[item.start] = item
                names = names_in(self.code, *self.span(item)) | self._declared(item)
                for extension in self.extensions(item):
                    if extension.kind in ("asm", "attribute"):
                        names.update(re.findall(r"[A-Za-z_]\w*", self.text[extension.opening : extension.end]))
                pending += [other for name in names for other in by_name.pop(name, [])]
        return sorted(live.values())

    def _declared(self, item: Item) -> set[str]:
        names = {declarator.name for declarator in item.declarators}
        end = item.body or item.end
        if not _TAG_WORD.search(self.plain, item.start, end):
            return names
        names.update(tag for _, tag, after in _TAG.findall(self.plain, item.start, end) if after in "{;")
        for enum in re.finditer(r"(?<![\w$])enum\b[^{};]*+(?:\{([^}]*))?", self.plain[item.start : end]):
            names.update(re.findall(rf"(?:^|,)\s*({NAME})", enum[1] or ""))
        return names

    def _is_root(self, item: Item) -> bool:
        """Whether the item may take effect without being named, as a constructor or under another name."""
        extensions = self.extensions(item)
        if any(attribute.name in _ROOTING for extension in extensions for attribute in extension.attributes):
            return True
        if item.body is None and any(extension.kind == "asm" for extension in extensions):
            return any(not d.function or d.name in self._defined for d in item.declarators)
        return re.search(r"\[\s*\[", self.code[item.start : item.body or item.end]) is not None

    @lazy
    def _defined(self) -> set[str]:
        return {d.name for item in self.items if item.body is not None for d in item.declarators}


_NOTHING = Item(0, 0, None, (), False)


def is_inline_only(program: Program, item: Item) -> bool:
    """Whether it is a body that GCC may ignore in favour of another definition of the function."""
    head = program.code[item.start : item.body] if item.body else ""
    return bool(re.search(r"\bextern\b", head)) and "gnu_inline" in head and "always_inline" not in head


def unquote(name: str) -> str:
    """A file name as GCC writes it in a line marker."""
    escapes = re.sub(r"\\([0-7]{1,3}|.)", lambda m: chr(int(m[1], 8)) if m[1][0] in "0123" else m[1], name)
    return escapes.encode("latin-1", "replace").decode(errors="surrogateescape")

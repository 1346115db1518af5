"""Several preprocessed files as one text that means the same.

What two files declare alike, as from a header, is kept once. What is private to a file and clashes gets a new name.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from verijury.c.analysis.declarations import Item, find_records
from verijury.c.analysis.lexer import NAME, TAGS, WORD, Edit, apply, token_before
from verijury.c.analysis.library import UNIT
from verijury.c.analysis.program import Program
from verijury.core.errors import InputError

_DEFINED_TAG = re.compile(rf"(?<![\w$])(?:struct|union|enum)\s+({NAME})\s*\{{")
_ENUMERATORS = re.compile(r"(?<![\w$])enum\b[^{};()]*+(?:\{([^}]*))?")
_STATIC = re.compile(r"(?<![\w$])static(?![\w$])")
_PACK = re.compile(r"\s*#\s*pragma\s+pack\b(.*)")
#: A name, and whether it is a tag.
Name = tuple[str, bool]


def link(units: Sequence[Program]) -> str:
    """The first file keeps all names that no other file has a right to."""
    files = [_File(program, number) for number, program in enumerate(units, 1)]
    public = {name for file in files for name in file.public}
    kept: set[str] = set()
    taken: set[Name] = set()
    defined: dict[str, str] = {}
    texts = []
    bodies = [
        (file.program, item) for file in files for item in file.program.items if item.body and not file.is_static(item)
    ]
    strong = {d.name for program, item in bodies for d in item.declarators if not is_weak(program, item)}
    for file in files:
        file.renamed = {name for name in file.statics if name in taken or name in public}
        while clashes := {
            name
            for item, names in file.private.items()
            for name in names - file.renamed
            if (name in taken or name in public) and (file.key(item) not in kept or file.is_static(item))
        }:
            file.renamed |= clashes
        edits, keys = list(file.renames(0, len(file.program.text))), set()
        for item in file.program.items:
            is_shared = bool(file.private[item]) or (item.body is not None and "inline" in file.head(item))
            if is_shared and (key := file.key(item)) in kept and not file.is_static(item):
                edits.append((item.start, item.end, file.program.skeleton(item.start, item.end)))
            elif is_shared:
                keys.add(key)
            elif item.body and item.declarators and item.declarators[0].name in strong and is_weak(file.program, item):
                edits.append((item.body, item.end, ";" + file.program.skeleton(item.body, item.end)))
            elif file.is_unused_prototype(item):
                edits.append((item.start, item.end, file.program.skeleton(item.start, item.end)))
            elif item.body is not None and item.declarators and not file.is_static(item):
                name, place = item.declarators[0].name, file.program.location(item.body)
                if defined.setdefault(name, place.file) != place.file:
                    raise InputError(f"{name} is also defined in {defined[name]}", place.file, place.line)
        kept |= keys
        taken |= {name for names in file.private.values() for name in names} | file.statics
        texts.append(apply(file.program.text, edits) + "\n#pragma pack()\n" * bool(file.packings))
    return "\n".join(texts)


def is_weak(program: Program, item: Item) -> bool:
    return any(attribute.name == "weak" for extension in program.extensions(item) for attribute in extension.attributes)


class _File:
    def __init__(self, program: Program, number: int) -> None:
        self.program, self._suffix = program, f"{UNIT}{number}"
        self.renamed: set[Name] = set()
        self.packings = [(line.start(), found[1]) for line in program.directives if (found := _PACK.match(line[0]))]
        objects = [item for item in program.items if not item.typedef]
        self.statics = {
            (d.name, False) for item in objects if _STATIC.search(self.head(item)) for d in item.declarators
        }
        self.public = {(d.name, False) for item in objects for d in item.declarators} - self.statics
        self.public |= {(name, False) for name in program.externals} - self.statics
        #: The types and constants that each item defines.
        self.private = {item: self._defined(item) for item in program.items}
        records = (record for item in program.items for record in find_records(program.plain, item, program.types))
        self._counts = Counter(WORD.findall(program.code))
        self._members = {member.offset for record in records for member in record.members}

    def head(self, item: Item) -> str:
        return self.program.code[item.start : item.declarators[0].offset if item.declarators else item.start]

    def is_static(self, item: Item) -> bool:
        return not item.typedef and any((d.name, False) in self.statics for d in item.declarators)

    def is_unused_prototype(self, item: Item) -> bool:
        """The system's headers declare some functions differently under other feature macros."""
        is_prototype = not (item.body or item.typedef) and len(item.declarators) == 1 and item.declarators[0].function
        is_plain = not re.search("constructor|destructor|alias|ifunc", self.program.code[item.start : item.end])
        return is_prototype and is_plain and self._counts[item.declarators[0].name] == 1

    def _defined(self, item: Item) -> set[Name]:
        head = self.program.plain[item.start : item.body or item.end]
        names = {(d.name, False) for d in item.declarators if item.typedef}
        if "{" in head:
            names |= {(tag, True) for tag in _DEFINED_TAG.findall(head)}
            lists = _ENUMERATORS.findall(head)
            names |= {(name, False) for listed in lists for name in re.findall(rf"(?:^|,)\s*({NAME})", listed)}
        return names

    def renames(self, start: int, end: int) -> Iterator[Edit]:
        words, code = {name for name, _ in self.renamed}, self.program.code
        for word in WORD.finditer(code, start, end) if words else ():
            owner = self.program.item_at(word.start()).declarators if word[1] in ("__func__", "__FUNCTION__") else ()
            if owner and (owner[0].name, False) in self.renamed:
                yield word.start(), word.end(), f'"{owner[0].name}"'
            if word[1] in words and word.start() not in self._members:
                before, at = token_before(self.program.plain, word.start())
                is_member = before == "." or code[at - 1 : at + 1] == "->" or _is_in_offsetof(code, word.start())
                is_tag = before in TAGS or token_before(code, word.start())[0] in TAGS
                if (word[1], is_tag) in self.renamed and not is_member:
                    yield word.start(), word.end(), word[1] + self._suffix

    def key(self, item: Item) -> str:
        """Equal for items that define the same."""
        edits = [(start - item.start, end - item.start, new) for start, end, new in self.renames(item.start, item.end)]
        text = re.sub(r'(?m)^[ \t]*# \d+ ".*', "", apply(self.program.text[item.start : item.end], edits))
        packing = [""]
        for _, change in (one for one in self.packings if one[0] < item.end):
            if "pop" in change:
                packing = packing[:-1] or [""]
            else:
                size = "".join(re.findall(r"\b\d+", change))
                packing = [*packing, size or packing[-1]] if "push" in change else [*packing[:-1], size]
        code = re.sub(r"(?m)^[ \t]*#.*", "", text)
        return " ".join([packing[-1], *re.findall(r'"(?:[^"\\]++|\\.)*+"|[\w$]+|\S', code)])


def _is_in_offsetof(code: str, offset: int) -> bool:
    return re.search(r"__builtin_offsetof\s*\([^(),]*,\s*$", code[max(0, offset - 400) : offset]) is not None

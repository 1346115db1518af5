"""A function's types as GCC sees them, read from its debugging information."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from verijury.c.analysis.lexer import apply
from verijury.c.analysis.program import Program
from verijury.c.preprocess import Preprocessor

_ENTRY = re.compile(r"^ <(\d+)><(\w+)>: Abbrev Number: \d+ \(DW_TAG_(\w+)\)((?:\n    <.*)*)", re.MULTILINE)
_ATTRIBUTE = re.compile(r"DW_AT_(\w+)\s*: (?:\(indirect[^)]*\): )?(.*)")
_QUALIFIED = ("const_type", "volatile_type", "restrict_type", "atomic_type")
_KEYWORDS = {"structure_type": "struct", "union_type": "union", "enumeration_type": "enum"}


@dataclass(eq=False)
class Entry:
    """An entry of DWARF: a type, a member, a parameter or a function. `type` is None for void."""

    tag: str
    about: dict[str, str] = field(default_factory=dict)
    type: "Entry | None" = None
    children: "list[Entry]" = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.about.get("name", "")

    def number(self, key: str) -> int | None:
        found = re.match(r"-?(?:0x[0-9a-f]+|\d+)(?=\t|\s*$)", self.about.get(key, ""))
        return int(found[0], 0) if found else None

    def having(self, tag: str) -> "list[Entry]":
        return [child for child in self.children if child.tag == tag]


def signature(program: Program, function: str, preprocessor: Preprocessor) -> Entry:
    """The entry of a function that the program defines."""
    text = apply(program.text, program.without_dead_items()) + f"\nvoid *verijury_target = (void *) {function};\n"
    text = re.sub(r"(?<![\w$])(?:__)?inline(?:__)?(?![\w$])", "", text)
    preprocessor.run(["-c", "-O0", "-gdwarf-4", "types.i", "-o", "types.o"], {"types.i": text.encode("latin-1")})
    arguments = ["readelf", "--debug-dump=info", "types.o"]
    dump = preprocessor.compiler.binutil(arguments, preprocessor.scratch, preprocessor.context)
    entries: dict[int, Entry] = {}
    open_: list[Entry] = []
    for depth, offset, tag, attributes in _ENTRY.findall(dump):
        entries[int(offset, 16)] = entry = Entry(tag, dict(_ATTRIBUTE.findall(attributes)))
        del open_[int(depth) :]
        if open_:
            open_[-1].children.append(entry)
        open_.append(entry)
    for entry in entries.values():
        if reference := re.match(r"<(0x\w+)>", entry.about.get("type", "")):
            entry.type = entries[int(reference[1], 16)]
        # An array of arrays is one entry with several ranges.
        if entry.tag == "array_type" and len(entry.children) > 1:
            for inner in reversed(entry.children[1:]):
                entry.type = Entry("array_type", {}, entry.type, [inner])
    return max((one for one in open_[0].having("subprogram") if one.name == function), key=lambda one: len(one.about))


def layers(entry: Entry | None) -> Iterator[Entry]:
    """The qualifiers and typedefs of a type."""
    while entry and (entry.tag in _QUALIFIED or entry.tag == "typedef"):
        yield entry
        entry = entry.type


def bare(entry: Entry | None) -> Entry | None:
    """The type without those."""
    return [entry, *(layer.type for layer in layers(entry))][-1]


def kind(entry: Entry | None) -> str:
    return found.tag.removesuffix("_type") if (found := bare(entry)) else "void"


def is_constant(entry: Entry | None) -> bool:
    return any(layer.tag == "const_type" for layer in layers(entry))


def count_of(array: Entry) -> int | None:
    """None if it is not a constant."""
    last = array.children[0].number("upper_bound") if array.children else None
    return last + 1 if last is not None else array.children[0].number("count") if array.children else None


def declared(entry: Entry | None, name: str = "", exactly: bool = False) -> str:
    """A declaration of the name. Unless `exactly`, it has no qualifiers, so that the harness can write to it."""
    if entry is None:
        return f"void {name}".rstrip()
    if entry.tag in _QUALIFIED:
        word = entry.tag.removesuffix("_type")
        return declared(entry.type, f"{word} {name}" if exactly and word in ("const", "volatile") else name, exactly)
    if entry.tag == "pointer_type":
        is_bound = entry.type is not None and entry.type.tag in ("array_type", "subroutine_type")
        return declared(entry.type, f"(*{name})" if is_bound else f"*{name}", exactly)
    if entry.tag == "array_type":
        return declared(entry.type, f"{name}[{count_of(entry) or ''}]", exactly)
    if entry.tag == "subroutine_type":
        parameters = [declared(one.type, f"p{n}", True) for n, one in enumerate(entry.having("formal_parameter"))]
        parameters += ["..."] if parameters and entry.having("unspecified_parameters") else []
        return declared(entry.type, f"{name}({', '.join(parameters) or 'void'})", True)
    if entry.tag == "typedef" and is_constant(entry) and not exactly:
        return declared(entry.type, name)
    if entry.tag == "enumeration_type" and not entry.name:
        return declared(entry.type, name)
    usual = re.sub(r"^((?:long |short )+)(unsigned )?int$", r"\2\1", entry.name).strip()
    return " ".join(filter(None, (_KEYWORDS.get(entry.tag), usual, name)))

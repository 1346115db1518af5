"""Tokens of preprocessed C.

Source is held as Latin-1 text, so that an offset is a byte offset and every byte survives. Each view of it
has the same length as the source, so an offset means the same in all of them.

No limit on time or memory can stop a regular expression. So a pattern that searches a program keeps to two rules:
- It starts a word only at the word's first letter, so that it takes linear time.
- It repeats a group possessively, or it would keep a hundred bytes for each round.
"""

import re
from collections.abc import Iterable, Iterator

_LETTER = r"(?:[A-Za-z_$\x80-\xff]|\\[uU])"
NAME = rf"{_LETTER}[A-Za-z0-9_$\\\x80-\xff]*"
NUMBER = r"\.?[0-9](?:[eEpP][+-]|[0-9A-Za-z_.])*+"
#: Group 1 is an identifier. Numbers and the prefixes of literals are matched so as to be passed over.
WORD = re.compile(rf"{NUMBER}|(?:u8|[LuU])?R?[\"']|({NAME})")
TOKEN = re.compile(rf"{NUMBER}|{NAME}|\S")

#: No literal starts after a backslash. Otherwise each escaped quote of an unclosed literal would start a new search.
_LITERALS = r"""\"(?<!\\")(?:[^"\\\n]++|\\.)*+"|'(?<!\\')(?:[^'\\\n]++|\\.)*+'"""
#: A directive, a raw string or another literal.
_HIDDEN = re.compile(rf"""\n[ \t]*#.*|(?<![\w$])(?:u8|[LuU])?R"([^\s()\\]{{0,16}})\((?s:.*?)\)\1"|{_LITERALS}""")
#: This is many times faster, as each of its alternatives begins with a fixed character.
_HIDDEN_WITHOUT_RAW_STRINGS = re.compile(rf"\n[ \t]*#.*|{_LITERALS}")
_PUNCTUATION_AS_SPACES = str.maketrans(dict.fromkeys("()[]{};,=<>*&|!?:/%^~", " "))
_BRACKETS = {pair[0]: re.compile(f"[{re.escape(pair)}]") for pair in ("()", "[]", "{}")}

TYPE_WORDS = frozenset(
    [
        "void",
        "char",
        "short",
        "int",
        "long",
        "float",
        "double",
        "signed",
        "unsigned",
        "_Bool",
        "_Complex",
        "__complex__",
        "__int128",
        "__int128_t",
        "__uint128_t",
        "__signed",
        "__signed__",
        "__builtin_va_list",
        "__float128",
        "__float80",
        "_Float16",
        "_Float32",
        "_Float64",
        "_Float128",
        "_Float32x",
        "_Float64x",
        "__auto_type",
        "__t",  # what `extensions.simplify` puts in the place of `typeof(...)` and `_Atomic(...)`
    ]
)
QUALIFIERS = frozenset(
    [
        "const",
        "volatile",
        "restrict",
        "static",
        "extern",
        "auto",
        "register",
        "inline",
        "typedef",
        "_Noreturn",
        "_Thread_local",
        "__thread",
        "_Atomic",
        "__const",
        "__const__",
        "__volatile",
        "__volatile__",
        "__restrict",
        "__restrict__",
        "__inline",
        "__inline__",
        "__extension__",
    ]
)
TAGS = frozenset({"struct", "union", "enum"})
KEYWORDS = (
    TYPE_WORDS
    | QUALIFIERS
    | TAGS
    | frozenset(
        [
            "if",
            "else",
            "while",
            "do",
            "for",
            "switch",
            "case",
            "default",
            "break",
            "continue",
            "return",
            "goto",
            "sizeof",
            "_Alignof",
            "__alignof",
            "__alignof__",
            "_Alignas",
            "_Generic",
            "_Static_assert",
            "asm",
            "__asm",
            "__asm__",
            "__attribute",
            "__attribute__",
            "typeof",
            "__typeof",
            "__typeof__",
            "__label__",
            "__real__",
            "__imag__",
            "__real",
            "__imag",
        ]
    )
)

#: The offsets of source[start:end].
Span = tuple[int, int]
#: Replace source[start:end] by a text.
Edit = tuple[int, int, str]


def mask(text: str) -> str:
    """The code alone: directives are blank, and so are the insides of string and character literals."""

    def hide(match: re.Match[str]) -> str:
        hidden = match[0]
        if hidden[0] == "\n":
            return "\n".ljust(len(hidden))
        if hidden[0] == "'":
            return hidden if hidden == "''" else "'0'".ljust(len(hidden))
        return '"' + " " * (len(hidden) - 2) + '"'

    pattern = _HIDDEN if 'R"' in text else _HIDDEN_WITHOUT_RAW_STRINGS
    # A directive is found by the line break before it, so the first line gets one too.
    return pattern.sub(hide, "\n" + text)[1:]


def closing(code: str, opening: int) -> int:
    """The offset just after the bracket that closes the one at `opening`."""
    depth = 0
    for match in _BRACKETS[code[opening]].finditer(code, opening):
        depth += 1 if match[0] == code[opening] else -1
        if not depth:
            return match.end()
    return len(code)


def split(code: str, start: int, end: int, separator: str) -> Iterator[Span]:
    """The spans between the separators that are outside all brackets."""
    pattern = re.compile(rf"[(\[{{{separator}]")
    position = start
    while match := pattern.search(code, position, end):
        if match[0] == separator:
            yield start, match.start()
            start = position = match.end()
        else:
            position = closing(code, match.start())
    yield start, end


def arguments_at(code: str, name: int) -> list[Span]:
    """The spans of the arguments of the call whose function's name starts at `name`. No argument is one empty span."""
    opening = code.find("(", name)
    if opening < 0:
        return [(name, name)]
    return list(split(code, opening + 1, closing(code, opening) - 1, ","))


def names_in(code: str, start: int, end: int) -> set[str]:
    """The identifiers in a span. To split it first leaves the slower regular expression only the distinct pieces."""
    pieces = set(code[start:end].translate(_PUNCTUATION_AS_SPACES).split(" "))
    return set(WORD.findall(" ".join(pieces))) - {""}


def token_before(code: str, offset: int) -> tuple[str, int]:
    """The word or single character before `offset`, and where it starts."""
    end = offset
    while end and code[end - 1].isspace():
        end -= 1
    start = end
    while start and (code[start - 1].isalnum() or code[start - 1] in "_$\\"):
        start -= 1
    if start == end and end:
        start -= 1
    return code[start:end], start


def word_before(code: str, offset: int) -> str:
    """The word or single character before `offset`. It is empty at the start of the code."""
    word, _ = token_before(code, offset)
    return word


def is_after_member_operator(code: str, offset: int) -> bool:
    """Whether `.` or `->` stands before `offset`."""
    word, start = token_before(code, offset)
    return word == "." or code[start - 1 : start + 1] == "->"


def apply(text: str, edits: Iterable[Edit]) -> str:
    """The edited text. An edit that begins inside an earlier or longer one is dropped."""
    parts = []
    position = 0
    for start, end, replacement in sorted(edits, key=_order_of_edit):
        if start >= position:
            parts += [text[position:start], replacement]
            position = end
    return "".join(parts) + text[position:]


def _order_of_edit(edit: Edit) -> tuple[int, bool, int]:
    """At one offset the insertions come first, in the given order, and then the longest replacement."""
    start, end, _ = edit
    return start, end > start, -end

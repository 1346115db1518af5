"""The dialects of C that `-std` names, and the one form in which the verifiers get them all.

A file is preprocessed in its own dialect. The few tokens whose meaning depends on the dialect are then spelled as
in GNU C17, which is what the provers read.
"""

import re
from collections.abc import Iterable, Mapping

from verijury.c.options import DIALECTS

#: The two dialects in which preprocessed text is compiled. Every GCC from 12 on knows C23 by its working name.
BEFORE_C23, C23 = "gnu17", "gnu2x"
#: Before this version of GCC, `bool` and the like are no keywords in any dialect.
_FIRST_WITH_C23_KEYWORDS = 13

_WORDS_OF_C23 = {
    "bool": "_Bool",
    "true": "((_Bool)1)",
    "false": "((_Bool)0)",
    "nullptr": "((void*)0)",
    "alignas": "_Alignas",
    "alignof": "_Alignof",
    "static_assert": "_Static_assert",
    "thread_local": "_Thread_local",
    "auto": "__auto_type",
    "__builtin_c23_va_start": "__builtin_va_start",
}
_RAW_STRING = r'R"(?P<end>[^\s()\\]{0,16})\((?s:.*?)\)(?P=end)"'
#: Directives and literals are matched only to be passed over.
_PASSED_OVER = rf"""^[ \t]*\#.*|{_RAW_STRING}|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_TOKEN_OF_C23 = re.compile(
    rf"""{_PASSED_OVER}
    | (?<![\w$.]) (?P<number> \.?\d (?:[eEpP][+-] | '?\w | \.)*+ )
    | (?<![\w$]) (?P<word>
        bool | true | false | nullptr | alignas | alignof | static_assert | thread_local
        | auto (?= (?:\s+(?:const|volatile|static|register))* \s+[\w$]+ \s*= )  # with no type, so it infers one
        | __builtin_c23_va_start (?= \s*\([^,;]*, )  # with the second argument that older C needs
      ) (?![\w$])""",
    re.MULTILINE | re.VERBOSE,
)
_DECIMAL = re.compile(rf"{_PASSED_OVER}|(?<![\w$.])(?P<digits>[1-9]\d{{9,19}})[lL]?(?![\w.])", re.MULTILINE)
_EXTERN_INLINE = re.compile(rf"{_PASSED_OVER}|\b(?P<inline>extern\s+(?:inline|__inline|__inline__))\b", re.MULTILINE)
_GNU_INLINE = "__attribute__((__gnu_inline__))"


def flag_of(std: str) -> str:
    """GCC knows the final names of C23 only from version 14."""
    if DIALECTS[std] == 2023:
        return "-std=gnu2x" if std.startswith("gnu") else "-std=c2x"
    return f"-std={std}"


def compiled_as(dialects: Iterable[str]) -> str:
    """The dialect for the respelled text of files that had these dialects. Old C may use C23's keywords as names."""
    return C23 if all(DIALECTS[std] == 2023 for std in dialects) else BEFORE_C23


def respelled(text: str, std: str, gcc_version: int, data_model: str) -> str:
    """Preprocessed text of the dialect `std`, with the same meaning in GNU C17 as far as that can express it."""
    if DIALECTS[std] == 2023:
        words = dict(_WORDS_OF_C23) if gcc_version >= _FIRST_WITH_C23_KEYWORDS else {}
        if "_Generic" in text:
            # Only a `_Generic` can tell `nullptr` from a null pointer to void.
            words.pop("nullptr", None)
        text = _TOKEN_OF_C23.sub(lambda token: _from_c23(token, words), text)
    if DIALECTS[std] == 1990:
        text = _DECIMAL.sub(lambda token: _from_c90(token, 32 if data_model == "ILP32" else 64), text)
    names = _names_that_became_keywords(std)
    if any(name in text for name in names):
        pattern = re.compile(rf"{_PASSED_OVER}|(?<![\w$])(?P<name>{'|'.join(names)})(?![\w$])", re.MULTILINE)
        text = pattern.sub(lambda token: f"{token[0]}$" if token["name"] else token[0], text)
    if DIALECTS[std] == 1990:
        # Before C99, such a function is only a hint, and its real definition is elsewhere.
        text = _EXTERN_INLINE.sub(lambda token: f"{token[0]} {_GNU_INLINE}" if token["inline"] else token[0], text)
    return text


def _names_that_became_keywords(std: str) -> list[str]:
    """GNU C17 reserves these, and in `std` a variable may have such a name."""
    names = ["restrict"] if DIALECTS[std] == 1990 else []
    if not std.startswith("gnu"):
        names.append("asm")
        if DIALECTS[std] < 2023:
            names.append("typeof")
        if DIALECTS[std] == 1990:
            names.append("inline")
    return names


def _from_c23(token: re.Match[str], words: Mapping[str, str]) -> str:
    if token["number"]:
        return token["number"].replace("'", "")
    return words.get(token["word"], token[0])


def _from_c90(token: re.Match[str], long_bits: int) -> str:
    """A decimal constant that is too large for `long` is `unsigned long` in C90, and `long long` later."""
    is_unsigned = token["digits"] and int(token["digits"]).bit_length() == long_bits
    return f"{token['digits']}UL" if is_unsigned else token[0]

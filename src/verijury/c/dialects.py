"""The dialects of C that `-std` names, and the one form in which the verifiers get them all.

A file is preprocessed in its own dialect. The few tokens whose meaning depends on the dialect are then spelled as
in GNU C17, which is what the provers read.
"""

import re
from collections.abc import Iterable

from verijury.c.options import DIALECTS

#: The two dialects in which preprocessed text is compiled. Every GCC from 12 on knows C23 by its working name.
BEFORE_C23 = "gnu17"
C23 = "gnu2x"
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
_DIRECTIVE = r"^[ \t]*\#.*"
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_CHARACTER = r"'(?:[^'\\\n]|\\.)*+'"
_RAW_STRING = r'R"(?P<end>[^\s()\\]{0,16})\((?s:.*?)\)(?P=end)"'
#: Directives and literals are matched only to be passed over.
_PASSED_OVER = f"{_DIRECTIVE}|{_RAW_STRING}|{_STRING}|{_CHARACTER}"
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
#: A number of 32 bits has 10 digits, and one of 64 bits up to 20.
_LONG_DECIMAL = re.compile(rf"{_PASSED_OVER}|(?<![\w$.])(?P<digits>[1-9]\d{{9,19}})[lL]?(?![\w.])", re.MULTILINE)
_EXTERN_INLINE = re.compile(rf"{_PASSED_OVER}|\b(?P<inline>extern\s+(?:inline|__inline|__inline__))\b", re.MULTILINE)
_GNU_INLINE = "__attribute__((__gnu_inline__))"


def flag_of(std: str) -> str:
    """GCC knows the final names of C23 only from version 14."""
    if _is_c23(std):
        return "-std=gnu2x" if _is_gnu(std) else "-std=c2x"
    return f"-std={std}"


def compiled_as(dialects: Iterable[str]) -> str:
    """The dialect for the respelled text of files that had these dialects. Old C may use C23's keywords as names."""
    return C23 if all(map(_is_c23, dialects)) else BEFORE_C23


def respelled(text: str, std: str, gcc_version: int, data_model: str) -> str:
    """Preprocessed text of the dialect `std`, with the same meaning in GNU C17 as far as that can express it."""
    if _is_c23(std):
        text = _without_tokens_of_c23(text, gcc_version)
    if _is_c90(std):
        text = _with_constants_of_c90(text, long_bits=32 if data_model == "ILP32" else 64)
    text = _with_names_set_apart(text, _names_that_became_keywords(std))
    if _is_c90(std):
        # This comes last, as `inline` may have been a name.
        text = _with_inline_of_c90(text)
    return text


def _is_c90(std: str) -> bool:
    return DIALECTS[std] == 1990


def _is_c23(std: str) -> bool:
    return DIALECTS[std] == 2023


def _is_gnu(std: str) -> bool:
    return std.startswith("gnu")


def _without_tokens_of_c23(text: str, gcc_version: int) -> str:
    """Its keywords get their older spellings, and numbers lose their separators, as in `1'000`."""
    spellings = dict(_WORDS_OF_C23) if gcc_version >= _FIRST_WITH_C23_KEYWORDS else {}
    if "_Generic" in text:
        # Only a `_Generic` can tell `nullptr` from a null pointer to void.
        spellings.pop("nullptr", None)

    def older(token: re.Match[str]) -> str:
        if token["number"]:
            return token["number"].replace("'", "")
        return spellings.get(token["word"], token[0])

    return _TOKEN_OF_C23.sub(older, text)


def _with_constants_of_c90(text: str, long_bits: int) -> str:
    """A decimal constant that is too large for `long` is `unsigned long` in C90, and `long long` later."""

    def with_suffix(token: re.Match[str]) -> str:
        digits = token["digits"]
        needs_the_sign_bit = digits is not None and int(digits).bit_length() == long_bits
        return f"{digits}UL" if needs_the_sign_bit else token[0]

    return _LONG_DECIMAL.sub(with_suffix, text)


def _names_that_became_keywords(std: str) -> list[str]:
    """GNU C17 reserves these, and in `std` a variable may have such a name."""
    names = []
    if _is_c90(std):
        names.append("restrict")
    if not _is_gnu(std):
        names.append("asm")
        if not _is_c23(std):
            names.append("typeof")
        if _is_c90(std):
            names.append("inline")
    return names


def _with_names_set_apart(text: str, names: list[str]) -> str:
    """Each of these names gets a `$` at its end."""
    if not any(name in text for name in names):
        return text
    pattern = re.compile(rf"{_PASSED_OVER}|(?<![\w$])(?P<name>{'|'.join(names)})(?![\w$])", re.MULTILINE)
    return pattern.sub(lambda token: f"{token[0]}$" if token["name"] else token[0], text)


def _with_inline_of_c90(text: str) -> str:
    """Before C99, an `extern inline` function is only a hint, and its real definition is elsewhere."""
    return _EXTERN_INLINE.sub(lambda token: f"{token[0]} {_GNU_INLINE}" if token["inline"] else token[0], text)

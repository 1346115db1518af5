"""The dialects of C that `-std` names, and the one form in which the verifiers get them all.

A file is preprocessed in its own dialect. The few tokens whose meaning depends on the dialect are then spelled as
in C11, which is what the provers read.
"""

import re

#: The two dialects in which preprocessed text is compiled. Every GCC from 12 on knows C23 by its working name.
BEFORE_C23, C23 = "gnu11", "gnu2x"
#: Before this version of GCC, `bool` and the like are no keywords in any dialect.
FIRST_WITH_C23_KEYWORDS = 13
#: The year of each dialect, by its names in GCC's manual.
YEARS = {
    **dict.fromkeys(("c89", "c90", "gnu89", "gnu90", "iso9899:1990", "iso9899:199409"), 1990),
    **dict.fromkeys(("c99", "c9x", "gnu99", "gnu9x", "iso9899:1999", "iso9899:199x"), 1999),
    **dict.fromkeys(("c11", "c1x", "gnu11", "gnu1x", "iso9899:2011"), 2011),
    **dict.fromkeys(("c17", "c18", "gnu17", "gnu18", "iso9899:2017", "iso9899:2018"), 2017),
    **dict.fromkeys(("c23", "c2x", "gnu23", "gnu2x", "iso9899:2024"), 2023),
}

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


def flag_of(std: str) -> str:
    """GCC knows the final names of C23 only from version 14."""
    if YEARS[std] == 2023:
        return "-std=gnu2x" if std.startswith("gnu") else "-std=c2x"
    return f"-std={std}"


def respelled(text: str, std: str, gcc_version: int, data_model: str) -> str:
    """Preprocessed text of the dialect `std`, with the same meaning in C11 as far as C11 can express it."""
    if YEARS[std] == 2023:
        return _TOKEN_OF_C23.sub(lambda token: _from_c23(token, gcc_version), text)
    if YEARS[std] == 1990:
        return _DECIMAL.sub(lambda token: _from_c90(token, 32 if data_model == "ILP32" else 64), text)
    return text


def _from_c23(token: re.Match[str], gcc_version: int) -> str:
    if token["number"]:
        return token["number"].replace("'", "")
    if token["word"] and gcc_version >= FIRST_WITH_C23_KEYWORDS:
        return _WORDS_OF_C23[token["word"]]
    return token[0]


def _from_c90(token: re.Match[str], long_bits: int) -> str:
    """A decimal constant that is too large for `long` is `unsigned long` in C90, and `long long` later."""
    is_unsigned = token["digits"] and int(token["digits"]).bit_length() == long_bits
    return f"{token['digits']}UL" if is_unsigned else token[0]

"""Verijury's models in C, as text."""

import re
from pathlib import Path

from verijury.c.analysis import library

#: The text is put into a preprocessed program, so it loses its comments. Each has whole lines to itself.
_COMMENT = re.compile(r"^ */\*.*?\*/\n", re.MULTILINE | re.DOTALL)
_DEFINITION = re.compile(rf"^(?P<head>\w[^(\n]*{library.MODEL}(?P<name>\w+)\([^{{]*) \{{", re.MULTILINE)

LIBRARY = _COMMENT.sub("", Path(__file__).with_name("library.c").read_text())
#: The head of each model in `LIBRARY`, by the name of the function that it stands for.
HEADS = {definition["name"]: definition["head"] for definition in _DEFINITION.finditer(LIBRARY)}
PROTOTYPES = tuple(f"{head};" for head in HEADS.values())
#: What those models call.
DECLARATIONS = {
    "malloc": "void *malloc(unsigned long);",
    "calloc": "void *calloc(unsigned long, unsigned long);",
    "realloc": "void *realloc(void *, unsigned long);",
    "free": "void free(void *);",
    "abort": "void abort(void);",
    "__assert_fail": "void __assert_fail(const char *, const char *, unsigned, const char *);",
    library.ASSUME: f"void {library.ASSUME}(int);",
}


def for_core_c() -> str:
    """All models, with those of GCC's built-in functions, as one file that can be compiled alone."""
    builtins = Path(__file__).with_name("builtins.c").read_text()
    return "\n".join([*DECLARATIONS.values(), *PROTOTYPES, f"int {library.MODEL}errno;", LIBRARY, builtins])

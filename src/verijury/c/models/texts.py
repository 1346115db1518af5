"""Verijury's models in C, as text."""

import re
from pathlib import Path

from verijury.c.analysis import library

LIBRARY = re.sub(r"/\*.*?\*/", "", Path(__file__).with_name("library.c").read_text(), flags=re.DOTALL)
#: The head of each model in `LIBRARY`, by the name of the function that it stands for.
HEADS = {found[2]: found[1] for found in re.finditer(rf"(?m)^(\w[^(\n]*{library.MODEL}(\w+)\([^{{]*) \{{", LIBRARY)}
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
    """All of them as one file that can be compiled alone."""
    heads = [*DECLARATIONS.values(), *(f"{head};" for head in HEADS.values()), f"int {library.MODEL}errno;"]
    return "\n".join([*heads, LIBRARY, Path(__file__).with_name("builtins.c").read_text()])

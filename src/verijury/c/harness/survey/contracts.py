"""What the functions of the C library do with their pointer arguments."""

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.tree import Call, Member
from verijury.c.frontend.types import Machine, Pointer
from verijury.c.frontend.walk import parts, uncast
from verijury.c.harness.survey.records import Use
from verijury.c.harness.words import words_of

_TEXT = Use.READ | Use.READ_AS_STRING | Use.INDEXED | Use.WALKED
_BYTES = Use.READ | Use.INDEXED
_OUTPUT = Use.WRITTEN | Use.INDEXED
_EFFECTS = {
    **dict.fromkeys(
        ("strlen", "strchr", "strrchr", "strdup", "puts", "fputs", "atoi", "atol", "atoll", "atof"), (_TEXT,)
    ),
    **dict.fromkeys(("strtol", "strtoul", "strtoll", "strtoull", "strtod"), (_TEXT | Use.KEPT, Use.WRITTEN)),
    **dict.fromkeys(("strcmp", "strcasecmp", "strstr", "strspn", "strcspn", "strpbrk", "fopen"), (_TEXT, _TEXT)),
    **dict.fromkeys(("strncmp", "strncasecmp"), (_TEXT, _TEXT)),
    **dict.fromkeys(("strcpy", "strncpy"), (_OUTPUT, _TEXT)),
    **dict.fromkeys(("strcat", "strncat"), (_OUTPUT | _TEXT, _TEXT)),
    **dict.fromkeys(("memcpy", "memmove"), (_OUTPUT, _BYTES)),
    **dict.fromkeys(("memset", "bzero", "fread", "fgets"), (_OUTPUT,)),
    **dict.fromkeys(("strnlen", "strndup", "memchr", "fwrite"), (_BYTES,)),
    "sscanf": (_TEXT, _TEXT, *[Use.WRITTEN | Use.DEREFERENCED] * 8),
    **dict.fromkeys(("fclose", "fgetc", "getc", "fseek", "ftell", "feof", "ferror", "rewind", "fflush", "fputc"), ()),
    "memcmp": (_BYTES, _BYTES),
    "free": (Use.FREED,),
    "realloc": (Use.FREED | _BYTES,),
}
_FREEING_WORDS = frozenset({"free", "zfree", "dealloc", "deallocate", "realloc", "reallocate"})


def effect_on_argument(name: str, index: int, call: Call, machine: Machine) -> Use:
    """`name` is that of a function without a body, or empty for a call through a pointer."""
    if name in ("printf", "fprintf", "sprintf", "snprintf"):
        return (
            _OUTPUT if name.startswith("s") and index == 0 else Use.NONE if name == "fprintf" and index == 0 else _TEXT
        )
    if name not in _EFFECTS:
        names = [part.field.name for part in parts(call.callee) if isinstance(part, Member)][:1]
        is_freeing = any(_FREEING_WORDS.intersection(words_of(hook)) for hook in names)
        return Use.HANDED | Use.KEPT | (Use.FREED if is_freeing else Use.NONE)
    effects = _EFFECTS[name]
    if index >= len(effects):
        return Use.NONE
    if name in library.WRITING | library.READING and name.startswith(("mem", "bzero")):
        # `memset(s, 0, sizeof *s)` is about one element.
        pointer = uncast(call.arguments[index]).type
        size = machine.size_of(pointer.target) if isinstance(pointer, Pointer) else None
        if size == build.value_of(uncast(call.arguments[-1])):
            return effects[index] & ~Use.INDEXED | Use.DEREFERENCED
    return effects[index]

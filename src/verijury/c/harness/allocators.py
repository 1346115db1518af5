"""The hooks through which a library allocates. By convention each does what the C library's function does."""

from verijury.c.frontend.declared import Sort, Spelled
from verijury.c.harness.types import bare, inner, is_integer, parameter_name, sort_of
from verijury.c.harness.words import CONTEXTS, words_of

DECLARATIONS = {
    "malloc": "void *malloc(__SIZE_TYPE__);",
    "calloc": "void *calloc(__SIZE_TYPE__, __SIZE_TYPE__);",
    "realloc": "void *realloc(void *, __SIZE_TYPE__);",
    "free": "void free(void *);",
}
_OF_ANY_HOOK = frozenset({"fn", "func", "function", "f", "cb", "callback", "hook", "ptr", "impl", "mem", "memory"})
#: Others, such as `xmalloc` and `kzalloc`, promise more than `malloc` does.
_ALLOCATING = frozenset({"malloc", "calloc", "realloc", "alloc", "zalloc", "allocate", "reallocate"})


def call_of_an_allocator(name: str, signature: Spelled) -> str | None:
    """The C for what a function of this name and type does. It may also take a context."""
    names = {part: parameter_name(signature, index) for index, part in enumerate(signature.parts)}
    numbers = [part for part in signature.parts if is_integer(part.type)]
    sizes = [names[part] for part in numbers]
    untyped = [part for part in signature.parts if _is_to_void(part.type)]
    blocks = [names[part] for part in untyped if CONTEXTS.isdisjoint(words_of(part.name))]
    # The last word says what it does: `os_free` frees, and `free_slot` is about something else.
    plain = "".join([word for word in words_of(name) if word not in _OF_ANY_HOOK][-1:])
    result = inner(signature)
    if sort_of(result) is Sort.VOID:
        is_freeing = plain in ("free", "zfree", "dealloc", "deallocate")
        return f"free({blocks[-1]})" if is_freeing and blocks and len(sizes) <= 1 else None
    if not _is_to_void(result) or plain not in _ALLOCATING or not 1 <= len(sizes) <= 2:
        return None
    if "realloc" in plain:
        return f"realloc({blocks[-1]}, {sizes[-1]})" if blocks else None
    if len(sizes) == 1:
        return f"malloc({sizes[0]})"
    if "calloc" in plain:
        return f"calloc({sizes[0]}, {sizes[1]})"
    # As zlib's, with a count and a size. Two narrow numbers have a product that does not wrap.
    are_narrow = all((bare(part.type).size or 8) <= 4 for part in numbers)
    is_aligning = "align" in "".join([plain, *sizes])
    return f"malloc((unsigned long long) {sizes[0]} * {sizes[1]})" if are_narrow and not is_aligning else None


def _is_to_void(type: Spelled) -> bool:
    return sort_of(type) is Sort.POINTER and sort_of(inner(type)) is Sort.VOID

"""The text that a prover reads: its own prelude, the program's core C, and a function for each input."""

from verijury.c.analysis import library
from verijury.c.frontend.protocol import BODYLESS, NONDET, READER, Core

#: Followed by its number, the variable that holds a site's input. A trace shows its value.
INPUT = "__vj_v"


def prover_source(prelude: str, core: Core, pin: str = "") -> bytes:
    """`pin` follows the reading of an input `{v}` by `{read}`."""
    readers = []
    for reader in core.readers:
        variable, read = f"{INPUT}{reader.site}", f"{reader.function}()"
        head, declaration = (
            reader.declarator.replace("@", name) for name in (f"{READER}{reader.site}(void)", variable)
        )
        pinning = pin.format(v=variable, read=read) if reader.is_scalar else ""
        readers.append(f"{head} {{ {declaration} = {read}; {pinning} return {variable}; }}")
    return "\n".join([prelude, core.text, *readers, ""]).encode("latin-1")


def original_name(name: str) -> str:
    """The user's name for a function that a prover reports as having no body."""
    return library.NONDET + name.removeprefix(NONDET) if name.startswith(NONDET) else name.removeprefix(BODYLESS)


def bodyless_name(name: str) -> str:
    """The name in core C of a function that the program does not define."""
    return BODYLESS + name

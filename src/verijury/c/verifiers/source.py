"""The text that a prover reads: its own prelude, the program's core C, and a function for each input."""

from verijury.c.analysis import library
from verijury.c.frontend.protocol import BODYLESS, NONDET, READER, Core, Reader

#: With the number of a site after it, this names the variable that holds the site's input. A trace shows its value.
INPUT = "__vj_v"


def prover_source(prelude: str, core: Core, after_input: str = "") -> bytes:
    """`after_input` is a statement that follows the reading of each scalar input.

    In it, `{variable}` stands for the variable that holds the input, and `{call}` for a call that gives a new value.
    """
    readers = [_definition_of(reader, after_input) for reader in core.readers]
    return "\n".join([prelude, core.text, *readers, ""]).encode("latin-1")


def _definition_of(reader: Reader, after_input: str) -> str:
    """For example, `int __vj_in3(void) { int __vj_v3 = nondet_vj_int(); return __vj_v3; }`."""
    variable = f"{INPUT}{reader.site}"
    call = f"{reader.function}()"
    head = reader.declarator.replace("@", f"{READER}{reader.site}(void)")
    declaration = reader.declarator.replace("@", variable)
    statement = after_input.format(variable=variable, call=call) if reader.is_scalar else ""
    return f"{head} {{ {declaration} = {call}; {statement} return {variable}; }}"


def original_name(name: str) -> str:
    """The user's name for a function that a prover reports as having no body."""
    if name.startswith(NONDET):
        return library.NONDET + name.removeprefix(NONDET)
    return name.removeprefix(BODYLESS)


def bodyless_name(name: str) -> str:
    """The name in core C of a function that the program does not define."""
    return BODYLESS + name

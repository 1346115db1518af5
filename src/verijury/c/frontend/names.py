"""The names in printed core C. Everything keeps the user's name, with a number if two would clash."""

import re

from verijury.c.analysis import library
from verijury.c.frontend.protocol import BODYLESS, NONDET, OWN, PRIMITIVES
from verijury.c.frontend.tree import Function

#: A prover gives a name with one of these a meaning of its own. ESBMC's inductive step passes over the last two.
_RESERVED = re.compile(r"^(?:__CPROVER|Frama_C|__fc_|__FC_|nondet_|__builtin_)|__ESBMC|pthread_lib")
#: A prover's preprocessor defines the first of these, and CBMC takes the others for keywords.
_MACROS = frozenset({"linux", "unix", "i386", "bool", "wchar_t", "__int8", "__int16", "__int32", "__int64"})


class Namespace:
    def __init__(self, outer: "Namespace | None" = None) -> None:
        self._outer = outer
        self._taken: set[str] = set()
        #: For each name that was wanted, the number that it last got.
        self._numbers: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._taken or (self._outer is not None and name in self._outer)

    def reserve(self, name: str) -> str:
        self._taken.add(name)
        return name

    def take(self, wanted: str) -> str:
        if not wanted.isidentifier() or not wanted.isascii():
            wanted = re.sub(r"\W", "_", wanted, flags=re.ASCII)
        wanted = _RESERVED.sub(lambda found: f"own_{found[0].replace('_', '').lower()}_", wanted)
        name = wanted
        while name in self or name in _MACROS:
            self._numbers[wanted] = self._numbers.get(wanted, 1) + 1
            name = f"{wanted}_{self._numbers[wanted]}"
        return self.reserve(name)

    def release(self, name: str) -> None:
        self._taken.remove(name)
        self._numbers.pop(name.rpartition("_")[0], None)


def is_the_provers(function: Function) -> bool:
    """Whether the prover or its prelude defines it."""
    return function.body is None and (
        function.name in PRIMITIVES or library.base_name(function.name) in library.PROVERS_OWN
    )


def name_for_provers(function: Function) -> str:
    """No prover knows these names, so it uses no model that is not trusted, and reports each function that it lacks."""
    name = function.name
    if name == "main" or is_the_provers(function) or (function.body is not None and name.startswith(library.ATOMIC)):
        return name
    name = re.sub(r"\W", lambda found: f"_{ord(found[0]):x}_", name, flags=re.ASCII)
    if function.body is not None:
        return OWN + name
    return NONDET + name.removeprefix(library.NONDET) if name.startswith(library.NONDET) else BODYLESS + name

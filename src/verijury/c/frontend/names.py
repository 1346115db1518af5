"""The names in printed core C. Everything keeps the user's name, with a number if two would clash."""

import re
from collections.abc import Callable

from verijury.c.analysis import library
from verijury.c.frontend.protocol import BODYLESS, NONDET, OWN, PRIMITIVES
from verijury.c.frontend.tree import Function, Storage, Unit, Variable

#: A prover gives a name with one of these a meaning of its own. ESBMC's inductive step passes over the last two.
_SPECIAL_TO_A_PROVER = re.compile(r"^(?:__CPROVER|Frama_C|__fc_|__FC_|nondet_|__builtin_)|__ESBMC|pthread_lib")
#: A prover's preprocessor defines these.
_MACROS = frozenset({"linux", "unix", "i386"})
_KEYWORDS_OF_CBMC = frozenset({"bool", "wchar_t", "__int8", "__int16", "__int32", "__int64"})
_UNUSABLE = _MACROS | _KEYWORDS_OF_CBMC


class Namespace:
    """It gives no name that is in use in itself or in the `outer` one, so no name in core C hides another."""

    def __init__(self, outer: "Namespace | None" = None) -> None:
        self._outer = outer
        self._taken: set[str] = set()
        #: For each name that was wanted, the number that it last got.
        self._numbers: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._taken or (self._outer is not None and name in self._outer)

    def reserve(self, name: str) -> str:
        """Take exactly this name."""
        self._taken.add(name)
        return name

    def take(self, wanted: str) -> str:
        """Take a free name that is close to the wanted one."""
        if not wanted.isidentifier() or not wanted.isascii():
            wanted = re.sub(r"\W", "_", wanted, flags=re.ASCII)
        wanted = _SPECIAL_TO_A_PROVER.sub(_made_ordinary, wanted)
        name = wanted
        while name in self or name in _UNUSABLE:
            self._numbers[wanted] = self._numbers.get(wanted, 1) + 1
            name = f"{wanted}_{self._numbers[wanted]}"
        return self.reserve(name)

    def release(self, name: str) -> None:
        """At the end of its scope. The numbers after that name then start again, which keeps them small."""
        self._taken.remove(name)
        without_number, _, _ = name.rpartition("_")
        self._numbers.pop(without_number, None)


def _made_ordinary(special: re.Match[str]) -> str:
    return f"own_{special[0].replace('_', '').lower()}_"


class SymbolNames:
    """The printed name of each function and variable of a unit, and which functions and static variables are in use."""

    def __init__(self, unit: Unit, name_of: Callable[[Function], str]) -> None:
        self.globals = Namespace()
        self.functions = {function: self.globals.reserve(name_of(function)) for function in unit.functions.values()}
        # A variable that another file defines must keep its name, so the external ones choose first.
        statics = sorted(unit.statics, key=lambda variable: variable.storage is not Storage.EXTERNAL)
        #: The printer adds each local variable at its declaration.
        self.variables = {variable: self.globals.take(variable.name) for variable in statics}
        #: The symbols that the text names so far, in order.
        self.used: dict[Function | Variable, None] = {}
        #: The used symbols whose definitions are still to be printed.
        self.pending: list[Function | Variable] = []

    def use(self, symbol: Function | Variable) -> None:
        if symbol not in self.used:
            self.used[symbol] = None
            self.pending.append(symbol)


def is_the_provers(function: Function) -> bool:
    """Whether the prover or its prelude defines it."""
    if function.body is not None:
        return False
    return function.name in PRIMITIVES or library.base_name(function.name) in library.PROVERS_OWN


def name_for_provers(function: Function) -> str:
    """No prover knows these names, so it uses no model that is not trusted, and reports each function that it lacks."""
    name = function.name
    is_atomic = function.body is not None and name.startswith(library.ATOMIC)
    if name == "main" or is_atomic or is_the_provers(function):
        return name
    name = re.sub(r"\W", lambda character: f"_{ord(character[0]):x}_", name, flags=re.ASCII)
    if function.body is not None:
        return OWN + name
    if name.startswith(library.NONDET):
        return NONDET + name.removeprefix(library.NONDET)
    return BODYLESS + name

"""The names in Viper of a program's declarations, variables and labels."""

from collections.abc import Hashable, Sequence

from verijury.contracts.pvl.prelude import PRELUDE_VARIABLES
from verijury.contracts.pvl.tree import Routine, RoutineKind, Variable
from verijury.contracts.viper.words import KEYWORDS
from verijury.core.spelling import Namer

#: Stands for the label at the end of a method, which is none of the user's labels.
_END_OF_METHOD = object()


class Names:
    """Viper has one space for all names, and none may hide another. A local name is chosen at its first use."""

    def __init__(self, members: Sequence[Variable | Routine], reserved: Sequence[str]) -> None:
        namer = Namer([*KEYWORDS, *reserved, *PRELUDE_VARIABLES])
        self._globals = {
            member: namer(f"{member.owner}_{member.name}" if member.owner else member.name) for member in members
        }
        self._taken = [*KEYWORDS, *reserved, *self._globals.values()]
        self.enter(None)

    def enter(self, routine: Routine | None) -> None:
        """Start anew with the local names, for this routine or for a method that the encoding adds."""
        self._local_namer = Namer(self._taken)
        self._locals: dict[Hashable, str] = {}
        if routine and routine.kind is RoutineKind.FUNCTION:
            self._locals[routine.result] = "result"

    def of(self, named: Variable | Routine) -> str:
        if named in self._globals:
            return self._globals[named]
        return self._local(named, named.name)

    def of_label(self, label: str) -> str:
        return self._local(label, label)

    def end_of_method(self) -> str:
        return self._local(_END_OF_METHOD, "end")

    def fresh(self, wish: str) -> str:
        # `result` is a keyword, and `res` reads better than `result_2`.
        return self._local_namer("res" if wish == "result" else wish)

    def _local(self, key: Hashable, wish: str) -> str:
        if key not in self._locals:
            self._locals[key] = self.fresh(wish)
        return self._locals[key]

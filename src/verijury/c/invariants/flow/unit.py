"""A whole program, read from its core C."""

from collections.abc import Iterator

from verijury.c.frontend import tree
from verijury.c.frontend.marked import Marked
from verijury.c.frontend.walk import called, statements
from verijury.c.invariants.flow.aliasing import Aliasing
from verijury.c.invariants.flow.cycles import in_order
from verijury.c.invariants.flow.steps import graph_of
from verijury.c.invariants.flow.translation import Translation
from verijury.c.invariants.terms.expression import Expr, Variable
from verijury.c.invariants.terms.types import VOID


class Unit:
    """`packed` is a pickled `Marked` tree. Offsets are those of the program's text."""

    def __init__(self, packed: bytes) -> None:
        self.packed, self.marked = packed, Marked.loaded(packed)
        core, translation = self.marked.unit, Translation(self.marked)
        self.word = core.machine.pointer_bits
        #: By their numbers.
        self.variables = list(translation.variables.values())
        roots = [core.functions["main"], *(function for function in core.functions.values() if function.is_addressed)]
        reached = in_order(roots, _callees)
        #: The functions without a body that it may call.
        self.externals = [function for function in reached if function.body is None]
        definitions = sorted(
            (function for function in reached if function.body is not None),
            key=lambda function: (function.at == tree.NOWHERE, function.at, function.name),
        )
        self.functions = {function.name: graph_of(function, translation) for function in definitions}
        self.aliasing = Aliasing(core, definitions)
        #: A `declare` for each variable that the program defines and that lasts as long as a run.
        self.statics = [
            Expr("declare", VOID, (translation.assigned(one.value),) if one.value else (), translation.variables[one])
            for one in core.statics
            if one.storage is tree.Storage.STATIC
        ]
        #: Those that hold a string literal, or are otherwise never written.
        self.constants = {translation.variables[one] for one in core.statics if one.is_const}

    def is_visible(self, variable: Variable, at: int) -> bool:
        """Whether the user's code has a name for it at that offset."""
        bindings = self.marked.bindings.get(variable.name, [])
        own = next((binding for binding in bindings if binding.at == variable.at), None)
        meant = next((binding for binding in reversed(bindings) if binding.at <= at < binding.end), None)
        return own is not None and meant is not None and (own is meant or (own.is_linked and meant.is_linked))

    def is_a_name(self, word: str) -> bool:
        return word in self.marked.bindings


def _callees(function: tree.Function) -> Iterator[tree.Function]:
    return filter(None, map(called, statements(function.body or ())))

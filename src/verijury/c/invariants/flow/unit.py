"""A whole program, read from its core C."""

from collections.abc import Iterable, Iterator

from verijury.c.frontend import tree
from verijury.c.frontend.marked import Marked
from verijury.c.frontend.walk import called, statements
from verijury.c.invariants.flow.aliasing import Aliasing
from verijury.c.invariants.flow.cycles import reverse_postorder
from verijury.c.invariants.flow.graph import Function
from verijury.c.invariants.flow.steps import graph_of
from verijury.c.invariants.flow.translation import Translation
from verijury.c.invariants.terms.expression import AddressOf, Call, Declare, Expr
from verijury.c.invariants.terms.places import root_variable
from verijury.c.invariants.terms.types import Variable
from verijury.core.lazy import lazy


class Unit:
    def __init__(self, packed: bytes) -> None:
        #: The pickled `Marked` tree, from which copies are made.
        self.packed = packed
        self.marked = Marked.loaded(packed)
        core = self.marked.unit
        translation = Translation(self.marked)
        reached = _reachable_functions(core)
        definitions = sorted((function for function in reached if function.body is not None), key=_textual_order)

        self.pointer_bits = core.machine.pointer_bits
        #: By their numbers.
        self.variables = list(translation.variables.values())
        #: The functions without a body that it may call.
        self.externals = [function for function in reached if function.body is None]
        self.functions = {function.name: graph_of(function, translation) for function in definitions}
        self.aliasing = Aliasing(core, definitions)
        #: The declaration of each variable that the program defines and that lasts as long as a run.
        self.statics = [
            Declare(translation.variables[static], translation.assigned(static.value) if static.value else None)
            for static in core.statics
            if static.storage is tree.Storage.STATIC
        ]
        #: The variables that hold a string literal, or are otherwise never written.
        self.constants = {translation.variables[static] for static in core.statics if static.is_const}

    @property
    def expressions(self) -> list[Expr]:
        """Those of all steps of all functions."""
        return [expression for function in self.functions.values() for expression in function.expressions]

    @lazy
    def addressed_variables(self) -> set[Variable]:
        """Those to which a pointer may lead. Each array counts, as terms do not show where it decays to a pointer."""
        places: list[Expr] = []
        for expression in self.expressions:
            for part in expression.walk():
                if isinstance(part, AddressOf):
                    places.append(part.place)
                elif part.type.is_array:
                    places.append(part)
        return {variable for variable in map(root_variable, places) if variable}

    def called_by(self, expressions: Iterable[Expr]) -> list[Function]:
        """The functions with a body that the expressions call by name."""
        calls = (part for expression in expressions for part in expression.walk() if isinstance(part, Call))
        return [self.functions[call.name] for call in calls if call.name in self.functions]

    def reached_from(self, expressions: Iterable[Expr]) -> list[Function]:
        """Like `called_by`, with the functions that those call in turn."""
        return reverse_postorder(self.called_by(expressions), lambda function: self.called_by(function.expressions))

    def is_visible(self, variable: Variable, at: int) -> bool:
        """Whether its name means this variable at that offset of the user's code."""
        bindings = self.marked.bindings.get(variable.name, [])
        declarations = [binding for binding in bindings if binding.at == variable.at]
        in_force = [binding for binding in bindings if binding.at <= at < binding.end]
        if not declarations or not in_force:
            return False
        declared = declarations[0]
        innermost = in_force[-1]
        return declared is innermost or (declared.is_linked and innermost.is_linked)

    def uses_name(self, name: str) -> bool:
        return name in self.marked.bindings


def _reachable_functions(core: tree.Unit) -> list[tree.Function]:
    """A function whose address is taken may be called from anywhere."""

    def callees(function: tree.Function) -> Iterator[tree.Function]:
        return filter(None, map(called, statements(function.body or ())))

    addressed = [function for function in core.functions.values() if function.is_addressed]
    return reverse_postorder([core.functions["main"], *addressed], callees)


def _textual_order(function: tree.Function) -> tuple[bool, int, str]:
    """Verijury's own models have no offset, and come last."""
    return function.at == tree.NOWHERE, function.at, function.name

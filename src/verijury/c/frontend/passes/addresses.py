"""A variable that a cut program only has a prover forget is not one to which the program has a pointer."""

from verijury.c.frontend.tree import Address, Decay, Unit, Variable
from verijury.c.frontend.walk import expressions_of, external_called, parts, statements, variable_of

_FORGET = "__vj_forget"


def ignore_forgotten_addresses(unit: Unit) -> None:
    if not any(name.startswith(_FORGET) for name in unit.functions):
        return
    forgotten: set[Variable | None] = set()
    addressed: set[Variable | None] = set()
    uses = [(addressed, variable.value) for variable in unit.statics if variable.value]
    for function in unit.definitions:
        for statement in statements(function.body or ()):
            kind = forgotten if external_called(statement).startswith(_FORGET) else addressed
            uses += [(kind, expression) for expression in expressions_of(statement)]
    for kind, expression in uses:
        kind.update(variable_of(part[1]) for part in parts(expression) if isinstance(part, (Address, Decay)))
    for variable in filter(None, forgotten - addressed):
        variable.is_addressed = False

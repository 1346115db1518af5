"""The calls that break the conventions, so that a proof under those says nothing of them."""

from collections.abc import Callable, Sequence

from verijury.c.frontend import tree, types
from verijury.c.frontend.tree import Expr, Function, Variable
from verijury.c.frontend.walk import operands, parts_in, root_of, uncast
from verijury.c.harness.survey.files import all_statements


def is_unusual(
    call: tree.Call,
    caller: Function,
    statics: Sequence[Variable],
    uses_member: Callable[[tree.Member], bool],
    *,
    with_nulls: bool,
) -> bool:
    """Whether it gives one object twice, or `with_nulls` a null pointer.

    So it does with one of the callee's `statics`, and with a struct and a member of that which the callee uses.
    """
    pointers = [uncast(argument) for argument in call.arguments if isinstance(argument.type, types.Pointer)]
    if with_nulls and any(isinstance(pointer, tree.Constant) for pointer in pointers):
        return True
    for pointer in pointers:
        place = operands(pointer)[0] if isinstance(pointer, tree.Address | tree.Decay) else pointer
        owner = root_of(place)
        is_beside_its_owner = isinstance(owner, tree.Dereference) and uncast(owner.pointer) in pointers
        if isinstance(place, tree.Member) and is_beside_its_owner and uses_member(place):
            return True
    values = _values_of_pointers(caller)
    objects = [_objects_of(pointer, values, frozenset()) for pointer in pointers]
    names = [tree.Name(variable.type, variable) for variable in statics if not variable.is_const]
    objects.append(
        {*(name for name in names if isinstance(name.type, types.Array)), *(("address", name) for name in names)}
    )
    return sum(map(len, objects)) > len(set().union(*objects))


def _values_of_pointers(function: Function) -> dict[Variable, list[Expr]]:
    given = [
        (part.target.variable, part.value)
        for part in parts_in(function.code)
        if isinstance(part, tree.Assignment) and isinstance(part.target, tree.Name)
    ]
    for statement in all_statements(function.code):
        if isinstance(statement, tree.Declare) and statement.value:
            given.append((statement.variable, statement.value))
    values: dict[Variable, list[Expr]] = {}
    for variable, value in given:
        if isinstance(variable.type, types.Pointer):
            values.setdefault(variable, []).append(value)
    return values


def _objects_of(pointer: Expr, values: dict[Variable, list[Expr]], seen: frozenset[Variable]) -> set[object]:
    """Two pointers have one in common if they plainly may lead into the same array or to the same struct."""
    match pointer := uncast(pointer):
        case tree.Binary(_, "+" | "-", left) | tree.Address(_, tree.Index(_, left)) | tree.Decay(_, left):
            return _objects_of(left, values, seen)
        case tree.Address(_, place):
            return {("address", place)}
        case tree.Name(_, variable) if variable not in seen:
            return {pointer}.union(
                *(_objects_of(value, values, seen | {variable}) for value in values.get(variable, ()))
            )
        case tree.Constant() | tree.String():
            return set()
    return {pointer}

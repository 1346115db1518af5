"""How a function begins and ends: its assertions on its arguments, and the result that means success."""

from collections.abc import Iterator

from verijury.c.frontend import build, tree
from verijury.c.frontend.tree import Body, Expr, Function, Statement, Storage
from verijury.c.frontend.types import BOOL
from verijury.c.frontend.walk import called, parts, statements, uncast
from verijury.c.harness.survey.flows import ASSERTING

#: The assertions of such a function are its claims, and not its demands.
_ENTRIES_OF_TESTS = ("main", "LLVMFuzzerTestOneInput")
_PURE = frozenset({"strlen", "strnlen", "strcmp", "strncmp", "memcmp", "__builtin_expect"})


def leading_assertions(function: Function) -> list[int]:
    """The offsets of those that come before any other effect, if other code follows them."""
    if function.name.startswith(_ENTRIES_OF_TESTS) or "harness" in function.name.lower():
        return []
    found = []
    for statement in _flattened(function.code):
        match statement:
            case tree.Declare(_, _, value) if value is None or _is_pure(value):
                continue
            case tree.Evaluate(_, expression) if _is_pure(expression):
                continue
            case tree.Evaluate(_, expression) if isinstance(call := uncast(expression), tree.Call):
                callee = called(call)
                if callee and callee.name in ASSERTING and call.arguments and _is_pure(call.arguments[0]):
                    if _is_on_the_arguments(call.arguments[0], function):
                        found.append(call.at)
                    continue
            case tree.Return(_, None):
                return []
        return found
    return []


def _flattened(body: Body) -> Iterator[Statement]:
    """A macro may wrap its statements in a block, or in `do ... while (0)`."""
    for statement in body:
        is_wrapper = (
            isinstance(statement, tree.Loop) and not statement.tests_first and build.value_of(statement.condition) == 0
        )
        if isinstance(statement, tree.Block | tree.Loop) and (is_wrapper or isinstance(statement, tree.Block)):
            yield from _flattened(statement.body)
        else:
            yield statement


def _is_pure(expression: Expr) -> bool:
    for part in parts(expression):
        if isinstance(part, tree.Assignment | tree.Update | tree.Compound):
            return False
        if isinstance(part, tree.Call) and not ((callee := called(part)) and callee.name in _PURE):
            return False
    return True


def _is_on_the_arguments(condition: Expr, function: Function) -> bool:
    variables = {part.variable for part in parts(condition) if isinstance(part, tree.Name)}
    of_the_call = {variable for variable in variables if variable.storage is Storage.AUTOMATIC}
    return bool(of_the_call) and of_the_call <= set(function.parameters)


def success_of(function: Function) -> int | None:
    """The constant of the last `return` before any label, as labels tend to begin the handling of errors.

    If all its work is done in branches, that `return` may as well be the one for failure.
    """
    if function.type.result == BOOL:
        return 1
    returned = [
        build.value_of(uncast(own.value))
        for own in statements(function.code)
        if isinstance(own, tree.Return) and own.value
    ]
    constants = {constant for constant in returned if constant is not None and constant >= 0}
    if len(constants) <= 1:
        return min(constants, default=0) if None not in returned else 0
    has_worked = False
    for statement in function.code:
        if isinstance(statement, tree.Mark):
            break
        has_worked |= isinstance(statement, tree.Evaluate)
        if isinstance(statement, tree.Return) and statement.value and has_worked:
            return build.value_of(uncast(statement.value))
    return None


def ends_a_branch(function: Function) -> set[str]:
    """The functions whose call is the last statement under an `if` or a `case`."""
    names: set[str] = set()
    for statement in statements(function.code):
        lasts = []
        if isinstance(statement, tree.If):
            lasts = [arm[-1] for body in (statement.then, statement.otherwise) if (arm := list(_flattened(body)))]
        elif isinstance(statement, tree.Switch):
            body = list(_flattened(statement.body))
            lasts = [last for last, following in zip(body, [*body[1:], None], strict=True) if _ends_a_case(following)]
        for last in lasts:
            if isinstance(last, tree.Evaluate):
                names.update(callee.name for part in parts(last.expression) if (callee := called(part)))
        if isinstance(statement, tree.Evaluate) and isinstance(
            uncast(statement.expression), tree.Conditional | tree.Binary
        ):
            names.update(callee.name for part in parts(statement.expression) if (callee := called(part)))
    return names


def _ends_a_case(following: Statement | None) -> bool:
    return following is None or isinstance(following, tree.Case | tree.Break)

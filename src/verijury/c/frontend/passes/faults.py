"""Faults of memory that no prover checks by itself: how a pass reports one, and the check of writes to constants.

Needs: a sequenced unit whose string literals are variables, and in which each write through a pointer is a `Store`.
Guarantees: a write to a constant or to a string literal is a fault.
"""

from collections.abc import Sequence

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.protocol import INVALID, SAME_OBJECT
from verijury.c.frontend.tree import NOWHERE, Constant, Declare, Function, If, Invoke, Statement, Store, Unit, Variable
from verijury.c.frontend.types import ANY_POINTER, BYTE, BYTE_POINTER, INT, VOID
from verijury.c.frontend.walk import rewrite_statements, variable_of


def fault(unit: Unit, at: int, what: str = "", *, is_native: bool = False) -> Invoke:
    """A native run is told `what` it is. Each prover takes a write through the null pointer for a fault of memory."""
    if is_native:
        return build.invoke(at, build.declared(unit, INVALID, VOID, BYTE_POINTER), build.text(what))
    function = build.declared(unit, f"{library.MODEL}fault")
    if function.body is None:
        null = build.name(Variable("null", BYTE_POINTER))
        body = (
            Declare(NOWHERE, null.variable, Constant(null.type, 0)),
            Store(NOWHERE, build.dereference(null), Constant(BYTE, 0)),
        )
        build.define(function, (), body)
    return build.invoke(at, function)


def check_writes_to_constants(unit: Unit) -> None:
    """Each write through a pointer is compared with the constants and string literals to which a pointer may lead."""
    assert unit.is_sequenced
    constants = [variable for variable in unit.statics if variable.is_const and variable.is_addressed]
    check = build.declared(unit, f"{library.MODEL}check_writable", VOID, ANY_POINTER)
    is_called = False

    def checked(statement: Statement) -> Sequence[Statement]:
        nonlocal is_called
        if not isinstance(statement, Store):
            return (statement,)
        variable = variable_of(statement.target)
        if variable and variable.is_const:
            return (fault(unit, statement.at),)
        if variable or not constants:
            return (statement,)
        is_called = True
        return (build.invoke(statement.at, check, build.address(statement.target)), statement)

    rewrite_statements(unit, checked)
    if is_called:
        _define_check(check, constants, unit)
    else:
        del unit.functions[check.name]


def _define_check(check: Function, constants: Sequence[Variable], unit: Unit) -> None:
    same_object = build.declared(unit, SAME_OBJECT, INT, ANY_POINTER, ANY_POINTER)
    pointer = Variable("pointer", ANY_POINTER)
    is_same = Variable("is_same", INT)
    body: list[Statement] = [Declare(NOWHERE, is_same)]
    for constant in constants:
        address = build.address(build.name(constant))
        body.append(build.invoke(NOWHERE, same_object, build.name(pointer), address, result=is_same))
        body.append(If(NOWHERE, build.name(is_same), (fault(unit, NOWHERE),)))
    build.define(check, [pointer], tuple(body))

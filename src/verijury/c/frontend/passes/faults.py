"""Faults of memory that no prover checks by itself."""

from collections.abc import Sequence

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.protocol import INVALID, SAME_OBJECT
from verijury.c.frontend.tree import NOWHERE, Constant, Declare, If, Invoke, Statement, Store, Unit, Variable
from verijury.c.frontend.types import ANY_POINTER, BYTE, BYTE_POINTER, INT, VOID
from verijury.c.frontend.walk import rewrite_statements, variable_of


def fault(unit: Unit, at: int, what: str = "", is_native: bool = False) -> Invoke:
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
    constants = [variable for variable in unit.statics if variable.is_const and variable.is_addressed]
    check = build.declared(unit, f"{library.MODEL}check_writable", VOID, ANY_POINTER)
    is_needed = False

    def checked(statement: Statement) -> Sequence[Statement]:
        nonlocal is_needed
        if not isinstance(statement, Store):
            return (statement,)
        variable = variable_of(statement.target)
        if variable and variable.is_const:
            return (fault(unit, statement.at),)
        if variable or not constants:
            return (statement,)
        is_needed = True
        return (build.invoke(statement.at, check, build.address(statement.target)), statement)

    rewrite_statements(unit, checked)
    if not is_needed:
        del unit.functions[check.name]
        return
    same_object = build.declared(unit, SAME_OBJECT, INT, ANY_POINTER, ANY_POINTER)
    pointer, is_same = Variable("pointer", ANY_POINTER), Variable("is_same", INT)
    body: list[Statement] = [Declare(NOWHERE, is_same)]
    for constant in constants:
        body.append(
            build.invoke(NOWHERE, same_object, build.name(pointer), build.address(build.name(constant)), result=is_same)
        )
        body.append(If(NOWHERE, build.name(is_same), (fault(unit, NOWHERE),)))
    build.define(check, [pointer], tuple(body))

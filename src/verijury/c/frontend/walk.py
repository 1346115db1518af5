"""Visiting and rewriting the tree."""

from collections.abc import Callable, Iterable, Iterator

from verijury.c.frontend.tree import (
    Address,
    Assignment,
    Binary,
    Block,
    Body,
    Braces,
    Call,
    Cast,
    Compound,
    Conditional,
    Constant,
    Decay,
    Declare,
    Dereference,
    Evaluate,
    Expr,
    Function,
    FunctionAddress,
    If,
    Index,
    Invoke,
    Literal,
    Loop,
    Member,
    Name,
    Return,
    Statement,
    Store,
    Switch,
    Unary,
    Unit,
    Update,
    Variable,
    While,
)
from verijury.c.frontend.types import Array

Rewrite = Callable[[Expr], Expr]


def operands(expression: Expr) -> tuple[Expr, ...]:
    """Those of a `Compound` include the expressions of its statements."""
    match expression:
        case Name() | Constant():
            return ()
        case Binary(_, _, first, second) | Index(_, first, second) | Assignment(_, first, second):
            return first, second
        case Cast(_, one) | Member(_, one) | Dereference(_, one) | Address(_, one) | Decay(_, one) | Unary(_, _, one):
            return (one,)
        case Call(_, callee, arguments):
            return callee, *arguments
        case Update(_, target, _, operand):
            return target, operand
        case Conditional(_, condition, then, otherwise):
            return condition, then, otherwise
        case Braces(_, _, values):
            return values
        case Literal(_, value):
            return (value,)
        case Compound(_, body, last):
            inner = (one for statement in statements(body) for one in expressions_of(statement))
            return (*inner, last) if last else tuple(inner)
    return ()


def parts(expression: Expr) -> Iterator[Expr]:
    """It, and all that it is made of."""
    pending = [expression]
    while pending:
        part = pending.pop()
        yield part
        pending += operands(part)


def with_operands(expression: Expr, rewrite: Rewrite) -> Expr:
    """The expression with each of its own operands rewritten."""
    match expression:
        case Name() | Constant():
            return expression
        case Binary(type, operator, left, right):
            return Binary(type, operator, rewrite(left), rewrite(right))
        case Cast(type, operand):
            return Cast(type, rewrite(operand))
        case Member(type, record, field):
            return Member(type, rewrite(record), field)
        case Dereference(type, pointer):
            return Dereference(type, rewrite(pointer))
        case Index(type, base, subscript):
            return Index(type, rewrite(base), rewrite(subscript))
        case Address(type, place):
            return Address(type, rewrite(place))
        case Decay(type, array):
            return Decay(type, rewrite(array))
        case Unary(type, operator, operand):
            return Unary(type, operator, rewrite(operand))
        case Conditional(type, condition, then, otherwise):
            return Conditional(type, rewrite(condition), rewrite(then), rewrite(otherwise))
        case Braces(type, keys, values):
            return Braces(type, keys, tuple([rewrite(value) for value in values]))
        case Assignment(type, target, value):
            return Assignment(type, rewrite(target), rewrite(value))
        case Update(type, target, operator, operand, gives_old_value):
            return Update(type, rewrite(target), operator, rewrite(operand), gives_old_value)
        case Call(type, callee, arguments, at):
            return Call(type, rewrite(callee), tuple([rewrite(argument) for argument in arguments]), at)
        case Literal(type, value, is_const):
            return Literal(type, rewrite(value), is_const)
        case Compound(type, body, last):
            return Compound(type, with_expressions(body, rewrite), last and rewrite(last))
    return expression


def bodies_of(statement: Statement) -> tuple[Body, ...]:
    match statement:
        case If():
            return statement.then, statement.otherwise
        case Block() | While() | Switch() | Loop():
            return (statement.body,)
    return ()


def statements(body: Body) -> Iterator[Statement]:
    """All of them in the order of the text, but for those within expressions."""
    pending = list(reversed(body))
    while pending:
        statement = pending.pop()
        yield statement
        for inner in reversed(bodies_of(statement)):
            pending += reversed(inner)


def expressions_of(statement: Statement) -> tuple[Expr, ...]:
    """Its own, and not those of the statements within it."""
    match statement:
        case Store(_, target, value):
            return target, value
        case If(_, one) | While(_, one) | Switch(_, one) | Evaluate(_, one):
            return (one,)
        case Invoke(_, _, callee, arguments):
            return callee, *arguments
        case Declare(_, _, optional) | Return(_, optional):
            return (optional,) if optional else ()
        case Loop(_, condition, _, step):
            return (condition, step) if step else (condition,)
    return ()


def mentions(body: Body) -> set[Variable]:
    expressions = (one for statement in statements(body) for one in expressions_of(statement))
    return {part.variable for one in expressions for part in parts(one) if isinstance(part, Name)}


def with_statements(body: Body, rewrite: Callable[[Statement], Iterable[Statement]]) -> Body:
    """Each statement is replaced by any number of others, inner ones first."""
    result: list[Statement] = []
    for statement in body:
        match statement:
            case If(at, condition, then, otherwise):
                statement = If(at, condition, with_statements(then, rewrite), with_statements(otherwise, rewrite))
            case Block() | While() | Switch() | Loop():
                statement = statement._replace(body=with_statements(statement.body, rewrite))
        result += rewrite(statement)
    return tuple(result)


def with_bodies(statement: Statement, rewrite: Callable[[Body], Body]) -> Statement:
    match statement:
        case If(at, condition, then, otherwise):
            return If(at, condition, rewrite(then), rewrite(otherwise))
        case Block() | While() | Switch() | Loop():
            return statement._replace(body=rewrite(statement.body))
    return statement


def with_own_expressions(statement: Statement, rewrite: Rewrite) -> Statement:
    match statement:
        case Store(at, target, value):
            return Store(at, rewrite(target), rewrite(value))
        case If() | While():
            return statement._replace(condition=rewrite(statement.condition))
        case Invoke(at, result, callee, arguments):
            return Invoke(at, result, rewrite(callee), tuple([rewrite(argument) for argument in arguments]))
        case Declare() | Return() | Switch() if statement.value:
            return statement._replace(value=rewrite(statement.value))
        case Evaluate(at, expression):
            return Evaluate(at, rewrite(expression))
        case Loop(condition=condition, step=step):
            return statement._replace(condition=rewrite(condition), step=step and rewrite(step))
    return statement


def with_expressions(body: Body, rewrite: Rewrite) -> Body:
    """`rewrite` is given each full expression, and goes into its operands itself."""
    return with_statements(body, lambda statement: (with_own_expressions(statement, rewrite),))


def rewrite_statements(unit: Unit, rewrite: Callable[[Statement], Iterable[Statement]]) -> None:
    for function in unit.definitions:
        function.body = with_statements(function.body or (), rewrite)


def rewrite_expressions(unit: Unit, rewrite: Rewrite) -> None:
    """Those of all functions, and the initial values of static variables."""
    for function in unit.definitions:
        function.body = with_expressions(function.body or (), rewrite)
    for variable in list(unit.statics):
        variable.value = variable.value and rewrite(variable.value)


def root_of(place: Expr) -> Expr:
    """The whole object of which the place is an element or member, without going through a pointer."""
    while True:
        match place:
            case Member(_, whole):
                place = whole
            case Index(_, whole) if isinstance(whole.type, Array):
                place = whole
            case _:
                return place


def variable_of(place: Expr) -> Variable | None:
    """None if the place is reached through a pointer."""
    root = root_of(place)
    return root.variable if isinstance(root, Name) else None


def called(statement: Statement | Expr) -> Function | None:
    """The function, if this is a call of one by its name."""
    if isinstance(statement, (Invoke, Call)) and isinstance(statement.callee, FunctionAddress):
        return statement.callee.function
    return None


def external_called(statement: Statement | Expr) -> str:
    """The name of the function without a body that this calls, or else the empty string."""
    function = called(statement)
    return function.name if function and function.body is None else ""


def uncast(expression: Expr) -> Expr:
    while isinstance(expression, Cast):
        expression = expression.operand
    return expression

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
#: The expressions that stand for an object in core C.
PLACES = (Name, Member, Index, Dereference)


def operands(expression: Expr) -> tuple[Expr, ...]:
    """The operands of a `Compound` include the expressions of its statements."""
    match expression:
        case Name() | Constant():
            # The leaves come first, as most nodes are leaves.
            return ()
        case Binary(_, _, first, second) | Index(_, first, second) | Assignment(_, first, second):
            return first, second
        case Cast(_, operand) | Member(_, operand) | Dereference(_, operand) | Unary(_, _, operand):
            return (operand,)
        case Address(_, place) | Decay(_, place):
            return (place,)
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
            inner = tuple(expressions_in(body))
            return (*inner, last) if last else inner
    return ()


def parts(expression: Expr) -> Iterator[Expr]:
    """The expression itself, and all that it is made of."""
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
            return Compound(type, with_expressions(body, rewrite), rewrite(last) if last else None)
    return expression


def bodies_of(statement: Statement) -> tuple[Body, ...]:
    match statement:
        case If():
            return statement.then, statement.otherwise
        case Block() | While() | Switch() | Loop():
            return (statement.body,)
    return ()


def statements(body: Body) -> Iterator[Statement]:
    """At any depth and in the order of the text, except for the statements within expressions."""
    pending = list(reversed(body))
    while pending:
        statement = pending.pop()
        yield statement
        for inner in reversed(bodies_of(statement)):
            pending += reversed(inner)


def expressions_of(statement: Statement) -> tuple[Expr, ...]:
    """The statement's own full expressions, without those of the statements within it."""
    match statement:
        case Store(_, target, value):
            return target, value
        case If(_, expression) | While(_, expression) | Switch(_, expression) | Evaluate(_, expression):
            return (expression,)
        case Invoke(_, _, callee, arguments):
            return callee, *arguments
        case Declare(_, _, value) | Return(_, value):
            return (value,) if value else ()
        case Loop(_, condition, _, step):
            return (condition, step) if step else (condition,)
    return ()


def parts_of(statement: Statement) -> Iterator[Expr]:
    """All that the statement's own expressions are made of."""
    for expression in expressions_of(statement):
        yield from parts(expression)


def expressions_in(body: Body) -> Iterator[Expr]:
    """The full expressions of all its statements, at any depth."""
    for statement in statements(body):
        yield from expressions_of(statement)


def parts_in(body: Body) -> Iterator[Expr]:
    for expression in expressions_in(body):
        yield from parts(expression)


def declared_in(body: Body) -> Iterator[Variable]:
    """The variables that it declares at any depth, except within expressions."""
    return (statement.variable for statement in statements(body) if isinstance(statement, Declare))


def mentions(body: Body) -> set[Variable]:
    """The variables that its expressions name."""
    return {part.variable for part in parts_in(body) if isinstance(part, Name)}


def all_statements(unit: Unit) -> Iterator[Statement]:
    for function in unit.definitions:
        yield from statements(function.code)


def all_parts(unit: Unit) -> Iterator[Expr]:
    """All that the functions and the initial values of static variables are made of."""
    for function in unit.definitions:
        yield from parts_in(function.code)
    for variable in unit.statics:
        if variable.value:
            yield from parts(variable.value)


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
            return statement._replace(condition=rewrite(condition), step=rewrite(step) if step else None)
    return statement


def with_expressions(body: Body, rewrite: Rewrite) -> Body:
    """`rewrite` is given each full expression, and goes into its operands itself."""
    return with_statements(body, lambda statement: (with_own_expressions(statement, rewrite),))


def rewrite_statements(unit: Unit, rewrite: Callable[[Statement], Iterable[Statement]]) -> None:
    for function in unit.definitions:
        function.body = with_statements(function.code, rewrite)


def rewrite_expressions(unit: Unit, rewrite: Rewrite) -> None:
    """Rewrite the full expressions of all functions, and the initial values of static variables."""
    for function in unit.definitions:
        function.body = with_expressions(function.code, rewrite)
    for variable in list(unit.statics):
        if variable.value:
            variable.value = rewrite(variable.value)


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


def is_call_of(statement: Statement, *names: str) -> bool:
    """Whether it calls one of these functions without a body, or the built-in function of the same name."""
    return isinstance(statement, Invoke) and external_called(statement).removeprefix("__builtin_") in names


def is_bit_field(place: Expr) -> bool:
    return isinstance(place, Member) and place.field.is_bit_field


def may_have_side_effects(expression: Expr) -> bool:
    return any(isinstance(part, (Assignment, Update, Call, Compound)) for part in parts(expression))


def uncast(expression: Expr) -> Expr:
    while isinstance(expression, Cast):
        expression = expression.operand
    return expression

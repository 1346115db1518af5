"""A pointer to a variable-length array points to its innermost elements, and that array gets one dimension.

An array that is only indexed keeps its dimensions, as a solver is far slower on products of indices.
"""

from collections.abc import Sequence
from typing import cast

from verijury.c.frontend import build
from verijury.c.frontend.tree import (
    UNKNOWN_LENGTH,
    Address,
    Binary,
    Constant,
    Decay,
    Declare,
    Dereference,
    Expr,
    Function,
    Gap,
    If,
    Index,
    Invoke,
    Name,
    Statement,
    Store,
    Undefined,
    Unit,
    Unsupported,
    Variable,
)
from verijury.c.frontend.types import Array, Integer, Machine, Pointer, Signature, Type, has_variable_size
from verijury.c.frontend.walk import root_of, statements, with_expressions, with_operands, with_statements


def flatten_variable_arrays(unit: Unit, checks_lengths: bool) -> None:
    """`checks_lengths` puts a gap where a length is 0 or less, which is undefined."""
    flattener = _Flattener(unit.machine, checks_lengths)
    for function in unit.definitions:
        if checks_lengths:
            _check_rows(function)
        try:
            body = with_expressions(function.body or (), flattener.expression)
            function.body = with_statements(body, flattener.statement)
        except Unsupported as why:
            function.body = (Gap(function.at, why.what),)
        for parameter in function.parameters:
            parameter.type = _flat(parameter.type)
    for function in unit.functions.values():
        function.type = cast(Signature, _flat(function.type))
    for variable in unit.statics:
        variable.type = _flat(variable.type)
        variable.value = variable.value and flattener.expression(variable.value)
    for field in (field for record in unit.records for field in record.fields or ()):
        field.type = _flat(field.type)


def _check_rows(function: Function) -> None:
    """The length of what a pointer leads to. The first of an array parameter is no part of its type, and may be 0."""
    body = function.body or ()
    lengths = set()
    for variable in (*function.parameters, *(one.variable for one in statements(body) if isinstance(one, Declare))):
        rows = variable.type.target if isinstance(variable.type, Pointer) else None
        while isinstance(rows, Array):
            lengths.add(rows.length)
            rows = rows.element

    def checked(statement: Statement) -> Sequence[Statement]:
        match statement:
            case Declare(at, variable, value) if value and variable in lengths:
                return statement, _positive(at, build.name(variable))
            case Store(at, Name(_, variable)) | Invoke(at, Variable() as variable) if variable in lengths:
                return statement, _positive(at, build.name(variable))
        return (statement,)

    function.body = with_statements(body, checked)


def _positive(at: int, length: Expr) -> Statement:
    return If(at, build.binary("<=", length, 0), (Undefined(at, "an array whose length is 0 or less"),))


def _innermost(type: Type) -> Type:
    while has_variable_size(type):
        assert isinstance(type, Array)
        type = type.element
    return _flat(type)


def _flat(type: Type) -> Type:
    if isinstance(type, Pointer):
        return Pointer(_innermost(type.target))
    if isinstance(type, Signature):
        parameters = type.parameters and tuple(map(_flat, type.parameters))
        return Signature(_flat(type.result), parameters, type.is_variadic)
    if isinstance(type, Array):
        return Array(_innermost(type), None) if has_variable_size(type) else Array(_flat(type.element), type.length)
    return type


class _Flattener:
    def __init__(self, machine: Machine, checks_lengths: bool) -> None:
        self._count_type, self._checks_lengths = machine.difference_type, checks_lengths

    def _lengths(self, type: Type) -> list[Expr]:
        """Their product is the number of innermost elements."""
        lengths: list[Expr] = []
        while has_variable_size(type):
            assert isinstance(type, Array)
            if type.length is None or type.length is UNKNOWN_LENGTH:
                raise Unsupported("a variable-length array whose length is not kept")
            lengths.append(
                Constant(self._count_type, type.length) if isinstance(type.length, int) else build.name(type.length)
            )
            type = type.element
        return lengths

    def _times(self, count: Expr | None, type: Type) -> Expr:
        for length in self._lengths(type):
            length = build.converted(length, self._count_type)
            count = build.binary("*", build.converted(count, self._count_type), length) if count else length
        assert count
        return count

    def expression(self, written: Expr) -> Expr:
        if isinstance(
            root := root_of(written.place if isinstance(written, Address) else written), Name
        ) and _keeps_its_shape(root.variable):
            return with_operands(written, self.expression)
        flat, type = with_operands(written, self.expression), _flat(written.type)
        match written, flat:
            case Index(element), Index(_, base, subscript) if has_variable_size(element):
                start = build.decay(base) if isinstance(base.type, Array) else base
                return Dereference(type, build.binary("+", start, self._times(subscript, element)))
            case Index(_, row), Index(_, Dereference(_, pointer), subscript) if has_variable_size(row.type):
                return Index(type, pointer, subscript)
            case Binary(_, "+" | "-", left), Binary(_, operator, pointer, other) if _is_to_rows(left):
                assert isinstance(left.type, Pointer)
                if isinstance(other.type, Integer):
                    return Binary(type, operator, pointer, self._times(other, left.type.target))
                return build.binary("/", flat, self._times(None, left.type.target))
            case Address(_, place), Address(_, array) if has_variable_size(place.type):
                return build.decay(array)
            case Decay(), Decay(_, array):
                return build.decay(array)
        return flat if flat.type == type else flat._replace(type=type)

    def statement(self, statement: Statement) -> Sequence[Statement]:
        if not isinstance(statement, Declare):
            return (statement,)
        at, variable = statement.at, statement.variable
        written = variable.type
        if not _keeps_its_shape(variable):
            variable.type = _flat(written)
        if not has_variable_size(written):
            return (statement,)
        lengths = self._lengths(written)
        checks = [_positive(at, length) for length in lengths if self._checks_lengths and isinstance(length, Name)]
        assert isinstance(written, Array)
        if _keeps_its_shape(variable):
            return (*checks, statement)
        if not has_variable_size(written.element):
            variable.type = Array(_innermost(written), written.length)
            return (*checks, statement)
        total = Variable("", self._count_type)
        variable.type = Array(_innermost(written), total)
        return (*checks, Declare(at, total, self._times(None, written)), statement)


def _keeps_its_shape(variable: Variable) -> bool:
    element = variable.type
    while isinstance(element, Array) and element.length is not UNKNOWN_LENGTH:
        element = element.element
    return has_variable_size(variable.type) and not variable.is_addressed and _flat(element) == element


def _is_to_rows(pointer: Expr) -> bool:
    return isinstance(pointer.type, Pointer) and has_variable_size(pointer.type.target)

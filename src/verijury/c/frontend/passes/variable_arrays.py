"""A pointer to a variable-length array points to its innermost elements, and that array gets one dimension.

An array that is only indexed keeps its dimensions, as a solver is far slower on products of indices.

Needs: a sequenced unit.
Guarantees: no variable is a pointer to an array of variable length.
"""

from collections.abc import Sequence
from functools import partial, reduce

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
from verijury.c.frontend.types import (
    Array,
    Integer,
    Machine,
    Pointer,
    Signature,
    Type,
    has_variable_size,
    is_pointer_to_variable_array,
    target_of,
)
from verijury.c.frontend.walk import declared_in, root_of, with_expressions, with_operands, with_statements


def flatten_variable_arrays(unit: Unit, *, checks_lengths: bool) -> None:
    """`checks_lengths` puts a gap where a length is 0 or less, which is undefined."""
    assert unit.is_sequenced
    flattener = _Flattener(unit.machine, checks_lengths=checks_lengths)
    for function in unit.definitions:
        if checks_lengths:
            _check_rows(function)
        try:
            # The expressions go first, as they need the types with which the variables were declared.
            body = with_expressions(function.code, flattener.expression)
            function.body = with_statements(body, flattener.statement)
        except Unsupported as refusal:
            function.body = (Gap(function.at, refusal.what),)
        for parameter in function.parameters:
            parameter.type = _flat(parameter.type)
    for function in unit.functions.values():
        function.type = _flat_signature(function.type)
    for variable in unit.statics:
        variable.type = _flat(variable.type)
        if variable.value:
            variable.value = flattener.expression(variable.value)
    for record in unit.records:
        for field in record.members:
            field.type = _flat(field.type)


def _check_rows(function: Function) -> None:
    """Check the lengths of the arrays that a pointer leads to.

    The first length of an array parameter is no part of its type, and may be 0.
    """
    lengths = set()
    for variable in (*function.parameters, *declared_in(function.code)):
        row = variable.type.target if isinstance(variable.type, Pointer) else None
        while isinstance(row, Array):
            lengths.add(row.length)
            row = row.element

    def checked(statement: Statement) -> Sequence[Statement]:
        match statement:
            case Declare(at, variable, value) if value and variable in lengths:
                return statement, _check_of_length(at, build.name(variable))
            case Store(at, Name(_, variable)) | Invoke(at, Variable() as variable) if variable in lengths:
                return statement, _check_of_length(at, build.name(variable))
        return (statement,)

    function.body = with_statements(function.code, checked)


def _check_of_length(at: int, length: Expr) -> Statement:
    return If(at, build.binary("<=", length, 0), (Undefined(at, "an array whose length is 0 or less"),))


def _innermost(type: Type) -> Type:
    """The flat type of the largest elements that have a constant size."""
    while isinstance(type, Array) and has_variable_size(type):
        type = type.element
    return _flat(type)


def _flat(type: Type) -> Type:
    """A variable-length array becomes one of its innermost elements, whose length its declaration has to give."""
    match type:
        case Pointer(target):
            return Pointer(_innermost(target))
        case Signature():
            return _flat_signature(type)
        case Array() if has_variable_size(type):
            return Array(_innermost(type), None)
        case Array(element, length):
            return Array(_flat(element), length)
    return type


def _flat_signature(signature: Signature) -> Signature:
    parameters = None if signature.parameters is None else tuple(map(_flat, signature.parameters))
    return Signature(_flat(signature.result), parameters, signature.is_variadic)


class _Flattener:
    def __init__(self, machine: Machine, *, checks_lengths: bool) -> None:
        self._count_type = machine.difference_type
        self._checks_lengths = checks_lengths

    def _lengths(self, type: Type) -> list[Expr]:
        """Their product is the number of innermost elements."""
        lengths: list[Expr] = []
        while isinstance(type, Array) and has_variable_size(type):
            if isinstance(type.length, int):
                lengths.append(Constant(self._count_type, type.length))
            elif isinstance(type.length, Variable) and type.length is not UNKNOWN_LENGTH:
                lengths.append(build.name(type.length))
            else:
                raise Unsupported("a variable-length array whose length is not kept")
            type = type.element
        return lengths

    def _product(self, factors: Sequence[Expr]) -> Expr:
        return reduce(partial(build.binary, "*"), [build.converted(factor, self._count_type) for factor in factors])

    def _elements_in(self, row: Type) -> Expr:
        return self._product(self._lengths(row))

    def _elements_in_rows(self, count: Expr, row: Type) -> Expr:
        return self._product([count, *self._lengths(row)])

    def expression(self, written: Expr) -> Expr:
        """Below, `written` has the types of the program, and `flat` is the same node with flat operands."""
        flat = with_operands(written, self.expression)
        root = root_of(written.place if isinstance(written, Address) else written)
        if isinstance(root, Name) and _keeps_its_shape(root.variable):
            return flat
        type = _flat(written.type)
        match written, flat:
            case Index(row), Index(_, base, subscript) if has_variable_size(row):
                # A row is the array that starts so many elements on.
                start = build.decay(base) if isinstance(base.type, Array) else base
                return Dereference(type, build.binary("+", start, self._elements_in_rows(subscript, row)))
            case Index(_, array), Index(_, Dereference(_, start), subscript) if has_variable_size(array.type):
                # An element of such a row.
                return Index(type, start, subscript)
            case Binary(_, "+" | "-", left), Binary(_, operator, pointer, right) if is_pointer_to_variable_array(
                left.type
            ):
                row = target_of(left.type)
                if isinstance(right.type, Integer):
                    return Binary(type, operator, pointer, self._elements_in_rows(right, row))
                # The distance between two pointers is counted in rows.
                return build.binary("/", flat, self._elements_in(row))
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
        if not (isinstance(written, Array) and has_variable_size(written)):
            variable.type = _flat(written)
            return (statement,)
        lengths = self._lengths(written)
        before = []
        if self._checks_lengths:
            before += [_check_of_length(at, length) for length in lengths if isinstance(length, Name)]
        if _keeps_its_shape(variable):
            return (*before, statement)
        length = written.length
        if has_variable_size(written.element):
            length = build.temporary(self._count_type)
            before.append(Declare(at, length, self._product(lengths)))
        variable.type = Array(_innermost(written), length)
        return (*before, statement)


def _keeps_its_shape(variable: Variable) -> bool:
    """Whether it is a variable-length array that is only indexed, and whose elements need no change."""
    element = variable.type
    while isinstance(element, Array) and element.length is not UNKNOWN_LENGTH:
        element = element.element
    return has_variable_size(variable.type) and not variable.is_addressed and _flat(element) == element

"""The types and expressions of core C as terms. This part is trusted.

A conversion is left out where C would make it by itself, so that terms look as the user wrote them.
"""

import typing

from verijury.c.frontend import tree, types
from verijury.c.frontend.marked import Marked, variables_of
from verijury.c.invariants.terms.constructors import binary, cast, element, member, number, pointee
from verijury.c.invariants.terms.expression import (
    AddressOf,
    BinaryOperator,
    Braces,
    Cast,
    Conditional,
    Expr,
    FunctionAddress,
    Number,
    Read,
    Real,
    String,
    Unary,
    UnaryOperator,
)
from verijury.c.invariants.terms.types import (
    ADDED,
    ANONYMOUS,
    LONG_LONG,
    UNKNOWN,
    VOID,
    Kind,
    Record,
    Type,
    Variable,
    common,
    pointer,
)
from verijury.c.invariants.terms.values import folded


class Translation:
    def __init__(self, marked: Marked) -> None:
        self._declared_members = marked.members
        self._records: dict[types.Record, Type] = {}
        self._member_names: dict[types.Field, str] = {}
        self.variables: dict[tree.Variable, Variable] = {}
        for index, original in enumerate(variables_of(marked.unit)):
            is_static = original.storage is not tree.Storage.AUTOMATIC
            self.variables[original] = Variable(original.name, UNKNOWN, original.at, index, is_static=is_static)
        # A type may name a variable as its length, so the types come second.
        for original, variable in self.variables.items():
            variable.type = self.type(original.type)

    def type(self, type: types.Type) -> Type:
        """A function and an `__int128` have the type `UNKNOWN`."""
        match type:
            case types.Integer(bits, is_signed) if bits <= LONG_LONG.bits:
                return Type(Kind.INTEGER, bits, is_signed)
            case types.Float(bits):
                return Type(Kind.REAL, bits)
            case types.Void():
                return VOID
            case types.Pointer(target):
                return pointer(self.type(target))
            case types.Array(inner, tree.Variable() as length):
                return Type(Kind.ARRAY, of=self.type(inner), length=self.variables.get(length))
            case types.Array(inner, length):
                return Type(Kind.ARRAY, of=self.type(inner), length=length if isinstance(length, int) else None)
            case types.Record():
                return self._record(type)
        return UNKNOWN

    def _record(self, original: types.Record) -> Type:
        if original not in self._records:
            record = Record(original.size, is_union=original.is_union)
            # It is registered before its members, as one of them may point to it.
            self._records[original] = Type(Kind.RECORD, record=record)
            for index, field in enumerate(original.fields or ()):
                name = self._member_name(field, index)
                self._member_names[field] = name
                record.members[name] = self.type(field.type)
        return self._records[original]

    def _member_name(self, field: types.Field, index: int) -> str:
        if field not in self._declared_members:
            return f"{ADDED}{index}"
        return field.name or f"{ANONYMOUS}{index}"

    def term(self, expression: tree.Expr) -> Expr:
        return folded(self._term(expression))

    def assigned(self, value: tree.Expr) -> Expr:
        """The term for a value that its context converts to the value's type, as an assignment does."""
        return _unconverted(self.term(value))

    def promoted(self, value: tree.Expr) -> Expr:
        """The term for a value that its context promotes. An outer cast is left out if it is that promotion."""
        term = self.term(value)
        unconverted = _unconverted(term)
        return unconverted if unconverted.type.promoted == term.type else term

    def _term(self, expression: tree.Expr) -> Expr:
        type = self.type(expression.type)
        match expression:
            case tree.Constant(_, value):
                return _constant(value, type)
            case tree.Name(_, variable):
                return Read(self.variables[variable])
            case tree.Dereference(_, address):
                return pointee(self.term(address))
            case tree.Index(_, base, subscript):
                return element(self.term(base), self.promoted(subscript))
            case tree.Member(_, record, field):
                # Translating the record's type is what gives its members their names.
                base_term = self.term(record)
                return member(base_term, self._member_names[field])
            case tree.Address(_, place):
                target = self.term(place)
                address_term = AddressOf(target, pointer(target.type))
                return address_term if address_term.type == type else cast(type, address_term)
            case tree.Decay(_, array):
                return self.term(array)
            case tree.Cast(_, operand):
                return cast(type, self.term(operand))
            case tree.Unary(_, operator, operand):
                return Unary(typing.cast(UnaryOperator, operator), self.promoted(operand), type)
            case tree.Binary():
                return self._binary(expression, type)
            case tree.Conditional(_, condition, then, otherwise):
                test = self.promoted(condition)
                then_term, otherwise_term = _without_usual_conversions(self.term(then), self.term(otherwise))
                return Conditional(test, then_term, otherwise_term, type)
            case tree.Braces(_, keys, values):
                names = tuple(key if isinstance(key, int) else self._member_names[key] for key in keys)
                return Braces(names, tuple(map(self.assigned, values)), type)
            case tree.String():
                return String(type)
            case tree.FunctionAddress(_, function):
                return FunctionAddress(function.name, type)
        raise AssertionError(f"{expression.__class__.__name__} is no expression of core C")

    def _binary(self, expression: tree.Binary, type: Type) -> Expr:
        operator = typing.cast(BinaryOperator, expression.operator)
        if operator in ("&&", "||", "<<", ">>"):
            return binary(operator, self.promoted(expression.left), self.promoted(expression.right))
        if isinstance(expression.left.type, types.Pointer):
            term = binary(operator, self.term(expression.left), self.promoted(expression.right))
            # Only core C knows the type of a difference of pointers, which depends on the machine.
            return term.__class__(operator, term.left, term.right, type)
        return binary(operator, *_without_usual_conversions(self.term(expression.left), self.term(expression.right)))


def _constant(value: int | float, type: Type) -> Expr:
    if type.is_real:
        return Real(value, type)
    if type.is_integer:
        return Number(int(value), type)
    return cast(type, number(int(value)))


def _unconverted(term: Expr) -> Expr:
    """A plainer term that gives this one when it is converted to this one's type."""
    match term:
        case Cast(operand) if term.type.is_number and operand.type.is_number:
            return operand
        # No plain literal has the lowest `long long` as its value.
        case Number(value) if value > LONG_LONG.lowest:
            return number(value)
    return term


def _without_usual_conversions(left: Expr, right: Expr) -> tuple[Expr, Expr]:
    """Two operands, without the casts that C's usual arithmetic conversions would make anyway."""
    if left.type != right.type or not left.type.is_number:
        return left, right
    plain_left = _unconverted(left)
    plain_right = _unconverted(right)
    for new_left, new_right in [(plain_left, plain_right), (left, plain_right), (plain_left, right)]:
        if common(new_left.type, new_right.type) == left.type:
            return new_left, new_right
    return left, right

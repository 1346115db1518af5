"""The types and expressions of core C as terms. This part is trusted.

A conversion is left out where C would make it by itself, so that terms look as the user wrote them.
"""

from verijury.c.frontend import tree, types
from verijury.c.frontend.marked import Marked, variables_of
from verijury.c.invariants.terms.expression import (
    Expr,
    Variable,
    binary,
    cast,
    element,
    member,
    number,
    pointee,
    read,
    real,
)
from verijury.c.invariants.terms.types import (
    ADDED,
    ANONYMOUS,
    UNKNOWN,
    VOID,
    Kind,
    Record,
    Type,
    common,
    integer,
    pointer,
)
from verijury.c.invariants.terms.values import folded


class Translation:
    def __init__(self, marked: Marked) -> None:
        self._members = marked.members
        self._records: dict[types.Record, Type] = {}
        self._names: dict[types.Field, str] = {}
        self.variables = {
            one: Variable(one.name, UNKNOWN, one.at, number=place, is_static=one.storage is not tree.Storage.AUTOMATIC)
            for place, one in enumerate(variables_of(marked.unit))
        }
        # The length of an array is declared before the array, so it has its type by then.
        for original, variable in self.variables.items():
            variable.type = self.type(original.type)

    def type(self, type: types.Type) -> Type:
        match type:
            case types.Integer(bits, is_signed) if bits <= 64:
                return integer(bits, is_signed)
            case types.Float(bits):
                return Type(Kind.REAL, bits)
            case types.Void():
                return VOID
            case types.Pointer(target):
                return pointer(self.type(target))
            case types.Array(inner, int(length)):
                return Type(Kind.ARRAY, of=self.type(inner), length=number(length))
            case types.Array(inner, length):
                holder = self.variables.get(length) if isinstance(length, tree.Variable) else None
                return Type(Kind.ARRAY, of=self.type(inner), length=read(holder) if holder else None)
            case types.Record():
                return self._record(type)
        return UNKNOWN

    def _record(self, original: types.Record) -> Type:
        if original not in self._records:
            record = Record(original.is_union, original.size)
            self._records[original] = Type(Kind.RECORD, record=record)
            for place, field in enumerate(original.fields or ()):
                name = (field.name or f"{ANONYMOUS}{place}") if field in self._members else f"{ADDED}{place}"
                self._names[field] = name
                record.members[name] = self.type(field.type)
        return self._records[original]

    def term(self, expression: tree.Expr) -> Expr:
        return folded(self._term(expression))

    def assigned(self, value: tree.Expr) -> Expr:
        """For a value that is then converted to its own type in core C, as by an assignment."""
        return _unconverted(self.term(value))

    def promoted(self, value: tree.Expr) -> Expr:
        """For a value that is then promoted."""
        term = self.term(value)
        plain = _unconverted(term)
        return plain if plain.type.promoted == term.type.promoted and term.type == term.type.promoted else term

    def _term(self, expression: tree.Expr) -> Expr:
        type = self.type(expression.type)
        match expression:
            case tree.Constant(_, value):
                return _constant(value, type)
            case tree.Name(_, variable):
                return read(self.variables[variable])
            case tree.Dereference(_, held):
                return pointee(self.term(held))
            case tree.Index(_, base, subscript):
                return element(self.term(base), self.promoted(subscript))
            case tree.Member(_, record, field):
                whole = self.term(record)
                return member(whole, self._names[field])
            case tree.Address(_, place):
                target = self.term(place)
                address = Expr("&v", pointer(target.type), (target,))
                return address if address.type == type else cast(type, address)
            case tree.Decay(_, array):
                return self.term(array)
            case tree.Cast(_, operand):
                return cast(type, self.term(operand))
            case tree.Unary(_, operator, operand):
                return Expr("negate" if operator == "-" else operator, type, (self.promoted(operand),))
            case tree.Binary(_, "&&" | "||" | "<<" | ">>" as operator, left, right):
                return binary(operator, self.promoted(left), self.promoted(right))
            case tree.Binary(_, operator, left, right) if isinstance(left.type, types.Pointer):
                return Expr(operator, type, (self.term(left), self.promoted(right)))
            case tree.Binary(_, operator, left, right):
                return binary(operator, *_balanced(self.term(left), self.term(right)))
            case tree.Conditional(_, condition, then, otherwise):
                return Expr("?:", type, (self.promoted(condition), *_balanced(self.term(then), self.term(otherwise))))
            case tree.Braces(_, keys, values):
                names = tuple(key if isinstance(key, int) else self._names[key] for key in keys)
                return Expr("list", type, tuple(map(self.assigned, values)), names)
            case tree.String():
                return Expr("string", type)
            case tree.FunctionAddress(_, function):
                return Expr("function", type, value=function.name)
        raise AssertionError(f"{expression.__class__.__name__} is no expression of core C")


def _constant(value: int | float, type: Type) -> Expr:
    if type.kind is Kind.REAL:
        return real(value, type)
    return number(int(value), type) if type.is_integer else cast(type, number(int(value)))


def _unconverted(term: Expr) -> Expr:
    """What gives the term when it is converted to the term's type."""
    if term.op == "cast" and term.type.is_number and term.args[0].type.is_number:
        return term.args[0]
    return number(term.value) if term.op == "number" and term.type.is_integer and term.value > -(1 << 63) else term


def _balanced(left: Expr, right: Expr) -> tuple[Expr, Expr]:
    """Two operands, without those casts that the usual arithmetic conversions make anyway."""
    if left.type != right.type or not left.type.is_number:
        return left, right
    plain_left, plain_right = _unconverted(left), _unconverted(right)
    choices = [(plain_left, plain_right), (left, plain_right), (plain_left, right)]
    return next((pair for pair in choices if common(pair[0].type, pair[1].type) == left.type), (left, right))

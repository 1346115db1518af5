"""Running an expression symbolically."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from verijury.c import properties
from verijury.c.invariants.definedness import division_conditions, operator_conditions
from verijury.c.invariants.guess.memory import INDEX, LENGTH, Address, Block, Key, Memory, Value, leaves_of, size_of
from verijury.c.invariants.guess.operators import Operators, unwrapped_result
from verijury.c.invariants.guess.smt import (
    ALWAYS,
    NEVER,
    Formula,
    Term,
    as_bool,
    as_int,
    conjunction,
    disjunction,
    if_then_else,
    in_range,
    negated,
)
from verijury.c.invariants.terms.constructors import all_of
from verijury.c.invariants.terms.expression import (
    AddressOf,
    Arithmetic,
    Assign,
    Binary,
    Braces,
    Call,
    Cast,
    Comparison,
    Conditional,
    Declare,
    Dereference,
    Expr,
    Index,
    Logical,
    Member,
    Number,
    Place,
    Read,
    Readable,
    String,
    Unary,
)
from verijury.c.invariants.terms.types import INT, Kind, Type, Variable
from verijury.c.invariants.terms.values import may_overflow

#: An initial value of more elements than this is taken to be arbitrary, as each element lengthens the formula.
_INITIALISER_LIMIT = 64


class Evaluator(Memory, ABC):
    def __init__(self, pointer_bits: int, property_name: str) -> None:
        super().__init__()
        self.operators = Operators()
        #: The property whose violations are told to `fail`, if there is one.
        self.watched: str | None = property_name
        self._pointer_bits = pointer_bits
        #: The conditions under which the present operand of `&&`, `||` or `?:` is evaluated at all.
        self._premises: list[Formula] = []

    @abstractmethod
    def call(self, call: Call) -> Value: ...

    @abstractmethod
    def fail(self, condition: Formula) -> None:
        """A run that is here fails if the condition holds."""

    @contextmanager
    def unwatched(self) -> Iterator[None]:
        """For terms that are not the program's own, and so cannot violate the property."""
        watched = self.watched
        self.watched = None
        yield
        self.watched = watched

    def integer(self, expression: Expr) -> Term:
        return self._as_integer(self.value(expression), expression.type)

    def value(self, expression: Expr) -> Value:
        match expression:
            case Number(value):
                return value
            case Place():
                return self._read(expression)
            case Logical():
                return self._logical(expression)
            case Unary() | Binary():
                return self._operate(expression)
            case Conditional():
                return self._conditional(expression)
            case Cast(operand):
                return self.converted(operand, expression.type)
            case AddressOf(place):
                return self.address(place)
            case Call():
                return self.call(expression)
            case Readable(pointer, index):
                base = self.value(pointer)
                return self._is_in_bounds(base.moved(self.integer(index)) if isinstance(base, Address) else None)
            case Assign(target, source):
                self._assign(target, source)
            case Declare():
                self.declare(expression)
            case Braces():
                for operand in expression.operands:
                    self.value(operand)
        # Real numbers, strings and functions are not modelled.
        return None

    def converted(self, expression: Expr, type: Type) -> Value:
        value = self.value(expression)
        if isinstance(value, Block) and type.element.kind is not Kind.VOID:
            return self._allocate(value, type.element)
        if type.is_integer:
            return self.operators.converted(self._as_integer(value, type), expression, type)
        return None if type.is_real else value

    def address(self, place: Expr) -> Address | None:
        """None if it is not known. The members of a union overlap, which the model cannot state."""
        index: Term = 0
        match place:
            case Read(variable):
                return Address(variable)
            case Member(base, name):
                record = self.address(base)
                return record.into(name) if record and not base.type.is_union else None
            case Index(base):
                start = self.value(base)
                index = self.integer(place.index)
            case Dereference(base):
                start = self.value(base)
            case _:
                start = self.value(place)
        return start.moved(index) if isinstance(start, Address) else None

    def declare(self, declaration: Declare) -> None:
        variable = declaration.variable
        initial = declaration.value
        address = Address(variable)
        self._set_lengths(address, variable.type)
        if initial is None or isinstance(initial, Braces | String) or variable.type.record:
            self.fill(address, variable.type, with_zeros=variable.is_static or isinstance(initial, Braces))
        if initial:
            self._initialise(address, variable.type, initial)

    def put(self, address: Address | None, type: Type, value: Value) -> None:
        """Like `store`, but for any type. The value of a record is the address from which it is copied."""
        if not type.record or address is None:
            self.store(address, value)
        elif isinstance(value, Address):
            self._copy_record(value, address, type)
        else:
            self.is_inexact = True
            self.fill(address, type)

    def _copy_record(self, source: Address, target: Address, type: Type) -> None:
        for path, leaf_type in leaves_of(type):
            if INDEX not in path:
                self.store(target.into(*path), self.load(source.into(*path), leaf_type))
            elif not source.indices and not target.indices:
                self.state.values[target.into(*path).key] = self.state.values.get(source.into(*path).key)

    def _read(self, place: Place) -> Value:
        address = self.address(place)
        if place.type.record:
            return address
        if place.type.is_array:
            return address.at(0) if address else None
        self._check_access(address)
        return self.load(address, place.type)

    def _allocate(self, block: Block, element_type: Type) -> Address:
        """A block becomes an array when its address is first converted to a pointer to some type."""
        array = Address(Variable("block", Type(Kind.ARRAY, of=element_type)))
        self.fill(array, array.owner.type, with_zeros=block.is_zeroed)
        length = f"(div {as_int(block.size)} {size_of(element_type, self._pointer_bits)})"
        self.state.values[array.into(LENGTH).key] = self.named(length)
        return array.at(0)

    def _set_lengths(self, address: Address, type: Type) -> None:
        """Of all arrays within the object."""
        if type.is_array:
            length = self.named(self.integer(Read(type.length))) if isinstance(type.length, Variable) else type.length
            self.state.values[address.into(LENGTH).key] = length
            self._set_lengths(address.at(0), type.element)
        elif type.record:
            for name, member_type in type.record.members.items():
                self._set_lengths(address.into(name), member_type)

    def _initialise(self, address: Address, type: Type, initial: Expr) -> None:
        if isinstance(initial, Braces) and len(initial.operands) <= _INITIALISER_LIMIT and not type.is_union:
            for key, value in zip(initial.keys, initial.operands, strict=True):
                if type.record:
                    assert isinstance(key, str)
                    self._initialise(address.into(key), type.record.members[key], value)
                else:
                    self._initialise(address.at(key), type.element, value)
        elif isinstance(initial, Braces) or type.is_array:
            self.is_inexact = True
            self.fill(address, type)
        else:
            self.put(address, type, self.converted(initial, type))

    def _assign(self, target: Expr, source: Expr) -> None:
        address = self.address(target)
        self._check_access(address)
        value = self.converted(source, target.type)
        self.put(address, target.type, self.named(value) if isinstance(value, str) else value)

    def _operate(self, expression: Unary | Binary) -> Value:
        operands = expression.operands
        values = [self.value(operand) for operand in operands]
        if not all(operand.type.is_integer for operand in operands):
            return self._operate_on_others(expression, values)
        terms = [self._as_integer(value, operand.type) for value, operand in zip(values, operands, strict=True)]
        if isinstance(expression, Arithmetic | Unary):
            self._check_operator(expression, terms)
        return self.operators.applied(expression, terms)

    def _operate_on_others(self, expression: Unary | Binary, values: list[Value]) -> Value:
        """Some operand is no integer. Only a test for null and the moving of a pointer are modelled."""
        operator = expression.operator
        has_a_target = any(isinstance(value, Address | Block) for value in values)
        is_a_test_for_null = operator == "!" or (operator in ("==", "!=") and 0 in values)
        if has_a_target and is_a_test_for_null:
            return int(operator == "!=")
        if isinstance(expression, Arithmetic) and operator in ("+", "-"):
            start, distance = values
            if isinstance(start, Address) and isinstance(distance, Term):
                return start.moved(distance if operator == "+" else f"(- {as_int(distance)})")
        self.is_inexact = True
        return self.unknown_condition() if isinstance(expression, Comparison) else None

    def _as_integer(self, value: Value, type: Type) -> Term:
        """A pointer with a target counts as 1, which is enough to test it."""
        if value is None:
            self.is_inexact = True
            value = self.arbitrary(type if type.is_integer else INT)
        return value if isinstance(value, Term) else 1

    def _logical(self, expression: Logical) -> Formula:
        left = as_bool(self.integer(expression.left))
        is_a_conjunction = expression.operator == "&&"
        evaluates_right = left if is_a_conjunction else negated(left)
        if evaluates_right == NEVER:
            return left
        with self._under(self.named_formula(evaluates_right)):
            right = self.integer(expression.right)
        return conjunction((left, right)) if is_a_conjunction else disjunction((left, right))

    def _conditional(self, expression: Conditional) -> Value:
        condition = as_bool(self.integer(expression.condition))
        if condition in (ALWAYS, NEVER):
            return self.converted(expression.then if condition == ALWAYS else expression.otherwise, expression.type)
        condition = self.named_formula(condition)
        with self._under(condition):
            then = self.converted(expression.then, expression.type)
        with self._under(negated(condition)):
            otherwise = self.converted(expression.otherwise, expression.type)
        if isinstance(then, Term) and isinstance(otherwise, Term):
            return if_then_else(condition, then, otherwise)
        return self.either(condition, then, otherwise)

    @contextmanager
    def _under(self, premise: Formula) -> Iterator[None]:
        self._premises.append(premise)
        yield
        self._premises.pop()

    def _require(self, condition: Term) -> None:
        self.fail(conjunction((*self._premises, negated(condition))))

    def _is_in_bounds(self, address: Address | None) -> Formula:
        if address is None:
            return self.unknown_condition()
        arrays = [address.path[:depth] for depth, step in enumerate(address.path) if step == INDEX]
        conditions = []
        for array, index in zip(arrays, address.indices, strict=True):
            length = self.state.values.get(Key(address.owner, (*array, LENGTH)))
            if isinstance(length, Term):
                conditions.append(Formula(f"(< (- 1) {as_int(index)} {as_int(length)})"))
        return conjunction(conditions)

    def _check_access(self, address: Address | None) -> None:
        if self.watched == properties.MEMORY and (address is None or address.indices):
            self._require(self._is_in_bounds(address))

    def _check_operator(self, expression: Arithmetic | Unary, operands: list[Term]) -> None:
        match self.watched, expression:
            case properties.OVERFLOW, Arithmetic("+" | "-" | "*") | Unary("-") if may_overflow(expression):
                exact = unwrapped_result(expression, operands)
                self._require(in_range(exact, expression.type) if exact else self.unknown_condition())
                return
            case properties.OVERFLOW, Arithmetic("/" | "%") as division:
                conditions = [division_conditions(division).does_not_overflow]
            case properties.DIVISION, Arithmetic("/" | "%") as division:
                conditions = [division_conditions(division).has_a_divisor]
            case properties.SHIFTS, Arithmetic("<<" | ">>"):
                conditions = operator_conditions(expression)
            case _:
                return
        known = dict(zip(expression.operands, operands, strict=True))
        self._require(self.operators.term_of(all_of(*conditions), known))

"""The nodes of terms. Conversions that C makes by itself are not written out.

A node never changes, and two nodes are equal if they have the same structure. A node is given its type; the functions
of `constructors.py` work that type out.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Literal

from verijury.c.frontend.tree import NOWHERE
from verijury.c.invariants.terms.types import INT, UNBOUNDED, VOID, Type, Variable, common, pointer
from verijury.core.verdict import GaveUp

UnaryOperator = Literal["-", "~", "!"]
BinaryOperator = Literal[
    "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<", "<=", ">", ">=", "==", "!=", "&&", "||"
]
#: For each comparison, the one that holds of two integers just when it does not.
NEGATED: dict[BinaryOperator, BinaryOperator] = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
#: For each comparison, the one that says the same with the operands swapped.
MIRRORED: dict[BinaryOperator, BinaryOperator] = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
SHIFTS: tuple[BinaryOperator, ...] = ("<<", ">>")


class Unreadable(GaveUp):
    """`what` stands at `offset`, and is not understood."""

    def __init__(self, what: str, offset: int = NOWHERE) -> None:
        super().__init__(what)
        self.what = what
        self.offset = offset


class Expr:
    #: Whether this node, apart from its operands, may be part of an invariant.
    is_pure_node = True

    def __init__(self, type: Type, operands: "tuple[Expr, ...]" = (), label: Hashable = None) -> None:
        """`label` is all else that tells two nodes of one class apart, such as an operator or a name."""
        self.type = type
        self.operands = operands
        self._label = label
        # The guesser looks terms up in its inner loops, so the hash is computed only once.
        self._hash = hash((self.__class__, type.bits, operands, label))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Expr)
            and self._hash == other._hash
            and self.__class__ is other.__class__
            and self._label == other._label
            and self.operands == other.operands
            and self.type == other.type
        )

    def walk(self) -> "Iterator[Expr]":
        """The term and all its subterms, each before its operands."""
        pending = [self]
        while pending:
            part = pending.pop()
            yield part
            pending += reversed(part.operands)

    @property
    def variables(self) -> list[Variable]:
        """Those that it reads, in order and without repeats."""
        return list(dict.fromkeys(part.variable for part in self.walk() if isinstance(part, Read)))

    @property
    def is_pure(self) -> bool:
        """Whether it only reads objects and computes with them."""
        return all(part.is_pure_node for part in self.walk())

    @property
    def is_boolean(self) -> bool:
        """Whether its operator gives only 0 or 1."""
        return False

    def with_operands(self, *operands: "Expr") -> "Expr":
        """Each class that has operands overrides this."""
        assert not operands
        return self

    def mapped(self, change: "Callable[[Expr], Expr]") -> "Expr":
        """With each operand changed."""
        return self.with_operands(*map(change, self.operands)) if self.operands else self

    def replaced(self, replacements: "Mapping[Expr, Expr]") -> "Expr":
        """With each subterm that is a key replaced by its value."""
        if self in replacements:
            return replacements[self]
        return self.mapped(lambda operand: operand.replaced(replacements))


class Constant(Expr):
    """A `Number` or a `Real`."""


class Number(Constant):
    """An integer."""

    __match_args__ = ("value",)

    def __init__(self, value: int, type: Type) -> None:
        super().__init__(type, (), value)
        self.value = value


class Real(Constant):
    def __init__(self, value: float, type: Type) -> None:
        # Compared as text, the two zeros differ and a NaN equals itself.
        super().__init__(type, (), repr(value))
        self.value = value


class Place(Expr):
    """A term that names an object, which C calls an lvalue."""


class Read(Place):
    __match_args__ = ("variable",)

    def __init__(self, variable: Variable) -> None:
        super().__init__(variable.type, (), variable)
        self.variable = variable


class Access(Place):
    """A place that is reached from a `base`, which is a record, an array or a pointer."""

    base: Expr


class Member(Access):
    __match_args__ = ("base", "name")

    def __init__(self, base: Expr, name: str, type: Type) -> None:
        super().__init__(type, (base,), name)
        self.base = base
        self.name = name

    def with_operands(self, *operands: Expr) -> Expr:
        (base,) = operands
        return Member(base, self.name, self.type)


class Index(Access):
    __match_args__ = ("base", "index")

    def __init__(self, base: Expr, index: Expr, type: Type) -> None:
        super().__init__(type, (base, index))
        self.base = base
        self.index = index

    def with_operands(self, *operands: Expr) -> Expr:
        base, index = operands
        return Index(base, index, self.type)


class Dereference(Access):
    __match_args__ = ("base",)

    def __init__(self, base: Expr, type: Type) -> None:
        super().__init__(type, (base,))
        self.base = base

    def with_operands(self, *operands: Expr) -> Expr:
        (base,) = operands
        return Dereference(base, self.type)


class Cast(Expr):
    __match_args__ = ("operand",)

    def __init__(self, operand: Expr, type: Type) -> None:
        super().__init__(type, (operand,))
        self.operand = operand

    def with_operands(self, *operands: Expr) -> Expr:
        (operand,) = operands
        return Cast(operand, self.type)


class Unary(Expr):
    __match_args__ = ("operator", "operand")

    def __init__(self, operator: UnaryOperator, operand: Expr, type: Type) -> None:
        super().__init__(type, (operand,), operator)
        self.operator: UnaryOperator = operator
        self.operand = operand

    @property
    def is_boolean(self) -> bool:
        return self.operator == "!"

    def with_operands(self, *operands: Expr) -> Expr:
        (operand,) = operands
        return Unary(self.operator, operand, self.type)


class Binary(Expr):
    """An `Arithmetic`, a `Comparison` or a `Logical`, as its operator decides."""

    __match_args__ = ("operator", "left", "right")

    def __init__(self, operator: BinaryOperator, left: Expr, right: Expr, type: Type = INT) -> None:
        super().__init__(type, (left, right), operator)
        self.operator: BinaryOperator = operator
        self.left = left
        self.right = right

    @property
    def is_boolean(self) -> bool:
        return True

    def with_operands(self, *operands: Expr) -> Expr:
        left, right = operands
        return self.__class__(self.operator, left, right)


class Comparison(Binary):
    """One of `<`, `<=`, `>`, `>=`, `==` and `!=`."""


class Logical(Binary):
    """`&&` or `||`, which evaluates its right operand only if the left does not decide."""


class Arithmetic(Binary):
    """Any other binary operator, the bitwise ones and the shifts included."""

    @property
    def is_boolean(self) -> bool:
        return False

    def with_operands(self, *operands: Expr) -> Expr:
        """The type follows the new operands, as it would in C."""
        left, right = operands
        return Arithmetic(self.operator, left, right, self.result_type(self.operator, left.type, right.type))

    @staticmethod
    def result_type(operator: BinaryOperator, left: Type, right: Type) -> Type:
        if operator in SHIFTS:
            return left.promoted
        if left.is_address != right.is_address:
            address = left if left.is_address else right
            return pointer(address.element)
        return common(left, right)


class Conditional(Expr):
    __match_args__ = ("condition", "then", "otherwise")

    def __init__(self, condition: Expr, then: Expr, otherwise: Expr, type: Type) -> None:
        super().__init__(type, (condition, then, otherwise))
        self.condition = condition
        self.then = then
        self.otherwise = otherwise

    def with_operands(self, *operands: Expr) -> Expr:
        condition, then, otherwise = operands
        return Conditional(condition, then, otherwise, self.type)


# The nodes that only a program has.


class AddressOf(Expr):
    __match_args__ = ("place",)
    is_pure_node = False

    def __init__(self, place: Expr, type: Type) -> None:
        super().__init__(type, (place,))
        self.place = place

    def with_operands(self, *operands: Expr) -> Expr:
        (place,) = operands
        return AddressOf(place, self.type)


class FunctionAddress(Expr):
    is_pure_node = False

    def __init__(self, name: str, type: Type) -> None:
        super().__init__(type, (), name)


class String(Expr):
    """A string literal. Its characters are not kept."""

    is_pure_node = False


class Braces(Expr):
    """The initial value of an aggregate. `keys` has the index or the member that each operand initialises."""

    is_pure_node = False

    def __init__(self, keys: tuple[int | str, ...], values: tuple[Expr, ...], type: Type) -> None:
        super().__init__(type, values, keys)
        self.keys = keys

    def with_operands(self, *operands: Expr) -> Expr:
        return Braces(self.keys, operands, self.type)


class Call(Expr):
    """It is always a whole step, or the whole value that a step stores.

    A call through a pointer has an empty `name`, and the pointer as its first operand.
    """

    __match_args__ = ("name",)
    is_pure_node = False

    def __init__(self, name: str, arguments: tuple[Expr, ...], type: Type) -> None:
        super().__init__(type, arguments, name)
        self.name = name

    def with_operands(self, *operands: Expr) -> Expr:
        return Call(self.name, operands, self.type)


class Assign(Expr):
    """It is always a whole step."""

    __match_args__ = ("target", "value")
    is_pure_node = False

    def __init__(self, target: Expr, value: Expr) -> None:
        super().__init__(VOID, (target, value))
        self.target = target
        self.value = value

    def with_operands(self, *operands: Expr) -> Expr:
        target, value = operands
        return Assign(target, value)


class Declare(Expr):
    """It is always a whole step. `value` is the variable's initial value, if it has one."""

    __match_args__ = ("variable", "value")
    is_pure_node = False

    def __init__(self, variable: Variable, value: Expr | None) -> None:
        super().__init__(VOID, (value,) if value else (), variable)
        self.variable = variable
        self.value = value

    def with_operands(self, *operands: Expr) -> Expr:
        (value,) = operands
        return Declare(self.variable, value)


# The nodes that C does not have.


class Readable(Expr):
    """The condition that `pointer[index]` may be read. Only Verijury adds it, to guard a read in an invariant."""

    __match_args__ = ("pointer", "index")
    is_pure_node = False

    def __init__(self, pointer: Expr, index: Expr) -> None:
        super().__init__(INT, (pointer, index))
        self.pointer = pointer
        self.index = index

    def with_operands(self, *operands: Expr) -> Expr:
        pointer, index = operands
        return Readable(pointer, index)


class Sum(Expr):
    """`constant` plus each operand times its coefficient, in unbounded integers. It does not leave the guesser."""

    is_pure_node = False

    def __init__(self, operands: tuple[Expr, ...], coefficients: tuple[int, ...], constant: int) -> None:
        super().__init__(UNBOUNDED, operands, (constant, coefficients))
        self.coefficients = coefficients
        self.constant = constant

    @property
    def summands(self) -> Iterator[tuple[Expr, int]]:
        """Each operand with its coefficient."""
        return zip(self.operands, self.coefficients, strict=True)

    def with_operands(self, *operands: Expr) -> Expr:
        return Sum(operands, self.coefficients, self.constant)

"""The typed tree. Every conversion is a node, and every name is the object that it stands for.

The importer makes all of these nodes, and the passes leave only those of core C. `at` is an offset in the preprocessed
text, and `what` names a construct for the user.
"""

from __future__ import annotations

from enum import Enum

from verijury.c.frontend.node import Node
from verijury.c.frontend.types import UINT64, Array, Field, LengthVariable, Machine, Pointer, Record, Signature, Type
from verijury.core.verdict import GaveUp

#: The offset of code that the program does not have, such as a model of a library function.
NOWHERE = -1


class Unsupported(GaveUp):
    """A construct that has no meaning in core C. `what` completes "a proof does not cover ..."."""

    def __init__(self, what: str, at: int = NOWHERE) -> None:
        super().__init__(what)
        self.what = what
        self.at = at


class Storage(Enum):
    AUTOMATIC = "automatic"
    STATIC = "static"
    #: Declared, and defined nowhere in the program.
    EXTERNAL = "external"


class Variable(LengthVariable):
    """A temporary has no name."""

    __slots__ = (
        "alignment", "at", "cleanup", "is_addressed", "is_const", "is_thread_local", "name", "storage", "type", "value",
    )  # fmt: skip

    def __init__(self, name: str, type: Type, storage: Storage = Storage.AUTOMATIC, at: int = NOWHERE) -> None:
        self.name = name
        self.type = type
        self.storage = storage
        self.at = at
        #: The initial value of a static variable, unless that is zero.
        self.value: Expr | None = None
        #: Whether a pointer may lead to it.
        self.is_addressed = False
        #: Whether it is static and in read-only memory.
        self.is_const = False
        self.is_thread_local = False
        #: In bytes, as far as an attribute is known to raise it above that of the type.
        self.alignment = 1
        #: The function that is called with its address when it goes out of scope.
        self.cleanup: Function | None = None


#: The length of a variable-length array that no declaration in a body has fixed, as in a prototype.
UNKNOWN_LENGTH = Variable("", UINT64)


class Function:
    __slots__ = ("at", "body", "is_addressed", "name", "parameters", "type")

    def __init__(self, name: str, type: Signature, at: int = NOWHERE) -> None:
        self.name = name
        self.type = type
        self.at = at
        self.parameters: list[Variable] = []
        #: None if the program does not define it.
        self.body: Body | None = None
        #: Whether it is used other than by a call of its name.
        self.is_addressed = False

    @property
    def code(self) -> Body:
        """Its statements. A function without a body has none."""
        return () if self.body is None else self.body


class Label:
    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name


# The expressions of core C. None has a side effect.


class Constant(Node):
    """A number, or an address as a number. If it came from `sizeof`, `size_of` is a type of that size."""

    type: Type
    value: int | float
    size_of: Type | None = None


class Name(Node):
    type: Type
    variable: Variable


class FunctionAddress(Node):
    type: Pointer
    function: Function


class Dereference(Node):
    type: Type
    pointer: Expr


class Index(Node):
    """`base` is an array or a pointer."""

    type: Type
    base: Expr
    subscript: Expr


class Member(Node):
    type: Type
    record: Expr
    field: Field


class Address(Node):
    type: Pointer
    place: Expr


class Decay(Node):
    """The address of an array's first element."""

    type: Pointer
    array: Expr


class Cast(Node):
    type: Type
    operand: Expr


class Unary(Node):
    """`-`, `~` or `!`."""

    type: Type
    operator: str
    operand: Expr


class Binary(Node):
    """Both operands have the same type, except for a shift, for `&&` and `||`, and for a pointer with an integer."""

    type: Type
    operator: str
    left: Expr
    right: Expr


class Conditional(Node):
    type: Type
    condition: Expr
    then: Expr
    otherwise: Expr


class Braces(Node):
    """The initial value of an aggregate. `keys` are some of its indices or members, in order. The rest is zero."""

    type: Type
    keys: tuple[int | Field, ...]
    values: tuple[Expr, ...]


class String(Node):
    """A string literal, with its terminator. In core C it occurs only as an argument of a function without a body."""

    type: Array
    units: tuple[int, ...]


# The other expressions of C. The pass `sequence` removes them.


class Assignment(Node):
    type: Type
    target: Expr
    value: Expr


class Update(Node):
    """`+=`, `++` and the like. `operand` has the type in which the result is computed, unless it is a count."""

    type: Type
    target: Expr
    operator: str
    operand: Expr
    gives_old_value: bool = False


class Call(Node):
    type: Type
    callee: Expr
    arguments: tuple[Expr, ...]
    at: int


class Compound(Node):
    """Statements, and then a value. It stands for the comma operator and for GNU C's `({ ... })`."""

    type: Type
    body: Body
    value: Expr | None


class Literal(Node):
    """A compound literal."""

    type: Type
    value: Expr
    is_const: bool = False


Expr = (
    Constant | Name | FunctionAddress | Dereference | Index | Member | Address | Decay | Cast | Unary | Binary
    | Conditional | Braces | String | Assignment | Update | Call | Compound | Literal
)  # fmt: skip


# The statements of core C.


class Block(Node):
    at: int
    body: Body


class Declare(Node):
    at: int
    variable: Variable
    value: Expr | None = None


class Store(Node):
    at: int
    target: Expr
    value: Expr


class Invoke(Node):
    """A call. Its result goes to a local variable, or nowhere."""

    at: int
    result: Variable | None
    callee: Expr
    arguments: tuple[Expr, ...]


class If(Node):
    at: int
    condition: Expr
    then: Body
    otherwise: Body = ()


class While(Node):
    at: int
    condition: Expr
    body: Body


class Switch(Node):
    at: int
    value: Expr
    body: Body


class Case(Node):
    """Without a `value` it is the default. Only GNU C's ranges have a `last` value."""

    at: int
    value: Constant | None
    last: Constant | None = None


class Mark(Node):
    """The place of a label."""

    at: int
    label: Label


class Goto(Node):
    at: int
    label: Label


class Break(Node):
    at: int


class Return(Node):
    at: int
    value: Expr | None


class Gap(Node):
    """From here on, core C may not do what the program does. A proof counts only if no run gets here."""

    at: int
    what: str


class Undefined(Gap):
    """A gap because C leaves the behaviour undefined. To get here violates the property defined-behaviour."""


# The other statements of C. The pass `sequence` removes them.


class Evaluate(Node):
    at: int
    expression: Expr


class Loop(Node):
    """`for`, `while` or `do`. A `continue` in its body is a `Goto` to `continued`."""

    at: int
    condition: Expr
    body: Body
    step: Expr | None
    continued: Label | None
    tests_first: bool


Statement = (
    Block | Declare | Store | Invoke | If | While | Switch | Case | Mark | Goto | Break | Return | Gap | Evaluate | Loop
)
Body = tuple[Statement, ...]


class Unit:
    """A whole program: what `main` and the loader can reach."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.functions: dict[str, Function] = {}
        self.statics: list[Variable] = []
        self.records: list[Record] = []
        #: The functions that run before `main` and after it, in order.
        self.constructors: list[Function] = []
        self.destructors: list[Function] = []
        #: The constructs that may change any run, so that no proof counts.
        self.gaps: list[Gap] = []
        #: Whether the pass `sequence` has run, so that no expression has a side effect and each loop is a `While`.
        self.is_sequenced = False

    @property
    def definitions(self) -> list[Function]:
        return [function for function in self.functions.values() if function.body is not None]

"""The syntax tree of PVL. The nodes that only the parser makes are in `unresolved.py`.

Nodes never change: a pass gives each routine new ones, which keep their places in the source.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from verijury.contracts.cursor import NOWHERE, Span
from verijury.contracts.pvl.node import Expression, Node, Statement
from verijury.contracts.pvl.types import VOID, Type, class_type

# Declarations


class VariableKind(Enum):
    LOCAL = auto()
    #: Also what is `given`.
    PARAMETER = auto()
    YIELDED = auto()
    RESULT = auto()
    THIS = auto()
    #: By a quantifier or by `\let`.
    BOUND = auto()
    #: The number of a thread of a `par`.
    THREAD = auto()
    FIELD = auto()


@dataclass(eq=False)
class Variable:
    """It is equal only to itself, so a pass can make one up without finding a name that is free."""

    name: str
    type: Type
    kind: VariableKind
    span: Span = NOWHERE
    #: The class of a field.
    owner: str = ""


def this_of(owner: str) -> Variable:
    return Variable("this", class_type(owner), VariableKind.THIS)


class RoutineKind(StrEnum):
    METHOD = "method"
    CONSTRUCTOR = "constructor"
    FUNCTION = "function"
    PREDICATE = "predicate"


@dataclass(eq=False)
class Routine:
    name: str
    #: Its class. It is empty outside any class.
    owner: str
    kind: RoutineKind
    span: Span = NOWHERE
    this: Variable | None = None
    result: Variable = field(default_factory=lambda: Variable("result", VOID, VariableKind.RESULT))
    parameters: tuple[Variable, ...] = ()
    given: tuple[Variable, ...] = ()
    yields: tuple[Variable, ...] = ()
    clauses: "list[Clause]" = field(default_factory=list)
    #: Once the program is checked, only a method or a constructor has a body.
    body: "Block | None" = None
    #: The value of a function or a predicate.
    definition: Expression | None = None
    is_inline: bool = False

    @property
    def is_generated(self) -> bool:
        return self.span == NOWHERE

    @property
    def is_pure(self) -> bool:
        return self.kind in (RoutineKind.FUNCTION, RoutineKind.PREDICATE)

    @property
    def is_constructor(self) -> bool:
        return self.kind is RoutineKind.CONSTRUCTOR

    @property
    def is_abstract(self) -> bool:
        return self.body is None and self.definition is None

    @property
    def receiver(self) -> Variable | None:
        """The object that it is called on. A constructor has none, as it makes its `this`."""
        return None if self.is_constructor else self.this

    @property
    def inputs(self) -> list[Variable]:
        receivers = [self.receiver] if self.receiver else []
        return [*receivers, *self.parameters, *self.given]

    @property
    def outputs(self) -> list[Variable]:
        returned = self.this if self.is_constructor and self.this else self.result
        return [*self.yields] if returned.type == VOID else [returned, *self.yields]

    def nodes(self) -> Iterator[Node]:
        for part in (*self.clauses, self.body, self.definition):
            if part:
                yield from part.walk()


class Program(NamedTuple):
    classes: list[str]
    fields: list[Variable]
    routines: list[Routine]

    def nodes(self) -> Iterator[Node]:
        for routine in self.routines:
            yield from routine.nodes()

    def fields_of(self, owner: str) -> list[Variable]:
        return [variable for variable in self.fields if variable.owner == owner]

    def routines_of(self, owner: str) -> list[Routine]:
        return [routine for routine in self.routines if routine.owner == owner]


# Expressions: values and operators


class Word(StrEnum):
    TRUE = "true"
    FALSE = "false"
    NULL = "null"
    #: The empty option.
    NO_VALUE = "None"
    NO_PERMISSION = "none"
    WRITE = "write"
    #: Some amount of permission above none.
    READ = "read"


@dataclass(frozen=True)
class Constant(Expression):
    word: Word


@dataclass(frozen=True)
class Number(Expression):
    value: int


@dataclass(frozen=True)
class Use(Expression):
    variable: Variable


@dataclass(frozen=True)
class Choice(Expression):
    """Any truth value: the condition of `if (*)`."""


@dataclass(frozen=True)
class Not(Expression):
    operand: Expression


@dataclass(frozen=True)
class Negative(Expression):
    operand: Expression


@dataclass(frozen=True)
class Whole(Expression):
    """An integer as a fraction."""

    operand: Expression


class Operator(StrEnum):
    IFF = "<==>"
    IMPLIES = "==>"
    OR = "||"
    AND = "&&"
    #: The separating conjunction.
    STAR = "**"
    EQUAL = "=="
    UNEQUAL = "!="
    LESS = "<"
    AT_MOST = "<="
    GREATER = ">"
    AT_LEAST = ">="
    IN = "in"
    PLUS = "+"
    MINUS = "-"
    TIMES = "*"
    DIVIDE = "/"
    MODULO = "%"
    #: Exact division. Once it is checked, its left side is a fraction.
    FRACTION = "\\"
    # The checker turns these two into `+`.
    PREPEND = "::"
    APPEND = "++"


CONJUNCTIONS = (Operator.AND, Operator.STAR)
ORDERINGS = (Operator.LESS, Operator.AT_MOST, Operator.GREATER, Operator.AT_LEAST)


@dataclass(frozen=True)
class Binary(Expression):
    operator: Operator
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Conditional(Expression):
    condition: Expression
    then: Expression
    otherwise: Expression


@dataclass(frozen=True)
class Let(Expression):
    variable: Variable
    value: Expression
    body: Expression


# Expressions: collections and options


@dataclass(frozen=True)
class Collection(Expression):
    """A literal. The parser gives it as much of its type as is written."""

    items: tuple[Expression, ...]


@dataclass(frozen=True)
class Size(Expression):
    collection: Expression


@dataclass(frozen=True)
class Index(Expression):
    """`s[i]`. On an array, the checker makes it a `Cell` or a `Row`."""

    sequence: Expression
    index: Expression


@dataclass(frozen=True)
class Slice(Expression):
    sequence: Expression
    low: Expression | None
    high: Expression | None


@dataclass(frozen=True)
class Update(Expression):
    """`s[i -> v]`."""

    sequence: Expression
    index: Expression
    value: Expression


@dataclass(frozen=True)
class Some(Expression):
    value: Expression


@dataclass(frozen=True)
class Get(Expression):
    option: Expression


# Expressions: objects and arrays


@dataclass(frozen=True)
class Field(Expression):
    receiver: Expression
    field: Variable


@dataclass(frozen=True)
class Cell(Expression):
    """An element of an array that is no array itself. It is on the heap."""

    array: Expression
    index: Expression


@dataclass(frozen=True)
class Row(Expression):
    """An element of an array of arrays. It never changes, so it needs no permission."""

    array: Expression
    index: Expression


@dataclass(frozen=True)
class Length(Expression):
    array: Expression


@dataclass(frozen=True)
class Shape(Expression):
    """`\\array(a, n)` or `\\matrix(a, m, n)`: the array is not null and has these lengths, and its rows differ."""

    array: Expression
    lengths: tuple[Expression, ...]


@dataclass(frozen=True)
class NewArray(Expression):
    #: The type of the cells.
    item: Type
    lengths: tuple[Expression, ...]


# Expressions: calls. The arguments are for the routine's `inputs`.


@dataclass(frozen=True)
class Apply(Expression):
    function: Routine
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Instance(Expression):
    predicate: Routine
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Yielded(Node):
    """The caller's variable `target` gets what the callee yields as `source`."""

    target: Use
    source: Variable


@dataclass(frozen=True)
class Invoke(Expression):
    """A call of a method or a constructor."""

    method: Routine
    arguments: tuple[Expression, ...]
    yielded: tuple[Yielded, ...] = ()


# Expressions: specifications


class Quantification(StrEnum):
    FORALL = "forall"
    #: Over a resource.
    FORALL_STAR = "forall*"
    EXISTS = "exists"


@dataclass(frozen=True)
class Quantifier(Expression):
    kind: Quantification
    variables: tuple[Variable, ...]
    guard: Expression
    body: Expression


@dataclass(frozen=True)
class Trigger(Expression):
    """`{: term :}`, which has the value of the term. The terms of one `group` make one trigger."""

    term: Expression
    group: str


@dataclass(frozen=True)
class Old(Expression):
    operand: Expression
    label: str | None


@dataclass(frozen=True)
class Access(Expression):
    """`Perm(location, amount)`. The location is a `Field`, an `Instance` or a `Cell`, which may be in a `Trigger`."""

    location: Expression
    amount: Expression


@dataclass(frozen=True)
class HeldAmount(Expression):
    """`perm(location)`."""

    location: Expression


@dataclass(frozen=True)
class Scaled(Expression):
    """`[factor]resource`."""

    factor: Expression
    resource: Expression


@dataclass(frozen=True)
class Unfolding(Expression):
    resource: Expression
    body: Expression


@dataclass(frozen=True)
class Asserting(Expression):
    """The value of the body, with a check of the assertion. PVL has no syntax for it."""

    assertion: Expression
    body: Expression


# Clauses of contracts


class Keyword(StrEnum):
    REQUIRES = "requires"
    ENSURES = "ensures"
    #: Both `requires` and `ensures`.
    CONTEXT = "context"
    #: Also an invariant of each loop within.
    CONTEXT_EVERYWHERE = "context_everywhere"
    LOOP_INVARIANT = "loop_invariant"
    DECREASES = "decreases"


@dataclass(frozen=True)
class Condition(Node):
    """Any clause but `decreases`."""

    keyword: Keyword
    assertion: Expression
    #: What a message calls a generated clause.
    role: str = ""


@dataclass(frozen=True)
class Decreases(Node):
    """The parts of the measure are in lexicographic order."""

    keyword = Keyword.DECREASES
    measure: tuple[Expression, ...]


Clause = Condition | Decreases

# Statements


@dataclass(frozen=True)
class Block(Statement):
    statements: tuple[Statement, ...] = ()


@dataclass(frozen=True)
class Declare(Statement):
    variable: Variable
    value: Expression | None = None


@dataclass(frozen=True)
class Assign(Statement):
    target: Expression
    value: Expression
    #: Whether it was written as `x += v` or `x++`. Then the target also stands in the value.
    is_update: bool = False


@dataclass(frozen=True)
class Evaluate(Statement):
    call: Expression


@dataclass(frozen=True)
class Return(Statement):
    value: Expression | None = None


@dataclass(frozen=True)
class If(Statement):
    condition: Expression
    then: Block
    otherwise: Block


@dataclass(frozen=True)
class While(Statement):
    condition: Expression
    body: Block
    clauses: tuple[Clause, ...]


@dataclass(frozen=True)
class Label(Statement):
    name: str


@dataclass(frozen=True)
class Goto(Statement):
    label: str


class Verb(StrEnum):
    ASSERT = "assert"
    ASSUME = "assume"
    INHALE = "inhale"
    EXHALE = "exhale"
    REFUTE = "refute"
    FOLD = "fold"
    UNFOLD = "unfold"


@dataclass(frozen=True)
class Directive(Statement):
    """A statement for the verifier alone."""

    verb: Verb
    assertion: Expression
    #: What a message calls the assertion of a generated statement.
    role: str = ""


# Statements: threads. `threads.py` replaces them all.


@dataclass(frozen=True)
class Range(Node):
    """There is a thread for each value of the variable from `low` up to, but without, `high`."""

    variable: Variable
    low: Expression
    high: Expression


@dataclass(frozen=True)
class Par(Node):
    name: str
    ranges: tuple[Range, ...]
    clauses: tuple[Clause, ...]
    body: Block


@dataclass(frozen=True)
class Parallel(Statement):
    """The threads of all its blocks run at the same time."""

    blocks: tuple[Par, ...]


@dataclass(frozen=True)
class Invariant(Statement):
    """Within the body, only an atomic step or a barrier that opens the invariant has its resource."""

    name: str
    resource: Expression
    body: Block


@dataclass(frozen=True)
class Atomic(Statement):
    invariants: tuple[str, ...]
    body: Block


@dataclass(frozen=True)
class Barrier(Statement):
    #: The name of the `par` whose threads meet here.
    par: str
    invariants: tuple[str, ...]
    clauses: tuple[Clause, ...]
    body: Block


# Statements that only the passes make


@dataclass(frozen=True)
class Isolated(Statement):
    """The body starts without any permission, and nothing follows from it but that it verifies."""

    body: Block
    #: For a comment in the Viper.
    purpose: str


@dataclass(frozen=True)
class CallStatement(Statement):
    """The operands of the call have no effects, and there is a target for each output."""

    call: Invoke | NewArray
    targets: tuple[Use, ...]

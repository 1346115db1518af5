"""The syntax tree of PVL. Each pass gives a new one, whose nodes keep their places in the source."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from verijury.contracts.cursor import Mistake, Span

DEPTH_LIMIT = 160
ARRAY = "[]"
COLLECTIONS = ("seq", "set", "bag")
QUANTIFIERS = ("forall", "forall*", "exists")
_TOTAL = ("variable", "number", "true", "false", "null", "None", "none", "write", "whole", "negative", "+", "-", "*")


class Type(NamedTuple):
    """`name` is a keyword, a class or `ARRAY`. `null` and `None` are the types of those words."""

    name: str
    item: "Type | None" = None

    def __str__(self) -> str:
        return f"{self.item}[]" if self.name == ARRAY else f"{self.name}<{self.item}>" if self.item else self.name

    @property
    def inner(self) -> "Type":
        return self.item or VOID

    @property
    def is_fraction(self) -> bool:
        return self.name in ("frac", "zfrac", "rational")

    @property
    def is_class(self) -> bool:
        return not (self.item or self.is_fraction or self in (INT, BOOL, RESOURCE, VOID, NULL, NONE))


INT, BOOL, RESOURCE, VOID = Type("int"), Type("boolean"), Type("resource"), Type("void")
RATIONAL, NULL, NONE = Type("rational"), Type("null"), Type("None")


@dataclass(eq=False)
class Variable:
    """`kind` is `local`, `parameter`, `yields`, `result`, `this`, `bound`, `thread` or `field`."""

    name: str
    type: Type
    kind: str
    span: Span = (0, 0)
    owner: str = ""


@dataclass(frozen=True)
class Node:
    """An expression, a clause or a statement. `ref` is what it names, declares or holds besides nodes.

    `role` says what a generated statement or clause stands for.
    """

    op: str
    args: "tuple[Node, ...]" = ()
    span: Span = field(default=(0, 0), compare=False)
    ref: Any = None
    type: Type = VOID
    role: str = field(default="", compare=False)
    depth: int = field(init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "depth", 1 + max((arg.depth for arg in self.args), default=0))
        if self.depth > DEPTH_LIMIT:
            raise Mistake(f"operators and blocks nest deeper than the limit of {DEPTH_LIMIT}", self.span)

    def having(self, *args: "Node") -> "Node":
        return replace(self, args=args)

    def mapped(self, change: "Callable[[Node], Node]") -> "Node":
        return self.having(*map(change, self.args)) if self.args else self

    def new(self, op: str, *args: "Node", type: Type = VOID, ref: Any = None, role: str = "") -> "Node":
        """A node at this one's place."""
        return Node(op, args, self.span, ref, type, role)

    def below(self) -> "Iterator[Node]":
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.args)

    def has(self, *ops: str) -> bool:
        return any(node.op in ops for node in self.below())

    @property
    def variables(self) -> set[Variable]:
        return {node.ref for node in self.below() if node.op == "variable"}


@dataclass(eq=False)
class Routine:
    """`kind` is `method`, `constructor`, `function` or `predicate`. `owner` is its class, or empty."""

    name: str
    owner: str
    kind: str
    span: Span
    this: Variable | None
    result: Variable
    parameters: list[Variable]
    given: list[Variable]
    yields: list[Variable]
    clauses: list[Node]
    body: Node | None
    is_inline: bool = False

    @property
    def inputs(self) -> list[Variable]:
        return (
            [*[self.this] * (self.kind != "constructor"), *self.parameters, *self.given]
            if self.this
            else [*self.parameters, *self.given]
        )

    @property
    def outputs(self) -> list[Variable]:
        own = self.this if self.kind == "constructor" and self.this else self.result
        return [*[own] * (own.type != VOID), *self.yields]

    def rewrite(self, change: Callable[[Node], Node]) -> None:
        self.clauses, self.body = [change(clause) for clause in self.clauses], self.body and change(self.body)


class Program(NamedTuple):
    classes: list[str]
    fields: list[Variable]
    routines: list[Routine]

    def nodes(self) -> Iterator[Node]:
        parts = (part for one in self.routines for part in (*one.clauses, one.body) if part)
        return (node for part in parts for node in part.below())


def use(variable: Variable, at: Node) -> Node:
    return at.new("variable", type=variable.type, ref=variable)


def number(value: int, at: Node) -> Node:
    return at.new("number", type=INT, ref=value)


def operation(op: str, left: Node, right: Node) -> Node:
    """On numbers or truth values."""
    return left.new(op, left, right, type=left.type if op in ("+", "-", "*", "/", "%") else BOOL)


def joined(parts: Iterable[Node], at: Node) -> Node:
    """Their conjunction, which separates if one is a resource. It is balanced, so that many stay shallow."""
    own = [part for part in parts if part.op != "true"]
    if len(own) < 2:
        return own[0] if own else at.new("true", type=BOOL)
    left, right = joined(own[: len(own) // 2], at), joined(own[len(own) // 2 :], at)
    is_pure = left.type == right.type == BOOL
    return at.new("&&" if is_pure else "**", left, right, type=BOOL if is_pure else RESOURCE)


def conjuncts(node: Node) -> list[Node]:
    return [part for arg in node.args for part in conjuncts(arg)] if node.op in ("&&", "**") else [node]


def implied(condition: Node, node: Node) -> Node:
    return node if condition.op == "true" else node.new("==>", condition, node, type=node.type)


def substituted(node: Node, values: Mapping[Variable, Node]) -> Node:
    if node.op == "variable":
        return replace(values[node.ref], span=node.span) if node.ref in values else node
    return node.mapped(lambda arg: substituted(arg, values))


def assigned(node: Node) -> dict[Variable, Node]:
    """The local variables that a statement gives values, each with a place that does."""
    targets = [one.args[0] for one in node.below() if one.op in ("assign", "yielded")]
    return {target.ref: target for target in targets if target.op == "variable"}


def is_total(node: Node) -> bool:
    """Whether it has a value in every state."""
    return all(
        one.op in _TOTAL or (one.op in ("/", "%", "\\") and one.args[1].op == "number" and one.args[1].ref != 0)
        for one in node.below()
    )


def evaluated(node: Node) -> list[Node]:
    """Conditions that hold if it has a value, for where it is substituted and so may go unread."""
    return [] if is_total(node) else [node.new("==", node, node, type=BOOL)]


def reads_heap(node: Node) -> bool:
    """Whether its value may depend on more than variables. The rows of a matrix never change."""
    return node.has(
        "field", "cell", "invoke", "allocate", "perm", "unfolding", "asserting", "any", "old", "access"
    ) or any(
        one.op == "apply" and any(c.args and c.args[0].type == RESOURCE for c in one.ref.clauses)
        for one in node.below()
    )

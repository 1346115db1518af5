"""Where pointers flow, and what is done with them there. It ignores the order of statements and the caller of a call.

Most of this only steers the guesses of a harness. But a proof relies on `WRITTEN` and `KEPT` for the address of a
static variable, so each use that is not known to be harmless counts as `KEPT`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.frontend import build, tree
from verijury.c.frontend.tree import Expr, Function, Statement, Storage, Variable
from verijury.c.frontend.types import (
    VOID,
    Array,
    Integer,
    Machine,
    Pointer,
    Record,
    Signature,
    Type,
    is_byte,
    target_of,
)
from verijury.c.frontend.walk import bodies_of, called, expressions_of, operands, root_of, uncast
from verijury.c.harness.survey.contracts import effect_on_argument
from verijury.c.harness.survey.records import FOLLOWED, Use, member_key


class Kind(Enum):
    PARAMETER = auto()
    LOCAL = auto()
    RESULT = auto()
    MEMBER = auto()
    #: The value of a static variable, and its address.
    STATIC = auto()
    OBJECT = auto()
    #: These three are of another node: what it points to, its address, and a pointer into a member of its target.
    POINTEE = auto()
    ADDRESS = auto()
    INTERIOR = auto()


class Node(NamedTuple):
    kind: Kind
    key: Hashable


def parameter(function: str, index: int) -> Node:
    return Node(Kind.PARAMETER, (function, index))


def pointee(node: Node) -> Node:
    if node.kind is Kind.ADDRESS:
        assert isinstance(node.key, Node)
        return node.key
    return Node(Kind.POINTEE, node)


def member(access: tree.Member) -> Node:
    assert isinstance(access.record.type, Record)
    return Node(Kind.MEMBER, member_key(access.record.type.size, access.field.name))


_IN_MEMORY = (Kind.MEMBER, Kind.STATIC, Kind.POINTEE)
ASSERTING = frozenset({"__verijury_assert", "assert", "__CPROVER_assert", "__VERIFIER_assert"})


class Flows:
    def __init__(self) -> None:
        self.edges: dict[Node, set[Node]] = defaultdict(set)
        self.uses: dict[Node, Use] = defaultdict(lambda: Use.NONE)
        self.casts: dict[Node, dict[Type, None]] = defaultdict(dict)
        #: Whether two pointers to structs are tested for equality.
        self.compares_objects = False
        #: The parameters to which a pointer is given before it is followed.
        self.validators: dict[Node, set[Node]] = defaultdict(set)
        #: The two sides of each ordering or subtraction of pointers.
        self.comparisons: list[tuple[set[Node], set[Node]]] = []

    def reach(self, node: Node) -> list[Node]:
        """It and the nodes into which it flows, but not as a pointer into one of its members."""
        found = {node: None}
        pending = [node]
        while pending:
            for later in self.edges.get(pending.pop(), ()):
                if later not in found:
                    found[later] = None
                    pending.append(later)
        return list(found)

    def uses_of(self, node: Node, seen: frozenset[Node] = frozenset()) -> Use:
        uses = Use.NONE
        reached = self.reach(node)
        for later in reached:
            uses |= self.uses.get(later, Use.NONE)
            if later is not node and later.kind in _IN_MEMORY:
                uses |= Use.KEPT
            interior = Node(Kind.INTERIOR, later)
            if (interior in self.edges or interior in self.uses) and interior not in seen:
                uses |= self.uses_of(interior, seen | {interior}) & (Use.WRITTEN | Use.KEPT | Use.HANDED)
        uses &= ~Use.NULL_TESTED
        if any(self._is_null_tested(validator, frozenset()) for validator in self.validators.get(node, ())):
            uses |= Use.VALIDATED
        return uses | Use.NULL_TESTED if self._is_null_tested(node, frozenset()) else uses

    def _is_null_tested(self, node: Node, seen: frozenset[Node]) -> bool:
        """A callee's test counts only if nothing else follows the pointer, as it may be meant for other callers."""
        own = self.uses.get(node, Use.NONE)
        if Use.NULL_TESTED in own:
            return True
        if own & (FOLLOWED & ~Use.FREED | Use.CALLED) or node in seen:
            return False
        following = [
            later
            for later in self.edges.get(node, ())
            if any(self.uses.get(last, Use.NONE) & (FOLLOWED | Use.NULL_TESTED) for last in self.reach(later))
        ]
        return bool(following) and all(self._is_null_tested(later, seen | {node}) for later in following)


class Reader:
    """It adds one function to the flows. `has_body` tells whether any file defines a function of some name."""

    def __init__(self, flows: Flows, function: Function, machine: Machine, defined: frozenset[str]) -> None:
        self._flows = flows
        self._function = function
        self._machine = machine
        self._defined = defined
        self._nodes = {variable: parameter(function.name, index) for index, variable in enumerate(function.parameters)}
        #: What each variable was last given. A test of the variable is a test of that.
        self._latest: dict[Variable, list[Node]] = {}
        self._followed: set[Node] = set()
        self._is_in_an_assertion = False

    def read(self, body: Sequence[Statement]) -> None:
        for statement in body:
            self._statement(statement)

    def initialiser(self, variable: Variable) -> None:
        if variable.value:
            self._expression(variable.value)
            self._flow(variable.value, [Node(Kind.STATIC, variable.name)])

    def _statement(self, statement: Statement) -> None:
        is_tested_last = isinstance(statement, tree.Loop) and not statement.tests_first
        if is_tested_last:
            self._alternatives(bodies_of(statement), is_certain=True)
        match statement:
            case tree.If(_, condition) | tree.Loop(_, condition):
                self._expression(condition)
                self._test(condition)
            case tree.Declare(_, variable, value) if value is not None:
                self._expression(value)
                self._assign(tree.Name(variable.type, variable), value)
            case tree.Return(_, value) if value is not None:
                self._expression(value)
                self._flow(value, [Node(Kind.RESULT, self._function.name)])
                self._use(value, Use.KEPT)
            case _:
                for expression in expressions_of(statement):
                    self._expression(expression)
        if not is_tested_last:
            self._alternatives(bodies_of(statement), is_certain=isinstance(statement, tree.Block))
        if isinstance(statement, tree.Loop) and statement.step:
            self._expression(statement.step)

    def _alternatives(self, bodies: Sequence[Sequence[Statement]], *, is_certain: bool) -> None:
        """After a body that a run may skip, a variable may still have what it had before."""
        before = self._latest
        outcomes = [] if is_certain else [before]
        for body in bodies:
            self._latest = dict(before)
            self.read(body)
            outcomes.append(self._latest)
        changed = {variable for outcome in outcomes for variable in outcome}
        self._latest = {
            variable: list(
                dict.fromkeys(node for outcome in outcomes for node in outcome.get(variable, [self._node(variable)]))
            )
            for variable in changed
        }

    # Where a pointer comes from

    def _node(self, variable: Variable) -> Node:
        if variable.storage is not Storage.AUTOMATIC:
            return Node(Kind.STATIC, variable.name)
        return self._nodes.get(variable) or Node(Kind.LOCAL, variable)

    def origins(self, expression: Expr) -> list[Node]:
        match expression:
            case tree.Name(_, variable):
                return [self._node(variable)]
            case tree.Member():
                return [member(expression)]
            case tree.Cast(_, operand) if _is_a_decay(expression):
                return [Node(Kind.INTERIOR, node) for node in self.origins(operand)]
            case tree.Cast(_, operand) | tree.Assignment(_, _, operand) | tree.Update(_, operand):
                return self.origins(operand)
            case tree.Compound(_, _, value) if value is not None:
                return self.origins(value)
            case tree.Binary(Pointer(), _, left, right):
                return self.origins(left if isinstance(left.type, Pointer) else right)
            case tree.Conditional(_, _, then, otherwise):
                return self.origins(then) + self.origins(otherwise)
            case tree.Dereference(_, base) | tree.Index(_, base):
                return [pointee(node) for node in self._holders(base)]
            case tree.Address(_, place) | tree.Decay(_, place):
                return self._addresses(place)
            case tree.Call(_, _, arguments):
                callee = called(expression)
                if callee is not None and callee.name in self._defined:
                    return [Node(Kind.RESULT, callee.name)]
                # A function of the library may return a pointer into its first argument, as `strchr` does.
                returns_it = callee is not None and library.base_name(callee.name).startswith(("str", "mem"))
                return self.origins(arguments[0]) if returns_it and arguments else []
        return []

    def _holders(self, base: Expr) -> list[Node]:
        """The nodes of a pointer, or those that stand for the start of an array."""
        return self._addresses(base) if isinstance(base.type, Array) else self.origins(base)

    def _addresses(self, place: Expr) -> list[Node]:
        nodes = []
        root = root_of(place)
        if isinstance(root, tree.Name) and root.variable.storage is not Storage.AUTOMATIC:
            nodes.append(Node(Kind.OBJECT, root.variable.name))
        elif isinstance(root, tree.Dereference | tree.Index):
            pointers = self.origins(operands(root)[0])
            is_within_an_element = place is not root or isinstance(place.type, Array)
            nodes += [Node(Kind.INTERIOR, node) for node in pointers] if is_within_an_element else pointers
        if isinstance(place, tree.Name | tree.Member):
            (own,) = self.origins(place)
            nodes.append(own if isinstance(place.type, Array) else Node(Kind.ADDRESS, own))
        return nodes

    def _use(self, pointer: Expr, use: Use) -> None:
        if isinstance(pointer, tree.Cast) and _is_a_decay(pointer):
            self._use(pointer.operand, use & ~(Use.INDEXED | Use.WALKED | Use.BEHIND | Use.READ_AS_STRING))
        elif isinstance(pointer.type, Pointer | Array):
            for node in self._holders(pointer):
                self._flows.uses[node] |= use
                if Use.DEREFERENCED in use:
                    self._followed.add(node)

    def _use_numbers(self, expression: Expr, use: Use) -> None:
        """Of each number that it adds or multiplies."""
        match uncast(expression):
            case tree.Binary(_, "+" | "-" | "*", left, right):
                self._use_numbers(left, use)
                self._use_numbers(right, use)
            case tree.Name(Integer()) | tree.Member(Integer()) as number:
                for node in self.origins(number):
                    self._flows.uses[node] |= use

    def _flow(self, value: Expr, targets: list[Node]) -> None:
        if isinstance(value, tree.Braces):
            self._initialise(value, targets)
        if not isinstance(value.type, Pointer):
            return
        edges = self._flows.edges
        for source in self.origins(value):
            edges[source].update(targets)
            if isinstance(value.type.target, Pointer):
                edges[pointee(source)].update(map(pointee, targets))
                for target in targets:
                    edges[pointee(target)].add(pointee(source))

    def _initialise(self, braces: tree.Braces, targets: list[Node]) -> None:
        for key, value in zip(braces.keys, braces.values, strict=True):
            if isinstance(key, int):
                self._flow(value, [pointee(target) for target in targets])
            else:
                assert isinstance(braces.type, Record)
                self._flow(value, [Node(Kind.MEMBER, member_key(braces.type.size, key.name))])

    def _assign(self, target: Expr, value: Expr) -> None:
        self._flow(value, self.origins(target))
        self._use_numbers(value, Use.LIMITING)
        if isinstance(target, tree.Name) and target.variable.storage is Storage.AUTOMATIC:
            # `p = p ? p : q` and `p = p + 1` keep what a test of `p` is about.
            is_stepped = self._node(target.variable) in self.origins(value) and isinstance(value.type, Pointer)
            if not is_stepped:
                self._latest[target.variable] = self._tested(value)

    # What is done with it

    def _expression(self, expression: Expr) -> None:
        """One whose value is read."""
        match expression:
            case tree.Name() | tree.Member() | tree.Dereference() | tree.Index():
                self._place(expression, Use.READ)
                return
            case tree.Address(_, place) | tree.Decay(_, place):
                self._place(place, Use.NONE)
                return
            case tree.Assignment(_, target, value):
                self._expression(value)
                self._place(target, Use.WRITTEN)
                self._assign(target, value)
                return
            case tree.Update(_, target, _, operand):
                self._expression(operand)
                self._place(target, Use.READ | Use.WRITTEN)
                self._use(target, Use.INDEXED | Use.WALKED)
                self._use_numbers(target, Use.LIMITING)
                return
            case tree.Compound(_, body, value):
                self.read(body)
                if value is not None:
                    self._expression(value)
                return
            case tree.Call():
                self._call(expression)
                return
        self._operation(expression)
        for operand in operands(expression):
            self._expression(operand)
        match expression:
            case tree.Unary(_, "!", tested) | tree.Conditional(_, tested):
                self._test(tested)
            case tree.Binary(_, "&&" | "||", left, right):
                self._test(left)
                self._test(right)
            case tree.Binary(_, "==" | "!=", left, right):
                for tested, other in ((left, right), (right, left)):
                    if _is_zero(other):
                        self._test(tested)

    def _operation(self, expression: Expr) -> None:
        match expression:
            case tree.Binary(_, "<" | "<=" | ">" | ">=" | "!=", left, right):
                self._use_numbers(left, Use.LIMITING)
                self._use_numbers(right, Use.LIMITING)
            case tree.Binary(_, "/" | "%" | ">>", left):
                self._use_numbers(left, Use.DIVIDED)
            case tree.Binary(_, "*", left, right) if _constant(left) is None and _constant(right) is None:
                self._use_numbers(expression, Use.MULTIPLIED)
        match expression:
            case tree.Cast(Pointer(target), operand) if (
                target != VOID and not is_byte(target) and not _is_a_decay(expression)
            ):
                if isinstance(operand.type, Pointer) and operand.type.target != target:
                    for node in self.origins(operand):
                        self._flows.casts[node][target] = None
            case tree.Cast(type, operand) if not isinstance(type, Pointer) and type != VOID:
                self._use(operand, Use.KEPT)
            case tree.Literal(_, value):
                self._flow(value, [Node(Kind.POINTEE, None)])
            case tree.Binary(Pointer(), operator, left, right):
                self._step(left, right, is_back=operator == "-")
                self._step(right, left, is_back=False)
            case tree.Binary(_, "<" | "<=" | ">" | ">=" | "-" | "==" | "!=", left, right) if _is_buffer(left.type):
                is_of_structs = isinstance(target_of(left.type), Record) and not (_is_zero(left) or _is_zero(right))
                self._flows.compares_objects |= is_of_structs
                self._flows.comparisons.append((set(self.origins(left)), set(self.origins(right))))
            case tree.Binary(_, "<" | "<=" | ">" | ">=", left, right) if _is_zero(right) and expression.operator != ">":
                for node in self.origins(left):
                    self._flows.uses[node] |= Use.SIGN_TESTED

    def _step(self, pointer: Expr, distance: Expr, *, is_back: bool) -> None:
        known = _constant(distance)
        self._use(pointer, Use.INDEXED if known is not None else Use.INDEXED | Use.WALKED)
        start = uncast(pointer)
        is_at_the_start = isinstance(start, tree.Name) and start.variable not in self._latest
        if known is not None and (known < 0) != is_back and known and is_at_the_start:
            self._use(pointer, Use.BEHIND)

    def _place(self, place: Expr, access: Use) -> None:
        """Without an `access`, only its address is taken."""
        if Use.WRITTEN in access and isinstance(place, tree.Member):
            self._use_numbers(place, Use.CHANGED)
        for step in _steps(place):
            if isinstance(step, tree.Member) and access is not Use.WRITTEN:
                self._flows.uses[member(step)] |= Use.NEEDED
            if isinstance(step, tree.Index):
                self._expression(step.subscript)
                self._step(step.base, step.subscript, is_back=False)
                self._use(step.base, access)
        match root := root_of(place):
            case tree.Name(_, variable):
                if access is not Use.WRITTEN:
                    self._flows.uses[self._node(variable)] |= Use.NEEDED
                if variable.storage is not Storage.AUTOMATIC:
                    self._flows.uses[Node(Kind.OBJECT, variable.name)] |= access
            case tree.Dereference(_, pointer):
                self._expression(pointer)
                self._use(pointer, Use.DEREFERENCED | access)
            case tree.Index(type, pointer, subscript):
                self._expression(pointer)
                self._expression(subscript)
                self._use(pointer, Use.DEREFERENCED | access)
                # `s[0].x` is a way to write `s->x`, but `bytes[0]` says that there are more.
                if _is_zero(subscript) and isinstance(type, Record):
                    self._use(pointer, Use.SUBSCRIPTED)
                else:
                    self._step(pointer, subscript, is_back=False)
            case _:
                self._expression(root)

    def _tested(self, expression: Expr) -> list[Node]:
        expression = uncast(expression)
        if isinstance(expression, tree.Assignment):
            return self._tested(expression.value)
        if isinstance(expression, tree.Name) and expression.variable in self._latest:
            return self._latest[expression.variable]
        if isinstance(expression, tree.Dereference | tree.Index) and is_byte(expression.type):
            # For a character, these are the pointers to it.
            return self._holders(operands(expression)[0])
        return self.origins(expression) if isinstance(expression, tree.Name | tree.Member | tree.Dereference) else []

    def _test(self, expression: Expr) -> None:
        """To compare a character with zero is to look for a terminator, as in `while ((c = *s++))`."""
        is_a_pointer = isinstance(uncast(expression).type, Pointer)
        if is_a_pointer and self._is_in_an_assertion:
            return
        for node in self._tested(expression):
            self._flows.uses[node] |= Use.NULL_TESTED if is_a_pointer else Use.READ_AS_STRING

    def _note_validator(self, pointer: Expr, validator: Node) -> None:
        for node in self._tested(pointer):
            if node not in self._followed:
                self._flows.validators[node].add(validator)

    def _call(self, call: tree.Call) -> None:
        callee = called(call)
        was_in_an_assertion = self._is_in_an_assertion
        self._is_in_an_assertion |= callee is not None and callee.name in ASSERTING
        for operand in (call.callee, *call.arguments):
            self._expression(operand)
        self._is_in_an_assertion = was_in_an_assertion
        if callee is None:
            self._use(_without_stars(call.callee), Use.CALLED)
        for index, argument in enumerate(call.arguments):
            self._use_numbers(argument, Use.LIMITING)
            if callee is not None and callee.name in self._defined and index < len(callee.type.parameters or ()):
                self._flow(argument, [parameter(callee.name, index)])
                if call.type != VOID and isinstance(argument.type, Pointer):
                    self._note_validator(argument, parameter(callee.name, index))
            elif isinstance(argument.type, Pointer):
                name = "" if callee is None else library.base_name(callee.name)
                self._use(argument, effect_on_argument(name, index, call, self._machine))


def _steps(place: Expr) -> Iterator[tree.Member | tree.Index]:
    """The members and array elements between a place and its root."""
    while isinstance(place, tree.Member) or (isinstance(place, tree.Index) and isinstance(place.base.type, Array)):
        yield place
        place = operands(place)[0]


def _is_a_decay(cast: Expr) -> bool:
    """The tree has a cast for the first element of `*p`, where `p` points to an array."""
    if not (isinstance(cast, tree.Cast) and isinstance(cast.type, Pointer) and isinstance(cast.operand.type, Pointer)):
        return False
    array = cast.operand.type.target
    return isinstance(array, Array) and array.element == cast.type.target


def _constant(expression: Expr) -> int | None:
    expression = uncast(expression)
    if isinstance(expression, tree.Unary) and expression.operator == "-":
        value = _constant(expression.operand)
        return None if value is None else -value
    return build.value_of(expression)


def _is_zero(expression: Expr) -> bool:
    expression = uncast(expression)
    return isinstance(expression, tree.Constant) and expression.value == 0


def _is_buffer(type: Type) -> bool:
    return isinstance(type, Pointer) and not isinstance(type.target, Signature)


def _without_stars(callee: Expr) -> Expr:
    """`(*f)(x)` calls `f`."""
    while isinstance(callee, tree.Address | tree.Dereference | tree.Cast):
        callee = operands(callee)[0]
    return callee

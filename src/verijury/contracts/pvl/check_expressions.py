"""Resolving the names in expressions, and giving each expression its type."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from verijury.contracts.cursor import Mistake, Span, unsupported
from verijury.contracts.pvl import tree, unresolved
from verijury.contracts.pvl.build import (
    bounds_of,
    bounds_of_variables,
    constant,
    element,
    implied,
    joined,
    number,
    use,
    within,
)
from verijury.contracts.pvl.forks import is_generated_name
from verijury.contracts.pvl.members import built_in_member
from verijury.contracts.pvl.node import Expression
from verijury.contracts.pvl.operators import binary, coerced, collection_type, sequence_type, unified
from verijury.contracts.pvl.queries import is_word, predicate_of
from verijury.contracts.pvl.scope import Construct, Scope
from verijury.contracts.pvl.tokens import UNSUPPORTED_WORDS
from verijury.contracts.pvl.tree import (
    Operator,
    Program,
    Quantification,
    Routine,
    RoutineKind,
    Variable,
    VariableKind,
    Word,
)
from verijury.contracts.pvl.types import (
    BOOL,
    INT,
    NO_VALUE,
    NULL,
    RATIONAL,
    RESOURCE,
    VOID,
    Kind,
    Type,
    array_of,
    check_has_values,
    class_type,
)
from verijury.core.spelling import nearest

#: The forms that are written as calls, each with its number of arguments. A routine of the same name hides one.
_BUILT_INS = {"Perm": 2, "PointsTo": 3, "Value": 1, "perm": 1, "Some": 1, "\\array": 2, "\\matrix": 3}


class ExpressionChecker:
    """For the expressions of one routine. Each method takes parsed nodes, gives checked ones, and raises `Mistake`."""

    def __init__(self, program: Program, routine: Routine) -> None:
        self.program = program
        self.routine = routine
        self.scope = Scope()

    def value(self, node: Expression, wanted: Type) -> Expression:
        return coerced(self.typed(node), wanted)

    def pure(self, node: Expression, wanted: Type | None = None) -> Expression:
        """It may have no effects."""
        with self.scope.forbidding(Construct.EFFECT):
            return self.value(node, wanted) if wanted else self.typed(node)

    def foldable(self, node: Expression) -> Expression:
        resource = self.pure(node, RESOURCE)
        predicate = predicate_of(resource)
        if not predicate or predicate.is_abstract:
            raise Mistake("expected a predicate that has a body", node.span)
        return resource

    def typed(self, node: Expression) -> Expression:
        span = node.span
        match node:
            case unresolved.Name(name):
                return self._named(name, span)
            case tree.Use(variable):
                return self._use(variable, span)
            case unresolved.This():
                return self._this(span)
            case unresolved.Result():
                return self._result(span)
            case tree.Number(value):
                return number(value, span)
            case tree.Constant(Word.READ):
                raise Mistake("`read` can stand only directly in `Perm`", span)
            case unresolved.EveryCell():
                raise Mistake("`[*]` can stand only directly in `Perm`", span)
            case tree.Constant(word):
                return constant(word, span)
            case tree.Choice():
                return replace(node, type=BOOL)
            case unresolved.Call():
                return self._call(node)
            case tree.Let():
                return self._let(node)
            case tree.Quantifier():
                return self._quantifier(node)
            case tree.Old():
                return self._old(node)
            case tree.Trigger(term):
                term = self._pure_value(term)
                return replace(node, term=term, type=term.type)
            case tree.Unfolding(resource, body):
                body = self._pure_value(body)
                return tree.Unfolding(self.foldable(resource), body, type=body.type, span=span)
            case tree.Scaled(factor, resource):
                return tree.Scaled(self.pure(factor, RATIONAL), self.pure(resource, RESOURCE), type=RESOURCE, span=span)
            case unresolved.IfPresent(base, member):
                is_present = binary(Operator.UNEQUAL, self.pure(base), constant(Word.NULL, span), span)
                return implied(is_present, self.pure(member, RESOURCE))
        return self._on_typed_operands(node.mapped(self.typed))

    def _on_typed_operands(self, node: Expression) -> Expression:
        """For the nodes whose operands are checked in the same scope as the node itself."""
        span = node.span
        match node:
            case tree.Binary(operator, left, right):
                return binary(operator, left, right, span)
            case tree.Not(operand):
                return tree.Not(coerced(operand, BOOL), type=BOOL, span=span)
            case tree.Negative(operand) if operand.type.is_fraction:
                return replace(node, type=RATIONAL)
            case tree.Negative(operand):
                return tree.Negative(coerced(operand, INT), type=INT, span=span)
            case tree.Conditional(condition, then, otherwise):
                then, otherwise = unified(then, otherwise)
                type_ = RESOURCE if otherwise.type == RESOURCE else then.type
                return tree.Conditional(coerced(condition, BOOL), then, otherwise, type=type_, span=span)
            case unresolved.Member(base, name):
                return self._member(base, name, span)
            case tree.Collection():
                return _collection(node)
            case tree.Size(collection):
                collection_type(collection)
                return replace(node, type=INT)
            case tree.Index(base, index) if base.type.is_array:
                return element(base, coerced(index, INT), span)
            case tree.Index(sequence, index):
                type_ = sequence_type(sequence)
                return tree.Index(sequence, coerced(index, INT), type=type_.inner, span=span)
            case tree.Slice(sequence, low, high):
                type_ = sequence_type(sequence)
                low = coerced(low, INT) if low else None
                high = coerced(high, INT) if high else None
                return tree.Slice(sequence, low, high, type=type_, span=span)
            case tree.Update(sequence, index, value):
                type_ = sequence_type(sequence)
                return tree.Update(sequence, coerced(index, INT), coerced(value, type_.inner), type=type_, span=span)
            case tree.NewArray(item, lengths):
                self.scope.check_allows(Construct.EFFECT, span)
                type_ = item
                for _ in lengths:
                    type_ = array_of(type_)
                return tree.NewArray(item, tuple(coerced(length, INT) for length in lengths), type=type_, span=span)
        raise AssertionError(f"the parser makes no {type(node).__name__}")

    # Names

    def _named(self, name: str, span: Span) -> Expression:
        if variable := self.scope.variables.get(name):
            return self._use(variable, span)
        fields = [field.name for field in self.program.fields_of(self.routine.owner)]
        if name in fields:
            return self._member(self._this(span), name, span)
        raise _unknown(name, "is not declared", [*self.scope.variables, *fields], span)

    def _use(self, variable: Variable, span: Span) -> Expression:
        if variable.kind is VariableKind.YIELDED:
            self.scope.check_allows(Construct.YIELDED, span)
        return use(variable, span)

    def _this(self, span: Span) -> Expression:
        if not self.routine.this:
            raise Mistake(f"{self.routine.name} has no `this`", span)
        self.scope.check_allows(Construct.THIS, span)
        return use(self.routine.this, span)

    def _result(self, span: Span) -> Expression:
        if self.routine.result.type == VOID:
            raise Mistake(f"{self.routine.name} has no `\\result`", span)
        self.scope.check_allows(Construct.RESULT, span)
        return use(self.routine.result, span)

    def _member(self, checked_base: Expression, name: str, span: Span) -> Expression:
        fields = {field.name: field for field in self.program.fields_of(checked_base.type.name)}
        if field := fields.get(name):
            return tree.Field(checked_base, field, type=field.type, span=span)
        if built_in := built_in_member(checked_base, name, [], span):
            return built_in
        raise _unknown(name, f"is no field of {checked_base.type}", fields, span)

    # Specifications

    def _let(self, node: tree.Let) -> Expression:
        type_ = node.variable.type
        value = self.pure(node.value, type_)
        if bounds := bounds_of(value, type_):
            value = tree.Asserting(joined(bounds, value.span), value, type=type_, span=value.span)
        with self.scope.declaring([node.variable]):
            body = self.pure(node.body)
        return replace(node, value=value, body=body, type=body.type)

    def _quantifier(self, node: tree.Quantifier) -> Expression:
        is_separating = node.kind is Quantification.FORALL_STAR
        with self.scope.declaring(node.variables):
            guard = self.pure(node.guard, BOOL)
            body = self.pure(node.body, RESOURCE if is_separating else BOOL)
        guard = joined([*bounds_of_variables(node.variables, node.span), guard], node.span)
        kind = Quantification.FORALL if is_separating and body.type == BOOL else node.kind
        return tree.Quantifier(kind, node.variables, guard, body, type=body.type, span=node.span)

    def _old(self, node: tree.Old) -> Expression:
        """What is yielded can stand in `\\old` only in a postcondition, where it can only mean its last value."""
        self.scope.check_allows(Construct.OLD, node.span)
        is_in_postcondition = self.scope.allows(Construct.RESULT)
        if is_in_postcondition:
            operand = self._pure_value(node.operand)
        else:
            with self.scope.forbidding(Construct.YIELDED):
                operand = self._pure_value(node.operand)
        return replace(node, operand=operand, type=operand.type)

    def _pure_value(self, node: Expression) -> Expression:
        """Of any type that a variable can have."""
        value = self.pure(node)
        if value.type in (RESOURCE, VOID, NULL, NO_VALUE):
            raise Mistake(f"expected a value, but this is {value.type}", value.span)
        return value

    # Calls

    def _call(self, call: unresolved.Call) -> Expression:
        named_class = call.name if call.is_new else self._class_named_by(call.receiver)
        receiver = self.typed(call.receiver) if call.receiver and not named_class else None
        if named_class:
            candidates = self.program.routines_of(named_class)
        elif receiver:
            candidates = self.program.routines_of(receiver.type.name)
        else:
            candidates = self.program.routines_of(self.routine.owner) + self.program.routines_of("")
        candidates = [routine for routine in candidates if routine.is_constructor == call.is_new]
        namesakes = [routine for routine in candidates if call.is_new or routine.name == call.name]
        for routine in namesakes:
            if len(routine.parameters) == len(call.arguments):
                return self._call_of(routine, call, receiver)
        if namesakes:
            raise _wrong_count(call, len(namesakes[0].parameters))
        return self._built_in_call(call, receiver, [routine.name for routine in candidates])

    def _class_named_by(self, receiver: Expression | None) -> str | None:
        """A variable hides a class of the same name."""
        match receiver:
            case unresolved.Name(name) if name in self.program.classes and name not in self.scope.variables:
                return name
        return None

    def _call_of(self, routine: Routine, call: unresolved.Call, checked_receiver: Expression | None) -> Expression:
        arguments = self._receiver_argument(routine, call, checked_receiver)
        for argument, parameter in zip(call.arguments, routine.parameters, strict=True):
            arguments.append(self.value(argument, parameter.type))
        ghosts = [_in_syntax_of_2024(ghost, routine) for ghost in call.ghosts]
        arguments += self._given_arguments(routine, ghosts, call.span)
        yielded = tuple(self._yielded(routine, ghost) for ghost in ghosts if isinstance(ghost, unresolved.Yields))
        if routine.kind is RoutineKind.FUNCTION:
            return tree.Apply(routine, tuple(arguments), type=routine.result.type, span=call.span)
        if routine.kind is RoutineKind.PREDICATE:
            return tree.Instance(routine, tuple(arguments), type=RESOURCE, span=call.span)
        self.scope.check_allows(Construct.EFFECT, call.span)
        type_ = class_type(routine.owner) if routine.is_constructor else routine.result.type
        return tree.Invoke(routine, tuple(arguments), yielded, type=type_, span=call.span)

    def _receiver_argument(
        self, routine: Routine, call: unresolved.Call, checked_receiver: Expression | None
    ) -> list[Expression]:
        """The list is empty if the routine has no receiver."""
        if not routine.receiver:
            if checked_receiver:
                raise Mistake(f"{routine.name} is static, so it is called on its class", call.span)
            return []
        if checked_receiver:
            return [checked_receiver]
        if call.receiver or routine.owner != self.routine.owner:
            raise Mistake(f"{routine.name} is not static", call.span)
        return [self._this(call.span)]

    def _given_arguments(self, routine: Routine, ghosts: Sequence[unresolved.Ghost], span: Span) -> list[Expression]:
        given = [ghost for ghost in ghosts if isinstance(ghost, unresolved.Given)]
        wanted = [parameter.name for parameter in routine.given]
        if sorted(ghost.parameter for ghost in given) != sorted(wanted):
            raise Mistake(f"{routine.name} must be given {', '.join(wanted) or 'nothing'}", span)
        values = {ghost.parameter: ghost.value for ghost in given}
        return [self.pure(values[parameter.name], parameter.type) for parameter in routine.given]

    def _yielded(self, routine: Routine, ghost: unresolved.Yields) -> tree.Yielded:
        target = self._named(ghost.target, ghost.span)
        if isinstance(target, tree.Use) and target.variable.kind is not VariableKind.THREAD:
            for source in routine.yields:
                if ghost.source == unresolved.Name(source.name) and source.type == target.type:
                    return tree.Yielded(target, source, span=ghost.span)
        raise Mistake(f"expected a local variable, and what {routine.name} yields of the same type", ghost.span)

    # Calls of what is built in

    def _built_in_call(
        self, call: unresolved.Call, checked_receiver: Expression | None, routine_names: list[str]
    ) -> Expression:
        name, arguments = call.name, call.arguments
        if name in _BUILT_INS and _BUILT_INS[name] != len(arguments):
            raise _wrong_count(call, _BUILT_INS[name])
        # `head(s)` is 2019's `s.head`.
        if not checked_receiver and name in ("head", "tail") and arguments:
            checked_receiver = self.typed(arguments[0])
            arguments = arguments[1:]
        if not checked_receiver:
            if name in _BUILT_INS and not call.ghosts:
                return self._built_in(name, arguments, call.span)
            raise _unknown(name, "is no method, function or predicate", routine_names, call.span)
        if not call.ghosts:
            checked_arguments = [self.typed(argument) for argument in arguments]
            if member := built_in_member(checked_receiver, name, checked_arguments, call.span):
                return member
        raise _unknown(
            name, f"is no method, function or predicate of {checked_receiver.type}", routine_names, call.span
        )

    def _built_in(self, name: str, arguments: Sequence[Expression], span: Span) -> Expression:
        match name, arguments:
            case "Some", [item]:
                item = self.typed(item)
                check_has_values(item.type, item.span)
                return tree.Some(item, type=Type(Kind.OPTION, item.type), span=span)
            case "\\array" | "\\matrix", [array, *lengths]:
                return self._shape(array, lengths, span)
            case "perm", [location]:
                self.scope.check_allows(Construct.HELD_AMOUNT, span)
                return tree.HeldAmount(self._location(location), type=RATIONAL, span=span)
            case "Value", [location]:
                return self._permission(location, constant(Word.READ, span), span)
            case "Perm", [location, amount]:
                return self._permission(location, self._amount(amount, span), span)
            case "PointsTo", [location, amount, value]:
                amount = self._amount(amount, span)
                location = self._location(location)
                access = tree.Access(location, amount, type=RESOURCE, span=span)
                return joined([access, binary(Operator.EQUAL, location, self.pure(value), span)], span)
        raise AssertionError(f"{name} is not built in")

    def _shape(self, array: Expression, lengths: Sequence[Expression], span: Span) -> Expression:
        array = self.pure(array)
        if len(lengths) == 1 and not array.type.is_array:
            raise Mistake(f"expected an array, but this is {array.type}", array.span)
        if len(lengths) > 1 and not array.type.is_matrix:
            raise Mistake(f"expected a matrix, but this is {array.type}", array.span)
        return tree.Shape(array, tuple(self.pure(length, INT) for length in lengths), type=BOOL, span=span)

    def _amount(self, amount: Expression, span: Span) -> Expression:
        return constant(Word.READ, span) if is_word(amount, Word.READ) else self.pure(amount, RATIONAL)

    def _permission(self, location: Expression, checked_amount: Expression, span: Span) -> Expression:
        """That for `a[*]` is a quantifier over the indices of the array."""
        if not isinstance(location, unresolved.EveryCell):
            return tree.Access(self._location(location), checked_amount, type=RESOURCE, span=span)
        index = Variable("i", INT, VariableKind.BOUND)
        cell = self._location(tree.Index(location.array, use(index, span), span=location.span))
        assert isinstance(cell, tree.Cell)
        guard = joined(within(number(0, span), cell.index, tree.Length(cell.array, type=INT, span=span)), span)
        access = tree.Access(cell, checked_amount, type=RESOURCE, span=span)
        return tree.Quantifier(Quantification.FORALL_STAR, (index,), guard, access, type=RESOURCE, span=span)

    def _location(self, node: Expression) -> Expression:
        """The mark of a trigger is kept only on a cell."""
        location = self.pure(node.term if isinstance(node, tree.Trigger) else node)
        if isinstance(location, tree.Row):
            raise unsupported("permissions for the rows of a matrix, which never change", node.span)
        if not isinstance(location, tree.Field | tree.Cell | tree.Instance):
            raise Mistake("expected a field, an element of an array or a predicate", node.span)
        if isinstance(node, tree.Trigger) and isinstance(location, tree.Cell):
            return replace(node, term=location, type=location.type)
        return location


def _collection(literal: tree.Collection) -> Expression:
    """If the type of the items is not written, it is that of the first item that is not `null` or `None`."""
    item_type = literal.type.item
    if not item_type:
        telling = [item.type for item in literal.items if item.type not in (NULL, NO_VALUE)]
        if not telling:
            raise Mistake("the type of the items must be given, as in `[t:int]`", literal.span)
        item_type = telling[0]
    check_has_values(item_type, literal.span)
    items = tuple(coerced(item, item_type) for item in literal.items)
    return tree.Collection(items, type=Type(literal.type.kind, item_type), span=literal.span)


def _in_syntax_of_2024(ghost: unresolved.Ghost, routine: Routine) -> unresolved.Ghost:
    """In 2019, `with { out = x; }` may pass a variable for what is yielded, and then means `yields { x = out }`."""
    if isinstance(ghost, unresolved.Yields) or all(yielded.name != ghost.parameter for yielded in routine.yields):
        return ghost
    if not isinstance(ghost.value, unresolved.Name):
        raise Mistake(f"{ghost.parameter} is yielded, so it takes a variable", ghost.span)
    return unresolved.Yields(ghost.value.name, unresolved.Name(ghost.parameter), span=ghost.span)


def _wrong_count(call: unresolved.Call, wanted: int) -> Mistake:
    return Mistake(f"{call.name} takes {wanted} arguments, not {len(call.arguments)}", call.span)


def _unknown(name: str, complaint: str, known_names: Iterable[str], span: Span) -> Mistake:
    if is_generated_name(name):
        return Mistake("expected an object whose class has `run`", span)
    if name in UNSUPPORTED_WORDS:
        return unsupported(UNSUPPORTED_WORDS[name], span)
    return Mistake(f"{name[:60]!r} {complaint}{nearest(name, known_names)}", span)

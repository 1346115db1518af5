"""Checking statements, contracts and declarations."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from verijury.contracts.cursor import NOWHERE, Mistake, unsupported
from verijury.contracts.pvl import tree
from verijury.contracts.pvl.build import (
    bounds_of,
    bounds_of_variables,
    default_value,
    full_access,
    joined,
    operation,
    use,
)
from verijury.contracts.pvl.check_expressions import ExpressionChecker
from verijury.contracts.pvl.forks import declare_forks, specify_forks
from verijury.contracts.pvl.node import Expression, Statement
from verijury.contracts.pvl.pure_bodies import as_expression
from verijury.contracts.pvl.queries import has_effects
from verijury.contracts.pvl.scope import Construct
from verijury.contracts.pvl.tree import Keyword, Operator, Program, Routine, RoutineKind, VariableKind, Verb, this_of
from verijury.contracts.pvl.types import BOOL, INT, RESOURCE, VOID

_KEYWORDS_OF_LOOPS = (Keyword.LOOP_INVARIANT, Keyword.CONTEXT_EVERYWHERE, Keyword.DECREASES)
_KEYWORDS_OF_BARRIERS = (Keyword.REQUIRES, Keyword.ENSURES, Keyword.CONTEXT)
_KEYWORDS_OF_THREADS = (*_KEYWORDS_OF_BARRIERS, Keyword.CONTEXT_EVERYWHERE)
_ASSIGNABLE = (VariableKind.LOCAL, VariableKind.PARAMETER, VariableKind.YIELDED)


def check(program: Program) -> None:
    """Every expression gets its type, and every name what it stands for. Raises `Mistake`."""
    for owner in program.classes:
        if not any(routine.is_constructor for routine in program.routines_of(owner)):
            program.routines.append(_default_constructor(program, owner))
    declare_forks(program)
    _check_distinct(program)
    for routine in program.routines:
        if not routine.is_generated:
            _Checker(program, routine).check()
    specify_forks(program)


def _default_constructor(program: Program, owner: str) -> Routine:
    """It gives all permission for each field, which has its default value."""
    this = this_of(owner)
    constructor = Routine("constructor", owner, RoutineKind.CONSTRUCTOR, this=this)
    for field in program.fields_of(owner):
        location = tree.Field(use(this, NOWHERE), field, type=field.type)
        is_default = operation(Operator.EQUAL, location, default_value(field.type, NOWHERE))
        constructor.clauses.append(
            tree.Condition(Keyword.ENSURES, joined([full_access(location), is_default], NOWHERE))
        )
    return constructor


def _check_distinct(program: Program) -> None:
    fields = set()
    for field in program.fields:
        if (field.owner, field.name) in fields:
            raise Mistake(f"{field.name} is declared already", field.span)
        fields.add((field.owner, field.name))
    signatures = set()
    for routine in program.routines:
        signature = (routine.owner, routine.name, len(routine.parameters))
        if signature in signatures:
            raise unsupported(f"two of {routine.name} with the same number of parameters", routine.span)
        signatures.add(signature)


class _Checker(ExpressionChecker):
    def check(self) -> None:
        routine = self.routine
        is_predicate_with_contract = routine.kind is RoutineKind.PREDICATE and routine.clauses
        if routine.is_pure and (routine.yields or routine.result.type == VOID or is_predicate_with_contract):
            cause = f"a {routine.kind} has a result, yields nothing, and only a function has a contract"
            raise Mistake(cause, routine.span)
        with self.scope.declaring([*routine.parameters, *routine.given, *routine.yields]):
            routine.clauses = self._contract()
            if routine.is_pure and routine.body:
                routine.definition = as_expression([routine.body], routine)
                routine.body = None
            if routine.definition:
                with self.scope.allowing_only(Construct.THIS):
                    routine.definition = self.value(routine.definition, routine.result.type)
            if routine.body:
                with self.scope.allowing_only(Construct.THIS, Construct.EFFECT, Construct.OLD, Construct.YIELDED):
                    routine.body = self._block(routine.body)

    # Contracts

    def _contract(self) -> list[tree.Clause]:
        """A clause may rely on those before it, so the bounds of fractions and `context_everywhere` come first."""
        routine = self.routine
        written = [checked for clause in routine.clauses for checked in self._clause_of_routine(clause)]
        input_bounds = [
            tree.Condition(Keyword.REQUIRES, bound, span=bound.span)
            for variable in routine.inputs
            for bound in bounds_of_variables([variable], variable.span)
        ]
        output_bounds = [
            tree.Condition(Keyword.ENSURES, bound, span=bound.span)
            for bound in bounds_of_variables(routine.outputs, routine.span)
        ]
        everywhere = [clause for clause in written if clause.keyword is Keyword.CONTEXT_EVERYWHERE]
        others = [clause for clause in written if clause.keyword is not Keyword.CONTEXT_EVERYWHERE]
        return [*input_bounds, *everywhere, *output_bounds, *others]

    def _clause_of_routine(self, clause: tree.Clause) -> list[tree.Clause]:
        """A function keeps its permissions, so there `context` and `context_everywhere` are only preconditions."""
        if isinstance(clause, tree.Decreases):
            with self._on_entry():
                return [clause.mapped(lambda part: self.value(part, INT))]
        if clause.keyword is Keyword.LOOP_INVARIANT:
            raise Mistake("`loop_invariant` stands before a loop", clause.span)
        if clause.keyword is Keyword.ENSURES:
            return [self._postcondition(clause)]
        with self._on_entry():
            checked = replace(clause, assertion=self.value(clause.assertion, RESOURCE))
        if self.routine.is_pure:
            return [replace(checked, keyword=Keyword.REQUIRES)]
        if clause.keyword is Keyword.CONTEXT:
            return [replace(checked, keyword=Keyword.REQUIRES), self._postcondition(clause)]
        return [checked]

    def _on_entry(self) -> AbstractContextManager[None]:
        """On entry to a constructor, there is no object yet."""
        return self.scope.allowing_only() if self.routine.is_constructor else self.scope.allowing_only(Construct.THIS)

    def _postcondition(self, clause: tree.Condition) -> tree.Condition:
        allowed = [Construct.THIS, Construct.RESULT, Construct.YIELDED]
        if not self.routine.is_pure:
            allowed.append(Construct.OLD)
        with self.scope.allowing_only(*allowed):
            assertion = self.value(clause.assertion, BOOL if self.routine.is_pure else RESOURCE)
        return tree.Condition(Keyword.ENSURES, assertion, span=clause.span)

    def _clauses_of_loop(self, clauses: Sequence[tree.Clause]) -> tuple[tree.Clause, ...]:
        for clause in clauses:
            if clause.keyword not in _KEYWORDS_OF_LOOPS:
                raise unsupported(f"a contract for the iterations of a loop (`{clause.keyword}`)", clause.span)
        return tuple(map(self._clause_of_statement, clauses))

    def _clauses_among(self, clauses: Sequence[tree.Clause], keywords: Sequence[Keyword]) -> tuple[tree.Clause, ...]:
        for clause in clauses:
            if clause.keyword not in keywords:
                raise Mistake(f"expected {' or '.join(keywords)}, but found `{clause.keyword}`", clause.span)
        return tuple(map(self._clause_of_statement, clauses))

    def _clause_of_statement(self, clause: tree.Clause) -> tree.Clause:
        wanted = INT if isinstance(clause, tree.Decreases) else RESOURCE
        return clause.mapped(lambda part: self.pure(part, wanted))

    # Statements

    def _block(self, block: tree.Block) -> tree.Block:
        statements = []
        with self.scope.declaring():
            for statement in block.statements:
                checked = self._statement(statement)
                statements += [checked, *_assertions_of_bounds(checked)]
        return replace(block, statements=tuple(statements))

    def _statement(self, node: Statement) -> Statement:
        match node:
            case tree.Block():
                return self._block(node)
            case tree.Declare(variable):
                checked = node.mapped(lambda value: self.value(value, variable.type))
                self.scope.declare(variable)
                return checked
            case tree.Assign():
                target = self._target(node)
                return replace(node, target=target, value=self.value(node.value, target.type))
            case tree.Evaluate(call):
                call = self.typed(call)
                if not isinstance(call, tree.Invoke | tree.Apply):
                    raise Mistake("expected a statement, but this is only a value", node.span)
                return replace(node, call=call)
            case tree.Return(returned):
                wanted = self.routine.result.type
                if (returned is None) != (wanted == VOID):
                    raise Mistake(f"{self.routine.name} returns {wanted}", node.span)
                return node.mapped(lambda value: self.value(value, wanted))
            case tree.If(condition, then, otherwise):
                return tree.If(self.value(condition, BOOL), self._block(then), self._block(otherwise), span=node.span)
            case tree.While(condition, body, clauses):
                condition = self.value(condition, BOOL)
                if has_effects(condition):
                    raise unsupported("a call of a method in the condition of a loop", condition.span)
                return tree.While(condition, self._block(body), self._clauses_of_loop(clauses), span=node.span)
            case tree.Label() | tree.Goto():
                return node
            case tree.Directive(Verb.FOLD | Verb.UNFOLD):
                return node.mapped(self.foldable)
            case tree.Directive(verb, assertion):
                with self.scope.allowing_only(Construct.THIS, Construct.OLD, Construct.YIELDED, Construct.HELD_AMOUNT):
                    return replace(node, assertion=self.value(assertion, BOOL if verb is Verb.ASSUME else RESOURCE))
            case tree.Parallel(blocks):
                return replace(node, blocks=tuple(map(self._par, blocks)))
            case tree.Invariant(_, resource, body):
                return replace(node, resource=self.pure(resource, RESOURCE), body=self._block(body))
            case tree.Atomic(_, body):
                return replace(node, body=self._block(body))
            case tree.Barrier(clauses=clauses, body=body):
                return replace(
                    node, clauses=self._clauses_among(clauses, _KEYWORDS_OF_BARRIERS), body=self._block(body)
                )
        raise AssertionError(f"the parser makes no {type(node).__name__}")

    def _par(self, par: tree.Par) -> tree.Par:
        ranges = tuple(thread_range.mapped(lambda end: self.pure(end, INT)) for thread_range in par.ranges)
        for thread_range in ranges:
            if thread_range.variable.type != INT:
                raise Mistake("the number of a thread is an int", thread_range.span)
        with self.scope.declaring(thread_range.variable for thread_range in ranges):
            clauses = self._clauses_among(par.clauses, _KEYWORDS_OF_THREADS)
            return replace(par, ranges=ranges, clauses=clauses, body=self._block(par.body))

    def _target(self, assignment: tree.Assign) -> Expression:
        span = assignment.target.span
        target = self.typed(assignment.target)
        if isinstance(target, tree.Row):
            raise unsupported("assigning a row of a matrix", span)
        # The target of an update stands in the tree twice, so the call would be made twice.
        if assignment.is_update and has_effects(target):
            raise unsupported("a call of a method in what is updated", span)
        is_variable = isinstance(target, tree.Use) and target.variable.kind in _ASSIGNABLE
        if not is_variable and not isinstance(target, tree.Field | tree.Cell):
            raise Mistake("only a variable, a field or an element of an array can be assigned", span)
        return target


def _assertions_of_bounds(statement: Statement) -> list[Statement]:
    """To follow a checked statement: a value that has become a `frac` or a `zfrac` must be within the type's bounds."""
    span = statement.span
    target: Expression
    match statement:
        case tree.Declare(variable, Expression()):
            target = use(variable, span)
        case tree.Assign(target):
            pass
        case _:
            return []
    if not target.type.is_bounded_fraction:
        return []
    # The assertions evaluate the target once more. That must have no effect, and must give the same location.
    if has_effects(target):
        raise unsupported(f"a call of a method in the place that a {target.type} is assigned to", span)
    parts = [part for operand in target.operands for part in operand.find(Expression)]
    if any(part.type.is_fraction or isinstance(part, tree.Apply) for part in parts):
        raise unsupported(f"a fraction or a function in the place that a {target.type} is assigned to", span)
    role = f"the bounds of a {target.type} in"
    bounds = bounds_of(replace(target, span=span), target.type)
    return [tree.Directive(Verb.ASSERT, bound, role, span=span) for bound in bounds]

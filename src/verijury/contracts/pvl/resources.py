"""Bringing resources into Viper's forms: no inline predicate, no scaling, and one permission under a quantifier."""

from collections.abc import Iterator
from dataclasses import replace

from verijury.contracts.cursor import Span, unsupported
from verijury.contracts.pvl import tree
from verijury.contracts.pvl.build import bounds_of_variables, constant, definedness, joined, operation, substituted
from verijury.contracts.pvl.inlining import Inliner
from verijury.contracts.pvl.node import Expression, Node
from verijury.contracts.pvl.queries import conjuncts, is_word, reads_heap
from verijury.contracts.pvl.scaling import scaled
from verijury.contracts.pvl.subscripts import Quantified, simplified
from verijury.contracts.pvl.tree import Operator, Program, Quantification, RoutineKind, Word
from verijury.contracts.pvl.types import BOOL


def normalise(program: Program) -> None:
    """Raises `Mistake`."""
    # A predicate has no precondition, so the bounds of its fractions become part of its definition.
    for routine in program.routines:
        if routine.kind is RoutineKind.PREDICATE and routine.definition:
            span = routine.definition.span
            routine.definition = joined([*bounds_of_variables(routine.inputs, span), routine.definition], span)
    inliner = Inliner(program)
    for routine in program.routines:
        routine.clauses = [clause.mapped(inliner.inlined).mapped(_normal) for clause in routine.clauses]
        if routine.definition:
            routine.definition = _normal(inliner.inlined(routine.definition))
        if routine.body:
            routine.body = inliner.in_statements(routine.body).mapped(_normal)
    program.routines[:] = [routine for routine in program.routines if routine not in inliner.definitions]


def _normal(node: Expression) -> Expression:
    node = node.mapped(_normal)
    match node:
        case tree.Scaled(factor, resource):
            return joined([*_sign_condition(factor, resource), scaled(resource, factor)], node.span)
        case tree.Quantifier(Quantification.FORALL, body=tree.Quantifier(Quantification.FORALL) as inner):
            guard = joined([node.guard, inner.guard], node.span)
            return replace(node, variables=node.variables + inner.variables, guard=guard, body=inner.body)
        case tree.Quantifier(Quantification.FORALL_STAR, variables, guard, body):
            return distributed(Quantified(variables, tuple(conjuncts(guard)), body), node.span)
    return node


def _sign_condition(factor: Expression, resource: Expression) -> list[Expression]:
    """That the factor is defined and not negative. Viper checks so only where the factor becomes part of an amount."""
    becomes_amount = isinstance(resource, tree.Access) and not is_word(resource.amount, Word.READ)
    if becomes_amount or all(map(_is_part_of_constant_amount, factor.walk())):
        return []
    return [operation(Operator.AT_MOST, constant(Word.NO_PERMISSION, factor.span), factor)]


def _is_part_of_constant_amount(node: Node) -> bool:
    match node:
        case tree.Constant(Word.READ | Word.WRITE | Word.NO_PERMISSION) | tree.Whole() | tree.Binary(Operator.FRACTION):
            return True
        case tree.Number(value):
            # A zero may be a divisor.
            return value != 0
    return False


def distributed(quantified: Quantified, span: Span) -> Expression:
    """The quantified resource, as a conjunction of quantifiers that each have one permission or a truth value."""
    return joined([assertion for part in _parts(quantified) for assertion in simplified(part)], span)


def _parts(quantified: Quantified) -> Iterator[Quantified]:
    body = quantified.body

    def parts_of(inner: Expression, guard: Expression | None = None) -> Iterator[Quantified]:
        further_guards = conjuncts(guard) if guard else []
        return _parts(quantified._replace(guards=(*quantified.guards, *further_guards), body=inner))

    match body:
        case tree.Binary(Operator.STAR, left, right):
            yield from parts_of(left)
            yield from parts_of(right)
        # Each conjunct of a thread's contract may have another subscript, which can then become the variable.
        case tree.Binary(Operator.AND, left, right) if quantified.ranges:
            yield from parts_of(left)
            yield from parts_of(right)
        case tree.Binary(Operator.IMPLIES, condition, then):
            yield from parts_of(then, condition)
        case tree.Quantifier(Quantification.FORALL | Quantification.FORALL_STAR, variables, guard, inner):
            guards = (*quantified.guards, *conjuncts(guard))
            yield from _parts(
                quantified._replace(variables=quantified.variables + variables, guards=guards, body=inner)
            )
        case tree.Access():
            yield quantified
        case _ if body.type == BOOL:
            yield quantified
        case tree.Conditional(condition, then, otherwise):
            yield from parts_of(then, condition)
            yield from parts_of(otherwise, tree.Not(condition, type=BOOL, span=body.span))
        case tree.Let(variable, value, inner) if _can_be_substituted(body):
            for condition in definedness(value):
                yield from parts_of(condition)
            yield from parts_of(substituted(inner, {variable: value}))
        case _:
            raise unsupported("a resource of this form under a quantifier", body.span)


def _can_be_substituted(let: tree.Let) -> bool:
    """The value must be the same everywhere in the body.

    `perm` changes as the body is inhaled, and `\\old` reads another heap.
    """
    if let.value.has(tree.HeldAmount):
        return False
    return not (reads_heap(let.value) and let.body.has(tree.Old))

"""Replacing each inline predicate by its definition. Any other predicate that stands as a resource gets an `Access`."""

from dataclasses import replace
from typing import TypeVar

from verijury.contracts.cursor import Mistake, Span, unsupported
from verijury.contracts.pvl import tree
from verijury.contracts.pvl.build import definedness, full_access, is_not_null, joined, substituted
from verijury.contracts.pvl.node import Expression, Node
from verijury.contracts.pvl.queries import predicate_of
from verijury.contracts.pvl.tree import Program, Routine, RoutineKind, Verb
from verijury.contracts.pvl.types import RESOURCE

#: Inlining can grow exponentially. It may copy so many nodes in a program, and go through so many predicates at once.
_SIZE_LIMIT = 20_000
_NESTING_LIMIT = 20
_Node = TypeVar("_Node", bound=Node)


class Inliner:
    def __init__(self, program: Program) -> None:
        self.definitions = {
            routine: routine.definition
            for routine in program.routines
            if routine.kind is RoutineKind.PREDICATE and routine.is_inline and routine.definition
        }
        self._copied_nodes = 0
        #: The predicates whose definitions are being inlined.
        self._active: list[Routine] = []

    def in_statements(self, node: _Node) -> _Node:
        """For a node that is no expression. To fold or unfold an inline predicate is to assert that it is held."""
        if (
            isinstance(node, tree.Directive)
            and node.verb in (Verb.FOLD, Verb.UNFOLD)
            and predicate_of(node.assertion) in self.definitions
        ):
            return replace(node, verb=Verb.ASSERT, assertion=self.inlined(node.assertion))
        return node.with_children(
            [
                self.inlined(child) if isinstance(child, Expression) else self.in_statements(child)
                for child in node.children
            ]
        )

    def inlined(self, node: Expression) -> Expression:
        match node:
            case tree.Instance():
                return self.inlined(full_access(node))
            case tree.Access(tree.Instance() as instance, amount):
                instance = instance.mapped(self.inlined)
                amount = self.inlined(amount)
                if instance.predicate in self.definitions:
                    return self._definition_of(instance, amount, node.span)
                return replace(node, location=instance, amount=amount)
            case tree.HeldAmount(tree.Instance() as instance):
                if instance.predicate in self.definitions:
                    raise unsupported("`perm` of an inline predicate", node.span)
                return replace(node, location=instance.mapped(self.inlined))
            case tree.Unfolding(resource, body) if predicate_of(resource) in self.definitions:
                return tree.Asserting(self.inlined(resource), self.inlined(body), type=node.type, span=node.span)
        return node.mapped(self.inlined)

    def _definition_of(self, instance: tree.Instance, amount: Expression, span: Span) -> Expression:
        predicate = instance.predicate
        # The copies of `perm` would be evaluated while the definition is being inhaled or exhaled, and so differ.
        if instance.has(tree.HeldAmount) or amount.has(tree.HeldAmount):
            raise unsupported("`perm` in an argument or the amount of an inline predicate", span)
        definition = self.definitions[predicate]
        self._copied_nodes += len(definition.find(Node)) + len(instance.find(Node))
        if predicate in self._active or self._copied_nodes > _SIZE_LIMIT or len(self._active) > _NESTING_LIMIT:
            raise Mistake(f"the inline predicate {predicate.name} is recursive, or grows too large", span)
        self._active.append(predicate)
        definition = self.inlined(definition)
        self._active.pop()
        definition = substituted(definition, dict(zip(predicate.inputs, instance.arguments, strict=True)))
        resource = joined([*_conditions_on_arguments(instance), definition], span)
        return _moved_to(tree.Scaled(amount, resource, type=RESOURCE, span=span), span)


def _conditions_on_arguments(instance: tree.Instance) -> list[Expression]:
    """What an instance of any other predicate implies: it has a receiver, and its arguments are defined."""
    arguments = list(instance.arguments)
    conditions = []
    if instance.predicate.receiver:
        conditions.append(is_not_null(arguments.pop(0)))
    for argument in arguments:
        conditions += definedness(argument)
    return conditions


def _moved_to(expression: Expression, span: Span) -> Expression:
    """A failure is then reported where the predicate is used."""
    return replace(expression.mapped(lambda operand: _moved_to(operand, span)), span=span)

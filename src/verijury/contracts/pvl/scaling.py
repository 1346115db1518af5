"""Changing the amounts of all permissions in a resource. Each predicate in it must stand in an `Access`."""

from dataclasses import replace

from verijury.contracts.pvl import tree
from verijury.contracts.pvl.build import constant, implied, operation
from verijury.contracts.pvl.node import Expression
from verijury.contracts.pvl.queries import is_word
from verijury.contracts.pvl.tree import Operator, Word
from verijury.contracts.pvl.types import RATIONAL, RESOURCE


def scaled(resource: Expression, factor: Expression) -> Expression:
    """With each amount multiplied by the factor. `read` times any amount above none is `read`."""
    if resource.type != RESOURCE or is_word(factor, Word.WRITE):
        return resource
    if not isinstance(resource, tree.Access):
        return resource.mapped(lambda operand: scaled(operand, factor))
    read = constant(Word.READ, resource.span)
    if is_word(resource.amount, Word.READ):
        return with_amount(replace(resource, amount=factor), read)
    if is_word(factor, Word.READ):
        return with_amount(resource, read)
    if is_word(resource.amount, Word.WRITE):
        return replace(resource, amount=factor)
    product = tree.Binary(Operator.TIMES, factor, resource.amount, type=RATIONAL, span=resource.span)
    return replace(resource, amount=product)


def with_amount(resource: Expression, amount: Expression) -> Expression:
    """With this amount of each location of which the resource has more than none."""
    if resource.type != RESOURCE:
        return resource
    if not isinstance(resource, tree.Access):
        return resource.mapped(lambda operand: with_amount(operand, amount))
    access = replace(resource, amount=amount)
    if is_word(resource.amount, Word.READ) or is_word(resource.amount, Word.WRITE):
        return access
    return implied(operation(Operator.LESS, constant(Word.NO_PERMISSION, resource.span), resource.amount), access)

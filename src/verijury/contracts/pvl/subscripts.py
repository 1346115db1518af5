"""Equivalent forms of a quantifier, in which each variable is a whole subscript. Only those can be triggered."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from verijury.contracts.pvl import tree
from verijury.contracts.pvl.build import implied, joined, number, operation, substituted, use, within
from verijury.contracts.pvl.node import Expression, Node
from verijury.contracts.pvl.queries import bound_in, is_word, variables_in
from verijury.contracts.pvl.scaling import scaled
from verijury.contracts.pvl.tree import Operator, Quantification, Variable, VariableKind, Word
from verijury.contracts.pvl.types import BOOL, INT, RATIONAL

#: A variable with up to so many values is written out, which needs no trigger at all.
_UNROLLING_LIMIT = 4


class Quantified(NamedTuple):
    """The body, for all values of the variables that meet the guards and are within their ranges."""

    variables: tuple[Variable, ...]
    guards: tuple[Expression, ...]
    body: Expression
    #: For the variables that stand for threads. Unlike other values, several threads may hold the same location.
    ranges: tuple[tree.Range, ...] = ()

    def mapped(self, change: Callable[[Expression], Expression]) -> "Quantified":
        return self._replace(guards=tuple(map(change, self.guards)), body=change(self.body))

    def without(self, variable: Variable) -> "Quantified":
        return self._replace(variables=tuple(other for other in self.variables if other is not variable))

    def at(self, variable: Variable, value: Expression) -> "Quantified":
        return self.without(variable).mapped(lambda part: _folded(substituted(part, {variable: value})))


def simplified(quantified: Quantified) -> Iterator[Expression]:
    """Assertions that together mean the same. The body must be one permission, or a truth value."""
    type_, span = quantified.body.type, quantified.body.span
    kind = Quantification.FORALL if type_ == BOOL else Quantification.FORALL_STAR
    for part in _unrolled(_with_ranges_as_guards(quantified)):
        # A quantifier over truth values that the user wrote keeps its variables.
        if type_ != BOOL or part.ranges:
            for variable in part.variables:
                part = _reindexed(part, variable)
        guard = joined(part.guards, span)
        if part.variables:
            yield tree.Quantifier(kind, part.variables, guard, part.body, type=type_, span=span)
        else:
            yield implied(guard, part.body)


def _with_ranges_as_guards(quantified: Quantified) -> Quantified:
    span = quantified.body.span
    bounds = []
    for thread_range in quantified.ranges:
        variable, low, high = thread_range.variable, thread_range.low, thread_range.high
        if variable in variables_in(*quantified.guards, quantified.body):
            bounds += within(low, use(variable, span), high)
            continue
        # Every thread has the same, if there is any thread. Exact amounts then add up.
        bounds.append(operation(Operator.LESS, low, high))
        quantified = quantified.without(variable)
        body = quantified.body
        if isinstance(body, tree.Access) and not is_word(body.amount, Word.READ):
            thread_count = tree.Whole(operation(Operator.MINUS, high, low), type=RATIONAL, span=span)
            quantified = quantified._replace(body=scaled(body, thread_count))
    return quantified._replace(guards=(*bounds, *quantified.guards))


def _subscripts(quantified: Quantified, variable: Variable) -> list[Expression]:
    """The subscripts that have the variable, and none that is bound further in. An amount is not searched."""
    body = quantified.body
    searched = body.location if isinstance(body, tree.Access) else body
    inner_variables = bound_in(searched)
    subscripts = [node.index for node in searched.walk() if isinstance(node, tree.Cell | tree.Row | tree.Index)]
    return [
        subscript
        for subscript in subscripts
        if variable in variables_in(subscript) and inner_variables.isdisjoint(variables_in(subscript))
    ]


# Variables with few values


def _unrolled(quantified: Quantified) -> Iterator[Quantified]:
    for variable in quantified.variables:
        values = _values_to_write_out(quantified, variable)
        if values is not None:
            for value in values:
                yield from _unrolled(quantified.at(variable, value))
            return
    yield quantified


def _values_to_write_out(quantified: Quantified, variable: Variable) -> list[Expression] | None:
    """The one value that a guard gives the variable. Or its few values, if it is only a part of its subscripts."""
    used = use(variable, quantified.body.span)
    for guard in quantified.guards:
        if isinstance(guard, tree.Binary) and guard.operator is Operator.EQUAL:
            for side, value in ((guard.left, guard.right), (guard.right, guard.left)):
                if side == used and _is_polynomial(value) and variable not in variables_in(value):
                    return [value]
    subscripts = _subscripts(quantified, variable)
    if not subscripts or used in subscripts:
        return None
    values = _constant_range(quantified, variable)
    if values is None or values.stop - values.start > _UNROLLING_LIMIT:
        return None
    return [number(value, used.span) for value in values]


def _constant_range(quantified: Quantified, variable: Variable) -> range | None:
    """It has all values that the guards allow, and perhaps more. None if they have no number on one of its sides."""
    starts, stops = [], []
    for guard in quantified.guards:
        match guard:
            case tree.Binary(Operator.AT_MOST, tree.Number(low), tree.Use(used)) if used is variable:
                starts.append(low)
            case tree.Binary(Operator.LESS, tree.Number(low), tree.Use(used)) if used is variable:
                starts.append(low + 1)
            case tree.Binary(Operator.LESS, tree.Use(used), tree.Number(high)) if used is variable:
                stops.append(high)
            case tree.Binary(Operator.AT_MOST, tree.Use(used), tree.Number(high)) if used is variable:
                stops.append(high + 1)
    return range(max(starts), min(stops)) if starts and stops else None


# Linear subscripts


def _reindexed(quantified: Quantified, variable: Variable) -> Quantified:
    """If its first subscript is `slope * variable + offset`, the same quantifier over the values of that subscript."""
    span = quantified.body.span
    subscripts = _subscripts(quantified, variable)
    if not subscripts or use(variable, span) in subscripts:
        return quantified
    subscript = subscripts[0]
    slope = _slope(subscript, variable) if _is_polynomial(subscript) else None
    if not slope:
        return quantified
    index = Variable(f"{variable.name}_at", INT, VariableKind.BOUND)
    offset = substituted(subscript, {variable: number(0, span)})
    # This is `abs(slope) * variable`.
    multiple = _folded(operation(Operator.MINUS, use(index, span), offset))
    if slope < 0:
        multiple = tree.Negative(multiple, type=INT, span=span)
    if abs(slope) == 1:
        value_of_variable = multiple
        divisibility = []
    else:
        stride = number(abs(slope), span)
        value_of_variable = operation(Operator.DIVIDE, multiple, stride)
        divisibility = [operation(Operator.EQUAL, operation(Operator.MODULO, multiple, stride), number(0, span))]

    def in_terms_of_index(node: Expression) -> Expression:
        if node == subscript:
            return use(index, node.span)
        if isinstance(node, tree.Use) and node.variable is variable:
            return value_of_variable
        return node.mapped(in_terms_of_index)

    changed = quantified.mapped(in_terms_of_index)
    variables = tuple(index if other is variable else other for other in quantified.variables)
    return changed._replace(variables=variables, guards=(*divisibility, *changed.guards))


def _slope(polynomial: Expression, variable: Variable) -> int | None:
    """The number that the variable is multiplied by. None if the polynomial is not plainly linear in it."""
    if variable not in variables_in(polynomial):
        return 0
    match polynomial:
        case tree.Use():
            return 1
        case tree.Negative(operand):
            slope = _slope(operand, variable)
            return None if slope is None else -slope
        case tree.Binary(Operator.TIMES, tree.Number(factor), other) | tree.Binary(
            Operator.TIMES, other, tree.Number(factor)
        ):
            slope = _slope(other, variable)
            return None if slope is None else factor * slope
        case tree.Binary(Operator.PLUS | Operator.MINUS as operator, left, right):
            left_slope, right_slope = _slope(left, variable), _slope(right, variable)
            if left_slope is None or right_slope is None:
                return None
            return left_slope + right_slope if operator is Operator.PLUS else left_slope - right_slope
    return None


def _is_polynomial(expression: Expression) -> bool:
    """Whether it has only integer variables, numbers, `+`, `-` and `*`. Then it is defined everywhere."""
    return all(map(_is_part_of_polynomial, expression.walk()))


def _is_part_of_polynomial(node: Node) -> bool:
    match node:
        case (
            tree.Use() | tree.Number() | tree.Negative() | tree.Binary(Operator.PLUS | Operator.MINUS | Operator.TIMES)
        ):
            return node.type == INT
    return False


def _folded(node: Expression) -> Expression:
    """Without the zeros and ones that a substitution leaves in polynomials."""
    node = node.mapped(_folded)
    if not isinstance(node, tree.Binary) or not _is_polynomial(node):
        return node
    match node.operator, node.left, node.right:
        case (Operator.TIMES, tree.Number(0), _) | (Operator.TIMES, _, tree.Number(1)):
            return node.left
        case (Operator.TIMES, _, tree.Number(0)) | (Operator.TIMES, tree.Number(1), _):
            return node.right
        case Operator.MINUS, left, tree.Negative(operand):
            return operation(Operator.PLUS, left, operand)
        case Operator.PLUS | Operator.MINUS, left, tree.Number(0):
            return left
        case Operator.PLUS, tree.Number(0), right:
            return right
        case Operator.MINUS, tree.Number(0), right:
            return tree.Negative(right, type=INT, span=node.span)
    return node

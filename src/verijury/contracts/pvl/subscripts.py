"""Equivalent forms of a quantifier, in which each variable is a whole subscript. Only those can be triggered."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from verijury.contracts.pvl.tree import (
    BOOL,
    INT,
    QUANTIFIERS,
    RATIONAL,
    Node,
    Variable,
    implied,
    joined,
    number,
    operation,
    substituted,
    use,
)  # fmt: skip

#: A variable with so few values is written out.
_FEW = 4
_ARITHMETIC = {"variable", "number", "+", "-", "*", "negative"}


class Quantified(NamedTuple):
    """`body` is one permission, or a truth value. `ranges` has a node with the two ends of each thread's number."""

    variables: tuple[Variable, ...]
    ranges: Mapping[Variable, Node]
    guards: tuple[Node, ...]
    body: Node

    def changed(self, variable: Variable, change: Callable[[Node], Node], *others: Variable) -> "Quantified":
        rest = tuple(other for one in self.variables for other in (others if one is variable else (one,)))
        return Quantified(rest, self.ranges, tuple(map(change, self.guards)), change(self.body))

    def at(self, variable: Variable, value: Node) -> "Quantified":
        return self.changed(variable, lambda node: _folded(substituted(node, {variable: value})))


def simplified(whole: Quantified, scaled: Callable[[Node, Node], Node]) -> Iterator[Node]:
    body, bounds = whole.body, []
    for variable, own in whole.ranges.items():
        (low, high), value = own.args, use(variable, body)
        if any(variable in node.variables for node in (*whole.guards, whole.body)):
            bounds += [operation("<=", low, value), operation("<", value, high)]
        else:
            # Every thread has the same, so the permissions add up.
            count = body.new("whole", operation("-", high, low), type=RATIONAL)
            is_exact = body.op == "access" and body.args[1].op != "read"
            whole = whole.changed(variable, lambda node: node)._replace(
                body=scaled(whole.body, count) if is_exact else whole.body
            )
            bounds.append(operation("<", low, high))
    for part in _unrolled(whole._replace(guards=(*bounds, *whole.guards))):
        if part.body.type != BOOL or part.ranges:
            for variable in part.variables:
                part = _reindexed(part, variable)
        guard = joined(part.guards, body)
        op = "forall" if body.type == BOOL else "forall*"
        yield (
            body.new(op, guard, part.body, type=body.type, ref=part.variables)
            if part.variables
            else implied(guard, part.body)
        )


def _folded(node: Node) -> Node:
    """Without the zeros and ones that a substitution leaves."""
    node = node.mapped(_folded)
    if node.op not in ("+", "-", "*") or node.type != INT or not _is_arithmetic(node):
        return node
    (left, right), (a, b) = node.args, (arg.ref if arg.op == "number" else None for arg in node.args)
    if node.op == "*":
        return left if a == 0 or b == 1 else right if b == 0 or a == 1 else node
    if node.op == "-" and right.op == "negative":
        return operation("+", left, right.args[0])
    return left if b == 0 else node if a != 0 else right if node.op == "+" else node.new("negative", right, type=INT)


def _is_arithmetic(node: Node) -> bool:
    return all(one.op in _ARITHMETIC and one.type == INT for one in node.below())


def _subscripts(whole: Quantified, variable: Variable) -> list[Node]:
    place = whole.body if whole.body.type == BOOL else whole.body.args[0]
    found = (node.args[1] for node in place.below() if node.op in ("cell", "row", "index"))
    inner = {one for node in place.below() if node.op in (*QUANTIFIERS, "let") for one in node.ref}
    return [subscript for subscript in found if variable in subscript.variables and not subscript.variables & inner]


def _unrolled(whole: Quantified) -> Iterator[Quantified]:
    """Without the variables that have one value, or a few and are no whole subscript."""
    for variable in whole.variables:
        own = use(variable, whole.body)
        sides = [pair for guard in whole.guards if guard.op == "==" for pair in (guard.args, guard.args[::-1])]
        if values := [b for a, b in sides if a == own and _is_arithmetic(b) and variable not in b.variables][:1]:
            yield from _unrolled(whole.at(variable, values[0]))
            return
        subscripts = _subscripts(whole, variable)
        if subscripts and own not in subscripts and len(few := _values(whole, own)) <= _FEW:
            yield from (part for value in few for part in _unrolled(whole.at(variable, number(value, own))))
            return
    yield whole


def _values(whole: Quantified, own: Node) -> range:
    """At least those that the guards allow."""
    lows, highs = [], []
    for guard in (guard for guard in whole.guards if guard.op in ("<", "<=")):
        (left, right), is_strict = guard.args, guard.op == "<"
        lows += [left.ref + is_strict] if left.op == "number" and right == own else []
        highs += [right.ref + (not is_strict)] if right.op == "number" and left == own else []
    return range(max(lows), min(*highs, max(lows) + _FEW + 1)) if lows and highs else range(_FEW + 1)


def _slope(node: Node, variable: Variable) -> int | None:
    """The whole number that the variable is multiplied by, if the node is linear in it."""
    if variable not in node.variables or node.op == "variable":
        return int(node.ref is variable)
    slopes = [_slope(arg, variable) for arg in node.args]
    first, last = slopes[0], slopes[-1]
    if first is None or last is None:
        return None
    if node.op == "*":
        factor = next((arg.ref for arg in node.args if arg.op == "number"), None)
        return None if factor is None else int(factor * (first + last))
    return {"+": first + last, "-": first - last, "negative": -first}[node.op]


def _reindexed(whole: Quantified, variable: Variable) -> Quantified:
    """Over the subscript `a * v + c` in the place of `v`."""
    subscripts = _subscripts(whole, variable)
    if not subscripts or use(variable, whole.body) in subscripts or not _is_arithmetic(subscript := subscripts[0]):
        return whole
    if not (slope := _slope(subscript, variable)):
        return whole
    fresh, at = Variable(f"{variable.name}_at", INT, "bound"), whole.body
    distance = _folded(operation("-", use(fresh, at), substituted(subscript, {variable: number(0, at)})))
    distance = at.new("negative", distance, type=INT) if slope < 0 else distance
    inverse = distance if abs(slope) == 1 else operation("/", distance, number(abs(slope), at))
    exact = [operation("==", operation("%", distance, number(abs(slope), at)), number(0, at))] * (abs(slope) > 1)

    def change(node: Node) -> Node:
        return use(fresh, node) if node == subscript else inverse if node.ref is variable else node.mapped(change)

    whole = whole.changed(variable, change, fresh)
    return whole._replace(guards=(*exact, *whole.guards))

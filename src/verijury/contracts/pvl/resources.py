"""Bringing resources into Viper's forms: no inline predicate, no scaling, and one permission under a quantifier."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from verijury.contracts.cursor import Mistake, Span, unsupported
from verijury.contracts.pvl.check_expressions import bounds_of, core_of
from verijury.contracts.pvl.subscripts import Quantified, simplified
from verijury.contracts.pvl.tree import (
    BOOL,
    RATIONAL,
    RESOURCE,
    Node,
    Program,
    Routine,
    Variable,
    conjuncts,
    evaluated,
    implied,
    joined,
    operation,
    reads_heap,
    substituted,
    use,
)  # fmt: skip

_INLINING_LIMIT = 20_000


def normalise(program: Program) -> None:
    for routine in program.routines:
        if routine.kind == "predicate" and routine.body:
            bounds = (bound for one in routine.inputs for bound in bounds_of(use(one, routine.body), one.type))
            routine.body = joined([*bounds, routine.body], routine.body)
    inliner = _Inliner(
        {one: one.body for one in program.routines if one.kind == "predicate" and one.is_inline and one.body}
    )
    for routine in program.routines:
        routine.rewrite(lambda node: _normal(inliner.inlined(node, ())))
    program.routines[:] = [one for one in program.routines if one not in inliner.bodies]


class _Inliner:
    def __init__(self, bodies: Mapping[Routine, Node]) -> None:
        self.bodies, self._count = bodies, 0

    def inlined(self, node: Node, active: tuple[Routine, ...]) -> Node:
        """Each predicate that stands as a resource becomes an `access` to it, or its body if it is inline."""
        op, args = node.op, node.args
        if op in ("fold", "unfold", "unfolding"):
            checked = "asserting" if op == "unfolding" else "assert"
            node = replace(node, op=checked) if core_of(args[0]).ref in self.bodies else node
            return node.mapped(lambda arg: self.inlined(arg, active))
        if op == "perm" and args[0].op == "instance" and args[0].ref in self.bodies:
            raise unsupported("`perm` of an inline predicate", node.span)
        if op == "instance":
            return self.inlined(node.new("access", node, node.new("write", type=RATIONAL), type=RESOURCE), active)
        if op not in ("access", "perm") or args[0].op != "instance":
            return node.mapped(lambda arg: self.inlined(arg, active))
        instance, *amount = (
            args[0].mapped(lambda arg: self.inlined(arg, active)),
            *(self.inlined(a, active) for a in args[1:]),
        )
        routine = instance.ref
        if routine not in self.bodies:
            return node.having(instance, *amount)
        if any(one.has("perm") for one in (instance, *amount)):
            raise unsupported("`perm` in an argument or the amount of an inline predicate", node.span)
        self._count += sum(1 for _ in self.bodies[routine].below()) + sum(1 for _ in instance.below())
        if routine in active or self._count > _INLINING_LIMIT or len(active) > 20:
            raise Mistake(f"the inline predicate {routine.name} is recursive, or grows too large", node.span)
        body = substituted(
            self.inlined(self.bodies[routine], (*active, routine)),
            dict(zip(routine.inputs, instance.args, strict=True)),
        )
        present = (
            [operation("!=", instance.args[0], node.new("null", type=instance.args[0].type))] if routine.this else []
        )
        present += (one for arg in instance.args[len(present) :] for one in evaluated(arg))
        return _placed(node.new("scaled", amount[0], joined([*present, body], node), type=RESOURCE), node.span)


def _placed(node: Node, span: Span) -> Node:
    return replace(node.mapped(lambda arg: _placed(arg, span)), span=span)


def _normal(node: Node) -> Node:
    node = node.mapped(_normal)
    if node.op == "scaled":
        return joined([*_sign_of(*node.args), scaled(node.args[1], node.args[0])], node)
    if node.op == "forall" and (inner := node.args[1]).op == "forall":
        return replace(
            node, args=(joined([node.args[0], inner.args[0]], node), inner.args[1]), ref=node.ref + inner.ref
        )
    return spread(node.ref, {}, node.args[0], node.args[1], node) if node.op == "forall*" else node


def _sign_of(factor: Node, resource: Node) -> list[Node]:
    """Viper checks a factor only where it becomes part of an amount."""
    is_constant = all(
        one.op in ("read", "write", "none", "whole", "\\") or (one.op == "number" and one.ref) for one in factor.below()
    )
    if is_constant or (resource.op == "access" and resource.args[1].op != "read"):
        return []
    return [operation("<=", factor.new("none", type=RATIONAL), factor)]


def scaled(node: Node, factor: Node) -> Node:
    """`factor` may be `read`, which leaves some permission of each that there was."""
    if node.type != RESOURCE or factor.op == "write":
        return node
    if node.op != "access":
        return node.mapped(lambda arg: scaled(arg, factor))
    place, amount = node.args
    if "read" not in (amount.op, factor.op):
        return node.having(place, factor if amount.op == "write" else node.new("*", factor, amount, type=RATIONAL))
    return lent(node.having(place, factor if amount.op == "read" else amount), node.new("read", type=RATIONAL))


def lent(node: Node, amount: Node) -> Node:
    """With that amount of each location of which the resource has any."""
    if node.type != RESOURCE:
        return node
    if node.op != "access":
        return node.mapped(lambda arg: lent(arg, amount))
    own, some = node.args[1], node.having(node.args[0], amount)
    return some if own.op in ("read", "write") else implied(operation("<", node.new("none", type=RATIONAL), own), some)


def spread(variables: Sequence[Variable], ranges: Mapping[Variable, Node], guard: Node, body: Node, at: Node) -> Node:
    """A resource for all values of the variables. Those of threads have `ranges`, and may have one permission each."""
    parts = _parts(Quantified(tuple(variables), ranges, tuple(conjuncts(guard)), body))
    return joined((one for part in parts for one in simplified(part, scaled)), at)


def _parts(whole: Quantified) -> Iterator[Quantified]:
    body = whole.body

    def under(inner: Node, *guards: Node, variables: tuple[Variable, ...] = ()) -> Iterator[Quantified]:
        more = tuple(one for guard in guards for one in conjuncts(guard))
        return _parts(Quantified(whole.variables + variables, whole.ranges, whole.guards + more, inner))

    if body.op == "**" or (body.op == "&&" and whole.ranges):
        for arg in body.args:
            yield from under(arg)
    elif body.op == "==>":
        yield from under(body.args[1], body.args[0])
    elif body.op in ("forall", "forall*"):
        yield from under(body.args[1], body.args[0], variables=body.ref)
    elif body.type == BOOL or body.op == "access":
        yield whole
    elif body.op == "?:":
        yield from under(body.args[1], body.args[0])
        yield from under(body.args[2], body.new("!", body.args[0], type=BOOL))
    elif body.op == "let" and not (body.args[0].has("perm") or (reads_heap(body.args[0]) and body.args[1].has("old"))):
        for one in evaluated(body.args[0]):
            yield from under(one)
        yield from under(substituted(body.args[1], {body.ref[0]: body.args[0]}))
    else:
        raise unsupported("a resource of this form under a quantifier", body.span)

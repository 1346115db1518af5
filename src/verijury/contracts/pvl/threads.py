"""Turning `par`, barriers and invariants into transfers of permissions.

An `isolated` block starts without any permission, and nothing follows from it but that it verifies.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from verijury.contracts.pvl.resources import lent, spread
from verijury.contracts.pvl.tree import (
    BOOL,
    INT,
    RATIONAL,
    Node,
    Program,
    Variable,
    is_total,
    joined,
    operation,
    reads_heap,
    substituted,
    use,
)  # fmt: skip

_BEFORE, _AFTER = ("requires", "context", "context_everywhere"), ("ensures", "context", "context_everywhere")


class _Around(NamedTuple):
    """`everywhere` is added to each loop's invariants. `ranges` are those of the innermost `par`."""

    everywhere: Sequence[Node]
    invariants: Mapping[str, Node]
    ranges: Mapping[Variable, Node]


def lower_threads(program: Program) -> None:
    for routine in program.routines:
        if routine.body and routine.kind in ("method", "constructor"):
            routine.body = _lowered(routine.body, _Around(_clauses(routine.clauses, _BEFORE[2:]), {}, {}))


def _clauses(clauses: Sequence[Node], kinds: Sequence[str]) -> list[Node]:
    own = sorted((clause for clause in clauses if clause.op in kinds), key=lambda one: one.op != "context_everywhere")
    return [clause.args[0] for clause in own]


def _transfer(op: str, resources: Sequence[Node], role: str) -> list[Node]:
    """All go at once, so that each may read what another gives up."""
    return [resources[0].new(op, joined(resources, resources[0]), role=role)] if resources else []


def _lowered(node: Node, around: _Around) -> Node:
    op, args = node.op, node.args
    if op == "while":
        added = (one.new("loop_invariant", one) for one in around.everywhere)
        return node.having(args[0], _lowered(args[1], around), *added, *args[2:])
    if op == "invariant":
        body = _lowered(args[1], around._replace(invariants={**around.invariants, node.ref: args[0]}))
        taken = _transfer("inhale", args[:1], "the invariant")
        alone = node.new("isolated", *taken, role="the invariant must have the permissions for what it reads")
        return node.new("block", alone, *_transfer("exhale", args[:1], "at the start, the invariant"), body, *taken)
    if op == "atomic":
        return node.new("block", *_opened(node.ref, _lowered(args[0], around), around))
    if op in ("parallel", "barrier"):
        return node.new("block", *(_parallel if op == "parallel" else _barrier)(node, around))
    return node.mapped(lambda arg: _lowered(arg, around)) if op in ("block", "if") else node


def _opened(names: Sequence[str], body: Node, around: _Around) -> list[Node]:
    own = [around.invariants[name] for name in names]
    return [
        *_transfer("inhale", own, "the invariant"),
        body,
        *_transfer("exhale", own, "after an atomic step, the invariant"),
    ]


def _of_all(resources: Sequence[Node], ranges: Mapping[Variable, Node]) -> list[Node]:
    """What all the threads have between them."""
    copies = {one: Variable(one.name, INT, "bound") for one in ranges}
    own = {copies[one]: ends for one, ends in ranges.items()}
    renamed = [substituted(node, {one: use(copy, node) for one, copy in copies.items()}) for node in resources]
    return [spread(list(own), own, node.new("true", type=BOOL), node, node) if own else node for node in renamed]


def _parallel(node: Node, around: _Around) -> Iterator[Node]:
    """The threads are checked once their permissions are gone, so that nothing is known of what they may change."""
    all_ranges: list[dict[Variable, Node]] = []
    for par in node.args:
        all_ranges.append({})
        for one in par.args[0].args:
            ends = list(one.args)
            for nth in (nth for nth, end in enumerate(ends) if reads_heap(end)):
                yield one.new("declare", ends[nth], ref=(saved := Variable("end", INT, "local")))
                ends[nth] = use(saved, one)
            # An earlier range may be empty, and then nothing else reads these.
            for later in (end for end in ends if all_ranges[-1] and not is_total(end)):
                yield one.new("declare", later, ref=Variable("end", INT, "local"))
            all_ranges[-1][one.ref] = one.having(*ends)
    blocks = list(zip(node.args, all_ranges, strict=True))
    before, after = (
        [r for par, own in blocks for r in _of_all(_clauses(par.args[1].args, kinds), own)]
        for kinds in (_BEFORE, _AFTER)
    )
    # Each thread borrows an amount that it cannot know, so it can neither write with it nor keep any.
    share = use(Variable("share", RATIONAL, "local"), node)
    shared = [lent(one, share) for one in around.everywhere]
    on_heap = [one for one in shared if reads_heap(one)]
    kept = [lent(one, one.new("read", type=RATIONAL)) for one in around.everywhere if reads_heap(one)]
    if on_heap:
        yield node.new("declare", ref=share.ref)
        yield node.new("inhale", operation("<", node.new("none", type=RATIONAL), share))
    yield from _transfer("exhale", before, "for all threads together, the precondition")
    yield from _transfer("assert", kept, "beside what the threads take, the context")
    for par, ranges in blocks:
        clauses, numbers = par.args[1].args, []
        for variable, limits in ranges.items():
            value = use(variable, limits)
            bounds = joined([operation("<=", limits.args[0], value), operation("<", value, limits.args[1])], limits)
            numbers += [limits.new("declare", ref=variable), limits.new("inhale", bounds, role="the range")]
        inner = _Around([*shared, *_clauses(clauses, _BEFORE[2:])], around.invariants, ranges)
        start = _transfer("inhale", [*on_heap, *_clauses(clauses, _BEFORE)], "the thread's precondition")
        end = _transfer("exhale", [*on_heap, *_clauses(clauses, _AFTER)], "the thread's postcondition")
        yield par.new(
            "isolated", *numbers, *start, _lowered(par.args[2], inner), *end, role=f"one thread of par {par.ref}"
        )
    yield from _transfer("inhale", after, "for all threads together, the postcondition")


def _barrier(node: Node, around: _Around) -> Iterator[Node]:
    before, after = (_clauses(node.args[0].args, kinds) for kinds in (_BEFORE, _AFTER))
    yield from _transfer("exhale", before, "the barrier's precondition")
    start = _transfer("inhale", _of_all(before, around.ranges), "for all threads together, the barrier's precondition")
    end = _transfer("exhale", _of_all(after, around.ranges), "for all threads together, the barrier's postcondition")
    body = _lowered(node.args[1], around._replace(everywhere=()))
    opened = _opened(node.ref[1:], body, around)
    # The invariants and the postconditions go at once, as both draw on what the body has.
    closing = (
        [replace(end[0], args=(joined([opened[-1].args[0], end[0].args[0]], node),))] if end and node.ref[1:] else []
    )
    yield node.new(
        "isolated", *start, *(opened[:-1] + closing if closing else opened + end), role="all threads at the barrier"
    )
    yield from _transfer("inhale", after, "the barrier's postcondition")

"""What jumps, threads and invariants must respect, or their encodings would prove too much."""

from collections.abc import Sequence
from typing import NamedTuple

from verijury.contracts.cursor import Mistake, Span, unsupported
from verijury.contracts.pvl import tree
from verijury.contracts.pvl.check_barriers import check_barriers
from verijury.contracts.pvl.node import Node
from verijury.contracts.pvl.queries import assigned_in, has_measure, labelled_olds, variables_in
from verijury.contracts.pvl.tree import Program, Routine, Variable, VariableKind
from verijury.core.spelling import nearest

#: No jump may leave a region, as that would pass over the transfer of permissions at its end.
_Region = tree.Par | tree.Invariant | tree.Atomic | tree.Barrier
_KEYWORDS = {tree.Par: "par", tree.Invariant: "invariant", tree.Atomic: "atomic", tree.Barrier: "barrier"}


class _Surroundings(NamedTuple):
    #: The labels that `goto` can reach.
    reachable_labels: frozenset[str] = frozenset()
    #: The labels that have been passed for certain, which `\old[label]` can name.
    passed_labels: frozenset[str] = frozenset()
    #: The innermost one.
    region: _Region | None = None
    invariants: frozenset[str] = frozenset()
    #: The invariants that are not open already.
    closed_invariants: frozenset[str] = frozenset()
    #: The invariants that were closed at the start of the innermost `par`, and so belong to all its threads.
    shared_invariants: frozenset[str] = frozenset()


def check_flow(program: Program) -> None:
    """Raises `Mistake`."""
    for routine in program.routines:
        if olds := labelled_olds(*routine.clauses):
            raise Mistake("a contract cannot name a label", olds[0].span)
        if routine.body:
            _check_distinct_labels(routine.body)
            _check_loops_have_measures(routine, routine.body)
            _check_goto(routine, routine.body)
            _check_old_parameters(routine.body)
            _check_nesting(routine.body, _Surroundings())


def _check_distinct_labels(body: tree.Block) -> None:
    names = set()
    for label in body.find(tree.Label):
        if label.name in names:
            raise Mistake(f"there is a label {label.name} already", label.span)
        names.add(label.name)


def _check_loops_have_measures(routine: Routine, body: tree.Block) -> None:
    """A method with `decreases` claims to terminate, so each of its loops must."""
    if not has_measure(routine.clauses):
        return
    for loop in body.find(tree.While):
        if not any(isinstance(clause, tree.Decreases) and clause.measure for clause in loop.clauses):
            raise Mistake(f"this loop needs `decreases`, as {routine.name} has it", loop.span)


def _check_goto(routine: Routine, body: tree.Block) -> None:
    """A jump can make a loop that has no measure, and can pass over a label."""
    jumps = body.find(tree.Goto)
    if jumps and (has_measure(routine.clauses) or body.has(tree.Decreases) or labelled_olds(body)):
        raise unsupported("`goto` together with `decreases` or `\\old[label]`", jumps[0].span)


def _check_old_parameters(body: tree.Block) -> None:
    """In `\\old`, VerCors takes the present value of a parameter, and other languages take the first value."""
    changed = {variable for variable in assigned_in(body) if variable.kind is VariableKind.PARAMETER}
    for old in body.find(tree.Old):
        if variables_in(old) & changed:
            raise unsupported("`\\old` of a parameter that is assigned", old.span)


def _check_nesting(node: Node, around: _Surroundings) -> None:
    match node:
        case tree.Block():
            _check_block(node, around)
            return
        case tree.Return() if around.region:
            raise Mistake(f"`return` cannot leave `{_KEYWORDS[type(around.region)]}`", node.span)
        case tree.Goto(label):
            _check_in_reach(label, around.reachable_labels, node.span)
        case tree.Old(label=str(label)):
            _check_in_reach(label, around.passed_labels, node.span)
        case tree.Par() | tree.Invariant() | tree.Atomic() | tree.Barrier():
            _check_assignments(node)
            around = _entered(node, around)._replace(reachable_labels=frozenset(), region=node)
    for child in node.children:
        _check_nesting(child, around)


def _check_block(block: tree.Block, around: _Surroundings) -> None:
    labels = {statement.name for statement in block.statements if isinstance(statement, tree.Label)}
    around = around._replace(reachable_labels=around.reachable_labels | labels)
    for statement in block.statements:
        _check_nesting(statement, around)
        if isinstance(statement, tree.Label):
            around = around._replace(passed_labels=around.passed_labels | {statement.name})


def _check_in_reach(label: str, labels: frozenset[str], span: Span) -> None:
    if label not in labels:
        raise Mistake(f"there is no label {label} in reach{nearest(label, labels)}", span)


def _check_assignments(region: _Region) -> None:
    """No permission protects a variable. So an invariant's variables are fixed, and threads assign only their own."""
    assignments = assigned_in(region)
    fixed: set[Variable] = set()
    if isinstance(region, tree.Invariant):
        fixed = variables_in(region.resource)
    elif isinstance(region, tree.Par | tree.Barrier):
        fixed = assignments.keys() - {declaration.variable for declaration in region.find(tree.Declare)}
    for variable, target in assignments.items():
        if variable in fixed:
            keyword = _KEYWORDS[type(region)]
            raise Mistake(f"{variable.name} cannot be assigned in this `{keyword}`, as it is shared", target.span)


def _entered(region: _Region, around: _Surroundings) -> _Surroundings:
    closed = around.closed_invariants
    match region:
        case tree.Par():
            check_barriers(region)
            return around._replace(shared_invariants=closed)
        case tree.Invariant(name):
            if name in around.invariants:
                raise Mistake(f"there is an invariant {name} already", region.span)
            return around._replace(invariants=around.invariants | {name}, closed_invariants=closed | {name})
        case tree.Atomic(invariants):
            _check_can_open(invariants, closed, region.span)
            return around._replace(closed_invariants=closed - set(invariants))
        case tree.Barrier(par, invariants):
            if not (isinstance(around.region, tree.Par) and around.region.name == par):
                raise Mistake(f"this barrier does not stand directly in a `par` named {par}", region.span)
            _check_can_open(invariants, closed & around.shared_invariants, region.span)
            return around._replace(closed_invariants=closed - set(invariants))


def _check_can_open(names: Sequence[str], closed: frozenset[str], span: Span) -> None:
    """To open an invariant twice would give its permissions twice."""
    for name in names:
        if name not in closed:
            raise Mistake(f"there is no invariant {name} that can be opened here", span)
        closed -= {name}

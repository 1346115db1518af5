"""What jumps, threads and barriers must respect, or their encodings would prove too much."""

from typing import NamedTuple

from verijury.contracts.cursor import Mistake, unsupported
from verijury.contracts.pvl.tree import Node, Program, Routine, Variable, assigned, reads_heap
from verijury.core.spelling import nearest

_REGIONS = ("par", "invariant", "atomic", "barrier")


class _Around(NamedTuple):
    """`labels` can be jumped to, and `passed` have been passed for certain.

    `closed` are the invariants that can be opened here, and `shared` those from outside the innermost `par`.
    """

    labels: frozenset[str] = frozenset()
    passed: frozenset[str] = frozenset()
    region: Node | None = None
    par: Node | None = None
    closed: frozenset[str] = frozenset()
    shared: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()


def check_flow(program: Program) -> None:
    for routine in program.routines:
        for old in (one for clause in routine.clauses for one in clause.below() if one.op == "old" and one.ref):
            raise Mistake("a contract cannot name a label", old.span)
        if routine.body and routine.kind in ("method", "constructor"):
            _check_labels(routine, routine.body)
            _check_old(routine.body)
            _walk(routine.body, _Around())


def _check_old(body: Node) -> None:
    """VerCors takes the present value there, and other languages the first."""
    changed = {one for one in assigned(body) if one.kind == "parameter"}
    for old in (one for one in body.below() if one.op == "old" and one.variables & changed):
        raise unsupported("`\\old` of a parameter that is assigned", old.span)


def _check_labels(routine: Routine, body: Node) -> None:
    labels = [one for one in body.below() if one.op == "label"]
    if twice := next((one for nth, one in enumerate(labels) if one in labels[:nth]), None):
        raise Mistake(f"there is a label {twice.ref} already", twice.span)
    is_delicate = any(clause.op == "decreases" for clause in routine.clauses)
    for loop in (one for one in body.below() if one.op == "while" and is_delicate):
        if not any(clause.op == "decreases" and clause.args for clause in loop.args[2:]):
            raise Mistake(f"this loop needs `decreases`, as {routine.name} has it", loop.span)
    is_delicate |= any(one.op == "decreases" or (one.op == "old" and one.ref) for one in body.below())
    if is_delicate and (jump := next((one for one in body.below() if one.op == "goto"), None)):
        raise unsupported("`goto` together with `decreases` or `\\old[label]`", jump.span)


def _walk(node: Node, around: _Around) -> None:
    op = node.op
    if op == "block":
        around = around._replace(labels=around.labels | {one.ref for one in node.args if one.op == "label"})
        for statement in node.args:
            _walk(statement, around)
            around = around._replace(passed=around.passed | {statement.ref}) if statement.op == "label" else around
        return
    if op == "return" and around.region:
        raise Mistake(f"`return` cannot leave `{around.region.op}`", node.span)
    if (
        op in ("goto", "old")
        and node.ref
        and node.ref not in (known := around.labels if op == "goto" else around.passed)
    ):
        raise Mistake(f"there is no label {node.ref} in reach{nearest(str(node.ref), known)}", node.span)
    if op in _REGIONS:
        around = _entered(node, around)._replace(labels=frozenset(), region=node)
    for arg in node.args:
        _walk(arg, around)


def _entered(node: Node, around: _Around) -> _Around:
    declared = {one.ref for one in node.below() if one.op == "declare"}
    frozen = (
        node.args[0].variables
        if node.op == "invariant"
        else set()
        if node.op == "atomic"
        else assigned(node).keys() - declared
    )
    for variable, place in assigned(node).items():
        if variable in frozen:
            raise Mistake(f"{variable.name} cannot be assigned in this `{node.op}`, as it is shared", place.span)
    if node.op == "par":
        _check_barriers(node)
        return around._replace(par=node, shared=around.closed)
    if node.op == "invariant":
        if node.ref in around.names:
            raise Mistake(f"there is an invariant {node.ref} already", node.span)
        return around._replace(closed=around.closed | {node.ref}, names=around.names | {node.ref})
    opened, known = (node.ref, around.closed) if node.op == "atomic" else (node.ref[1:], around.shared & around.closed)
    if node.op == "barrier" and not (around.par and around.par.ref == node.ref[0] and around.region is around.par):
        raise Mistake(f"this barrier does not stand directly in a `par` named {node.ref[0]}", node.span)
    for nth, name in enumerate(opened):
        if name not in known or name in opened[:nth]:
            raise Mistake(f"there is no invariant {name} that can be opened here", node.span)
    return around._replace(closed=around.closed - set(opened))


def _check_barriers(par: Node) -> None:
    """One proof speaks for all threads at a barrier, so all must reach it together and mean the same by it."""
    threads = {one.ref for one in par.args[0].args}
    varying: set[Variable] = set(threads)
    barriers: dict[int, tuple[Node, bool]] = {}

    def differs(value: Node) -> bool:
        return reads_heap(value) or bool(value.variables & varying)

    def visit(node: Node, is_divergent: bool) -> None:
        if node.op == "barrier":
            barriers[id(node)] = node, is_divergent
        elif node.op == "declare" and (is_divergent or not node.args or differs(node.args[0])):
            varying.add(node.ref)
        elif node.op in ("assign", "yielded") and node.args[0].op == "variable":
            varying.update([node.args[0].ref] * (is_divergent or node.op == "yielded" or differs(node.args[1])))
        if node.op not in ("par", "barrier"):
            for arg in node.args:
                visit(arg, is_divergent or (node.op in ("if", "while") and differs(node.args[0])))

    count = -1
    while count < len(varying):
        count = len(varying)
        visit(par.args[2], par.has("goto"))
    for barrier, is_divergent in barriers.values():
        if any(one.op == "old" and one.ref for one in barrier.below()):
            raise unsupported("`\\old[label]` in a barrier", barrier.span)
        if is_divergent:
            raise unsupported("a barrier that the threads may not all reach equally often", barrier.span)
        for stray in (barrier.args[0].variables & varying - threads) | (barrier.args[1].variables & varying):
            raise unsupported(f"a barrier that names {stray.name}, which may differ between threads", barrier.span)

"""One proof speaks for all threads at a barrier, so all must reach the barrier together and mean the same by it."""

from verijury.contracts.cursor import unsupported
from verijury.contracts.pvl import tree
from verijury.contracts.pvl.node import Expression, Node
from verijury.contracts.pvl.queries import labelled_olds, reads_heap, variables_in
from verijury.contracts.pvl.tree import Variable


def check_barriers(par: tree.Par) -> None:
    """For the barriers of this `par`, and not those of an inner one. Raises `Mistake`."""
    thread_numbers = {thread_range.variable for thread_range in par.ranges}
    divergence = _Divergence(par, thread_numbers)
    for barrier, is_divergent in divergence.barriers:
        if labelled_olds(barrier):
            raise unsupported("`\\old[label]` in a barrier", barrier.span)
        if is_divergent:
            raise unsupported("a barrier that the threads may not all reach equally often", barrier.span)
        # The contract is quantified over the threads' numbers. The body is run once for all, so it has none.
        named = (variables_in(*barrier.clauses) - thread_numbers) | variables_in(barrier.body)
        if varying := named & divergence.varying:
            first = min(varying, key=lambda variable: variable.span)
            raise unsupported(f"a barrier that names {first.name}, which may differ between threads", barrier.span)


class _Divergence:
    """Where the threads of a `par` may differ. Code is divergent if they may not all run it equally often."""

    def __init__(self, par: tree.Par, thread_numbers: set[Variable]) -> None:
        #: The variables whose values may differ between threads.
        self.varying = set(thread_numbers)
        #: Each barrier, and whether it is divergent.
        self.barriers: list[tuple[tree.Barrier, bool]] = []
        # In a loop, a variable can depend on one that is assigned later, so this goes on to a fixed point.
        while True:
            known = len(self.varying)
            self.barriers.clear()
            self._visit(par.body, is_divergent=par.has(tree.Goto))
            if len(self.varying) == known:
                break

    def _may_differ(self, value: Expression) -> bool:
        return reads_heap(value) or not self.varying.isdisjoint(variables_in(value))

    def _visit(self, node: Node, *, is_divergent: bool) -> None:
        match node:
            case tree.Par():
                return
            case tree.Barrier():
                self.barriers.append((node, is_divergent))
                return
            case tree.Declare(variable, value) | tree.Assign(tree.Use(variable), value):
                if is_divergent or value is None or self._may_differ(value):
                    self.varying.add(variable)
            case tree.Yielded(target):
                self.varying.add(target.variable)
            case tree.If(condition) | tree.While(condition):
                is_divergent = is_divergent or self._may_differ(condition)
        for child in node.children:
            self._visit(child, is_divergent=is_divergent)

"""The inputs on which the solver takes an obligation to fail. They are a guess until a native run confirms them."""

from collections.abc import Iterator, Sequence

from verijury.c.symbolic.paths import Path
from verijury.c.symbolic.solver import Answer, Solver
from verijury.c.symbolic.terms import Term, all_of, at_most, negation
from verijury.c.symbolic.trace import Filled, Obligation, Trace

#: The bounds on lengths that are tried in turn. A short input is easier to read, and a very long one cannot be run.
_LENGTHS = (4, 32, 300, 5000, 66_000)
#: What stands in a string where any character would do.
_FILLER = ord("a")


def failing_inputs(
    obligation: Obligation, trace: Trace, solver: Solver, premises: Sequence[Term] = ()
) -> list[tuple[int, int]] | None:
    """Pairs of a site and its bits."""
    fails = [negation(obligation.goal), *premises]
    # Beyond its first round, the state in a loop is only a guess.
    first_rounds = all_of(*(cut.is_first for cut in trace.cuts))
    for longest in _LENGTHS if trace.lengths else _LENGTHS[:1]:
        are_short = all_of(*(at_most(length, longest) for length in trace.lengths))
        if solver.ask(obligation.path, are_short, *fails) is not Answer.POSSIBLE:
            continue
        if trace.cuts and solver.ask(obligation.path, are_short, first_rounds, *fails) is not Answer.POSSIBLE:
            solver.ask(obligation.path, are_short, *fails)
        return list(_inputs(trace, solver))
    return None


def _inputs(trace: Trace, solver: Solver) -> Iterator[tuple[int, int]]:
    taken: dict[Path, bool] = {}

    def is_taken(path: Path) -> bool:
        if path not in taken:
            taken[path] = (path.parent is None or is_taken(path.parent)) and bool(solver.value(path.turn))
        return taken[path]

    for read in trace.inputs:
        if not read.site or not is_taken(read.path):
            continue
        if isinstance(read, Filled):
            yield from ((read.site, element) for element in _elements(read, solver))
        else:
            yield read.site, solver.value(read.value) % (1 << 64)


def _elements(filled: Filled, solver: Solver) -> list[int]:
    count = min(max(solver.value(filled.length), 0), _LENGTHS[-1])
    data = bytearray([_FILLER if filled.content.least_byte else 0]) * (count * filled.size)
    for access, value in filled.content.reads:
        offset, size = solver.value(access.offset), access.sort.size
        if 0 <= offset <= len(data) - size and solver.was_asked_about(value):
            data[offset : offset + size] = (solver.value(value) % (1 << 8 * size)).to_bytes(size, "little")
    return [int.from_bytes(data[start : start + filled.size], "little") for start in range(0, len(data), filled.size)]

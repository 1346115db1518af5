"""An order of evaluation that a prover gets wrong."""

from collections.abc import Iterator

from verijury.c.analysis.bodies import FAILS, RECURSES
from verijury.c.analysis.effects import Effects
from verijury.c.guards.constructs import Finding


def endless_operands(effects: Effects) -> Iterator[Finding]:
    """As in `f(spin(), fail())`. A prover that finds the first never to return does not look at the second."""
    endless = 0
    for name, body in effects.bodies.items():
        jumps_back = any(body.labels.get(label, offset) < offset for offset, label in body.jumps)
        if body.loops or jumps_back or effects.of_function(name).writes & RECURSES:
            endless |= effects.bit(name)
    for offset, operands in (one for body in effects.bodies.values() for one in body.unordered):
        resolved = list(enumerate(map(effects.resolve, operands)))
        if any(i != j and a.calls & endless and b.writes & FAILS for i, a in resolved for j, b in resolved):
            yield offset, "an operand that may never return, beside one that may fail"

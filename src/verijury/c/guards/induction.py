"""When ESBMC's inductive step can be trusted.

The step forgets the variables that a loop assigns by name, and misses whatever the loop changes otherwise.
It does not really forget a pointer, skips variables with certain names, and takes each loop to be entered at
its head.
"""

import re
from collections.abc import Iterator

from verijury.c.analysis import library
from verijury.c.analysis.bodies import ALLOCATES, INDIRECT, MEMORY, RECURSES, Body, Effect, union
from verijury.c.analysis.effects import Effects
from verijury.c.guards.constructs import Finding
from verijury.c.guards.quirks import endless_operands

_POINTER_CAST = re.compile(r"\*\s*\)\s*[^\s0;,)(]|\*\s*\)\s*\([^0]")
_FORBIDDEN = {
    INDIRECT: "a loop that calls through a pointer",
    MEMORY: "a loop that writes through a pointer",
    ALLOCATES: "a loop that allocates or frees memory",
}


def find_obstacles(effects: Effects) -> Iterator[Finding]:
    for name in sorted(effects.program.externals & library.THREADS):
        yield effects.program.uses[name][0], "threads"
    yield from endless_operands(effects)
    for name, offsets in effects.program.uses.items():
        if any(part in name for part in ("$", "__ESBMC", "pthread_lib")):
            yield offsets[0], f"the name {name}"
    for name, body in effects.bodies.items():
        if body.unreadable is not None or effects.of_function(name).writes & RECURSES:
            yield body.item.body or 0, "recursion" if body.unreadable is None else "syntax that was not read"
            continue
        loops = body.loops + _goto_loops(body)
        entries = [(offset, body.labels.get(label, offset)) for offset, label in body.jumps]
        entries += [(switch, case) for case, switch in body.cases]
        for start, end, effect in loops:
            writes = effects.resolve(effect).writes
            yield from ((start, what) for flag, what in _FORBIDDEN.items() if writes & flag)
            # What the first clause of a `for` declares lives across iterations.
            first = effects.program.plain.find(";", start) if effects.program.plain.startswith("for", start) else start
            inner = sum(bit for bit, offset in body.declared.items() if first < offset < end)
            if writes & effects.pointers & ~inner:
                yield start, "a loop that changes a pointer"
            if any(start < target < end and not start <= source <= end for source, target in entries):
                yield start, "a jump into a loop"
            if any(start < other < end < other_end for other, other_end, _ in loops):
                yield start, "loops that overlap"
    yield from _made_pointers(effects)


def _made_pointers(effects: Effects) -> Iterator[Finding]:
    """Nor does it forget what a number leads to that is cast to a pointer."""
    program = effects.program
    loops = [start for body in effects.bodies.values() for start, _, _ in body.loops + _goto_loops(body)]
    if loops and (effects.pointers or any(program.search(_POINTER_CAST))):
        from verijury.c.tree.aliasing import keeps_pointers_apart
        from verijury.c.tree.expression import Unreadable
        from verijury.c.tree.unit import Unit

        try:
            is_safe = keeps_pointers_apart(Unit(program, "LP64"))
        except Unreadable:
            is_safe = not any(program.search(_POINTER_CAST)) and "union" not in program.uses
        if not is_safe:
            yield loops[0], "a loop in a program that may make a pointer from a number"


def _goto_loops(body: Body) -> list[tuple[int, int, Effect]]:
    """From each label to the last goto that jumps back to it."""
    ends: dict[int, int] = {}
    for offset, label in body.jumps:
        if (start := body.labels.get(label, offset)) < offset:
            ends[start] = max(offset, ends.get(start, 0))
    parts = body.statements + [(start, effect) for start, _, effect in body.loops]
    return [(start, end, union(e for at, e in parts if start <= at <= end)) for start, end in ends.items()]

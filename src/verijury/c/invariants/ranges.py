"""The ranges that Eva finds at the heads of loops, as guesses."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from math import gcd

from verijury.c.analysis.lexer import apply
from verijury.c.analysis.program import Program
from verijury.c.invariants.plan import LOOP, Cut
from verijury.c.invariants.vocabulary import Vocabulary
from verijury.c.task import CTask
from verijury.c.tree.expression import Expr
from verijury.c.tree.printing import printed
from verijury.c.verifiers.eva import Eva
from verijury.c.verifiers.source import bodyless_name
from verijury.core.actor import Context

_SHOW = "__vj_show"
_DEFINITION = f"void {bodyless_name(_SHOW)}(int what, long long value) {{ Frama_C_show_each(what, value); }}"
_SHOWN = re.compile(r"Frama_C_show_each:\s*\{(\d+)\},\s*(?:\{([^}]*)\}|\[(-?\d+)\.\.(-?\d+)\](?:,(\d+)%(\d+))?|(\S))")
_SMALL_SET = 8


def eva_ranges(task: CTask, words: Mapping[Cut, Vocabulary], context: Context) -> list[tuple[Cut, str]]:
    """Raises `Undecided` if Eva does not end."""
    asked = [(cut, one) for cut, own in words.items() if cut.kind == LOOP for one in own.changing if not one.args]
    calls: dict[Cut, list[str]] = defaultdict(list)
    for number, (cut, scalar) in enumerate(asked):
        calls[cut].append(f"{_SHOW}({number}, {printed(scalar)})")
    if not calls:
        return []
    text = apply(
        task.program.text, ((cut.at, cut.at, cut.point.frame.format(", ".join(own))) for cut, own in calls.items())
    )
    program = Program(f"void {_SHOW}(int, long long);\n{text}", task.program.error_function)
    seen: dict[int, list[re.Match[str]]] = defaultdict(list)
    for found in _SHOWN.finditer(Eva().run(program, task, context, _DEFINITION).text):
        seen[int(found[1])].append(found)
    return [(asked[n][0], fact) for n, own in seen.items() if n < len(asked) for fact in _facts(asked[n][1], own)]


def _facts(scalar: Expr, shown: list[re.Match[str]]) -> Iterator[str]:
    name, type = printed(scalar), scalar.type
    values = {int(one) for found in shown for one in re.findall(r"-?\d+", found[2] or f"{found[3]} {found[4]}")}
    if not values or any(found[7] for found in shown):
        return
    if min(values) > type.lowest:
        yield f"{name} >= {min(values)}"
    if max(values) < type.highest:
        yield f"{name} <= {max(values)}"
    period = gcd(*(value - min(values) for value in values), *(int(found[6] or 1) for found in shown if found[3]))
    if period > 1 and min(values) >= 0:
        yield f"{name} % {period} == {min(values) % period}"
    if 1 < len(values) <= _SMALL_SET and all(found[2] for found in shown):
        yield " || ".join(f"{name} == {value}" for value in sorted(values))

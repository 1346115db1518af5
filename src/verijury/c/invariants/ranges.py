"""The ranges that Eva finds at the heads of loops, as guesses."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from math import gcd

from verijury.c.core import options_for_a_tree
from verijury.c.frontend import tree, types
from verijury.c.frontend.output import as_core
from verijury.c.invariants.plan import LOOP, Cut, Plan
from verijury.c.invariants.provers import CutEva
from verijury.c.invariants.rewriting import LONG_LONG, Rewriting
from verijury.c.invariants.terms.expression import Expr, any_of, binary, number
from verijury.c.invariants.vocabulary import Vocabulary
from verijury.c.task import CTask
from verijury.c.verifiers.source import bodyless_name
from verijury.core.actor import Context

_SHOW = "__vj_show"
_DEFINITION = f"void {bodyless_name(_SHOW)}(int what, long long value) {{ Frama_C_show_each(what, value); }}"
_SHOWN = re.compile(r"Frama_C_show_each:\s*\{(\d+)\},\s*(?:\{([^}]*)\}|\[(-?\d+)\.\.(-?\d+)\](?:,(\d+)%(\d+))?|(\S))")
_SMALL_SET = 8


def eva_ranges(task: CTask, plan: Plan, words: Mapping[Cut, Vocabulary], context: Context) -> list[tuple[Cut, Expr]]:
    """Raises `Undecided` if Eva does not end."""
    asked = [(cut, one) for cut, own in words.items() if cut.kind == LOOP for one in own.changing if not one.args]
    if not asked:
        return []
    code = Rewriting(plan.unit)
    for place, (cut, scalar) in enumerate(asked):
        code.put(cut, [code.run(_SHOW, tree.Constant(types.INT, place), code.value(scalar, LONG_LONG))])
    eva = CutEva().reading(as_core(code.finish(lambda statement: (statement,)), None, options_for_a_tree(task)))
    seen: dict[int, list[re.Match[str]]] = defaultdict(list)
    for found in _SHOWN.finditer(eva.run(task.program, task, context, _DEFINITION).text):
        seen[int(found[1])].append(found)
    return [(asked[n][0], fact) for n, own in seen.items() if n < len(asked) for fact in _facts(asked[n][1], own)]


def _facts(scalar: Expr, shown: list[re.Match[str]]) -> Iterator[Expr]:
    type = scalar.type
    values = {int(one) for found in shown for one in re.findall(r"-?\d+", found[2] or f"{found[3]} {found[4]}")}
    if not values or any(found[7] for found in shown):
        return
    if min(values) > type.lowest:
        yield binary(">=", scalar, number(min(values)))
    if max(values) < type.highest:
        yield binary("<=", scalar, number(max(values)))
    period = gcd(*(value - min(values) for value in values), *(int(found[6] or 1) for found in shown if found[3]))
    if period > 1 and min(values) >= 0:
        yield binary("==", binary("%", scalar, number(period)), number(min(values) % period))
    if 1 < len(values) <= _SMALL_SET and all(found[2] for found in shown):
        yield any_of(*(binary("==", scalar, number(value)) for value in sorted(values)))

"""The ranges that Eva finds at the heads of loops, as hints for the guesser."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from math import gcd
from typing import NamedTuple

from verijury.c.core import options_for_a_tree
from verijury.c.frontend import tree, types
from verijury.c.frontend.output import as_core
from verijury.c.frontend.protocol import Core
from verijury.c.invariants.cut_points import CutKind, CutPoint
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.provers import CutEva
from verijury.c.invariants.rewriting import LONG_LONG, Rewriting
from verijury.c.invariants.terms.constructors import any_of, binary, number
from verijury.c.invariants.terms.expression import Expr, Read
from verijury.c.invariants.vocabulary import Vocabulary
from verijury.c.task import CTask
from verijury.c.verifiers.source import bodyless_name
from verijury.core.actor import Context

_SHOW = "__vj_show"
#: Eva prints the abstract values of the arguments each time that it gets to a call of `Frama_C_show_each`.
_DEFINITION = f"void {bodyless_name(_SHOW)}(int what, long long value) {{ Frama_C_show_each(what, value); }}"
_SHOWN = re.compile(
    r"""Frama_C_show_each: \s* \{ (?P<probe>\d+) \}, \s*
    (?: \{ (?P<members>[^}]*) \}                                                # {0; 4; 8}
      | \[ (?P<low>-?\d+) \.\. (?P<high>-?\d+) \] (?: ,\d+%(?P<modulus>\d+) )?  # [0..100],0%4
      | (?P<unknown>\S)
    )""",
    re.VERBOSE,
)
#: A variable with at most so many values gets a hint that lists them.
_SMALL_SET = 8


class Hint(NamedTuple):
    """A condition that the guesser should try at a cut point."""

    cut: CutPoint
    condition: Expr


class _Probe(NamedTuple):
    """A variable whose values Eva is asked for."""

    cut: CutPoint
    variable: Read


def eva_ranges(task: CTask, plan: Plan, vocabularies: Mapping[CutPoint, Vocabulary], context: Context) -> list[Hint]:
    """Raises `Undecided` if Eva does not end."""
    probes: list[_Probe] = []
    for cut, vocabulary in vocabularies.items():
        if cut.kind is CutKind.LOOP:
            probes += [_Probe(cut, scalar) for scalar in vocabulary.changing if isinstance(scalar, Read)]
    if not probes:
        return []
    eva = CutEva().reading(_probed_program(task, plan, probes))
    return _read_hints(eva.run(task.program, task, context, _DEFINITION).text, probes)


def _probed_program(task: CTask, plan: Plan, probes: list[_Probe]) -> Core:
    code = Rewriting(plan.unit)
    for index, (cut, variable) in enumerate(probes):
        show = code.call_statement(_SHOW, tree.Constant(types.INT, index), code.converted(variable, LONG_LONG))
        code.insert_at(cut, [show])
    return as_core(code.finish(), None, options_for_a_tree(task))


def _read_hints(output: str, probes: list[_Probe]) -> list[Hint]:
    reports: dict[_Probe, list[re.Match[str]]] = defaultdict(list)
    for report in _SHOWN.finditer(output):
        index = int(report["probe"])
        if index < len(probes):
            reports[probes[index]].append(report)
    return [
        Hint(probe.cut, condition)
        for probe, of_the_probe in reports.items()
        for condition in _conditions(probe.variable, of_the_probe)
    ]


def _conditions(variable: Read, reports: list[re.Match[str]]) -> Iterator[Expr]:
    """What holds of all values in the reports: two bounds, a congruence, and membership in a small set."""
    if any(report["unknown"] for report in reports):
        return
    # The members of the sets, and the ends of the intervals.
    values: set[int] = set()
    interval_moduli: list[int] = []
    for report in reports:
        if report["low"]:
            values |= {int(report["low"]), int(report["high"])}
            interval_moduli.append(int(report["modulus"] or 1))
        else:
            values.update(map(int, re.findall(r"-?\d+", report["members"])))
    if not values:
        return
    low = min(values)
    high = max(values)
    if low > variable.type.lowest:
        yield binary(">=", variable, number(low))
    if high < variable.type.highest:
        yield binary("<=", variable, number(high))
    modulus = gcd(*(value - low for value in values), *interval_moduli)
    # C's remainder of a negative number is negative, so it would not state the congruence.
    if modulus > 1 and low >= 0:
        yield binary("==", binary("%", variable, number(modulus)), number(low % modulus))
    if 1 < len(values) <= _SMALL_SET and not interval_moduli:
        yield any_of(*(binary("==", variable, number(value)) for value in sorted(values)))

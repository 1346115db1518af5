"""What the worker process finds out about a specification besides its verdicts."""

from typing import NamedTuple

from verijury.core.actor import Context
from verijury.core.verdict import Undecided
from verijury.scr.expression import Expr, any_of, of, old
from verijury.scr.flaws import Flaw
from verijury.scr.guesses import Guess
from verijury.scr.jobs import work
from verijury.scr.spec import Spec
from verijury.scr.translate.writing import scr_dialect

NO_STEP = "the initial state has no step, so nothing else is ever judged"


class Findings(NamedTuple):
    """`stop` says why there may be more."""

    flaws: list[Flaw]
    can_start: bool
    stop: Undecided | None


def look_for_flaws(spec: Spec, context: Context) -> Findings:
    results, stop = work("check", spec, context)
    return Findings([one for one in results if isinstance(one, Flaw)], False not in results, stop)


def with_reachability(spec: Spec, flaws: list[Flaw], context: Context) -> list[Flaw]:
    """Those that induction proves unreachable are marked."""
    proved = work("unreachable", spec, context, claims=[flaw.absence(spec) for flaw in flaws]).results if flaws else []
    return [flaw._replace(is_unreachable=index < len(proved) and proved[index]) for index, flaw in enumerate(flaws)]


def proved_invariants(spec: Spec, context: Context) -> dict[str, list[str]]:
    """For `true` and for each `MODECLASS = MODE`, what holds there, in SCR. Raises `Undecided`."""
    proved: list[Guess]
    proved, stop = work("invariants", spec, context)
    if stop:
        raise stop
    groups: dict[tuple[int | None, int], list[Expr]] = {}
    for guess in sorted(proved, key=lambda one: (-1 if one.variable is None else one.variable, one.mode)):
        groups.setdefault((guess.variable, guess.mode), []).append(guess.fact)
    always, text = _tidied(spec, groups.get((None, 0), [])) or [], scr_dialect(spec).text
    said = {}
    for (variable, mode), facts in groups.items():
        own = _tidied(spec, facts + groups.get((None, 0), []))
        if variable is None:
            said["true"] = list(map(text, always))
        elif own is None:
            said[spec.setting(variable, mode)] = ["false"]
        else:
            said[spec.setting(variable, mode)] = [text(fact) for fact in own if fact not in always]
    return {where: facts for where, facts in said.items() if facts}


def _tidied(spec: Spec, facts: list[Expr]) -> list[Expr] | None:
    """The same in few words, or None if they contradict each other."""
    tidy: list[Expr] = []
    rest = dict.fromkeys(facts)
    for index, variable in enumerate(spec.variables):
        name, own = old(index), variable.type
        bounds = [one for one in rest if one.args[:1] == (name,) and one.args[-1].op == own.kind != "bool"]
        if name in rest and of("not", name) in rest:
            return None
        if own.kind == "bool":
            bounds = [one for one in (name, of("not", name)) if one in rest]
            tidy += bounds
        elif own.kind == "literal" and bounds:
            lacking = [value for value in own.values if of("!=", name, own.constant(value)) in bounds]
            if not (left := [value for value in own.values if value not in lacking]):
                return None
            tidy += [any_of(of("=", name, own.constant(v)) for v in left)] if len(left) <= len(lacking) else bounds
        elif bounds:
            low = max([own.values[0], *(one.args[1].value for one in bounds if one.op == ">=")])
            high = min([own.values[-1], *(one.args[1].value for one in bounds if one.op == "<=")])
            if low > high:
                return None
            ends = (
                [("=", low)]
                if low == high
                else [(">=", low)] * (low > own.values[0]) + [("<=", high)] * (high < own.values[-1])
            )
            tidy += [of(op, name, own.constant(value)) for op, value in ends]
        rest = {one: None for one in rest if one not in bounds}
    return [*tidy, *rest]

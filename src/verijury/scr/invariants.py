"""The invariants that induction proves of a specification, written for a reader."""

from collections import defaultdict
from collections.abc import Sequence

from verijury.core.actor import Context
from verijury.scr.candidates import Candidate, Mode
from verijury.scr.delegation import delegate
from verijury.scr.expression import (
    FALSE,
    Constant,
    Expr,
    Op,
    Operation,
    Sort,
    any_of,
    equal,
    old,
    operation,
    unequal,
    variables_read,
)
from verijury.scr.jobs import ProveCandidates
from verijury.scr.spec import Spec, Type
from verijury.scr.translate.writing import scr_dialect


def proved_invariants(spec: Spec, context: Context) -> dict[str, list[str]]:
    """What holds always, under `true`, and what else holds in each mode, under `MODECLASS = MODE`.

    A mode that cannot be reached has `false`. Raises `Undecided`.
    """
    proved, stop = delegate(ProveCandidates(), spec, context)
    if stop:
        raise stop
    return _written(spec, proved)


def _written(spec: Spec, proved: Sequence[Candidate]) -> dict[str, list[str]]:
    everywhere: list[Expr] = []
    by_mode: dict[Mode, list[Expr]] = defaultdict(list)
    for mode, predicate in proved:
        if mode is None:
            everywhere.append(predicate)
        else:
            by_mode[mode].append(predicate)
    always = _simplified(spec, everywhere)
    groups = {"true": always}
    for mode in sorted(by_mode):
        in_mode = _simplified(spec, by_mode[mode] + everywhere)
        heading = spec.setting(mode.mode_class, mode.value)
        groups[heading] = [predicate for predicate in in_mode if predicate not in always]
    text = scr_dialect(spec).text
    return {heading: list(map(text, predicates)) for heading, predicates in groups.items() if predicates}


def _simplified(spec: Spec, predicates: Sequence[Expr]) -> list[Expr]:
    """The same conjunction in few words. It is only `FALSE` if the predicates on one variable exclude every value."""
    by_variable: dict[int, list[Expr]] = defaultdict(list)
    relations = []
    for predicate in dict.fromkeys(predicates):
        match variables_read(predicate):
            case [variable]:
                by_variable[variable].append(predicate)
            case _:
                relations.append(predicate)
    simplified: list[Expr] = []
    for variable, on_variable in sorted(by_variable.items()):
        type_ = spec.variables[variable].type
        match type_.sort:
            case Sort.BOOL:
                # The two predicates on a truth value are the variable and its negation.
                simplified += on_variable if len(on_variable) == 1 else [FALSE]
            case Sort.LITERAL:
                simplified += _shorter_list(variable, type_, on_variable)
            case Sort.INT:
                simplified += _tightest_bounds(variable, type_, on_variable)
    return [FALSE] if FALSE in simplified else simplified + relations


def _shorter_list(variable: int, type_: Type, exclusions: list[Expr]) -> list[Expr]:
    """The values that the variable may have, unless it is shorter to list the values that it lacks."""
    literals = map(type_.constant, type_.values)
    possible = [literal for literal in literals if unequal(old(variable), literal) not in exclusions]
    if len(possible) > len(exclusions):
        return exclusions
    return [any_of(equal(old(variable), literal) for literal in possible)]


def _tightest_bounds(variable: int, type_: Type, bounds: list[Expr]) -> list[Expr]:
    """A bound that the type gives anyway is left out."""
    low, high = type_.low, type_.high
    for bound in bounds:
        match bound:
            case Operation(Op.GE, (_, Constant(value=value))):
                low = max(low, value)
            case Operation(Op.LE, (_, Constant(value=value))):
                high = min(high, value)
    if low > high:
        return [FALSE]
    if low == high:
        return [equal(old(variable), type_.constant(low))]
    tightest: list[Expr] = []
    if low > type_.low:
        tightest.append(operation(Op.GE, old(variable), type_.constant(low)))
    if high < type_.high:
        tightest.append(operation(Op.LE, old(variable), type_.constant(high)))
    return tightest

"""Rewriting subscripts and generating triggers, as in chapter 5 of Mulder's thesis, and avoiding matching loops.

Every change keeps a quantifier's meaning and the lines of the text.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from verijury.contracts.viper.quantifiers import Scan, scan
from verijury.contracts.viper.terms import Quantifier, Term
from verijury.contracts.viper.words import Edit, edited, insertion, spelled

#: The power set is taken of so many candidates at most.
CANDIDATE_LIMIT = 8
#: A quantifier gets so many triggers at most.
SET_LIMIT = 24
_ARITHMETIC = ("+", "-", "*", "-x")


class Loop(NamedTuple):
    """A matching loop: an instance of the quantifier has a new term that its own trigger matches."""

    #: Where the quantifier starts.
    offset: int
    #: One that it has, or that a back end may infer.
    trigger: str
    match: str
    #: Whether the body has no condition that could end the loop.
    is_endless: bool


class _Candidate(NamedTuple):
    """A term that may stand in a trigger."""

    term: Term
    #: `old` with its label, if the term is read in an earlier state.
    state: str
    #: Those of the quantifier that it names.
    variables: frozenset[str]


_Trigger = tuple[_Candidate, ...]


def with_triggers(text: str, level: str) -> str:
    """`level` is a value of the option `triggers`. The digits are the thesis's."""
    match level:
        case "0":
            return text
        case "1":
            return _triggered(text, is_minimal=False)
        case "2":
            return _rewritten(text, only_if_needed=False)
        case "3":
            return _triggered(_rewritten(text, only_if_needed=False), is_minimal=False)
        case "minimal":
            return _triggered(_rewritten(text, only_if_needed=True), is_minimal=True)
    raise AssertionError(f"there is no level of triggers {level!r}")


# Matching loops


def looping(text: str) -> Iterator[Loop]:
    """The first loop of each quantifier that has any."""
    found = scan(text)
    for quantifier in found.universals:
        for term in _possible_trigger_terms(quantifier, found):
            if match := _new_match(term, quantifier):
                is_endless = quantifier.body.head != "==>"
                yield Loop(quantifier.start, spelled(text, term.span), spelled(text, match.span), is_endless)
                break


def _possible_trigger_terms(quantifier: Quantifier, found: Scan) -> list[Term]:
    """Those that are written, or else each that could be inferred as a trigger on its own."""
    if quantifier.triggers:
        return [term for trigger in quantifier.triggers for term in trigger]
    return [candidate.term for candidate in _candidates(quantifier, found) if _covers([candidate], quantifier)]


def _new_match(trigger: Term, quantifier: Quantifier) -> Term | None:
    """A term of the body that the trigger matches with a larger value, so that each instance calls for another."""
    variables = set(quantifier.variables)
    for term in quantifier.body.below():
        values = _matched(trigger, term, variables) or {}
        if any(value.head != "name" and name in value.names for name, value in values.items()):
            return term
    return None


def _matched(pattern: Term, term: Term, variables: set[str]) -> dict[str, Term] | None:
    """The values of the variables with which the pattern is the term."""
    if pattern.head == "name" and pattern.name in variables:
        return {pattern.name: term}
    if pattern.head != term.head or pattern.name != term.name or len(pattern.args) != len(term.args):
        return None
    values: dict[str, Term] = {}
    for pattern_arg, term_arg in zip(pattern.args, term.args, strict=True):
        values_of_arg = _matched(pattern_arg, term_arg, variables)
        if values_of_arg is None:
            return None
        values |= values_of_arg
    return values


# Candidates


def _visible_terms(term: Term, hidden: frozenset[str] = frozenset(), state: str = "") -> Iterator[tuple[Term, str]]:
    """Those that name no variable of an inner binder, each with its state."""
    if term.head in ("unfolding", "asserting"):
        return
    if not term.names & hidden:
        yield term, state
    if term.is_quantifier or term.head == "let":
        hidden |= set(term.name.split())
    elif term.head == "old":
        state = f"old{term.name}"
    for arg in term.args:
        yield from _visible_terms(arg, hidden, state)


def _is_application(term: Term, found: Scan) -> bool:
    """Whether the solver sees a function at its head, as it must to match the term."""
    return term.head in ("index", "in", "field", "size") or (term.head == "call" and term.name in found.function_names)


def _may_stand_in_trigger(term: Term, found: Scan) -> bool:
    if term.names & found.macro_names:
        return False
    return all(part.head in ("name", "value", "typed") or _is_application(part, found) for part in term.below())


def _candidates(quantifier: Quantifier, found: Scan) -> list[_Candidate]:
    """A field of a candidate is none, as it matches less and needs the heap. Nor is a cast's own function."""
    candidates: dict[object, _Candidate] = {}
    cast = {term.args[0].span for term in quantifier.body.below() if term.head == "typed"}
    for term, state in _visible_terms(quantifier.body):
        variables = frozenset(term.names & quantifier.variables.keys())
        is_redundant = (term.head == "field" and _is_application(term.args[0], found)) or term.span in cast
        if variables and _is_application(term, found) and _may_stand_in_trigger(term, found) and not is_redundant:
            may_read_heap = any(part.head in ("field", "call") for part in term.below())
            candidate = _Candidate(term, state if may_read_heap else "", variables)
            candidates.setdefault((term.shape, candidate.state), candidate)
    return list(candidates.values())


def _covers(candidates: Sequence[_Candidate], quantifier: Quantifier) -> bool:
    """Whether they name all its variables, as a trigger must."""
    return {name for candidate in candidates for name in candidate.variables} == set(quantifier.variables)


# Choosing triggers


def _covering_sets(candidates: Sequence[_Candidate], quantifier: Quantifier) -> Iterator[_Trigger]:
    """The smallest come first. Past the limit, each variable keeps a candidate if it has one."""
    first_of_each = []
    for name in quantifier.variables:
        first_of_each += [candidate for candidate in candidates if name in candidate.variables][:1]
    kept = list(dict.fromkeys([*first_of_each, *candidates]))[:CANDIDATE_LIMIT]
    for size in range(1, len(kept) + 1):
        for subset in itertools.combinations(kept, size):
            if _covers(subset, quantifier):
                yield subset


def _minimal_sets(quantifier: Quantifier, found: Scan) -> list[_Trigger]:
    """Without a term that may loop, one that a part of it could stand for, or one that the set does not need."""
    safe = [candidate for candidate in _candidates(quantifier, found) if not _new_match(candidate.term, quantifier)]
    general = [candidate for candidate in safe if not _has_part_among(candidate, safe)]
    triggers: list[_Trigger] = []
    for subset in _covering_sets(general, quantifier):
        if not any(set(smaller) <= set(subset) for smaller in triggers):
            triggers.append(subset)
    return triggers


def _has_part_among(candidate: _Candidate, others: Sequence[_Candidate]) -> bool:
    """Whether one of them is a proper part of it, and names the same variables."""
    parts = {part.shape for arg in candidate.term.args for part in arg.below()}
    return any(other.variables == candidate.variables and other.term.shape in parts for other in others)


def _chosen_triggers(quantifier: Quantifier, found: Scan, is_minimal: bool) -> list[_Trigger]:
    """There are none if the user's own are to stay. Only `minimal` replaces those, and only if they may loop."""
    if not is_minimal:
        return [] if quantifier.triggers else list(_covering_sets(_candidates(quantifier, found), quantifier))
    may_loop = any(_new_match(term, quantifier) for trigger in quantifier.triggers for term in trigger)
    return _minimal_sets(quantifier, found) if may_loop or not quantifier.triggers else []


def _triggered(text: str, *, is_minimal: bool) -> str:
    found = scan(text)
    edits = []
    for quantifier in found.universals:
        triggers = _chosen_triggers(quantifier, found, is_minimal)[:SET_LIMIT]
        if triggers:
            written = "".join(f" {_trigger_text(text, trigger)}" for trigger in triggers)
            if text[quantifier.body_start].isalnum():
                written += " "
            edits.append(Edit(quantifier.colons.end, quantifier.body_start, written))
    return edited(text, edits)


def _trigger_text(text: str, trigger: _Trigger) -> str:
    terms = []
    for candidate in trigger:
        term = spelled(text, candidate.term.span)
        terms.append(f"{candidate.state}({term})" if candidate.state else term)
    return f"{{ {', '.join(terms)} }}"


# Rewriting subscripts


def _complex_subscripts(quantifier: Quantifier, found: Scan) -> Iterator[Term]:
    """The indices and the arguments that have arithmetic on a variable of the quantifier."""
    integers = {name for name, type_ in quantifier.variables.items() if type_ == "Int"}
    visible = {term.span for term, _ in _visible_terms(quantifier.body)}
    inner_quantifiers = [term.span for term in quantifier.body.below() if term.is_quantifier]
    for term in quantifier.body.below():
        if term.head not in ("index", "call") or not _is_application(term, found):
            continue
        if any(inner.contains(term.span.start) for inner in inner_quantifiers):
            continue
        subscripts = term.args[1:] if term.head == "index" else term.args
        for subscript in subscripts:
            if subscript.span in visible and _can_become_variable(subscript, integers, found):
                yield subscript


def _can_become_variable(subscript: Term, integers: set[str], found: Scan) -> bool:
    """Only total arithmetic on variables can, as it has one value everywhere in the body."""
    if subscript.head not in _ARITHMETIC or not subscript.names & integers:
        return False
    # A macro may read the heap. With imports, any name but the quantifier's own may be a macro.
    if subscript.names & found.macro_names or (found.has_imports and subscript.names - integers):
        return False
    return all(part.head in (*_ARITHMETIC, "name") or part.name.isdigit() for part in subscript.below())


def _rewritten(text: str, *, only_if_needed: bool) -> str:
    """`forall i :: s[2 * i] > 0` becomes `forall i, at_1 :: at_1 == 2 * i ==> (s[at_1] > 0)`."""
    found = scan(text)
    fresh_names = (name for count in itertools.count(1) if (name := f"at_{count}") not in found.words)
    edits: list[Edit] = []
    for quantifier in found.universals:
        subscripts = [] if quantifier.triggers else list(_complex_subscripts(quantifier, found))
        if subscripts and (not only_if_needed or _has_only_looping_triggers(quantifier, found)):
            edits += _naming_edits(text, quantifier, subscripts, fresh_names)
    return edited(text, edits)


def _has_only_looping_triggers(quantifier: Quantifier, found: Scan) -> bool:
    return _covers(_candidates(quantifier, found), quantifier) and not _minimal_sets(quantifier, found)


def _naming_edits(text: str, quantifier: Quantifier, subscripts: list[Term], fresh_names: Iterator[str]) -> list[Edit]:
    """They give the quantifier a new variable for each distinct subscript."""
    spellings = [spelled(text, subscript.span) for subscript in subscripts]
    variables = {spelling: next(fresh_names) for spelling in dict.fromkeys(spellings)}
    edits = [
        Edit(subscript.span.start, subscript.span.end, variables[spelling])
        for subscript, spelling in zip(subscripts, spellings, strict=True)
    ]
    end_of_variables = quantifier.colons.start
    if text[end_of_variables - 1] == " ":
        end_of_variables -= 1
    equations = " && ".join(f"{name} == {spelling}" for spelling, name in variables.items())
    return [
        *edits,
        insertion(end_of_variables, "".join(f", {name}: Int" for name in variables.values())),
        insertion(quantifier.body.span.start, f"{equations} ==> ("),
        insertion(quantifier.body.span.end, ")"),
    ]

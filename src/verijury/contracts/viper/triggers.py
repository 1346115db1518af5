"""Rewriting subscripts and generating triggers, as in chapter 5 of Mulder's thesis, and avoiding matching loops.

Every change keeps a quantifier's meaning and the lines of the text.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from verijury.contracts.viper.quantifiers import Quantifier, Term, Text, read
from verijury.contracts.viper.words import Edit, edited, spelled

MINIMAL = "minimal"
#: The power set is taken of so many candidates at most, and so many sets are kept.
CANDIDATE_LIMIT, SET_LIMIT = 8, 24
_ARITHMETIC = ("+", "-", "*", "-x")


class Loop(NamedTuple):
    """A quantifier's offset, a trigger that it has or may get, and a new match. Without a condition it is endless."""

    offset: int
    trigger: str
    match: str
    is_endless: bool


class _Candidate(NamedTuple):
    """`state` is `old` with its label, if the term is read in an earlier state."""

    term: Term
    state: str
    variables: frozenset[str]


def with_triggers(text: str, level: str) -> str:
    """`level` is a digit, whose 2 rewrites subscripts and whose 1 adds triggers, or `MINIMAL`."""
    if level == MINIMAL:
        rewritten = _rewritten(text, read(text), only_if_needed=True)
        return _triggered(rewritten, read(rewritten), is_minimal=True)
    if int(level) & 2:
        text = _rewritten(text, read(text), only_if_needed=False)
    return _triggered(text, read(text), is_minimal=False) if int(level) & 1 else text


def looping(text: str) -> Iterator[Loop]:
    whole = read(text)
    for quantifier in whole.quantifiers:
        sets = quantifier.triggers or [
            (one.term,) for one in _candidates(quantifier, whole) if one.variables == set(quantifier.variables)
        ]
        for term in (term for own in sets for term in own):
            if match := _new_match(term, quantifier):
                yield Loop(
                    quantifier.start, spelled(text, term.span), spelled(text, match.span), quantifier.body.head != "==>"
                )
                break


def _own_terms(term: Term, hidden: frozenset[str] = frozenset(), state: str = "") -> Iterator[tuple[Term, str]]:
    """Those that name no variable of an inner binder, each with its state."""
    if term.head in ("unfolding", "asserting"):
        return
    if not term.names & hidden:
        yield term, state
    hidden |= set(term.name.split()) if term.head in ("forall", "exists", "let") else set()
    for arg in term.args:
        yield from _own_terms(arg, hidden, f"old{term.name}" if term.head == "old" else state)


def _is_structured(term: Term, whole: Text) -> bool:
    return term.head in ("index", "in", "field", "size") or (term.head == "call" and term.name in whole.functions)


def _is_plain(term: Term, whole: Text) -> bool:
    """Whether all of it may stand in a trigger."""
    leaves = ("name", "value", "typed")
    return not term.names & whole.macros and all(
        one.head in leaves or _is_structured(one, whole) for one in term.below()
    )


def _candidates(quantifier: Quantifier, whole: Text) -> list[_Candidate]:
    """A field of a candidate is none, as it matches less and needs the heap. Nor is a cast's own function."""
    found: dict[object, _Candidate] = {}
    cast = {term.args[0].span for term in quantifier.body.below() if term.head == "typed"}
    for term, state in _own_terms(quantifier.body):
        variables = frozenset(term.names & quantifier.variables.keys())
        is_redundant = (term.head == "field" and _is_structured(term.args[0], whole)) or term.span in cast
        if variables and _is_structured(term, whole) and _is_plain(term, whole) and not is_redundant:
            on_heap = any(one.head in ("field", "call") for one in term.below())
            found.setdefault((term.shape, state * on_heap), _Candidate(term, state * on_heap, variables))
    return list(found.values())


def _instance(pattern: Term, term: Term, variables: set[str]) -> dict[str, Term] | None:
    """The values of the variables with which the pattern is the term."""
    if pattern.head == "name" and pattern.name in variables:
        return {pattern.name: term}
    if pattern[:2] != term[:2] or len(pattern.args) != len(term.args):
        return None
    values: dict[str, Term] = {}
    for left, right in zip(pattern.args, term.args, strict=True):
        if (found := _instance(left, right, variables)) is None:
            return None
        values |= found
    return values


def _new_match(trigger: Term, quantifier: Quantifier) -> Term | None:
    """A term of the body that the trigger matches with a larger value, so that each instance calls for another."""
    variables = set(quantifier.variables)
    for term in quantifier.body.below():
        values = _instance(trigger, term, variables) or {}
        if any(value.head != "name" and name in value.names for name, value in values.items()):
            return term
    return None


def _covering(candidates: Sequence[_Candidate], quantifier: Quantifier) -> Iterator[tuple[_Candidate, ...]]:
    """The smallest come first. Past the limit, each variable keeps a candidate if it has one."""
    firsts = (next((one for one in candidates if name in one.variables), None) for name in quantifier.variables)
    kept = list(dict.fromkeys([*filter(None, firsts), *candidates]))[:CANDIDATE_LIMIT]
    for size in range(1, len(kept) + 1):
        for subset in itertools.combinations(kept, size):
            if set().union(*(one.variables for one in subset)) == set(quantifier.variables):
                yield subset


def _minimal(quantifier: Quantifier, whole: Text) -> list[tuple[_Candidate, ...]]:
    """Without a term that may loop, one that a part of it could stand for, or one that the set does not need."""
    safe = [one for one in _candidates(quantifier, whole) if not _new_match(one.term, quantifier)]
    general = [
        one
        for one in safe
        if not any(
            o is not one
            and o.variables == one.variables
            and o.term.shape in {t.shape for a in one.term.args for t in a.below()}
            for o in safe
        )
    ]
    sets: list[tuple[_Candidate, ...]] = []
    for subset in _covering(general, quantifier):
        sets += [subset] * (not any(set(smaller) <= set(subset) for smaller in sets))
    return sets


def _needs_triggers(quantifier: Quantifier, is_minimal: bool) -> bool:
    """The user's own stay, but `MINIMAL` replaces those that may loop."""
    loops = is_minimal and any(_new_match(term, quantifier) for own in quantifier.triggers for term in own)
    return loops or not quantifier.triggers


def _triggered(text: str, whole: Text, is_minimal: bool) -> str:
    edits = []
    for quantifier in (one for one in whole.quantifiers if _needs_triggers(one, is_minimal)):
        sets = (
            _minimal(quantifier, whole) if is_minimal else list(_covering(_candidates(quantifier, whole), quantifier))
        )
        terms = (
            [f"{o.state}({spelled(text, o.term.span)})" if o.state else spelled(text, o.term.span) for o in own]
            for own in sets[:SET_LIMIT]
        )
        if sets_text := "".join(f" {{ {', '.join(own)} }}" for own in terms):
            edits.append(
                (quantifier.colons[1], quantifier.body_start, sets_text + " " * text[quantifier.body_start].isalnum())
            )
    return edited(text, edits)


def _subscripts(quantifier: Quantifier, whole: Text) -> Iterator[Term]:
    """Only total arithmetic on variables, which has one value everywhere in the body."""
    integers = {name for name, own in quantifier.variables.items() if own == "Int"}
    visible = {term.span for term, _ in _own_terms(quantifier.body)}
    inner = [term.span for term in quantifier.body.below() if term.head in ("forall", "exists")]
    for term in quantifier.body.below():
        if (
            term.head in ("index", "call")
            and _is_structured(term, whole)
            and not any(a <= term.span[0] < b for a, b in inner)
        ):
            for arg in term.args[term.head == "index" :]:
                is_total = all(one.head in (*_ARITHMETIC, "name") or one.name.isdigit() for one in arg.below())
                if (
                    arg.head in _ARITHMETIC
                    and is_total
                    and arg.names & integers
                    and arg.span in visible
                    and not arg.names & whole.macros
                    and not (whole.has_imports and arg.names - integers)
                ):
                    yield arg


def _rewritten(text: str, whole: Text, only_if_needed: bool) -> str:
    """With a new variable for each complex subscript. `only_if_needed` asks that this alone gives safe triggers."""
    edits: list[Edit] = []
    fresh = (name for count in itertools.count(1) if (name := f"at_{count}") not in whole.names)
    for quantifier in (one for one in whole.quantifiers if not one.triggers):
        subscripts = list(_subscripts(quantifier, whole))
        covered = set().union(*(one.variables for one in _candidates(quantifier, whole)))
        if not subscripts or (only_if_needed and (_minimal(quantifier, whole) or covered != set(quantifier.variables))):
            continue
        names = {own: next(fresh) for own in dict.fromkeys(spelled(text, one.span) for one in subscripts)}
        (start, end), colons = quantifier.body.span, quantifier.colons[0]
        edits += [(*one.span, names[spelled(text, one.span)]) for one in subscripts]
        edits.append(
            (
                colons - text[colons - 1].count(" "),
                colons - text[colons - 1].count(" "),
                "".join(f", {name}: Int" for name in names.values()),
            )
        )
        equal = " && ".join(f"{name} == {own}" for own, name in names.items())
        edits += [(start, start, f"{equal} ==> ("), (end, end, ")")]
    return edited(text, edits)

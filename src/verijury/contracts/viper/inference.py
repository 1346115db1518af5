"""A guard against a fault in Silicon's inference of triggers.

It replaces arithmetic in a subscript by a new variable, and defines that outside any `old`. So `old(f(i + x.g))` is
read with the present `x.g`. A quantifier that has triggers is left alone.
"""

import re
from itertools import pairwise

from verijury.contracts.viper.quantifiers import Term, Text, read
from verijury.contracts.viper.words import tokens

_ARITHMETIC = ("+", "-", "*", "/", "\\", "%", "-x")


def may_lose_old(text: str, is_whole: bool = True) -> bool:
    """Whether a quantifier without triggers may have arithmetic on the heap in a subscript under `old`.

    If the text is not `whole`, any unknown name may be a macro.
    """
    whole, words = read(text), [word.text for word in tokens(text)]
    opaque = [text[slice(*span)] for span in (*whole.unread, *(span for _, span in whole.definitions))]
    if any(re.search(r"\bold\b", one) and re.search(r"\b(forall|exists)\b", one) for one in opaque):
        return True
    wrappers = {name for name, span in whole.definitions if re.search(r"\bold\b", text[slice(*span)])}
    pure = _heap_free(words, whole)

    def reads_heap(term: Term, bound: set[str]) -> bool:
        is_unknown = term.head == "name" and (term.name in whole.macros or not (is_whole or term.name in bound))
        return term.head in ("field", "unfolding") or (term.head == "call" and term.name not in pure) or is_unknown

    def is_risky(term: Term, bound: set[str], is_old: bool, in_subscript: bool) -> bool:
        if (
            term.head == "call"
            and term.name in whole.macros
            and (is_old or term.name in wrappers)
            and term.names & bound
        ):
            return True
        if is_old and in_subscript and term.head in _ARITHMETIC and term.names & bound:
            return any(reads_heap(one, bound) for one in term.below())
        inside = in_subscript or term.head in ("call", "index", "slice", "in")
        return any(is_risky(arg, bound, is_old or term.head == "old", inside) for arg in term.args)

    untriggered = (one for one in (*whole.quantifiers, *whole.existentials) if not one.triggers)
    return any(is_risky(one.body, set(one.variables), False, False) for one in untriggered)


def _heap_free(words: list[str], whole: Text) -> set[str]:
    """The functions whose declarations name no permission, predicate or macro."""
    starts = [
        at
        for at, word in enumerate(words)
        if word in ("function", "method", "predicate", "domain", "field", "axiom", "")
    ]
    signs = {"acc", *whole.macros, *(words[at + 1] for at in starts if words[at] == "predicate")}
    own = ((at, end) for at, end in pairwise(starts) if words[at] == "function")
    return {"Seq", "Set", "Multiset"} | {words[at + 1] for at, end in own if signs.isdisjoint(words[at:end])}

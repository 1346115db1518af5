"""A guard against a fault in Silicon's inference of triggers.

It replaces `i + x.g` in a subscript by a new variable, and each other `i` by that less `x.g`, with no regard for `old`.
So `x.g` may be read in the wrong state. A quantifier that has triggers is left alone.
"""

import re
from itertools import pairwise

from verijury.contracts.viper.quantifiers import Quantifier, Term, Text, read
from verijury.contracts.viper.words import tokens

_ARITHMETIC = ("+", "-", "*", "/", "\\", "%", "-x")
_SUBSCRIPTED = ("call", "index", "slice", "in")


def may_lose_old(text: str, is_whole: bool = True) -> bool:
    """Whether a quantifier without triggers may have arithmetic on the heap in a subscript, and also `old`.

    If the text is not `whole`, any unknown name may be a macro.
    """
    whole, words = read(text), [word.text for word in tokens(text)]
    opaque = [text[slice(*span)] for span in (*whole.unread, *(span for _, span in whole.definitions))]
    if any(re.search(r"\bold\b", one) and re.search(r"\b(forall|exists)\b", one) for one in opaque):
        return True
    bodies = {name: set(re.findall(r"[\w$']+", text[slice(*span)])) for name, span in whole.definitions}
    wrappers = {"old"}
    while more := {name for name, body in bodies.items() if name not in wrappers and body & wrappers}:
        wrappers |= more
    pure = _heap_free(words, whole)

    def is_risky(quantifier: Quantifier) -> bool:
        terms, bound, on_heap = list(quantifier.body.below()), set(quantifier.variables), set(whole.macros)

        def reads_heap(term: Term) -> bool:
            return any(
                one.head in ("field", "unfolding")
                or (one.head == "call" and one.name not in pure)
                or (one.head == "name" and (one.name in on_heap or not (is_whole or one.name in bound)))
                for one in term.below()
            )

        for let in (one for one in terms if one.head == "let"):
            on_heap.update([let.name] * reads_heap(let.args[0]))
            bound.update([let.name] * bool(let.args[0].names & bound))
        varying = [one for one in terms if one.names & bound]
        macros = {one.name for one in varying if one.head == "call"} & whole.macros
        if macros & wrappers or not any(one.head == "old" for one in varying):
            return bool(macros & wrappers)
        operands = [arg for one in varying if one.head in _SUBSCRIPTED for arg in one.args]
        operands += [one.args[0] for one in terms if one.head == "let"]
        sums = (part for one in operands for part in one.below() if part.head in _ARITHMETIC and part.names & bound)
        return bool(macros) or any(map(reads_heap, sums))

    return any(is_risky(one) for one in (*whole.quantifiers, *whole.existentials) if not one.triggers)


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

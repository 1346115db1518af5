"""A guard against a fault in Silicon's inference of triggers.

It replaces `i + x.g` in a subscript by a new variable, and each other `i` by that less `x.g`, with no regard for `old`.
So `x.g` may be read in the wrong state. A quantifier that has triggers is left alone.
"""

from verijury.contracts.cursor import Token
from verijury.contracts.viper.quantifiers import (
    Quantifier,
    Term,
    Text,
    declarations,
    macro_arguments,
    macro_bodies,
    names_in,
    read,
    with_macros,
)
from verijury.contracts.viper.words import tokens

_ARITHMETIC = ("+", "-", "*", "/", "\\", "%", "-x")
_SUBSCRIPTED = ("call", "index", "slice", "in", "interval")


def may_lose_old(text: str) -> bool:
    """Whether a quantifier without triggers may have arithmetic on the heap in a subscript, and also `old`."""
    whole, words = read(text), tokens(text)
    bodies = macro_bodies(text, whole)
    wrappers, hiders = (with_macros(own, bodies) for own in ({"old"}, {"forall", "exists"}))
    opaque = [
        *(names_in(text, span) for span in (*whole.unread, *macro_arguments(words, hiders))),
        *(b for name, b in bodies if name in hiders),
    ]
    if any(one & wrappers for one in opaque):
        return True
    pure = _heap_free(words, whole)

    def is_risky(quantifier: Quantifier) -> bool:
        terms, bound, on_heap = list(quantifier.body.below()), set(quantifier.variables), set(whole.macros)

        def reads_heap(term: Term) -> bool:
            return any(
                one.head in ("field", "unfolding")
                or (one.head == "call" and one.name not in pure)
                or (one.head == "name" and one.name in on_heap)
                for one in term.below()
            )

        def varies(term: Term) -> bool:
            return any(one.head in ("name", "call") and one.name in bound for one in term.below())

        # A macro may name a variable that is not among its arguments.
        bound |= with_macros(bound, bodies)
        for let in (one for one in terms if one.head == "let"):
            on_heap.update([let.name] * reads_heap(let.args[0]))
            bound |= with_macros({let.name}, bodies) if varies(let.args[0]) else set()
        varying = list(filter(varies, terms))
        macros = {one.name for one in varying if one.head in ("name", "call")} & whole.macros
        if macros & (wrappers | hiders) and (macros & wrappers or any(one.head == "old" for one in terms)):
            return True
        if not any(one.head == "old" for one in varying):
            return False
        operands = [arg for one in varying if one.head in _SUBSCRIPTED for arg in one.args]
        operands += [one.args[0] for one in terms if one.head == "let"]
        sums = (part for one in operands for part in one.below() if part.head in _ARITHMETIC and varies(part))
        return bool(macros) or any(map(reads_heap, sums))

    return any(is_risky(one) for one in (*whole.quantifiers, *whole.existentials) if not one.triggers)


def _heap_free(words: list[Token], whole: Text) -> set[str]:
    """The functions whose declarations name no permission, predicate or macro."""
    own = [[word.text for word in words[at:end]] for at, end in declarations(words) if end > at + 1]
    signs = {"acc", *whole.macros, *(one[1] for one in own if one[0] == "predicate")}
    return {"Seq", "Set", "Multiset"} | {one[1] for one in own if one[0] == "function" and signs.isdisjoint(one)}

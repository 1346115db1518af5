"""A guard against a fault in Silicon's inference of triggers.

It replaces `i + x.g` in a subscript by a new variable, and each other `i` by that less `x.g`, with no regard for `old`.
So `x.g` may be read in the wrong state. A quantifier that has triggers is left alone.
"""

from verijury.contracts.cursor import Token
from verijury.contracts.viper.quantifiers import Scan, declarations, macro_arguments, scan, words_in
from verijury.contracts.viper.terms import Quantifier, Term
from verijury.contracts.viper.words import tokens

_ARITHMETIC = ("+", "-", "*", "/", "\\", "%", "-x")
_SUBSCRIPTED = ("call", "index", "slice", "in", "interval")


def may_lose_old(text: str) -> bool:
    """Whether a quantifier without triggers may have arithmetic on the heap in a subscript, and also `old`."""
    found, words = scan(text), tokens(text)
    bringing_old = found.with_macros({"old"})
    bringing_quantifiers = found.with_macros({"forall", "exists"})

    # Where a quantifier was not parsed, any `old` counts.
    unparsed = [words_in(text, span) for span in (*found.unread, *macro_arguments(words, bringing_quantifiers))]
    unparsed += [macro.words for macro in found.macros if macro.name in bringing_quantifiers]
    if any(unparsed_words & bringing_old for unparsed_words in unparsed):
        return True

    heap_free = _heap_free_functions(words, found)
    return any(
        _Body(quantifier, found, heap_free).is_risky(bringing_old, bringing_quantifiers)
        for quantifier in (*found.universals, *found.existentials)
        if not quantifier.triggers
    )


class _Body:
    """The terms of one quantifier. A term varies if it may depend on the quantifier's variables."""

    def __init__(self, quantifier: Quantifier, found: Scan, heap_free_functions: set[str]) -> None:
        self._terms = list(quantifier.body.below())
        self._lets = [term for term in self._terms if term.head == "let"]
        self._macro_names = found.macro_names
        self._heap_free_functions = heap_free_functions
        self._names_on_heap = set(found.macro_names)
        # A macro may name a variable that is not among its arguments.
        self._varying_names = found.with_macros(set(quantifier.variables))
        for let in self._lets:
            value = let.args[0]
            if self._reads_heap(value):
                self._names_on_heap.add(let.name)
            if self._varies(value):
                self._varying_names |= found.with_macros({let.name})

    def is_risky(self, bringing_old: set[str], bringing_quantifiers: set[str]) -> bool:
        varying = [term for term in self._terms if self._varies(term)]
        varying_macros = {term.name for term in varying if term.head in ("name", "call")} & self._macro_names
        if varying_macros & bringing_old:
            return True
        if varying_macros & bringing_quantifiers and _has_old(self._terms):
            return True
        if not _has_old(varying):
            return False
        # A macro may have any subscript.
        if varying_macros:
            return True
        subscripts = [arg for term in varying if term.head in _SUBSCRIPTED for arg in term.args]
        # The variable of a `let` may stand in a subscript.
        subscripts += [let.args[0] for let in self._lets]
        parts = [part for subscript in subscripts for part in subscript.below()]
        return any(part.head in _ARITHMETIC and self._varies(part) and self._reads_heap(part) for part in parts)

    def _varies(self, term: Term) -> bool:
        return any(part.head in ("name", "call") and part.name in self._varying_names for part in term.below())

    def _reads_heap(self, term: Term) -> bool:
        return any(
            part.head in ("field", "unfolding")
            or (part.head == "call" and part.name not in self._heap_free_functions)
            or (part.head == "name" and part.name in self._names_on_heap)
            for part in term.below()
        )


def _has_old(terms: list[Term]) -> bool:
    return any(term.head == "old" for term in terms)


def _heap_free_functions(words: list[Token], found: Scan) -> set[str]:
    """The functions whose declarations name no permission, predicate or macro."""
    declared = [[word.text for word in words[start:end]] for start, end in declarations(words) if end > start + 1]
    predicates = {name for keyword, name, *_ in declared if keyword == "predicate"}
    signs_of_heap = {"acc", *found.macro_names, *predicates}
    heap_free = {"Seq", "Set", "Multiset"}
    for keyword, name, *rest in declared:
        if keyword == "function" and signs_of_heap.isdisjoint([keyword, name, *rest]):
            heap_free.add(name)
    return heap_free

"""The structure of a program with contracts, for selection and profiles."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from verijury.contracts.viper.quantifiers import scan
from verijury.contracts.viper.terms import Term
from verijury.contracts.viper.triggers import looping
from verijury.contracts.viper.words import KEYWORDS, tokens
from verijury.core.description import Constructs, Description, Outline

_SYMBOLS = ("==>", "--*", "&&", "||", "?", "+", "-", "*", "/", "\\", "%", "++", "[", ".", ":=", "..")
_SPECIAL = ("permissions", "non-linear", "nested", "several-variables", "with-triggers", "may-loop")
# In the outline, these start a routine and a statement.
_ROUTINE_WORDS = ("method", "function", "predicate", "domain")
_STATEMENT_WORDS = ("requires", "ensures", "invariant", "assert", "inhale", "exhale", "axiom", ":=")


class ContractDescription(Description):
    """Features are those of the Viper, so one model serves for both languages. `written` are the PVL's constructs."""

    kind = "viper-1"

    def __init__(self, viper: str, written: Constructs | None) -> None:
        self._viper = viper
        self._written = written
        self.size = len(viper)

    def _keywords_and_symbols(self) -> list[str]:
        return [token.text for token in tokens(self._viper) if token.text in KEYWORDS or token.text in _SYMBOLS]

    @cached_property
    def _counted(self) -> Constructs:
        words = Counter(f"viper.{word}" for word in self._keywords_and_symbols())
        special = Counter({"may-loop": sum(1 for _ in looping(self._viper))})
        for quantifier in scan(self._viper).universals:
            terms = list(quantifier.body.below())
            special["permissions"] += any(term.is_permission for term in terms)
            special["non-linear"] += any(map(_is_non_linear, terms))
            special["nested"] += any(term.is_quantifier for term in terms)
            special["several-variables"] += len(quantifier.variables) > 1
            special["with-triggers"] += bool(quantifier.triggers)
        return Constructs(dict(words), {f"viper.forall.{name}": count for name, count in special.items() if count})

    def constructs(self) -> Constructs:
        return self._written or self._counted

    def features(self) -> Mapping[str, float]:
        counts = {**self._counted.nodes, **self._counted.special}
        names = (*sorted(KEYWORDS), *_SYMBOLS, *(f"forall.{name}" for name in _SPECIAL))
        return {f"viper.{name}": float(counts.get(f"viper.{name}", 0)) for name in names}

    def outline(self) -> Outline:
        routines: list[list[set[str]]] = [[set()]]
        for word in self._keywords_and_symbols():
            if word in _ROUTINE_WORDS:
                routines.append([set()])
            elif word in _STATEMENT_WORDS:
                routines[-1].append(set())
            routines[-1][-1].add(word)
        return tuple(
            tuple(tuple(sorted(words)) for words in statements if words) for statements in routines if any(statements)
        )


def _is_non_linear(term: Term) -> bool:
    if term.head == "*":
        return all(factor.names for factor in term.args)
    return term.head in ("/", "\\", "%") and bool(term.args[1].names)

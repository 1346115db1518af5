"""The structure of a program with contracts, for selection and profiles."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from verijury.contracts.viper.quantifiers import Term, read
from verijury.contracts.viper.triggers import looping
from verijury.contracts.viper.words import KEYWORDS, tokens
from verijury.core.description import Constructs, Description, Outline

_SYMBOLS = ("==>", "--*", "&&", "||", "?", "+", "-", "*", "/", "\\", "%", "++", "[", ".", ":=", "..")
_SPECIAL = ("permissions", "non-linear", "nested", "several-variables", "with-triggers", "may-loop")


class ContractDescription(Description):
    """Features are those of the Viper, so one model serves for both languages. `written` are the PVL's constructs."""

    kind = "viper-1"

    def __init__(self, viper: str, written: Constructs | None) -> None:
        self._viper, self._written, self.size = viper, written, len(viper)

    @cached_property
    def _counted(self) -> Constructs:
        words = Counter(
            f"viper.{one.text}" for one in tokens(self._viper) if one.text in KEYWORDS or one.text in _SYMBOLS
        )
        special = Counter({"may-loop": sum(1 for _ in looping(self._viper))})
        for quantifier in read(self._viper).quantifiers:
            terms = list(quantifier.body.below())
            special["permissions"] += any(term[:2] == ("call", "acc") for term in terms)
            special["non-linear"] += any(map(_is_non_linear, terms))
            special["nested"] += any(term.head in ("forall", "exists") for term in terms)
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
        for word in (one.text for one in tokens(self._viper) if one.text in KEYWORDS or one.text in _SYMBOLS):
            routines += [[set()]] * (word in ("method", "function", "predicate", "domain"))
            routines[-1] += [set()] * (
                word in ("requires", "ensures", "invariant", "assert", "inhale", "exhale", "axiom", ":=")
            )
            routines[-1][-1].add(word)
        return tuple(tuple(tuple(sorted(kinds)) for kinds in own if kinds) for own in routines if any(own))


def _is_non_linear(term: Term) -> bool:
    return term.head in ("*", "/", "\\", "%") and all(arg.names for arg in term.args[term.head != "*" :])

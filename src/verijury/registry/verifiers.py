"""The verifiers that the languages bring, by name."""

from collections.abc import Callable, Iterator
from typing import Any

from verijury.jury.external import Outsider
from verijury.jury.language import Language
from verijury.jury.verifier import Verifier
from verijury.registry.languages import BUILT_IN, DEFAULT, REGISTERED, Member, language_named, languages

#: Gives the verifier that a user means by a member, in a version if one is named.
Resolver = Callable[[Member, str | None], Verifier[Any]]


def built_in() -> Iterator[Verifier[Any]]:
    for language in languages():
        yield from language.verifiers


def built_in_named(name: str) -> Verifier[Any] | None:
    """A name that several languages have stands for the first one's, until `fitted` knows the task."""
    return next((verifier for verifier in built_in() if verifier.name == name), None)


def fitted(verifier: Verifier[Any], language: Language[Any]) -> Verifier[Any]:
    """What the member stands for in a jury for this language. For SCR, `search` is not that of C."""
    if any(verifier in other.verifiers for other in (*BUILT_IN, *REGISTERED)):
        return next((own for own in language.verifiers if own.name == verifier.name), verifier)
    return verifier.for_language(language.name)


def adapted(outsider: Outsider) -> Verifier[Any]:
    """An external tool as a verifier of its language."""
    language = DEFAULT if outsider.language is None else language_named(outsider.language)
    return language.adapter(outsider)

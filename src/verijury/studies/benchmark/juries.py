"""The verifiers behind a column of a benchmark, whose tasks may be in several languages."""

from collections.abc import Sequence
from typing import Any

from verijury.jury.verifier import Verifier
from verijury.registry.languages import language_named


def jury_for(members: Sequence[Verifier[Any]] | None, languages: Sequence[str]) -> list[Verifier[Any]]:
    """All that may run: the members, or else the default jury of each language."""
    if members:
        return list(dict.fromkeys(member.for_language(name) for name in languages for member in members))
    return [member for name in languages for member in language_named(name).default_jury()]

"""The languages, and choosing verifiers by name."""

from pathlib import Path
from typing import Any

from verijury.c.language import C
from verijury.core.errors import InputError, UsageError
from verijury.core.language import Language, Verifier
from verijury.core.options import Options

LANGUAGES: tuple[Language[Any], ...] = (C(),)


def language_of(path: Path) -> Language[Any]:
    for language in LANGUAGES:
        if path.suffix.lower() in language.suffixes:
            return language
    known = ", ".join(suffix for language in LANGUAGES for suffix in language.suffixes)
    raise InputError(f"expected a file whose name ends in one of {known}", str(path))


def chosen_verifiers(language: Language[Any], options: Options) -> list[Verifier[Any]]:
    """Those of `--use`, in its order, or else all."""
    known = {verifier.name: verifier for verifier in language.verifiers}
    if options.use is None:
        return list(known.values())
    given = options.use.split(",") if isinstance(options.use, str) else options.use
    names = list(dict.fromkeys(name.strip() for name in given if name.strip()))
    for name in names or [""]:
        if name not in known:
            raise UsageError(f"the {language.name} verifiers are {', '.join(sorted(known))}; {name!r} is not one")
    return [known[name] for name in names]

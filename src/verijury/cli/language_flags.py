"""The flags and the help that come from the languages."""

import argparse
from collections.abc import Callable, Collection, Sequence
from typing import Any

from verijury.core.options import Flag, Scope
from verijury.jury.language import Language

Languages = Sequence[Language[Any]]
#: A language with more verifiers than this has only the first ones in the help.
_NAMED = 6


def flags_of(languages: Languages, scopes: Collection[Scope]) -> dict[str, Flag]:
    """If several languages have an option, the first one describes it."""
    flags: dict[str, Flag] = {}
    for language in languages:
        for name, flag in language.options.flags(*scopes).items():
            flags.setdefault(name, flag)
    return flags


def add_flags(add: Callable[..., object], languages: Languages, *scopes: Scope, has_many_tasks: bool = False) -> None:
    """`has_many_tasks` is for a command that makes tasks of its files, and looks for their projects' defaults."""
    for name, flag in flags_of(languages, scopes).items():
        word = f"--{name.replace('_', '-')}"
        words = [word, flag.short] if flag.short else [word]
        if not flag.metavar:
            # A switch that is not given is None, so that it leaves the project's default as it is.
            add(*words, action="store_true", default=None, help=flag.help)
        elif flag.makes_tasks and has_many_tasks:
            add(*words, metavar=f"{flag.metavar},...", action="append", help=flag.help)
        else:
            action = "append" if flag.is_list else "store"
            add(*words, metavar=flag.metavar, type=flag.parse, action=action, help=flag.help)
        if flag.negation and has_many_tasks:
            add(f"--no-{word.removeprefix('--')}", dest=name, action="store_const", const=False, help=flag.negation)


def add_printouts(parser: argparse.ArgumentParser, languages: Languages) -> None:
    for language in languages:
        for name, text, *_ in language.printouts:
            help_text = f"print {text}, and verify nothing"
            parser.add_argument(f"--print-{name}", dest="printout", action="store_const", const=name, help=help_text)


def properties_help(languages: Languages) -> str:
    parts = []
    for language in languages:
        defaults = [name for name, _, is_default in language.properties if is_default]
        others = [name for name, _, is_default in language.properties if not is_default]
        listing = ", ".join(defaults) or "the names of the file's own"
        if others:
            listing += f" (the default), {', '.join(others)}"
        parts.append(f"for {language.name}: {listing}")
    return f"several with commas, or a .prp file; {'; '.join(parts)}"


def verifiers_help(languages: Languages) -> str:
    parts = []
    for language in languages:
        names = [verifier.name for verifier in language.verifiers]
        parts.append(f"for {language.name}: {', '.join(names[:_NAMED])}" + (", ..." if len(names) > _NAMED else ""))
    return f"{'; '.join(parts)}; a competition tool; or a .toml, .cvt, .yml or .py file"


def files_help(languages: Languages) -> str:
    return f"a file that ends in {', '.join(suffix for language in languages for suffix in language.suffixes)}"

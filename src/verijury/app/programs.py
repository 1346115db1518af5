"""From the files of a command line to tasks, each with the options that its project gives it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from verijury.app.settings import Defaults, read_settings, settings_file
from verijury.core.errors import InputError
from verijury.core.options import overlaid
from verijury.jury.language import Language
from verijury.registry.languages import Options, language_of
from verijury.registry.verifiers import built_in_named


class Assignment(NamedTuple):
    """`settings` is the `verijury.toml` that gave some of the options."""

    task: str
    options: Options
    settings: Path | None = None


def assignments(files: Sequence[str], given: Mapping[str, Any], config: str | bool) -> list[Assignment]:
    """Each language says which tasks its files make up.

    `given` are the flags: fields of `Options`, with a list for one that makes tasks, and False for one that is negated.
    `config` is a file, or whether to look for one.
    """
    by_language: dict[Language[Any], list[str]] = defaultdict(list)
    found = []
    for file in files:
        try:
            by_language[language_of(Path(file))].append(file)
        except InputError:
            # `verify` will say so, in this file's turn.
            found.append(Assignment(file, _options(given)))
    kinds = len(by_language) + len(found)
    for language, own in by_language.items():
        found += [_assignment(language, task, flags, config) for task, flags in language.programs(own, given)]
    if kinds > 1:
        found.sort(key=lambda assignment: files.index(assignment.task))
    return found


def _assignment(language: Language[Any], task: str, given: Mapping[str, Any], config: str | bool) -> Assignment:
    if isinstance(config, str):
        file: Path | None = Path(config)
    else:
        file = settings_file(Path(task)) if config else None
    defaults = Defaults({}, {})
    if file:
        function = given.get("function")
        defaults = read_settings(file, function if isinstance(function, str) else None, isinstance(config, str))
    if _is_jury_of_another_language(defaults.of_the_jury.get("use", ""), language):
        del defaults.of_the_jury["use"]
    fields = language.configured(Path(task), defaults.of_the_program, given, may_search=bool(config))
    return Assignment(task, _options(overlaid(defaults.of_the_jury, fields)), file)


def _options(fields: Mapping[str, Any]) -> Options:
    """The command uses the cache unless it is told not to."""
    negated = {name for name, flag in Options.flags().items() if flag.negation and fields.get(name) is False}
    chosen: dict[str, Any] = {"cache": True, **fields}
    return Options(**{name: value for name, value in chosen.items() if name not in negated})


def _is_jury_of_another_language(use: str, language: Language[Any]) -> bool:
    """One `verijury.toml` serves all the files of a repository, so its `use` may not be meant for this one."""
    own = {verifier.name for verifier in language.verifiers}
    names = filter(None, (name.strip() for name in use.split(",")))
    return any(name not in own and built_in_named(name) for name in names)

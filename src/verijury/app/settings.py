"""A project's defaults in `verijury.toml`."""

import glob
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from verijury.app.trust import is_in_its_repository, objection, objection_to_property, objection_to_use
from verijury.core.errors import InputError, UsageError
from verijury.core.options import Flag, Scope, Setting, overlaid
from verijury.files.read import read_text
from verijury.files.repository import folders_above
from verijury.files.toml_text import parse_toml
from verijury.registry.languages import Options, all_options

NAME = "verijury.toml"
FORMAT = 1
#: The keys that no language owns. The harmless ones change how long the jury works and in which order, and no answer.
_GENERAL = {
    "time": Setting((int, float), is_harmless=True),
    "cpu_time": Setting((int, float), is_harmless=True),
    "memory": Setting((str, int), is_harmless=True),
    "cores": Setting((int,), is_harmless=True),
    "seed": Setting((int,), is_harmless=True),
    "strategy": Setting((str,), is_harmless=True),
    "cache": Setting((bool,), is_harmless=True),
    "model": Setting((str,), is_path=True),
    "use": Setting((str, list), objection=objection_to_use),
    "property": Setting((str, list), objection=objection_to_property),
}
#: Other spellings that version 1 of the format has.
_SYNONYMS = {"sources": "link", "includes": "include", "defines": "define", "properties": "property"}


class Defaults(NamedTuple):
    """Fields of `Options`. Those of the jury hold for every task. Of the others, its language takes what fits."""

    of_the_jury: dict[str, Any]
    of_the_program: dict[str, Any]


def settings_file(task: Path) -> Path | None:
    return next((folder / NAME for folder in folders_above(task) if os.path.isfile(folder / NAME)), None)


def read_settings(path: Path, function: str | None, is_trusted: bool) -> Defaults:
    """The table `functions.NAME` goes over the rest. Only `--config` makes a file trusted."""
    if not (is_trusted or is_in_its_repository(path, path)):
        raise InputError(_refusal("be a link that leads out of the repository", path), str(path))
    text = read_text(path)
    table = parse_toml(text, str(path))
    if (version := table.pop("format", FORMAT)) != FORMAT:
        raise InputError(f"it has format {version!r}, and this Verijury reads {FORMAT}", str(path))
    functions = table.pop("functions", {})
    if not isinstance(functions, dict) or not all(isinstance(own, dict) for own in functions.values()):
        raise InputError("expected a table for each function, as in [functions.NAME]", str(path))
    reader = _Reader(path, text, is_trusted)
    fields = reader.fields(table)
    by_function = {name: reader.fields(own) for name, own in functions.items()}
    if function is not None:
        fields = overlaid(fields, by_function.get(function, {}))
    defaults = Defaults({}, {})
    for key, value in fields.items():
        scope = reader.scope(key)
        if scope is Scope.SETUP:
            defaults.of_the_jury[key] = value
        elif scope is not Scope.FUNCTION or function is not None:
            defaults.of_the_program[key] = value
    return defaults


def _refusal(deed: str, path: Path) -> str:
    return f"a {NAME} that is found automatically may not {deed}; if you trust the file, pass --config {path}"


class _Reader:
    """Checks the keys of one file. Its steps raise `UsageError`, to which `fields` adds the line."""

    def __init__(self, path: Path, text: str, is_trusted: bool) -> None:
        self._path = path
        self._text = text
        self._is_trusted = is_trusted
        self._flags: dict[str, Flag] = Options.flags()

    def scope(self, key: str) -> Scope:
        if key in self._flags:
            return self._flags[key].scope
        return Scope.QUESTION if key == "property" else Scope.SETUP

    def fields(self, table: Mapping[str, Any]) -> dict[str, Any]:
        fields = {}
        for spelling, value in table.items():
            key = _SYNONYMS.get(spelling, spelling).replace("-", "_")
            try:
                fields[key] = self._field(key, spelling, value)
                Options(**{key: fields[key]})
            except UsageError as error:
                raise InputError(str(error), str(self._path), self._line_of(spelling)) from None
        return fields

    def _field(self, key: str, spelling: str, value: Any) -> Any:
        setting = self._setting(key, spelling)
        values = value if isinstance(value, list) else [value]
        if list in setting.types and not all(isinstance(entry, str) for entry in values):
            raise UsageError(f"`{spelling}` must be a text or a list of texts")
        if type(value) not in setting.types:
            raise UsageError(f"`{spelling}` must be of type {setting.types[-1].__name__}")
        if any("\0" in str(entry) for entry in values):
            raise UsageError(f"`{spelling}` may not have a NUL character")
        self._check_trust(key, setting, values)
        if setting.is_glob:
            values = [name for pattern in values for name in self._matches(pattern)]
            # A match may be a link that leads elsewhere.
            self._check_trust(key, setting, values)
        if not all(isinstance(entry, str) for entry in values):
            return value
        values = [self._located(key, setting, entry) for entry in values]
        return values if key in self._flags and self._flags[key].is_list else ",".join(values)

    def _setting(self, key: str, spelling: str) -> Setting:
        if key not in _GENERAL and key not in self._flags:
            # Only now is it worth looking for the languages of other packages.
            self._flags = all_options().flags()
        settings = _GENERAL | {name: flag.setting for name, flag in self._flags.items() if flag.setting}
        if key not in settings:
            raise UsageError(
                f"`{spelling}` is none of {', '.join(sorted(name.replace('_', '-') for name in settings))}"
            )
        return settings[key]

    def _check_trust(self, key: str, setting: Setting, values: list[Any]) -> None:
        if not self._is_trusted and (deed := objection(key, setting, values, self._path)):
            raise UsageError(_refusal(deed, self._path))

    def _matches(self, pattern: str) -> list[str]:
        if matches := glob.glob(pattern, root_dir=self._path.parent, recursive=True):
            return sorted(matches)
        raise UsageError(f"nothing matches {pattern}")

    def _located(self, key: str, setting: Setting, value: str) -> str:
        """A value that names a file, as a path from the working folder."""
        beside = self._path.parent / value
        if key not in ("use", "property", "model"):
            return os.path.normpath(beside) if setting.is_path else value
        # These take names as well as files.
        if self._is_trusted:
            return str(beside) if "." in value and os.path.isfile(beside) else value
        if key == "model":
            from verijury.learn.models.stored import SHIPPED

            # Any other name would be looked for in the working folder, and not where it was checked.
            return value if value in SHIPPED else str(beside)
        return value

    def _line_of(self, spelling: str) -> int | None:
        """The TOML parser keeps no places."""
        found = re.search(rf"""(?m)^[ \t\["']*{re.escape(spelling)}\b""", self._text)
        return self._text.count("\n", 0, found.start()) + 1 if found else None

"""SV-COMP's task definitions: files in YAML that name a program, its data model and its properties."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from verijury.c.properties import PROPERTIES, REACH_ERROR, UNREACH, Goal, goal_in
from verijury.core.data_models import DATA_MODELS
from verijury.core.errors import InputError, NotAsked
from verijury.files.read import beside, read_text
from verijury.files.yaml_text import parse_yaml


class ListedProperty(NamedTuple):
    #: None for a goal of testing. A property that is not known goes by the name of its file.
    goal: Goal | None
    file: Path
    #: As it is written, or None.
    expected_verdict: object


class TaskFile:
    """Raises `NotAsked` for YAML that is no task. Each part is checked only when it is asked for."""

    def __init__(self, path: Path) -> None:
        fields = parse_yaml(read_text(path), str(path))
        if not isinstance(fields, dict) or "input_files" not in fields:
            raise NotAsked("expected an SV-COMP task definition, with `input_files`", str(path))
        if fields.get("format_version", "2.0") not in ("1.0", "2", "2.0", "2.1"):
            raise InputError("`format_version` must be 1.0, 2.0 or 2.1", str(path))
        self._path = path
        self._fields: dict[str, Any] = fields

    def sources(self) -> list[Path]:
        """Nothing unless each of `input_files` is a name."""
        given = self._fields["input_files"]
        names = given if isinstance(given, list) else [given]
        if not all(isinstance(name, str) and name for name in names):
            return []
        return [beside(self._path, name) for name in names]

    def only_source(self) -> Path:
        sources = self.sources()
        if len(sources) != 1:
            raise self._error("`input_files` must name exactly one file")
        return sources[0]

    def options(self) -> dict[str, Any]:
        options = self._fields.get("options") or {}
        if not isinstance(options, dict):
            raise self._error("`options` must be a mapping, with `language` and `data_model`")
        if options.get("language", "C") not in ("C", "c"):
            raise self._error("`language` must be C")
        return options

    def data_model(self, chosen: str | None) -> str:
        """The model that the user has `chosen` goes before the file's."""
        options = self.options()
        model: str = chosen or options.get("data_model", "")
        if model not in DATA_MODELS:
            raise self._error("`options` needs `data_model: ILP32` or `LP64`; or pass --data-model")
        return model

    def properties(self, *, needs_files: bool) -> Iterator[ListedProperty]:
        """A property file that is missing goes by its name. If that is not known, `needs_files` makes it an error."""
        listed = self._fields.get("properties") or []
        if not isinstance(listed, list) or not all(map(_names_a_property_file, listed)):
            raise self._error("`properties` must be a list of entries with `property_file`")
        for fields in listed:
            file = beside(self._path, fields["property_file"])
            has_a_known_name = file.stem in PROPERTIES or _is_named_for_testing(file)
            if not os.path.exists(file) and (has_a_known_name or not needs_files):
                goal = _goal_by_name(file)
            else:
                goal = _goal_by_content(file)
            yield ListedProperty(goal, file, fields.get("expected_verdict"))

    def _error(self, cause: str) -> InputError:
        return InputError(cause, str(self._path))


def _names_a_property_file(fields: object) -> bool:
    return isinstance(fields, dict) and isinstance(fields.get("property_file"), str)


def _is_named_for_testing(file: Path) -> bool:
    return file.stem.startswith("coverage")


def _goal_by_name(file: Path) -> Goal | None:
    if _is_named_for_testing(file):
        return None
    return REACH_ERROR if file.stem == UNREACH else Goal(file.stem)


def _goal_by_content(file: Path) -> Goal | None:
    text = read_text(file)
    if goal := goal_in(text, str(file)):
        return goal
    if text.lstrip().startswith("COVER"):
        return None
    # The suffix keeps an unknown formula in `termination.prp` from passing for the property of that name.
    return Goal(file.name if file.stem in PROPERTIES else file.stem)

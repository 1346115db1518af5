"""What a benchmark needs to know of a C task. Nothing that verifies a task reads its expected verdict."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from verijury.c.definition import SOURCE_SUFFIXES, TASK_SUFFIXES, Definition, define_all, with_headers
from verijury.c.options import COptions
from verijury.c.properties import REACH_ERROR, UNREACH, Goal
from verijury.c.task_file import TaskFile
from verijury.core.errors import InputError, NotAsked
from verijury.core.verdict import Verdict
from verijury.jury.question import Survey

_LABELS = {"true": Verdict.TRUE, "yes": Verdict.TRUE, "false": Verdict.FALSE, "no": Verdict.FALSE}


class _Labelling(NamedTuple):
    """What a task file says of the goals. The defaults are for a source file, which says nothing."""

    data_model: str = "LP64"
    expected: Verdict | None = None
    lists_all_goals: bool = True
    #: The task file and its property files.
    files: tuple[Path, ...] = ()


def survey(path: Path, options: COptions) -> Survey:
    """Of a task's several properties, a benchmark is about unreach-call unless another is named."""
    definitions = define_all(path, options)
    has_unreach_call = any(UNREACH in definition.checks.properties for definition in definitions)
    narrowed = None
    if options.property is None and len(definitions) > 1 and has_unreach_call:
        narrowed = UNREACH
        definitions = define_all(path, replace(options, property=UNREACH))
    # They all have the same source and data model.
    first = definitions[0]
    goals = [
        Goal(name, definition.error_function) for definition in definitions for name in definition.checks.properties
    ]
    sources, digest_of_sources = with_headers(first.source)
    labelling = _labelling(path, goals, first.data_model) if _is_task_file(path) else _Labelling()
    files = sources + labelling.files
    if options.property is not None and os.path.isfile(options.property):
        files += (Path(options.property),)
    question = ",".join(map(_name_of, goals))
    if first.data_model != labelling.data_model:
        question += f" {first.data_model}"
    return Survey(
        property=question,
        expected=labelling.expected,
        files=files,
        digest=" ".join([digest_of_sources, first.data_model, *_rules(definitions, options)]),
        needs=first.needs,
        is_asked=labelling.lists_all_goals,
        narrowed=narrowed,
    )


def _labelling(path: Path, goals: Sequence[Goal], data_model: str) -> _Labelling:
    task = TaskFile(path)
    stated_model = task.options().get("data_model", data_model)
    labels: dict[Goal | None, Verdict] = {}
    files = [path]
    for listed in task.properties(needs_files=False):
        labels.setdefault(listed.goal, _LABELS.get(str(listed.expected_verdict).lower(), Verdict.UNKNOWN))
        if os.path.isfile(listed.file):
            files.append(listed.file)
    verdict = Verdict.of_all(labels.get(goal, Verdict.UNKNOWN) for goal in goals)
    # A label holds only for the task's own data model.
    is_labelled = verdict is not Verdict.UNKNOWN and stated_model == data_model
    lists_all_goals = all(goal in labels for goal in goals)
    return _Labelling(stated_model, verdict if is_labelled else None, lists_all_goals, tuple(files))


def _name_of(goal: Goal) -> str:
    if goal.name == UNREACH and goal != REACH_ERROR:
        return f"{goal.name}({goal.function})"
    return goal.name


def _rules(definitions: Sequence[Definition], options: COptions) -> list[str]:
    """Where the rules differ from the competition's. Users' results store these words in their digests."""
    words = []
    for definition in definitions:
        if not definition.checks.competition:
            words.append("ordinary tracked" if definition.checks.tracks else "ordinary")
    if options.stack is not None:
        words.append(f"stack {options.stack_bytes}")
    return words


def tasks_among(files: list[Path]) -> list[Path]:
    """A task file hides its program, and a preprocessed file hides its source. Other YAML is no task."""
    hidden = {os.path.normpath(path) for file in files for path in _hidden_by(file)}
    return [file for file in files if os.path.normpath(file) not in hidden]


def _hidden_by(file: Path) -> list[Path]:
    if file.suffix == ".i":
        return [file.with_suffix(".c")]
    if not _is_task_file(file):
        return []
    try:
        sources = TaskFile(file).sources()
    except NotAsked:
        return [file]
    except InputError:
        # It stays a task, whose error is reported when it is surveyed.
        sources = []
    stems = [os.path.splitext(path)[0] for path in (file, *sources)]
    return [Path(stem + suffix) for stem in stems for suffix in SOURCE_SUFFIXES]


def _is_task_file(path: Path) -> bool:
    return path.suffix.lower() in TASK_SUFFIXES

"""What a benchmark needs to know of a C task. Nothing that verifies a task reads its expected verdict."""

import os
from dataclasses import replace
from pathlib import Path

from verijury.c.definition import TASK_SUFFIXES, define_all, listed_properties, read_task, sources_of, with_headers
from verijury.c.options import COptions
from verijury.c.properties import UNREACH, Goal
from verijury.core.errors import InputError, NotAsked
from verijury.core.verdict import Verdict
from verijury.jury.question import Survey

_LABELS = {"true": Verdict.TRUE, "yes": Verdict.TRUE, "false": Verdict.FALSE, "no": Verdict.FALSE}


def survey(path: Path, options: COptions) -> Survey:
    """Of a task's several properties, a benchmark is about unreach-call unless another is named."""
    definitions, narrowed = define_all(path, options), None
    if options.property is None and len(definitions) > 1 and any(UNREACH in d.checks.properties for d in definitions):
        definitions = define_all(path, replace(options, property=(narrowed := UNREACH)))
    first = definitions[0]
    goals = [Goal(name, one.error_function) for one in definitions for name in one.checks.properties]
    files, digest = with_headers(first.source)
    own_model, expected, is_asked = "LP64", None, True
    if path.suffix.lower() in TASK_SUFFIXES:
        task = read_task(path)
        own_model = (task.get("options") or {}).get("data_model", first.data_model)
        listed = list(listed_properties(task, path, strictly=False))
        labels = {goal: _LABELS.get(str(entry.get("expected_verdict")).lower()) for goal, _, entry in reversed(listed)}
        files = (*files, path, *(file for _, file, _ in listed if os.path.isfile(file)))
        is_asked = all(goal in labels for goal in goals)
        together = Verdict.of_all(labels.get(goal) or Verdict.UNKNOWN for goal in goals)
        expected = together if together is not Verdict.UNKNOWN and own_model == first.data_model else None
    if options.property is not None and os.path.isfile(options.property):
        files += (Path(options.property),)
    names = (
        f"{name}({function})" if name == UNREACH and function != "reach_error" else name for name, function in goals
    )
    name = ",".join(names) + (f" {first.data_model}" if first.data_model != own_model else "")
    rules = "".join(" ordinary" + " tracked" * one.checks.tracks for one in definitions if not one.checks.competition)
    rules += f" stack {options.stack_bytes}" if options.stack is not None else ""
    return Survey(name, expected, files, f"{digest} {first.data_model}{rules}", first.needs, is_asked, narrowed)


def tasks_among(files: list[Path]) -> list[Path]:
    """A program stands behind its task file, and a source behind its preprocessed copy. Other YAML is no task."""
    hidden: set[str] = set()
    for file in files:
        if file.suffix.lower() in TASK_SUFFIXES:
            try:
                named = [file, *sources_of(read_task(file), file)]
            except NotAsked:
                hidden.add(os.path.normpath(file))
                continue
            except InputError:
                named = [file]
            hidden.update(os.path.normpath(f"{os.path.splitext(one)[0]}{s}") for one in named for s in (".c", ".i"))
        elif file.suffix == ".i":
            hidden.add(os.path.normpath(file.with_suffix(".c")))
    return [file for file in files if os.path.normpath(file) not in hidden]

"""What is asked: from a source file and the options, or from an SV-COMP task file."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from verijury.c.options import COptions
from verijury.c.properties import (
    ASSERTIONS,
    DEFINED,
    FAILED_ASSERTION,
    MEMORY,
    ORDINARY,
    PROPERTIES,
    REACH_ERROR,
    UNREACH,
    Checks,
    Goal,
    goal_in,
)
from verijury.c.tools import TOOLCHAINS
from verijury.c.unpreprocessed import has_assertions, names_reach_error, possible_headers
from verijury.core.errors import NotAsked, UsageError
from verijury.files.mentions import with_mentioned
from verijury.files.read import read_raw, read_text
from verijury.tools.tool import Tool

SOURCE_SUFFIXES = (".c", ".i")
TASK_SUFFIXES = (".yml", ".yaml")
SOURCE_LIMIT = 32_000_000


class Definition(NamedTuple):
    source: Path
    data_model: str
    error_function: str
    checks: Checks = Checks()
    #: Whether a task or property file asks. Then comments and macros mean nothing beyond what GCC makes of them.
    is_sv_comp: bool = True

    @property
    def terms(self) -> tuple[str, str, Checks]:
        """What the loaded program depends on, besides its files and their flags."""
        return self.data_model, self.error_function, self.checks

    @property
    def needs(self) -> tuple[Tool, ...]:
        return (TOOLCHAINS[self.data_model],)


class Subject(NamedTuple):
    """What evidence refers to: the source file as it was saved, and its preprocessed `text`."""

    path: Path
    raw: bytes
    text: str
    data_model: str
    error_function: str


class _Given(NamedTuple):
    """What the file that the user has named stands for."""

    source: Path
    data_model: str
    #: The properties of a task file. It is None for a source file.
    goals: list[Goal] | None

    @property
    def unreach_call(self) -> Goal | None:
        for goal in self.goals or ():
            if goal.name == UNREACH:
                return goal
        return None


def define(path: Path, options: COptions) -> Definition:
    """The question of unreach-call, which is the one that compositions and witnesses are about."""
    named = _named_goals(options)
    if named and [goal.name for goal in named] != [UNREACH]:
        raise NotAsked(f"only {UNREACH} is supported here", os.fspath(options.property or path), 1)
    given = _given(path, options, needs_property_files=not named)
    if named:
        goal = _with_the_tasks_error_function(named[0], given, options)
    elif given.goals is None:
        goal = REACH_ERROR
    elif given.unreach_call:
        goal = given.unreach_call
    else:
        cause = f"only {UNREACH} is supported here, and the task's properties are: {_names(given.goals)}"
        raise NotAsked(cause, str(path))
    return Definition(given.source, given.data_model, goal.function)


def define_all(path: Path, options: COptions) -> list[Definition]:
    """A definition for each preparation of the program that the properties need. Some properties may not be known."""
    named = _named_goals(options)
    given = _given(path, options, needs_property_files=not named)
    if named:
        goals = [_with_the_tasks_error_function(goal, given, options) for goal in named]
    elif given.goals is not None:
        goals = given.goals
    elif not options.function and _is_written_for_sv_comp(given.source):
        return _for_reach_error(given)
    else:
        goals = [Goal(name) for name in ORDINARY]
    if not any(goal.name in PROPERTIES for goal in goals):
        raise NotAsked(f"no property of the task is supported, and it has: {_names(goals)}", str(path))
    is_sv_comp = given.goals is not None or _is_property_file(options)
    definitions = []
    for goal in goals:
        checks = _sv_comp_checks(goal, options) if is_sv_comp else _ordinary_checks(goal, goals, options)
        definitions.append(Definition(given.source, given.data_model, goal.function, checks, is_sv_comp))
    return list(dict.fromkeys(definitions))


def _sv_comp_checks(goal: Goal, options: COptions) -> Checks:
    """Each property has a preparation of its own."""
    if goal.name == DEFINED:
        return Checks((DEFINED,), competition=False, stack=options.stack_bytes)
    return Checks((goal.name,), competition=True, tracks=goal.name == MEMORY)


def _ordinary_checks(goal: Goal, all_goals: Sequence[Goal], options: COptions) -> Checks:
    """The default properties share one preparation. Only unreach-call has the competition's rules."""
    if goal.name == UNREACH:
        return Checks((UNREACH,), competition=True)
    asked = {other.name for other in all_goals}
    properties = tuple(name for name in ORDINARY if name in asked) if goal.name in ORDINARY else (goal.name,)
    # A lost block counts only if the user has asked for memory safety by its name.
    tracks = MEMORY in properties and options.property is not None
    return Checks(properties, competition=False, tracks=tracks, stack=options.stack_bytes)


def _for_reach_error(given: _Given) -> list[Definition]:
    """The program's `assert`s are checked too, under the same rules.

    The look at the text may miss an `assert`. Then `minds_assertions` keeps a proof from counting.
    """

    def definition(error_function: str, checks: Checks) -> Definition:
        return Definition(given.source, given.data_model, error_function, checks, is_sv_comp=False)

    files, _ = with_headers(given.source)
    if any(has_assertions(read_raw(file, SOURCE_LIMIT)) for file in files):
        return [definition(REACH_ERROR.function, Checks()), definition(FAILED_ASSERTION, Checks((ASSERTIONS,)))]
    return [definition(REACH_ERROR.function, Checks(minds_assertions=True))]


def _is_written_for_sv_comp(source: Path) -> bool:
    """That is so if the source or one of its headers names `reach_error`."""
    if names_reach_error(read_raw(source, SOURCE_LIMIT)):
        return True
    files, _ = with_headers(source)
    return any(names_reach_error(read_raw(header, SOURCE_LIMIT)) for header in files[1:])


def _is_property_file(options: COptions) -> bool:
    """A property's name is taken for that property, even if the working folder has a file of that name."""
    if options.property is None:
        return False
    return any(name.strip() not in PROPERTIES for name in os.fspath(options.property).split(","))


def _named_goals(options: COptions) -> list[Goal]:
    """Those of the option `property`."""
    if options.property is None:
        return []
    value = os.fspath(options.property)
    if not _is_property_file(options):
        names = [name.strip() for name in value.split(",")]
        return [REACH_ERROR if name == UNREACH else Goal(name) for name in names]
    if not value.lower().endswith(".prp") and not os.path.isfile(value):
        raise UsageError(f"the property must be a .prp file, or among {', '.join(PROPERTIES)}; not {value!r}")
    file = Path(value)
    if goal := goal_in(read_text(file), str(file)):
        return [goal]
    raise NotAsked(f"the property is not supported, as it is none of {', '.join(PROPERTIES)}", value, 1)


def _with_the_tasks_error_function(goal: Goal, given: _Given, options: COptions) -> Goal:
    """If unreach-call is asked for by its name alone, it is about the function that the task file says."""
    if goal.name == UNREACH and not _is_property_file(options) and given.unreach_call:
        return given.unreach_call
    return goal


def _given(path: Path, options: COptions, *, needs_property_files: bool) -> _Given:
    if path.suffix.lower() not in TASK_SUFFIXES:
        return _Given(path, options.data_model or "LP64", goals=None)
    from verijury.c.task_file import TaskFile

    task = TaskFile(path)
    data_model = task.data_model(options.data_model)
    goals = [listed.goal for listed in task.properties(needs_files=needs_property_files) if listed.goal]
    return _Given(task.only_source(), data_model, goals)


def _names(goals: Sequence[Goal]) -> str:
    return ", ".join(goal.name for goal in goals) or "none"


def with_headers(source: Path) -> tuple[tuple[Path, ...], str]:
    """The source and then the headers beside it, and a digest of them all."""

    def headers(file: Path, content: bytes) -> Iterator[Path]:
        for name in possible_headers(content):
            yield file.parent / name
            yield source.parent / name

    return with_mentioned(source, SOURCE_LIMIT, headers)

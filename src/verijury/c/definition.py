"""What is asked: from a source file and the options, or from an SV-COMP task file."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from verijury.c.options import COptions
from verijury.c.properties import (
    ASSERTIONS,
    DEFINED,
    FAILED_ASSERTION,
    MEMORY,
    ORDINARY,
    PROPERTIES,
    UNREACH,
    Checks,
    Goal,
    goal_in,
    goal_of,
)
from verijury.c.tools import TOOLCHAINS
from verijury.core.data_models import DATA_MODELS
from verijury.core.errors import InputError, NotAsked, UsageError
from verijury.files.mentions import with_mentioned
from verijury.files.read import beside, read_raw, read_text, without_bom
from verijury.tools.tool import Tool

SOURCE_SUFFIXES = (".c", ".i")
TASK_SUFFIXES = (".yml", ".yaml")
SOURCE_LIMIT = 32_000_000
_REACH_ERROR = Goal(UNREACH, "reach_error")
#: In text without strings, so that a call of `__assert_fail` begins with a comma.
_ASSERTION = re.compile(rb"\b(?:(?:__CPROVER_|__ESBMC_)?assert\s*\(|__assert_fail\s*\(\s*,)")
_ERROR_FUNCTION = re.compile(rb"\breach_error\s*\([^()]*\)\s*\{(?:[^{}]++|\{[^{}]*+\})*+\}")
_DIRECTIVE = re.compile(rb"(?:#|%:)[ \t]*(?![ \t\d]|line\b)(?:[^\n/]++|/\*.*?\*/|/)*+", re.DOTALL)
_PARAMETERS = rb"\((?:[^(){};]|\((?:[^(){};]|\([^(){};]*\))*\))*\)(?:\s*+\w[\w\s*,\[\]]*+;)*+"
_REST_OF_A_HEAD = re.compile(rb"\)?\s*" + _PARAMETERS + rb"\s*(?:#.*\s*)*\{")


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


def define(path: Path, options: COptions) -> Definition:
    """The question of unreach-call, which is the one that compositions and witnesses are about."""
    goals = _named_goals(options)
    if goals and [goal.name for goal in goals] != [UNREACH]:
        raise NotAsked(f"only {UNREACH} is supported here", os.fspath(options.property or path), 1)
    source, model, listed = _about(path, options, needs_list=not goals)
    if goals or listed is None:
        return Definition(source, model, _with_own_function((goals or [_REACH_ERROR])[0], listed, options).function)
    if not (goal := next((goal for goal in listed if goal.name == UNREACH), None)):
        names = ", ".join(goal.name for goal in listed) or "none"
        raise NotAsked(f"only {UNREACH} is supported here, and the task's properties are: {names}", str(path))
    return Definition(source, model, goal.function)


def define_all(path: Path, options: COptions) -> list[Definition]:
    """One for each preparation of the program that the properties need. One of them may not be known."""
    named = _named_goals(options)
    source, model, listed = _about(path, options, needs_list=not named)
    goals = [_with_own_function(goal, listed, options) for goal in named] or listed
    if goals is None:
        is_task = not options.function and _names_reach_error(source)
        if is_task:
            return _for_reach_error(source, model)
        goals = [Goal(name) for name in ORDINARY]
    if not any(goal.name in PROPERTIES for goal in goals):
        names = ", ".join(goal.name for goal in goals) or "none"
        raise NotAsked(f"no property of the task is supported, and it has: {names}", str(path))
    competition = listed is not None or _is_property_file(options)
    together = [] if competition else [name for name in ORDINARY if any(goal.name == name for goal in goals)]
    definitions = []
    for goal in dict.fromkeys(goals):
        group = tuple(together) if goal.name in together else (goal.name,)
        has_its_rules = goal.name == UNREACH or (competition and goal.name != DEFINED)
        tracks = MEMORY in group and (competition or bool(named))
        checks = Checks(group, has_its_rules, tracks, 0 if has_its_rules else options.stack_bytes)
        definitions.append(Definition(source, model, goal.function, checks, competition))
    return list(dict.fromkeys(definitions))


def _for_reach_error(source: Path, model: str) -> list[Definition]:
    """Its `assert`s are checked too, under the same rules. If this look at the text misses one, no proof counts."""
    texts = (without_comments(read_raw(file, SOURCE_LIMIT)) for file in with_headers(source)[0])
    has_assertions = any(_ASSERTION.search(_ERROR_FUNCTION.sub(b"", text)) for text in texts)
    checks = Checks(minds_assertions=not has_assertions)
    definitions = [Definition(source, model, _REACH_ERROR.function, checks, is_sv_comp=False)]
    if has_assertions:
        definitions.append(Definition(source, model, FAILED_ASSERTION, Checks((ASSERTIONS,)), is_sv_comp=False))
    return definitions


def _is_property_file(options: COptions) -> bool:
    """A property's name stays one, even if the working folder has a file of that name."""
    if options.property is None:
        return False
    return not {name.strip() for name in os.fspath(options.property).split(",")} <= set(PROPERTIES)


def _named_goals(options: COptions) -> list[Goal]:
    if options.property is None:
        return []
    given = os.fspath(options.property)
    if not _is_property_file(options):
        names = [name.strip() for name in given.split(",")]
        return [_REACH_ERROR if name == UNREACH else Goal(name) for name in names]
    if not given.lower().endswith(".prp") and not os.path.isfile(given):
        raise UsageError(f"the property must be a .prp file, or among {', '.join(PROPERTIES)}; not {given!r}")
    if goal := goal_of(Path(given)):
        return [goal]
    raise NotAsked(f"the property is not supported, as it is none of {', '.join(PROPERTIES)}", given, 1)


def _with_own_function(goal: Goal, listed: list[Goal] | None, options: COptions) -> Goal:
    """By its name alone, unreach-call is about the function that the task says."""
    is_by_name = goal.name == UNREACH and not _is_property_file(options)
    return next((own for own in listed or () if own.name == UNREACH), goal) if is_by_name else goal


def _about(path: Path, options: COptions, needs_list: bool) -> tuple[Path, str, list[Goal] | None]:
    """The source, the data model, and the properties if the file is one that lists them."""
    if path.suffix.lower() not in TASK_SUFFIXES:
        return path, options.data_model or "LP64", None
    task = read_task(path)
    settings = task.get("options") or {}
    if not isinstance(settings, dict):
        raise InputError("`options` must be a mapping, with `language` and `data_model`", str(path))
    if settings.get("language", "C") not in ("C", "c"):
        raise InputError("`language` must be C", str(path))
    model = options.data_model or settings.get("data_model")
    if model not in DATA_MODELS:
        raise InputError("`options` needs `data_model: ILP32` or `LP64`; or pass --data-model", str(path))
    goals = [goal for goal, _, _ in listed_properties(task, path, needs_list) if goal]
    if len(sources := sources_of(task, path)) != 1:
        raise InputError("`input_files` must name exactly one file", str(path))
    return sources[0], model, goals


def listed_properties(task: dict[Any, Any], path: Path, strictly: bool) -> Iterator[tuple[Goal | None, Path, Any]]:
    """Each with its file and entry. A goal of testing is None, and one that is not known goes by its file's name."""
    entries = task.get("properties") or []
    if not isinstance(entries, list) or not all(
        isinstance(entry, dict) and isinstance(entry.get("property_file"), str) for entry in entries
    ):
        raise InputError("`properties` must be a list of entries with `property_file`", str(path))
    files = [beside(path, entry["property_file"]) for entry in entries]
    for file, entry in zip(files, entries, strict=True):
        if not os.path.exists(file) and (not strictly or file.stem in PROPERTIES or file.stem.startswith("coverage")):
            goal = _REACH_ERROR if file.stem == UNREACH else Goal(file.stem)
            yield None if file.stem.startswith("coverage") else goal, file, entry
        else:
            text = read_text(file)
            unknown = Goal(file.name if file.stem in PROPERTIES else file.stem)
            yield goal_in(text, str(file)) or (None if text.lstrip().startswith("COVER") else unknown), file, entry


def is_unreach_call(text: str) -> bool:
    return (goal := goal_in(text)) is not None and goal.name == UNREACH


def read_task(path: Path) -> dict[Any, Any]:
    from verijury.files.yaml_text import parse_yaml

    task = parse_yaml(read_text(path), str(path))
    if not isinstance(task, dict) or "input_files" not in task:
        raise NotAsked("expected an SV-COMP task definition, with `input_files`", str(path))
    if task.get("format_version", "2.0") not in ("1.0", "2", "2.0", "2.1"):
        raise InputError("`format_version` must be 1.0, 2.0 or 2.1", str(path))
    return task


def sources_of(task: dict[Any, Any], path: Path) -> list[Path]:
    """Nothing unless each of `input_files` is a name."""
    names = task["input_files"] if isinstance(task["input_files"], list) else [task["input_files"]]
    return [beside(path, name) for name in names] if all(isinstance(name, str) and name for name in names) else []


def with_headers(source: Path) -> tuple[tuple[Path, ...], str]:
    """The source with the headers beside it, and a digest of them."""

    def headers(file: Path, content: bytes) -> Iterator[Path]:
        """Any text in quotes or like a file's name in any directive, as a macro may have it included."""
        joined = re.sub(rb"\\\r?\n", b"", without_bom(content)).replace(b"\r", b"\n")
        for directive in _DIRECTIVE.findall(joined):
            for name in (
                *re.findall(rb'"([^"\0\n]+)"', directive),
                *re.findall(rb"(?<![\w./+-])[\w./+-]+\.[A-Za-z]\w*", directive),
            ):
                yield from (folder / os.fsdecode(name) for folder in (file.parent, source.parent))

    return with_mentioned(source, SOURCE_LIMIT, headers)


def without_comments(content: bytes) -> bytes:
    """Nor string literals."""
    return re.sub(
        rb'/\*.*?(?:\*/|\Z)|//[^\n\r]*|"(?:[^"\\\n]++|\\.)*+"?|\'\\?"\'', b" ", without_bom(content), flags=re.DOTALL
    )


def defines(content: bytes, function: str) -> bool:
    """Whether a source file seems to define the function, going by its text before preprocessing."""
    name = os.fsencode(function)
    if name not in without_bom(content):
        return False
    code = without_comments(content)
    return any(_REST_OF_A_HEAD.match(code, use.end()) for use in re.finditer(rb"(?<![\w.>])" + re.escape(name), code))


def _names_reach_error(source: Path) -> bool:
    """A program that does is written for SV-COMP's conventions."""

    def names_it(file: Path) -> bool:
        content = without_bom(read_raw(file, SOURCE_LIMIT))
        return b"reach_error" in content and bool(re.search(rb"\breach_error\b", without_comments(content)))

    return names_it(source) or any(map(names_it, with_headers(source)[0][1:]))

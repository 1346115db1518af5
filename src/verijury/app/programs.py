"""From the files of a command line to the programs that they make up, and verifying many at once."""

import os
import queue
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from verijury.app.result import Result
from verijury.c.definition import SOURCE_LIMIT, SOURCE_SUFFIXES, defines, without_comments
from verijury.core.errors import InputError
from verijury.core.options import PROJECT_OPTIONS, Options
from verijury.files.read import read_raw
from verijury.process.memory import total_memory


class Assignment(NamedTuple):
    """`settings` is the `verijury.toml` that gave some of the options."""

    task: str
    options: Options
    settings: Path | None = None


def assignments(words: Sequence[str], given: Mapping[str, Any], config: str | bool) -> list[Assignment]:
    """Each file with a `main` is a program, together with all those without. Beside a function, all are one.

    `given` are fields of `Options`, with a list for `function`, and False for `compile_commands` if none is to be
    used. `config` is a file, or whether to look for one.
    """
    sources = [word for word in words if word.lower().endswith(SOURCE_SUFFIXES)]
    functions = [name.strip() for names in given.get("function", ()) for name in names.split(",")]
    if functions and sources:
        owners = {name: next((one for one in sources if _defines(one, name)), sources[0]) for name in functions}
        programs: list[tuple[str, str | None, list[str]]] = [(owner, name, sources) for name, owner in owners.items()]
        programs += [(word, name, []) for word in words if word not in sources for name in functions]
    else:
        parts = [one for one in sources if _lacks_main(one)] if len(sources) > 1 else []
        parts = parts if parts and any(_defines(one, "main") for one in sources if one not in parts) else []
        chosen = (word for word in words if word not in parts)
        programs = [(word, name, parts * (word in sources)) for word in chosen for name in [*functions] or [None]]
    return [_assignment(task, function, parts, given, config) for task, function, parts in programs]


def _content(file: str) -> bytes | None:
    try:
        return read_raw(Path(file), SOURCE_LIMIT)
    except InputError:
        return None


def _defines(file: str, function: str) -> bool:
    return defines(_content(file) or b"", function)


def _is_a_program(file: str) -> bool:
    return _defines(file, "main") and not _lacks_main(file)


def _lacks_main(file: str) -> bool:
    """One under a condition, as for a file's own tests, does not count. A file that cannot be read stays a task."""
    content, depth = _content(file), 0
    for found in re.finditer(rb"(?m)^[ \t]*#[ \t]*(if|endif)|\bmain\s*\(", without_comments(content or b"")):
        if not found[1] and depth <= 0:
            return False
        depth += {b"if": 1, b"endif": -1}.get(found[1], 0)
    return content is not None


def _assignment(
    task: str, function: str | None, parts: list[str], given: Mapping[str, Any], config: str | bool
) -> Assignment:
    from verijury.app import settings

    is_source = task.lower().endswith(SOURCE_SUFFIXES)
    file = Path(config) if isinstance(config, str) else settings.settings_file(Path(task)) if config else None
    defaults = settings.read_settings(file, function, is_trusted=isinstance(config, str)) if file else {}
    if "use" in defaults:
        from verijury.app.registry import is_jury_of_another_language

        if is_jury_of_another_language([name.strip() for name in defaults["use"].split(",")], Path(task)):
            del defaults["use"]
    if not is_source:
        defaults = {k: v for k, v in defaults.items() if k not in (*PROJECT_OPTIONS, "property", "data_model")}
    elif "link" in defaults:
        defaults["link"] = [
            one for one in defaults["link"] if not _is_a_program(one) or (function and _defines(one, function))
        ]
    fields = settings.overlaid(defaults, {**given, "function": function, "link": [*parts, *given.get("link", ())]})
    if is_source and config and "compile_commands" not in fields and (database := settings.database_file(Path(task))):
        fields["compile_commands"] = database
    if fields.get("compile_commands") is False:
        del fields["compile_commands"]
    fields["link"] = [one for one in fields["link"] if os.path.realpath(one) != os.path.realpath(task)]
    return Assignment(task, Options(**{"cache": True, **fields}), file)


def in_parallel(
    waiting: Sequence[Assignment], jobs: int, verify: Callable[[Assignment], Result]
) -> Iterator[Result | InputError]:
    """The answers in order. The jobs share the cores and the memory, unless the options say how much each has."""
    cores = max(1, len(os.sched_getaffinity(0)) // jobs)
    memory = total_memory() * 3 // 4 // jobs
    boxes: list[queue.SimpleQueue[Result | BaseException]] = [queue.SimpleQueue() for _ in waiting]
    todo = list(reversed(list(zip(waiting, boxes, strict=True))))

    def work() -> None:
        while True:
            try:
                one, box = todo.pop()
            except IndexError:
                return
            try:
                options = replace(one.options, cores=one.options.cores or cores, memory=one.options.memory or memory)
                box.put(verify(one._replace(options=options)))
            except BaseException as error:
                box.put(error)

    for _ in range(jobs):
        threading.Thread(target=work, daemon=True).start()
    try:
        for box in boxes:
            if not isinstance(answer := box.get(), Result | InputError):
                raise answer
            yield answer
    finally:
        todo.clear()

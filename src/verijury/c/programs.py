"""From the C files of a command line to the programs that they make up, and the options of each."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from verijury.c.definition import SOURCE_LIMIT, SOURCE_SUFFIXES
from verijury.c.options import defines_ndebug
from verijury.c.unpreprocessed import defines, without_comments
from verijury.core.errors import InputError
from verijury.core.options import overlaid
from verijury.files.read import read_raw
from verijury.files.repository import folders_above


def programs(files: Sequence[str], given: Mapping[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """Each file with a `main` is a program, together with all those without. Beside a function, all are one.

    `given` are fields of the options, with a list for `function`.
    """
    sources = [file for file in files if _is_source(file)]
    functions = [name.strip() for names in given.get("function", ()) for name in names.split(",")]

    def program(file: str, function: str | None, parts: Sequence[str]) -> tuple[str, dict[str, Any]]:
        return file, {**given, "function": function, "link": [*parts, *given.get("link", ())]}

    if functions:
        owners = {name: _owner(name, sources) for name in functions} if sources else {}
        task_files = [file for file in files if file not in sources]
        return [
            *(program(owner, name, sources) for name, owner in owners.items()),
            *(program(file, name, ()) for file in task_files for name in functions),
        ]
    parts = _parts_among(sources)
    return [program(file, None, parts if file in sources else ()) for file in files if file not in parts]


def configured(path: Path, defaults: Mapping[str, Any], given: Mapping[str, Any], may_search: bool) -> dict[str, Any]:
    if not _is_source(str(path)):
        # A task file says itself what the program is and what is asked.
        return overlaid({name: value for name, value in defaults.items() if name == "stack"}, given)
    defaults = dict(defaults)
    function = given.get("function")
    if "link" in defaults:
        # A glob may match the project's other programs, each of which has a `main` of its own.
        defaults["link"] = [
            file for file in defaults["link"] if not _is_a_program(file) or (function and _defines(file, function))
        ]
    if "define" in defaults:
        # A build without assertions would leave none to check.
        defaults["define"] = [macro for macro in defaults["define"] if not defines_ndebug(macro)]
    fields = overlaid(defaults, given)
    if may_search and "compile_commands" not in fields and (database := _nearest_database(path)):
        fields["compile_commands"] = database
    fields["link"] = [file for file in fields.get("link", ()) if os.path.realpath(file) != os.path.realpath(path)]
    return fields


def _is_source(file: str) -> bool:
    return file.lower().endswith(SOURCE_SUFFIXES)


def _owner(function: str, sources: Sequence[str]) -> str:
    """If no file seems to define the function, the first is asked, and its error lists the functions there are."""
    return next((file for file in sources if _defines(file, function)), sources[0])


def _parts_among(sources: Sequence[str]) -> list[str]:
    """The files without `main`, if there is a program for them to be a part of."""
    if len(sources) < 2:
        return []
    parts = [file for file in sources if _lacks_main(file)]
    if parts and any(_defines(file, "main") for file in sources if file not in parts):
        return parts
    return []


def _nearest_database(source: Path) -> Path | None:
    """CMake and Meson write theirs into the folder of the build, which is `build` by custom."""
    for folder in folders_above(source):
        for file in (folder / "compile_commands.json", folder / "build" / "compile_commands.json"):
            if os.path.isfile(file):
                return file
    return None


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
    content = _content(file)
    if content is None:
        return False
    depth = 0
    for found in re.finditer(rb"(?m)^[ \t]*#[ \t]*(if|endif)|\bmain\s*\(", without_comments(content)):
        if found[1] == b"if":
            depth += 1
        elif found[1] == b"endif":
            depth -= 1
        elif depth <= 0:
            return False
    return True

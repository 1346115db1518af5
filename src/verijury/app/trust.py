"""What a `verijury.toml` may say if it was found, and not named by `--config`.

Such a file comes with the repository, perhaps from a stranger's pull request. It may describe the program, state
preconditions and set limits. It may not name code, lead out of the repository, or switch a check off.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from verijury.app.members import default_jury
from verijury.app.registry import LANGUAGES
from verijury.c.properties import ORDINARY, PROPERTIES
from verijury.core.options import USUAL_STACK, parse_size
from verijury.files.repository import is_inside, repository_root

#: Any value of these is harmless. A key that `objection` does not know is refused, so a new one starts out safe.
_HARMLESS = frozenset(
    {
        # They change how long the jury works and in which order, and no verifier's answer.
        "time", "cpu_time", "memory", "cores", "seed", "strategy", "arrays", "triggers", "cache",
        # They say no more than the source could. A macro that removes assertions is caught after preprocessing.
        "data_model", "define", "std",
        # A proof lists them as its bounds, and one that they make vacuous does not count.
        "assume", "length", "max_length",
    }
)  # fmt: skip
_PATHS = ("link", "include", "compile_commands", "model")
#: Libraries keep their headers below these, as in /usr/include/libxml2.
_SYSTEM_HEADERS = ("/usr/include", "/usr/local/include")


def objection(key: str, words: Sequence[object], file: Path) -> str | None:
    """Why the found `file` may not give these values to the field `key` of `Options`."""
    if key in _HARMLESS:
        return None
    if key in _PATHS:
        return _leaving(key, [str(word) for word in words], file)
    names = [name.strip() for word in words for name in str(word).split(",")]
    if key == "use":
        jury = {verifier.name for verifier in default_jury([language.name for language in LANGUAGES])}
        stranger = next((name for name in names if name not in jury), None)
        return None if stranger is None else f"name {stranger!r}, which is no built-in or installed verifier"
    if key == "property":
        if (unknown := next((name for name in names if name not in PROPERTIES), None)) is not None:
            return f"name {unknown!r}, which is no built-in property"
        omitted = [name for name in ORDINARY if name not in names]
        return f"leave out {', '.join(omitted)}" if omitted else None
    if key == "stack":
        return None if parse_size(str(words[0]), "the stack") <= USUAL_STACK else "set a stack of more than 8 MiB"
    if key == "assume_harmless" and words == [False]:
        return None
    return f"set `{key.replace('_', '-')}`"


def is_in_its_repository(path: str | Path, file: Path) -> bool:
    """Without a repository, the folder of the found `file` stands for it."""
    return is_inside(path, repository_root(file) or file.parent)


def _leaving(key: str, words: Sequence[str], file: Path) -> str | None:
    for word in words:
        # `settings` drops each `..` before the path is used, so the one that is checked has none either.
        paths = (file.parent / word, os.path.normpath(file.parent / word))
        if key == "include" and any(is_inside(paths[1], folder) for folder in _SYSTEM_HEADERS):
            continue
        if not all(is_in_its_repository(path, file) for path in paths):
            return f"name {word!r}, which is outside the repository"
    return None

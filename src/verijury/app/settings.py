"""A project's defaults in `verijury.toml`, and its `compile_commands.json`."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from verijury.app.trust import is_in_its_repository, objection
from verijury.core.errors import InputError, UsageError
from verijury.core.options import Options, defines_ndebug
from verijury.files.read import read_text

NAME, FORMAT = "verijury.toml", 1
_NUMBER, _TEXTS = (int, float), (str, list)
_KINDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("time", "cpu_time"), _NUMBER),
    **dict.fromkeys(("cores", "seed", "max_length"), (int,)),
    **dict.fromkeys(("data_model", "strategy", "model", "compile_commands", "std", "arrays"), (str,)),
    **dict.fromkeys(("property", "use", "assume", "length", "link", "include", "define"), _TEXTS),
    **dict.fromkeys(("assume_harmless", "cache"), (bool,)),
    **dict.fromkeys(("memory", "stack", "triggers"), (str, int)),
}
_ABOUT_ARGUMENTS = ("assume", "length", "max_length")
#: Values of these on the command line are added to those of the file. Others replace them.
LISTS = ("assume", "length", "link", "include", "define")
_SYNONYMS = {"sources": "link", "includes": "include", "defines": "define", "properties": "property"}


def _folders_above(task: Path) -> Iterator[Path]:
    """Up to the root of its repository, by their short names."""
    for folder in Path(os.path.abspath(task)).parents:
        yield Path(os.path.relpath(folder)) if folder.is_relative_to(Path.cwd()) else folder
        if os.path.exists(folder / ".git"):
            return


def settings_file(task: Path) -> Path | None:
    return next((folder / NAME for folder in _folders_above(task) if os.path.isfile(folder / NAME)), None)


def database_file(task: Path) -> Path | None:
    files = (folder / within / "compile_commands.json" for folder in _folders_above(task) for within in ("", "build"))
    return next(filter(os.path.isfile, files), None)


def read_settings(path: Path, function: str | None, is_trusted: bool) -> dict[str, Any]:
    """Fields of `Options`. The table `functions.NAME` goes over the rest. Only `--config` makes a file trusted."""
    import tomllib

    if not (is_trusted or is_in_its_repository(path, path)):
        raise _refusal("be a link that leads out of the repository", path, None)
    text = read_text(path)
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError, ValueError) as error:
        place = re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", str(error))
        where = (int(place[2]), int(place[3])) if place else ()
        raise InputError(f"not valid TOML: {place[1] if place else error}", str(path), *where) from None
    if (version := table.pop("format", FORMAT)) != FORMAT:
        raise InputError(f"it has format {version!r}, and this Verijury reads {FORMAT}", str(path))
    functions = table.pop("functions", {})
    if not isinstance(functions, dict) or not all(isinstance(own, dict) for own in functions.values()):
        raise InputError("expected a table for each function, as in [functions.NAME]", str(path))
    general = _checked(table, path, text, is_trusted)
    special = {name: _checked(own, path, text, is_trusted) for name, own in functions.items()}
    if function is None:
        return {key: value for key, value in general.items() if key not in _ABOUT_ARGUMENTS}
    return overlaid(general, special.get(function, {}))


def overlaid(defaults: Mapping[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    return {**defaults, **chosen} | {
        key: [*defaults[key], *chosen[key]] for key in LISTS if key in defaults and key in chosen
    }


def _refusal(deed: str, path: Path, line: int | None) -> InputError:
    cause = f"a {NAME} that is found automatically may not {deed}; if you trust the file, pass --config {path}"
    return InputError(cause, str(path), line)


def _checked(table: Mapping[str, Any], path: Path, text: str, is_trusted: bool) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for spelled, value in table.items():
        key = _SYNONYMS.get(spelled, spelled).replace("-", "_")
        found = re.search(rf"""(?m)^[ \t\["']*{re.escape(spelled)}\b""", text)
        line = found and text.count("\n", 0, found.start()) + 1
        if key not in _KINDS:
            raise InputError(
                f"`{spelled}` is none of {', '.join(sorted(k.replace('_', '-') for k in _KINDS))}", str(path), line
            )
        words = value if isinstance(value, list) else [value]
        if type(value) not in _KINDS[key] or (_KINDS[key] is _TEXTS and not all(isinstance(w, str) for w in words)):
            expected = "a text or a list of texts" if _KINDS[key] is _TEXTS else f"of type {_KINDS[key][-1].__name__}"
            raise InputError(f"`{spelled}` must be {expected}", str(path), line)
        if any("\0" in str(word) for word in words):
            raise InputError(f"`{spelled}` may not have a NUL character", str(path), line)
        if not is_trusted and (deed := objection(key, words, path)):
            raise _refusal(deed, path, line)
        if key == "define":
            # A build without assertions would leave none to check.
            words = [word for word in words if not defines_ndebug(word)]
        if key == "link":
            matches = {word: sorted(glob.glob(word, root_dir=path.parent, recursive=True)) for word in words}
            if lacking := next((word for word, names in matches.items() if not names), None):
                raise InputError(f"nothing matches {lacking}", str(path), line)
            words = [name for names in matches.values() for name in names]
            if not is_trusted and (deed := objection(key, words, path)):
                raise _refusal(deed, path, line)
        if key in ("link", "include", "compile_commands"):
            words = [os.path.normpath(path.parent / word) for word in words]
        elif key == "model" and not is_trusted:
            from verijury.learn.models.stored import SHIPPED

            # Any other name would be looked for in the working folder, and not where it was checked.
            words = [word if word in SHIPPED else str(path.parent / word) for word in words]
        elif key in ("use", "property", "model") and is_trusted:
            words = [
                str(path.parent / word) if "." in word and os.path.isfile(path.parent / word) else word
                for word in words
            ]
        settings[key] = (
            words if key in LISTS else ",".join(words) if isinstance(words[0] if words else "", str) else value
        )
        try:
            Options(**{key: settings[key]})
        except UsageError as error:
            raise InputError(str(error), str(path), line) from None
    return settings

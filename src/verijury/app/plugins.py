"""Verifiers that Python code provides: a package by its entry point, or a file by a name in it."""

import importlib.util
import os
import re
import sys
import traceback
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from verijury.core.actor import Actor
from verijury.core.errors import InputError, UsageError, VerijuryError
from verijury.jury.external import Outsider
from verijury.jury.verifier import Verifier
from verijury.registry.languages import Member

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "verijury.verifiers"
#: The Python file that is being run for its verifier.
_LOADING: ContextVar[Path | None] = ContextVar("loading", default=None)


class Plugin(NamedTuple):
    name: str
    member: Member


def registered() -> "dict[str, EntryPoint]":
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group=GROUP)}


def located(name: str) -> str:
    """A file that a plug-in's own file names is looked for beside that."""
    file = _LOADING.get()
    if file and "." in name and os.path.isfile(file.parent / name):
        return str(file.parent / name)
    return name


def load(name: str) -> Plugin | None:
    """That of an entry point, of `FILE.py:NAME`, or of `FILE.py`, where its name is `main`."""
    if file := re.fullmatch(r"(.+\.py)(?::(\w+))?", name, re.DOTALL):
        path, attribute = Path(file[1]), file[2]
        try:
            found = _called(_from_file(path, attribute or "main"))
        except (Exception, SystemExit) as error:
            raise _placed(error, path) from None
        return _plugin(attribute or path.stem, found)
    if entry := registered().get(name):
        try:
            found = _called(entry.load())
        except (Exception, SystemExit) as error:
            raise UsageError(f"the plug-in {name} cannot be loaded: {_cause(error)}") from None
        return _plugin(name, found)
    return None


def _called(found: object) -> object:
    return found() if callable(found) else found


def _from_file(path: Path, attribute: str) -> object:
    spec = importlib.util.spec_from_file_location(f"verijury_user_{os.urandom(4).hex()}", path)
    if not os.path.isfile(path) or spec is None or spec.loader is None:
        raise InputError("cannot read the file: there is none", str(path))
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # As for a script, its own folder is where its modules and descriptions are looked for.
    if (folder := str(path.absolute().parent)) not in sys.path:
        sys.path.append(folder)
    token = _LOADING.set(path)
    try:
        spec.loader.exec_module(module)
    finally:
        _LOADING.reset(token)
    if not hasattr(module, attribute):
        raise InputError(f"it defines no {attribute!r}; name the verifier as in {path.name}:NAME", str(path))
    return getattr(module, attribute)


def _cause(error: BaseException) -> str:
    return str(error) if isinstance(error, VerijuryError) else f"{type(error).__name__}: {error}"


def _placed(error: BaseException, path: Path) -> InputError:
    """The error at the last line of the user's file that ran. A syntax error knows its own line."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == os.path.abspath(path)]
    if isinstance(error, InputError) and not lines:
        return error
    return InputError(_cause(error), str(path), lines[-1] if lines else getattr(error, "lineno", None))


def _plugin(name: str, found: object) -> Plugin:
    if isinstance(found, Actor | Outsider | Verifier):
        return Plugin(name, found)
    # A bare name or a Python file could lead back to this plug-in.
    if isinstance(found, str | os.PathLike) and Path(found).suffix not in ("", ".py"):
        return Plugin(name, found)
    raise UsageError(f"{name} must be a verifier, an actor or the path of a description, not {type(found).__name__}")

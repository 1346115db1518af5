"""The states of a counterexample, for stepping through it in a simulator."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from verijury.app.verify import verify
from verijury.core.errors import InputError, UsageError
from verijury.core.spelling import nearest
from verijury.files.read import read_text

_RESULT_LIMIT = 200_000_000


def counterexample_states(file: str, source: str, name: str | None, time: float) -> list[Mapping[str, Any]]:
    """Those of the output of `verify --json`. If `source` is no file, it names a property to verify now."""
    if source and (os.path.exists(source) or source.lower().endswith(".json")):
        found = _saved(Path(source))
    else:
        name = source or name
        found = verify(file, property=name, time=time).to_json()["counterexamples"]
    if not found:
        raise UsageError(f"there is no counterexample in {source or file}")
    if name is not None and name not in found:
        raise UsageError(f"there is no counterexample for {name!r}{nearest(name, found)}")
    try:
        return [dict(step["state"]) for step in found[name or next(iter(found))]["steps"]]
    except (KeyError, TypeError, ValueError):
        raise InputError("the counterexample has no steps", source) from None


def _saved(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(path, _RESULT_LIMIT))["counterexamples"])
    except json.JSONDecodeError as error:
        raise InputError(f"this is not JSON: {error.msg}", str(path), error.lineno, error.colno) from None
    except (KeyError, TypeError, ValueError, RecursionError):
        raise InputError("expected what `verijury verify --json` prints for one task", str(path)) from None

"""Model files: JSON with a format number. Reading one runs no code of its own."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from verijury.core.errors import InputError, UsageError
from verijury.files.read import as_text, read_raw
from verijury.files.write import check_replaceable, write_file
from verijury.learn.models.arrays import Json
from verijury.learn.models.base import Model
from verijury.learn.models.default import Default
from verijury.learn.models.hardness import Hardness
from verijury.learn.models.mux import Mux

FORMAT = 1
SIZE_LIMIT = 200_000_000
SHIPPED = {name: Path(__file__).parent / "shipped" / f"{name}.json" for name in ("default", "hardness", "encoder")}
_KIND = "verijury-model"
_CLASSES: Mapping[str, type[Model]] = {"default": Default, "mux": Mux, "hardness": Hardness, "encoder": Hardness}
#: What a file whose numbers do not fit together raises when it is used.
DAMAGE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RecursionError)


def model_of(content: Json) -> Model:
    return _CLASSES[content["selector"]](content)


def read_model(path: Path) -> Model:
    """Raises `InputError`."""
    try:
        status = os.stat(path)
        stamp = status.st_mtime_ns, status.st_size, status.st_ino
    except (OSError, ValueError):
        stamp = 0, 0, 0
    return _read(path, stamp)


@lru_cache(maxsize=4)
def _read(path: Path, stamp: tuple[int, int, int]) -> Model:
    """`stamp` is only a key for the cache, so that a file that has changed is read again."""
    content = _parsed(path)
    if not isinstance(content, dict) or content.get("kind") != _KIND:
        raise InputError("expected a model that `verijury train` has written", str(path))
    if content.get("format") != FORMAT:
        version = str(content.get("format"))[:20]
        cause = f"the model has format {version}, and this version reads {FORMAT}; upgrade Verijury"
        raise InputError(cause, str(path))
    with blaming_damage(path):
        model = model_of(content)
        if not model.verifiers:
            raise ValueError("it has no verifier")
    return model


def _parsed(path: Path) -> object:
    """None for JSON that is too deep or has too long a number."""
    raw = read_raw(path, SIZE_LIMIT)
    # A file as `write_model` writes it needs no decoding, which would be one more pass over megabytes.
    is_as_written = raw.startswith(b'{"') and raw.isascii()
    try:
        return json.loads(raw if is_as_written else as_text(raw))
    except json.JSONDecodeError as error:
        cause = f"expected a model, which is JSON: {error.msg}"
        raise InputError(cause, str(path), error.lineno, error.colno) from None
    except (RecursionError, ValueError):
        return None


@contextmanager
def blaming_damage(path: Path) -> Iterator[None]:
    """For a block that computes with a model. Not every number is checked when it is read, so damage can show later."""
    try:
        yield
    except DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"the model is damaged ({cause[:100]}); train it again", str(path)) from None


def write_model(content: Json, path: Path) -> None:
    """Each key has a line, so that the head of the file can be read by eye."""
    entries = {"kind": _KIND, "format": FORMAT} | content
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    write_file(path, ("{" + ",\n".join(lines) + "}\n").encode(), "a model", _is_model)


def check_target(path: Path) -> None:
    """Raises `UsageError` before any work is done, if a model may not be written there."""
    if os.path.isdir(path):
        raise UsageError(f"{path} is a folder; name a file for the model")
    if os.path.isfile(path) and os.access(path, os.R_OK):
        check_replaceable(path, "a model", _is_model)


def _is_model(start: bytes) -> bool:
    return f'"{_KIND}"' in as_text(start)

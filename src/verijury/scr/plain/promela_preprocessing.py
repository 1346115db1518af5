"""Preprocessing a Promela model, and giving its files plain names."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from verijury.core.actor import Context
from verijury.core.errors import InputError
from verijury.core.options import listed
from verijury.core.verdict import Reason, Undecided
from verijury.files.read import as_text
from verijury.files.repository import whole_path
from verijury.process.run import Exit
from verijury.scr.checkers.spin import MODEL, STANDARD_INPUT, preprocess
from verijury.scr.options import PromelaOptions

# GCC prints the name of a file as its bytes, which need not be UTF-8. So these are matched before anything is decoded.
_LINE_MARKER = re.compile(rb'(?m)^# (?P<line>\d+) "(?P<quoted_name>.*)"[ \d]*$')
_INCLUDED_FILE = re.compile(rb"(?m)^\.+ (.*)$")
_ERROR = re.compile(rb"(?m)^(?P<file>.*?):(?P<line>\d+):(?:\d+:)? (?:fatal )?error: (?P<cause>.*)")


class Preprocessed(NamedTuple):
    #: Its line markers have only plain names, as SPIN writes the names of files into C.
    text: str
    #: The user's file for each plain name. A file that only `#line` names is not among them, so it is never shown.
    files: dict[str, str]


def preprocessed(path: Path, source: str, options: PromelaOptions, folder: Path, context: Context) -> Preprocessed:
    """Raises `InputError` for an error in the model, or `Undecided`."""
    ended = preprocess(source, _flags(options), folder, path.parent, context)
    #: The user's path for each file that GCC has read, by GCC's name for it.
    paths = {os.fsencode(STANDARD_INPUT): str(path)}
    for name in _INCLUDED_FILE.findall(ended.stderr):
        paths.setdefault(name, str(path.absolute().parent / os.fsdecode(name)))
    if ended.code:
        raise _failure(ended, path, paths)
    plain_names = {os.fsencode(STANDARD_INPUT): MODEL}

    def with_plain_name(marker: re.Match[bytes]) -> bytes:
        name = re.sub(rb"\\(.)", rb"\1", marker["quoted_name"])
        plain_name = plain_names.setdefault(name, f"file{len(plain_names)}.pml")
        return b'# %s "%s"' % (marker["line"], plain_name.encode())

    text = as_text(_LINE_MARKER.sub(with_plain_name, ended.stdout))
    return Preprocessed(text, {plain_name: paths[name] for name, plain_name in plain_names.items() if name in paths})


def _flags(options: PromelaOptions) -> list[str]:
    # -H lists the files that were read.
    flags = ["-H"]
    for folder in listed(options.include):
        # GCC runs in the folder of the model, where a relative path would mean something else.
        flags += ["-I", whole_path(folder)]
    return flags + [f"-D{definition}" for definition in listed(options.define)]


def _failure(ended: Exit, model: Path, paths: dict[bytes, str]) -> InputError | Undecided:
    error = _ERROR.search(ended.stderr)
    if error is None:
        return Undecided(Reason.CRASH, f"GCC cannot preprocess the model {ended.ending}")
    cause = error["cause"].decode(errors="backslashreplace")
    if error["file"] in paths:
        return InputError(cause, paths[error["file"]], int(error["line"]))
    return InputError(cause, str(model))

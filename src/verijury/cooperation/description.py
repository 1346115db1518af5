"""Reading a command-line verifier from its TOML file."""

import difflib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from verijury.cooperation.command import LONGEST_NAME, BadDescription, CommandVerifier, Rule
from verijury.core.errors import InputError
from verijury.files.read import read_text
from verijury.files.toml_text import parse_toml

FORMAT = 1
_RULES = ("true", "false", "unknown")
_KEYS = (
    "format",
    "name",
    "language",
    "command",
    *_RULES,
    "parameters",
    "environment",
    "witness",
    "data_models",
    "fail",
    "stop",
)


def read_description(path: Path) -> CommandVerifier:
    text = read_text(path)
    table = parse_toml(text, str(path))
    try:
        _check_keys(table, _KEYS)
        if table.pop("format", FORMAT) != FORMAT:
            raise BadDescription("format", f"`format` must be {FORMAT}; a later one needs a later Verijury")
        for key in _RULES:
            if key in table:
                table[key] = _rule(key, table[key], path, text)
        name = table.pop("name", "".join(filter(str.isprintable, path.stem))[:LONGEST_NAME])
        return CommandVerifier(name, table.pop("command", None), here=path.parent, **table)
    except BadDescription as error:
        raise InputError(str(error), str(path), _line_of(text, error.key)) from None


def _rule(key: str, table: object, path: Path, text: str) -> Rule:
    try:
        if not isinstance(table, dict):
            raise BadDescription("", f"`{key}` must be a table with `output`, `exit` or both")
        _check_keys(table, ("output", "exit"))
        return Rule(**table)
    except BadDescription as error:
        raise InputError(str(error), str(path), _line_of(text, key, error.key)) from None


def _check_keys(table: dict[str, Any], known: Sequence[str]) -> None:
    for key in table:
        if key not in known:
            near = difflib.get_close_matches(key, known, n=1)
            hint = f"did you mean `{near[0]}`?" if near else f"the keys here are {', '.join(known)}"
            raise BadDescription(key, f"`{key[:40]}` is not a key; {hint}")


def _line_of(text: str, *keys: str) -> int:
    """The line of the last of some nested keys. The TOML parser keeps no places."""
    offset = 0
    for key in filter(None, keys):
        # The key, perhaps in quotes, before any comment and with `]`, `=` or `.` after it.
        line_with_key = re.compile(rf"""^[^#\n]*?(?<![\w-])["']?{re.escape(key)}["']?\s*[]=.]""", re.MULTILINE)
        if line := line_with_key.search(text, offset):
            offset = line.start()
    return text.count("\n", 0, offset) + 1

"""Users' text on its way to a terminal or a CI log, where it must stay text."""

import json
import re
from collections.abc import Iterable

_STEERING = re.compile(
    # Control characters, Unicode's line breaks and changes of direction, and bytes that are no UTF-8.
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
#: GitHub's runner obeys `::command::` at the start of a line, even an indented one.
_LEADING_COMMAND = re.compile(r"^(\s*):(?=:)")
#: It obeys `##[command]` anywhere in a line, and Azure Pipelines does so with `##vso[command]`.
_INNER_COMMAND = re.compile(r"(?<=#)#(?=(?:vso)?\[)")


def one_line(text: str) -> str:
    """With escapes, as in Python, for whatever would start another line or be obeyed."""
    text = _STEERING.sub(lambda found: ascii(found[0])[1:-1], text)
    return _INNER_COMMAND.sub(r"\\x23", _LEADING_COMMAND.sub(r"\1\\x3a", text))


def joined(lines: Iterable[str]) -> str:
    """Each stays one line, whatever names it has."""
    return "\n".join(map(one_line, lines))


def printable(text: str) -> str:
    """For text whose line breaks are meant, such as a log. It may not have a file's name: use `joined` for that."""
    return joined(text.split("\n"))


def json_line(value: object) -> str:
    """A reader of JSON gets the value back as it is."""
    return _INNER_COMMAND.sub(r"\\u0023", json.dumps(value))

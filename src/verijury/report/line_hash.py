"""The fingerprint `primaryLocationLineHash`, the only one by which GitHub matches an alert from run to run.

It is computed as in `src/fingerprints.ts` of github/codeql-action, whose upload warns about any other value.
"""

import re
from array import array

#: The hash is of so many characters from the start of the line, without spaces and tabs.
_WINDOW = 100
_BASE, _END_OF_FILE = 37, "\uffff"


def line_hash(content: bytes, line: int) -> str | None:
    """None if the file has no such line. After the colon, it counts the lines up to this one that hash alike."""
    text = re.sub(r"\r\n?", "\n", content.decode(errors="replace"))
    text = re.sub(r"[ \t]+", "", text) + _END_OF_FILE
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    if not 0 < line <= len(starts):
        return None
    own = _window(text, starts[line - 1])
    value = 0
    for unit in array("H", own):
        value = (value * _BASE + unit) % 2**64
    return f"{value:x}:{sum(_window(text, start) == own for start in starts[:line])}"


def _window(text: str, start: int) -> bytes:
    """JavaScript counts characters in units of UTF-16."""
    return text[start : start + _WINDOW].encode("utf-16")[2 : 2 + 2 * _WINDOW].ljust(2 * _WINDOW, b"\0")

"""The paths and command lines of a build on Windows."""

import re

_DRIVE_OR_SHARE = re.compile(r"[A-Za-z]:[\\/]|\\\\")
#: A quotation mark with the backslashes before it, other backslashes, a space, or a stretch without any of these.
_TOKEN = re.compile(r'\\*"|\\+|\s|[^\\"\s]+')


def is_whole_path(path: str) -> bool:
    return _DRIVE_OR_SHARE.match(path) is not None


def as_posix(path: str) -> str:
    r"""The path with forward slashes. `C:\src` is `/c:/src`, so that it is a whole path here too."""
    path = re.sub(r"[\\/]+", "/", path)
    return re.sub(r"^([A-Za-z]):", lambda drive: f"/{drive[1].lower()}:", path)


def split(line: str) -> list[str]:
    """By the rules of Microsoft's C runtime. Raises `ValueError` if a quotation is not closed.

    A backslash is itself, unless it leads up to a quotation mark. There each pair stands for one backslash, and one
    that is left over escapes the mark.
    """
    words: list[str] = []
    is_within_a_word = is_quoted = has_just_closed = False
    for token in _TOKEN.findall(line):
        # Within a quotation, two marks stand for one.
        is_doubled_mark = has_just_closed and token == '"'
        has_just_closed = False
        if token.isspace() and not is_quoted:
            is_within_a_word = False
            continue
        if not is_within_a_word:
            words.append("")
            is_within_a_word = True
        if not token.endswith('"'):
            words[-1] += token
            continue
        pairs, is_escaped = divmod(len(token) - 1, 2)
        words[-1] += "\\" * pairs
        if is_escaped or is_doubled_mark:
            words[-1] += '"'
        if not is_escaped:
            has_just_closed = is_quoted
            is_quoted = not is_quoted
    if is_quoted:
        raise ValueError("No closing quotation")
    return words

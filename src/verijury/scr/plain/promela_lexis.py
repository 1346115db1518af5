"""Reducing a preprocessed Promela model to tokens that SPIN, GCC and the guards all read alike.

SPIN pastes strings and the names of files into C, even into comments, and its lexer has corners of its own, such as
strings between dollar signs. So only what is listed here reaches it.
"""

import re
from itertools import islice

#: SPIN ends a number at the first letter, so `1c_code` is two tokens.
WORD = r"[0-9]+|[A-Za-z_][A-Za-z0-9_]*"
_TOKEN = re.compile(
    rf"""(?P<marker>^\#\ (?P<line>[0-9]+)\ "(?P<file>[\w.]+)"$)
    |(?P<ident>^\#ident\ .*)
    |(?P<string>"(?:[^"\\\n]++|\\.)*+")
    |(?P<character>'(?:[ -\[\]-~]|\\[ -~])')
    |(?P<comment>/\*|\*/)
    |(?P<plain>{WORD}|/\\|\\/|[-+*/%&|^~!?<>=@.,:;()\[\]{{}}\ \t\f\n])
    |(?P<other>.)""",
    re.MULTILINE | re.VERBOSE | re.ASCII,
)
_ESCAPES = {"\\n": "\n", "\\r": "\r", "\\t": "\t", "\\f": "\f"}
_PIECE_OF_A_STRING = re.compile(r"\\.|.")
#: Without a star or a quote, a string cannot end the comment or string of C that SPIN puts it in.
_HARMLESS_IN_A_STRING = re.compile(r"\\[nt]|[-+/%&|^~!?<>=@#.,:;()\[\] \w]", re.ASCII)
#: SPIN copies a string into a buffer of 510 bytes, and does not end one that is longer.
_STRING_PIECES = 200


class StrayText(Exception):
    """Something that is no token of Promela. `file` is as the line markers name it."""

    def __init__(self, text: str, file: str, line: int) -> None:
        super().__init__(f"after preprocessing, the model has a stray {text!r}, which is no part of Promela")
        self.file = file
        self.line = line


def plain_tokens(text: str) -> str:
    """The same model, line for line. Only what `printf` would print may differ. Raises `StrayText`."""
    pieces = []
    file = ""
    line = 1
    for token in _TOKEN.finditer(text):
        match token.lastgroup:
            case "marker":
                file = token["file"]
                # The marker gives the number of the next line, and its own line break is still to come.
                line = int(token["line"]) - 1
                pieces.append(token[0])
            case "plain":
                if token[0] == "\n":
                    line += 1
                pieces.append(token[0])
            case "string":
                pieces.append(_harmless_string(token[0]))
            case "character":
                pieces.append(_code_of(token[0]))
            case "ident":
                # GCC passes `#ident` on, and it means nothing to a model.
                pass
            case "comment" | "other":
                raise StrayText(token[0], file, line)
    return "".join(pieces)


def _harmless_string(string: str) -> str:
    pieces = (piece[0] for piece in islice(_PIECE_OF_A_STRING.finditer(string[1:-1]), _STRING_PIECES))
    return '"' + "".join(piece if _HARMLESS_IN_A_STRING.fullmatch(piece) else "_" for piece in pieces) + '"'


def _code_of(character: str) -> str:
    """SPIN knows four escapes, and takes any other for the character after the backslash: `'\\0'` is 48."""
    inner = character[1:-1]
    return f" {ord(_ESCAPES.get(inner, inner[-1]))} "

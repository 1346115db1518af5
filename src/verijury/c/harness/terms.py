"""The preconditions that the user states, as the options give them."""

import os
import re
from itertools import accumulate

from verijury.c.analysis.lexer import mask
from verijury.c.harness.draft import Terms
from verijury.c.harness.places import names_in
from verijury.c.options import COptions
from verijury.c.properties import MEMORY, ORDINARY
from verijury.core.errors import UsageError
from verijury.core.options import listed

_NAME = r"[A-Za-z_$][\w$]*"
_GIVEN_LENGTH = re.compile(r"\s*(?P<path>[\w.>\[\]-]+)\s*=(?P<length>.+)", re.DOTALL)
_GIVEN_STUB = re.compile(rf"\s*(?P<name>{_NAME})\s*(?::(?P<condition>.+))?", re.DOTALL)
_NO_PURE_EXPRESSION = re.compile(
    r"""[;{}\0] | /[/*] | \\$        # these end the expression, or hide what follows it
      | \+\+ | --
      | (?<![=!<>])=(?!=) | (?:<<|>>)=  # assignments
    """,
    re.VERBOSE,
)


def terms_of(options: COptions) -> Terms:
    """Raises `UsageError`."""
    assumptions = tuple(
        _expression(text, "--assume takes one C expression without side effects", text)
        for text in listed(options.assume)
    )
    lengths = {}
    for text in listed(options.length):
        usage = "--length takes POINTER=EXPRESSION or POINTER=string"
        given = _GIVEN_LENGTH.fullmatch(text)
        lengths[given["path"].replace("->", ".") if given else ""] = _expression(
            given["length"] if given else "", usage, text
        )
    stubs: dict[str, list[str]] = {}
    for text in listed(options.stub):
        usage = "--stub takes NAME, or NAME: and a C expression without side effects"
        given = _GIVEN_STUB.fullmatch(text)
        if not given:
            raise UsageError(f"{usage}, not {text!r}")
        conditions = stubs.setdefault(given["name"], [])
        if given["condition"]:
            conditions.append(_expression(given["condition"], usage, text))
    first_calls = tuple(name.strip() for name in listed(options.call_first))
    for name in first_calls:
        if not re.fullmatch(_NAME, name):
            raise UsageError(f"--call-first takes the name of a function, not {name!r}")
    texts = [*assumptions, *lengths, *lengths.values(), *(condition for own in stubs.values() for condition in own)]
    return Terms(
        assumptions,
        lengths,
        stubs,
        first_calls,
        options.max_length,
        options.assume_harmless,
        _minds_leaks(options),
        names_in(" ".join(texts)),
    )


def _minds_leaks(options: COptions) -> bool:
    """Only a property that the user names does. A property file may be about anything."""
    if options.property is None:
        return False
    names = {name.strip() for name in os.fspath(options.property).split(",")}
    return MEMORY in names or not names <= set(ORDINARY)


def _expression(text: str, usage: str, given: str) -> str:
    """The text on one line. It must be one expression without side effects."""
    code = mask(text)
    if not code.strip() or not is_balanced(code) or _NO_PURE_EXPRESSION.search(code):
        raise UsageError(f"{usage}, not {given!r}")
    return " ".join(text.strip().splitlines())


def is_balanced(code: str) -> bool:
    steps = (1 if parenthesis == "(" else -1 for parenthesis in re.findall(r"[()]", code))
    depths = list(accumulate(steps, initial=0))
    return min(depths) == 0 and depths[-1] == 0

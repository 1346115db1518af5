"""Reading TOML, with the place of an error."""

import re
from typing import Any

from verijury.core.errors import InputError

#: Before Python 3.14, the parser has the place only in its message.
_PLACED = re.compile(r"(.*) \(at line (\d+), column (\d+)\)", re.DOTALL)


def parse_toml(text: str, file: str) -> dict[str, Any]:
    # Most runs read no TOML, and the parser takes as long to import as a cached answer takes to find.
    import tomllib

    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError("not valid TOML: it is nested too deep", file) from None
    except ValueError as error:
        if placed := _PLACED.fullmatch(str(error)):
            cause, line, column = placed.groups()
            raise InputError(f"not valid TOML: {cause}", file, int(line), int(column)) from None
        raise InputError(f"not valid TOML: {error}", file) from None

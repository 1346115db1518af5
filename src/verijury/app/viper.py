"""The Viper that a back end is given."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from verijury.app.members import chosen_members
from verijury.app.registry import language_of
from verijury.contracts.imports import SIZE_LIMIT
from verijury.contracts.language import task_of
from verijury.contracts.variants import Variant
from verijury.core.errors import InputError
from verijury.core.options import Options
from verijury.core.verdict import Undecided
from verijury.files.read import read_text


def to_viper(task: str | os.PathLike[str], options: Options | None = None, **changes: Any) -> str:
    """That of the first variant of the jury. Keyword arguments are fields of `Options`. Raises `InputError`."""
    options, path = replace(options or Options(), **changes), Path(task)
    variant = chosen_members(language := language_of(path), options)[0]
    if not isinstance(variant, Variant) or language.name != variant.language:
        raise InputError("only silicon and carbon are given Viper, for a .pvl or .vpr file", str(path))
    try:
        return task_of(read_text(path, SIZE_LIMIT), path).listing(variant.encoding(options)).text
    except Undecided as why:
        raise InputError(why.detail, str(path)) from None

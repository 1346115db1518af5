"""The version of a jury, by which a study tells the runs that it has kept from those that it must make again."""

import hashlib
from collections.abc import Sequence
from typing import Any

from verijury.core.options import BaseOptions
from verijury.core.version import __version__
from verijury.files.read import read_raw
from verijury.jury.selection import model_file
from verijury.jury.verifier import Verifier


def version_of(verifiers: Sequence[Verifier[Any]], digest: str, options: BaseOptions) -> str:
    """The tools that they run, or may run, each with its version. `digest` is that of the files that describe them."""
    tools = {version for verifier in verifiers for version in verifier.versions() if version}
    if options.selects():
        tools.add(f"model {hashlib.sha256(read_raw(model_file(options.model), 1 << 40)).hexdigest()[:12]}")
    parts = sorted(tools)
    if digest:
        parts.append(f"description {digest}")
    return ", ".join([*parts, f"verijury {__version__}"])

"""The options that are particular to Promela, whose files go through the C preprocessor."""

from collections.abc import Sequence
from dataclasses import dataclass

from verijury.core.options import BaseOptions, Flag, Paths, Scope, option


@dataclass(frozen=True, kw_only=True)
class PromelaOptions(BaseOptions):
    include: Paths = option(
        (), Flag(Scope.PROJECT, "look for included files there", "FOLDER", short="-I", is_list=True)
    )
    define: Sequence[str] = option((), Flag(Scope.PROJECT, "define a macro", "NAME[=VALUE]", short="-D", is_list=True))

"""What the commands that verify tasks share: their flags, and the options that those stand for."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from verijury.cli import language_flags
from verijury.cli.language_flags import Languages
from verijury.core.options import BaseOptions, Scope
from verijury.registry.languages import BUILT_IN, REGISTERED, Options, all_options, languages

if TYPE_CHECKING:
    from verijury.compose.trace import Trace

MODEL = "for select: a file from `verijury train`, or default, hardness or encoder"


def languages_for(parser: argparse.ArgumentParser) -> Languages:
    """Those whose flags the parser is to have."""
    return list(languages()) if parser.get_default("with_plugins") else [*BUILT_IN, *REGISTERED]


def add_common(parser: argparse.ArgumentParser, limited: str, only: Languages = ()) -> None:
    add_options(parser, limited, only=only)
    parser.add_argument("--trace", metavar="FILE", help="save which actor ran when, on what, and to what end and cost")
    add_output(parser)


def add_options(
    parser: argparse.ArgumentParser,
    limited: str,
    memory: str = "3/4 of the machine's",
    cores: str = "all",
    time: str = "60",
    only: Languages = (),
) -> None:
    """`limited` is what the limits are for, and the next three are their defaults. `only` narrows the languages."""
    own = only or languages_for(parser)
    flag = parser.add_argument
    flag("--property", metavar="P", help=language_flags.properties_help(own))
    flag("--time", type=float, metavar="S", help=f"wall time for {limited} (default: {time})")
    flag("--cpu-time", type=float, metavar="S", help=f"CPU time for {limited}, over all processes")
    flag("--memory", metavar="SIZE", help=f"memory over all processes, such as 2GB (default: {memory})")
    flag("--cores", type=int, metavar="N", help=f"cores to use (default: {cores})")
    flag("--isolation", metavar="none|benchexec", help="run verifiers in BenchExec's container and cgroups")
    flag("--seed", type=int, metavar="N", help="seed of the random search (default: 0)")
    flag("--allow-unsandboxed", action="store_true", help="run the program even where it cannot be confined")
    flag("--no-install", dest="install", action="store_false", help="never install a missing tool")
    flag("--logs", metavar="FOLDER", help="keep every command line and its output")
    language_flags.add_flags(flag, own, Scope.QUESTION, Scope.SETUP)


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    parser.add_argument("--quiet", "-q", action="store_true", help="show no progress")


def options_of(arguments: argparse.Namespace) -> Options:
    return Options(**given_options(arguments))


def given_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The fields of `Options` that flags have set."""
    kind: type[BaseOptions] = all_options() if arguments.with_plugins or REGISTERED else Options
    given = {field.name: getattr(arguments, field.name, None) for field in fields(kind)}
    return {name: value for name, value in given.items() if value is not None}


@contextmanager
def tracing(arguments: argparse.Namespace) -> "Iterator[Trace | None]":
    """The trace is saved at once, to see that it can be, and again however the command ends."""
    if not arguments.trace:
        yield None
        return
    from verijury.compose.trace import Trace

    trace = Trace()
    trace.save(arguments.trace)
    try:
        yield trace
    finally:
        trace.save(arguments.trace)

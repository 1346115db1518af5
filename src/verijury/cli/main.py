"""The entry point: it chooses the command, and turns every way of ending into an exit code.

Only the chosen command's module is imported, so that `--help` and `--version` are quick. That module has
`add_flags(parser)`, and sets the parser's default `run` to a function from the arguments to the exit code.
"""

import argparse
import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from itertools import takewhile

from verijury.cli.exit_codes import BAD_USAGE, INTERNAL_FAULT
from verijury.cli.streams import complain, discard, prepare_streams
from verijury.core.errors import VerijuryError
from verijury.core.version import __version__

# Importing `typing` takes as long as all else that `--version` does.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

_COMMANDS = {
    "verify": "decide whether a program or specification can fail",
    "validate": "check a witness of a violation or of correctness",
    "run": "run a CoVeriTeam program",
    "scr": "check, simulate, draw and translate SCR specifications",
    "mutate": "seed faults, and see which verifier catches which",
    "bench": "run verifiers on many tasks into a store",
    "report": "show, compare and convert results",
    "simulate": "see what portfolios would do, going by a table of results",
    "merge": "put the runs of several stores in one",
    "features": "count the structural features of tasks",
    "train": "learn from results which verifier to run",
    "evaluate": "cross-validate the selectors on a table of results",
    "profile": "find the constructs that make verification slow",
    "tools": "list, install or check verifiers",
}
#: These start a process soon, and are often over within a second.
_IN_A_HURRY = ("verify", "validate", "run", "features")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> "NoReturn":
        """The message may have a file's name."""
        from verijury.report.escaping import one_line

        super().error(one_line(message))


def main(arguments: Sequence[str] | None = None) -> int:
    prepare_streams()
    try:
        parsed = _parse(sys.argv[1:] if arguments is None else arguments)
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is signal.SIG_DFL:
                signal.signal(number, _interrupt)
        code: int = parsed.run(parsed)
        sys.stdout.flush()
    except VerijuryError as error:
        complain(f"verijury: error: {error}")
        return BAD_USAGE
    except KeyboardInterrupt as interrupt:
        complain("verijury: interrupted")
        return 128 + int(interrupt.args[0] if interrupt.args else signal.SIGINT)
    except BrokenPipeError:
        discard(sys.stdout.fileno())
        discard(sys.stderr.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        complain(f"verijury: error: {error}")
        try:
            sys.stdout.flush()
        except OSError:
            discard(sys.stdout.fileno())
        return INTERNAL_FAULT
    except Exception:
        import traceback

        complain(*traceback.format_exc().splitlines(), "verijury: internal fault; please report it")
        return INTERNAL_FAULT
    return code


def _parse(words: Sequence[str]) -> argparse.Namespace:
    flags = [word for word in takewhile(lambda word: word != "--", words) if word.startswith("-") and word != "-"]
    command = next((word for word in words if not word.startswith("-")), None)
    parser = _parser(command, with_plugins=not {"-h", "--help"}.isdisjoint(flags))
    # With a file named `--config=a.c` in the repository, the shell would make a flag of `*.c`.
    for word in filter(os.path.lexists, flags):
        parser.error(f"{word} is both a flag and a file; write ./{word} for the file, or rename it")
    parsed, unknown = parser.parse_known_args(words)
    # Other packages' languages are slow to find, so their flags are looked for only if these do not suffice.
    return _parser(command, with_plugins=True).parse_args(words) if unknown else parsed


def _parser(command: str | None, with_plugins: bool) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="verijury", description="Put one question to a jury of verifiers, and get one verdict with evidence."
    )
    parser.add_argument("--version", action="version", version=f"verijury {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in _COMMANDS.items():
        own = commands.add_parser(name, help=summary, allow_abbrev=False)
        if name == command:
            own.set_defaults(with_plugins=with_plugins)
            _add_flags(name, own)
    return parser


def _add_flags(command: str, parser: argparse.ArgumentParser) -> None:
    if command in _IN_A_HURRY:
        from verijury.process.pool import warm_up

        # The warden starts while the command's modules are imported.
        warm_up()
    # Imports make no garbage, so to look for some is wasted, now and in every later collection.
    gc.disable()
    try:
        importlib.import_module(f"verijury.cli.{command}").add_flags(parser)
    finally:
        gc.freeze()
        gc.enable()


def _interrupt(number: int, frame: object) -> None:
    raise KeyboardInterrupt(number)

"""The entry point: it chooses the command, and turns every way of ending into an exit code."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from itertools import takewhile

from verijury.cli import (
    bench,
    evaluate,
    features,
    merge,
    mutate,
    profile,
    report,
    run,
    scr,
    simulate,
    tools,
    train,
    validate,
    verify,
)
from verijury.cli.streams import complain, discard, prepare_streams
from verijury.core.errors import VerijuryError
from verijury.core.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

BAD_USAGE = 2
INTERNAL_FAULT = 70


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> "NoReturn":
        """The message may have a file's name."""
        from verijury.report.escaping import one_line

        super().error(one_line(message))


def main(arguments: Sequence[str] | None = None) -> int:
    prepare_streams()
    parser = _Parser(
        prog="verijury", description="Put one question to a jury of verifiers, and get one verdict with evidence."
    )
    parser.add_argument("--version", action="version", version=f"verijury {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    learning = (features, train, evaluate, profile)
    for command in (verify, validate, run, scr, mutate, bench, report, simulate, merge, *learning, tools):
        command.add_parser(commands.add_parser)
    words = sys.argv[1:] if arguments is None else arguments
    # With a file named `--config=a.c` in the repository, the shell would make a flag of `*.c`.
    for word in takewhile(lambda word: word != "--", words):
        if word.startswith("-") and word != "-" and os.path.lexists(word):
            parser.error(f"{word} is both a flag and a file; write ./{word} for the file, or rename it")
    parsed = parser.parse_args(words)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, _interrupt)
    try:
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


def _interrupt(number: int, frame: object) -> None:
    raise KeyboardInterrupt(number)

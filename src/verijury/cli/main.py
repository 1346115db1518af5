"""The entry point: it chooses the command, and turns every way of ending into an exit code."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence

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
from verijury.core.errors import VerijuryError
from verijury.core.version import __version__

BAD_USAGE = 2
INTERNAL_FAULT = 70


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="verijury", description="Put one question to a jury of verifiers, and get one verdict with evidence."
    )
    parser.add_argument("--version", action="version", version=f"verijury {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    learning = (features, train, evaluate, profile)
    for command in (verify, validate, run, scr, mutate, bench, report, simulate, merge, *learning, tools):
        command.add_parser(commands.add_parser)
    parsed = parser.parse_args(arguments)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, _interrupt)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        code: int = parsed.run(parsed)
        sys.stdout.flush()
    except VerijuryError as error:
        from verijury.report.text import printable

        print(printable(f"verijury: error: {error}"), file=sys.stderr)
        return BAD_USAGE
    except KeyboardInterrupt as interrupt:
        print("verijury: interrupted", file=sys.stderr)
        return 128 + int(interrupt.args[0] if interrupt.args else signal.SIGINT)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        print(f"verijury: error: {error}", file=sys.stderr)
        return INTERNAL_FAULT
    except Exception:
        import traceback

        print(f"{traceback.format_exc()}verijury: internal fault; please report it", file=sys.stderr)
        return INTERNAL_FAULT
    return code


def _interrupt(number: int, frame: object) -> None:
    raise KeyboardInterrupt(number)

"""`verijury run`."""

import argparse
import sys

from verijury.app.actors import run_script
from verijury.cli import flags
from verijury.report.escaping import json_line, one_line, printable
from verijury.report.progress import PlainProgress

_EXIT_CODES = "exit codes: that of the program's verdict (0 true, 1 false, 3 unknown), 0 without one, 2 on an error"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXIT_CODES
    parser.set_defaults(run=run)
    flag = parser.add_argument
    flag("script", metavar="PROGRAM.cvt")
    flag("--input", action="append", default=[], type=_setting, metavar="KEY=VALUE", help="set a variable")
    flag("--output", metavar="FOLDER", help="save the witness, test suite and other files of the result")
    flags.add_common(parser, "the whole program")


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key.isidentifier():
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not {text!r}")
    return key, value


def run(arguments: argparse.Namespace) -> int:
    def say(text: str) -> None:
        """A program's own line breaks and tabs are meant."""
        shown = "\t".join(map(printable, text.split("\t")))
        print(shown, file=sys.stderr if arguments.json else sys.stdout, flush=True)

    display, options = PlainProgress(arguments.quiet), flags.options_of(arguments)
    with flags.tracing(arguments) as trace:
        observer = trace.before(display) if trace else display
        result = run_script(arguments.script, dict(arguments.input), options, observer=observer, printer=say)
    if arguments.json:
        print(json_line(result.to_json()))
    if arguments.output:
        for path in result.save(arguments.output):
            say(one_line(f"Saved {path}"))
    return result.verdict.exit_code if result.verdict else 0

"""`verijury validate`."""

import argparse

from verijury.app.validate import validate
from verijury.cli import flags, saving
from verijury.registry.languages import DEFAULT
from verijury.report.escaping import json_line
from verijury.report.progress import PlainProgress
from verijury.report.text import describe_validation

_EXIT_CODES = (
    "exit codes: 1 for a confirmed violation or refuted correctness, 0 for a refuted violation or confirmed "
    "correctness, 3 unknown, 2 bad usage or input, 70 internal fault"
)


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXIT_CODES
    parser.set_defaults(run=run)
    flag = parser.add_argument
    flag("task", metavar="PROGRAM", help="a .c or .i file, or an SV-COMP task .yml")
    flag("--witness", dest="given", required=True, metavar="FILE", help="in format 2.x, or of a violation in GraphML")
    flag("--use", metavar="NAME,...", help="the verifiers that look for inputs which the witness leaves open")
    flags.add_common(parser, "the validation", only=[DEFAULT])
    saving.add_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    display = PlainProgress(arguments.quiet)
    with flags.tracing(arguments) as trace:
        observer = trace.before(display) if trace else display
        validation = validate(arguments.task, arguments.given, flags.options_of(arguments), observer=observer)
    print(json_line(validation.to_json()) if arguments.json else describe_validation(validation), flush=True)
    saving.save(validation, arguments)
    return validation.exit_code

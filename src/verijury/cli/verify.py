"""`verijury verify`."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator

from verijury.cli import flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verijury.app.programs import Assignment
    from verijury.app.result import Result
    from verijury.compose.trace import Trace
    from verijury.report.findings import Answer

_EXIT_CODES = "exit codes: 0 true, 1 false, 2 bad usage or input, 3 unknown, 4 conflict, 70 internal fault"
_MEMBERS = (
    "for C: cbmc, esbmc, esbmc-kind, eva, search, invariants, a competition tool, or a .toml, .cvt, .yml or .py file; "
    "for SCR: induction, search, nusmv, pdr, spin; for Promela: spin; for SMV: nusmv; "
    "for contracts: silicon, carbon, or a variant such as silicon-t3"
)


def add_parser(add: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add(
        "verify", help="decide whether a program or specification can fail", epilog=_EXIT_CODES, allow_abbrev=False
    )
    parser.set_defaults(run=run)
    flag = parser.add_argument
    flag(
        "tasks",
        nargs="+",
        metavar="TASK",
        help="a .c, .i, .scr, .pml, .smv, .pvl, .vpr or .sil file, or an SV-COMP task .yml",
    )
    flag("--use", metavar="NAME,...", help=f"{_MEMBERS} (default: all that are installed)")
    flag("--strategy", metavar="NAME", help="auto (the default), sequence, race, select or ensemble")
    flag("--model", metavar="FILE", help=flags.MODEL)
    flag("--explain", action="store_true", help="show the plan, and the features behind it")
    flag("--learn", action="store_true", help="add the runs to the cost profile in .learn")
    flag("--profile", metavar="FOLDER", help="add them to the cost profile in this folder")
    flags.add_common(parser, "each task")
    flags.add_variants(parser)
    flags.add_saving(parser)
    flag("--print-core", action="store_true", help="print the core C that the provers read, and verify nothing")
    flag("--print-viper", action="store_true", help="print the Viper of a .pvl or .vpr file, and verify nothing")
    flag("--witness", metavar="FILE", help="save the failure or the proof as a witness in format 2.0")

    flag = parser.add_argument_group("functions").add_argument
    flag("--function", metavar="NAME,...", action="append", help="verify this function for arbitrary arguments")
    flags.add_harness(flag)
    flag("--print-harness", action="store_true", help="print the harness, and verify nothing")
    flag("--save-harness", metavar="FILE", help="save the harness, and verify nothing")

    flag = parser.add_argument_group("projects and CI").add_argument
    flags.add_project(flag)
    flag("--compile-commands", metavar="FILE", help="take flags and missing sources from there (default: the nearest)")
    flag("--no-compile-commands", dest="compile_commands", action="store_const", const=False, help="use no such file")
    flag("--config", metavar="FILE", default=True, help="trust these defaults (default: the nearest verijury.toml)")
    flag("--no-config", dest="config", action="store_false", help="look for neither of those")
    flag(
        "--cache", action=argparse.BooleanOptionalAction, help="answer unchanged tasks from earlier runs (the default)"
    )
    flag("--jobs", "-j", type=int, metavar="N", help="tasks at a time (default: one for each core)")
    flag("--sarif", metavar="FILE", help="save the results as SARIF 2.1.0")
    flag("--junit", metavar="FILE", help="save the results as JUnit XML")


def run(arguments: argparse.Namespace) -> int:
    with flags.starting():
        from verijury.app.programs import assignments
        from verijury.core.errors import InputError, UsageError
        from verijury.core.verdict import Verdict
        from verijury.report.escaping import one_line
        from verijury.report.text import describe_batch

    given = flags.given_options(arguments) | ({"cache": False} if arguments.trace else {})
    # A switch that is not given leaves the project's default as it is.
    given = {key: value for key, value in given.items() if (key, value) != ("assume_harmless", False)}
    waiting = assignments(arguments.tasks, given, arguments.config)
    single = (*flags.SAVING, "print_harness", "save_harness", "print_core", "print_viper")
    if len(waiting) > 1 and (saving := next((flag for flag in single if getattr(arguments, flag)), None)):
        raise UsageError(f"--{saving.replace('_', '-')} is for one file, so it takes one task")
    if arguments.jobs is not None and arguments.jobs < 1:
        raise UsageError(f"jobs must be a number above 0, not {arguments.jobs}")
    for file in dict.fromkeys(file for one in waiting for file in (one.settings, one.options.compile_commands)):
        if file and not arguments.quiet:
            print(one_line(f"Using {file}"), file=sys.stderr)
    if arguments.print_harness or arguments.save_harness:
        return _show_harness(waiting[0], arguments.save_harness)
    if arguments.print_core:
        from verijury.app.core_c import to_core

        sys.stdout.write(to_core(waiting[0].task, waiting[0].options))
        return 0
    if arguments.print_viper:
        from verijury.app.viper import to_viper

        sys.stdout.write(to_viper(waiting[0].task, waiting[0].options))
        return 0
    answers: list[Answer] = []
    _save_reports(answers, arguments, only_try=True)
    with flags.tracing(arguments) as trace:
        for one, answer in zip(waiting, _answers(waiting, arguments, trace), strict=True):
            answers.append(answer)
            if isinstance(answer, InputError):
                print(one_line(f"verijury: error: {answer}"), file=sys.stderr)
            else:
                _show(answer, one, len(waiting) == 1, arguments)
    _save_reports(answers, arguments)
    if len(answers) > 1:
        print(describe_batch(answers), file=sys.stderr if arguments.json else sys.stdout)
    verdicts = [answer.verdict for answer in answers if not isinstance(answer, InputError)]
    return Verdict.of_all(verdicts).exit_code if len(verdicts) == len(answers) else 2


def _answers(waiting: "list[Assignment]", arguments: argparse.Namespace, trace: "Trace | None") -> "Iterator[Answer]":
    from dataclasses import replace

    from verijury.app.programs import in_parallel
    from verijury.app.verify import verify
    from verijury.core.errors import InputError
    from verijury.report.progress import progress_display

    fitting = len(os.sched_getaffinity(0)) // (waiting[0].options.cores or 1)
    jobs = 1 if trace else min(len(waiting), arguments.jobs or fitting)

    def verified(one: "Assignment") -> "Result":
        with progress_display(arguments.quiet or jobs > 1) as display:
            result = verify(one.task, one.options, observer=trace.before(display) if trace else display)
        return replace(result, configuration=(str(one.settings), *result.configuration)) if one.settings else result

    if jobs > 1:
        yield from in_parallel(waiting, jobs, verified)
        return
    for one in waiting:
        try:
            yield verified(one)
        except InputError as error:
            yield error


def _show(result: "Result", one: "Assignment", is_alone: bool, arguments: argparse.Namespace) -> None:
    from verijury.report.text import describe_result

    if arguments.json:
        from verijury.report.escaping import json_line

        print(json_line(result.to_json()), flush=True)
    else:
        print(describe_result(result, everyone=one.options.strategy == "ensemble"), flush=True)
    if result.plans and not arguments.json:
        from verijury.report.learning.features import describe_plans

        print(describe_plans(result.plans), flush=True)
    can_save = result.counterexample and result.counterexample.reproducer
    if not flags.save_failure(result, arguments) and can_save and is_alone and not arguments.json:
        print("  --reproducer FILE.c saves this failure as a program.")


def _show_harness(one: "Assignment", file: str | None) -> int:
    from pathlib import Path

    from verijury.app.harness import harness
    from verijury.files.write import write_file

    text = harness(one.task, one.options, folder=os.path.dirname(file or "") or ".")
    if file is None:
        sys.stdout.write(text)
    else:
        # An earlier one may have been edited.
        write_file(Path(file), os.fsencode(text), "this harness", lambda start: os.fsencode(text)[:4096] == start)
    return 0


def _save_reports(answers: "list[Answer]", arguments: argparse.Namespace, only_try: bool = False) -> None:
    """They are written before the work too, so that a bad name is refused at once and no old report outlasts a kill."""
    if not (arguments.sarif or arguments.junit):
        return
    from pathlib import Path

    from verijury.core.errors import InputError
    from verijury.files.write import write_file
    from verijury.report import junit, sarif

    answers = [InputError("the verification did not finish", arguments.tasks[0])] if only_try else answers
    if arguments.sarif:
        write_file(Path(arguments.sarif), sarif.as_sarif(answers), "a SARIF file", sarif.is_sarif)
    if arguments.junit:
        write_file(Path(arguments.junit), junit.as_junit(answers), "a JUnit report", junit.is_junit)

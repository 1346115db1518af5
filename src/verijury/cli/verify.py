"""`verijury verify`."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from verijury.app.parallel import in_parallel
from verijury.app.printouts import printout
from verijury.app.programs import Assignment, assignments
from verijury.app.result import Result
from verijury.app.verify import verify
from verijury.cli import flags, language_flags, saving
from verijury.cli.exit_codes import BAD_USAGE, INTERNAL_FAULT
from verijury.core.errors import InputError, UsageError
from verijury.core.options import Scope
from verijury.core.verdict import Verdict
from verijury.files.write import write_file
from verijury.process.processors import available_cores
from verijury.report.escaping import json_line, one_line
from verijury.report.findings import Answer
from verijury.report.progress import progress_display
from verijury.report.text import describe_batch, describe_result

if TYPE_CHECKING:
    from verijury.compose.trace import Trace


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "exit codes: 0 true, 1 false, 2 bad usage or input, 3 unknown, 4 conflict, 70 internal fault"
    parser.set_defaults(run=run)
    languages = flags.languages_for(parser)
    flag = parser.add_argument
    flag("tasks", nargs="+", metavar="TASK", help=language_flags.files_help(languages))
    members = language_flags.verifiers_help(languages)
    flag("--use", metavar="NAME,...", help=f"{members} (default: all that are installed)")
    flag("--strategy", metavar="NAME", help="auto (the default), sequence, race, select or ensemble")
    flag("--model", metavar="FILE", help=flags.MODEL)
    flag("--explain", action="store_true", help="show the plan, and the features behind it")
    flag("--learn", action="store_true", help="add the runs to the cost profile in .learn")
    flag("--profile", metavar="FOLDER", help="add them to the cost profile in this folder")
    flags.add_common(parser, "each task")
    flag("--verbose", "-v", action="store_true", help="show each property's proof, and each verifier's answer")
    saving.add_flags(parser)
    flag("--witness", metavar="FILE", help="save the failure or the proof as a witness in format 2.0")
    language_flags.add_printouts(parser, languages)

    flag = parser.add_argument_group("functions").add_argument
    language_flags.add_flags(flag, languages, Scope.FUNCTION, has_many_tasks=True)
    flag("--save-harness", metavar="FILE", help="save the harness, and verify nothing")

    flag = parser.add_argument_group("projects and CI").add_argument
    language_flags.add_flags(flag, languages, Scope.PROJECT, has_many_tasks=True)
    flag("--config", metavar="FILE", default=True, help="trust these defaults (default: the nearest verijury.toml)")
    flag("--no-config", dest="config", action="store_false", help="look for neither of those")
    cache_help = "answer unchanged tasks from earlier runs (the default)"
    flag("--cache", action=argparse.BooleanOptionalAction, help=cache_help)
    flag("--jobs", "-j", type=int, metavar="N", help="tasks at a time (default: one for each core)")
    flag("--sarif", metavar="FILE", help="save the results as SARIF 2.1.0")
    flag("--junit", metavar="FILE", help="save the results as JUnit XML")


def run(arguments: argparse.Namespace) -> int:
    given = flags.given_options(arguments)
    if arguments.trace:
        # A cached answer would leave the trace empty.
        given["cache"] = False
    tasks = assignments(arguments.tasks, given, arguments.config)
    _check_usage(arguments, len(tasks))
    if not arguments.quiet:
        files = (file for task in tasks for file in (task.settings, task.options.compile_commands) if file)
        for file in dict.fromkeys(files):
            print(one_line(f"Using {file}"), file=sys.stderr)
    if arguments.save_harness:
        _save_harness(tasks[0], Path(arguments.save_harness))
        return 0
    if arguments.printout:
        sys.stdout.write(printout(arguments.printout, Path(tasks[0].task), tasks[0].options))
        return 0
    # The reports are written before the work too, so a bad name is refused at once and no old report outlasts a kill.
    _save_reports([InputError("the verification did not finish", arguments.tasks[0])], arguments)
    answers: list[Answer] = []
    with flags.tracing(arguments) as trace:
        for task, answer in zip(tasks, _answers(tasks, arguments, trace), strict=True):
            answers.append(answer)
            if isinstance(answer, InputError):
                print(one_line(f"verijury: error: {answer}"), file=sys.stderr)
            else:
                _show(answer, task, len(tasks) == 1, arguments)
    _save_reports(answers, arguments)
    if len(answers) > 1:
        print(describe_batch(answers), file=sys.stderr if arguments.json else sys.stdout)
    return _exit_code(answers)


def _check_usage(arguments: argparse.Namespace, tasks: int) -> None:
    for_one_task = [flag.replace("_", "-") for flag in (*saving.FLAGS, "save_harness") if getattr(arguments, flag)]
    if arguments.printout:
        for_one_task.append(f"print-{arguments.printout}")
    if for_one_task and tasks > 1:
        raise UsageError(f"--{for_one_task[0]} is for one file, so it takes one task")
    if arguments.jobs is not None and arguments.jobs < 1:
        raise UsageError(f"jobs must be a number above 0, not {arguments.jobs}")


def _exit_code(answers: Sequence[Answer]) -> int:
    results = [answer for answer in answers if isinstance(answer, Result)]
    if len(results) < len(answers):
        return BAD_USAGE
    verdict = Verdict.of_all(result.verdict for result in results)
    # A bug must not pass for a hard task. Where another member had a verdict, the bug has cost nothing.
    is_for_a_fault = any(result.faults and result.verdict is Verdict.UNKNOWN for result in results)
    return INTERNAL_FAULT if verdict is Verdict.UNKNOWN and is_for_a_fault else verdict.exit_code


def _answers(tasks: Sequence[Assignment], arguments: argparse.Namespace, trace: "Trace | None") -> Iterator[Answer]:
    fitting = available_cores() // (tasks[0].options.cores or 1)
    jobs = 1 if trace else min(len(tasks), arguments.jobs or fitting)

    def verified(task: Assignment) -> Result:
        with progress_display(arguments.quiet or jobs > 1) as display:
            result = verify(task.task, task.options, observer=trace.before(display) if trace else display)
        if task.settings:
            return replace(result, configuration=(str(task.settings), *result.configuration))
        return result

    if jobs > 1:
        yield from in_parallel(tasks, jobs, verified)
        return
    for task in tasks:
        try:
            yield verified(task)
        except InputError as error:
            yield error


def _show(result: Result, task: Assignment, is_alone: bool, arguments: argparse.Namespace) -> None:
    if arguments.json:
        print(json_line(result.to_json()), flush=True)
    else:
        # An ensemble is run for the sake of each member's answer.
        verbose = arguments.verbose or task.options.strategy == "ensemble"
        print(describe_result(result, verbose), flush=True)
    if result.plans and not arguments.json:
        from verijury.report.learning.features import describe_plans

        print(describe_plans(result.plans), flush=True)
    was_asked_to_save = saving.save(result, arguments)
    has_reproducer = result.counterexample and result.counterexample.reproducer
    if has_reproducer and is_alone and not was_asked_to_save and not arguments.json:
        print("  --reproducer FILE.c saves this failure as a program.")


def _save_harness(task: Assignment, file: Path) -> None:
    content = os.fsencode(printout("harness", Path(task.task), task.options, file.parent))
    # An earlier harness may have been edited, so only the very same one is replaced.
    write_file(file, content, "this harness", lambda start: content[:4096] == start)


def _save_reports(answers: Sequence[Answer], arguments: argparse.Namespace) -> None:
    if arguments.sarif:
        from verijury.report import sarif

        write_file(Path(arguments.sarif), sarif.as_sarif(answers), "a SARIF file", sarif.is_sarif)
    if arguments.junit:
        from verijury.report import junit

        write_file(Path(arguments.junit), junit.as_junit(answers), "a JUnit report", junit.is_junit)

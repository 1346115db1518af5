"""`verijury mutate`."""

import argparse
import sys

from verijury.cli import flags, language_flags
from verijury.core.events import Event, Notice, Progress
from verijury.core.options import Scope
from verijury.core.verdict import Verdict
from verijury.report.escaping import json_line, one_line
from verijury.report.mutation import describe_study
from verijury.studies.mutation.study import mutate

_EXIT_CODES = "exit codes: 0 done, 2 bad usage or input, 4 verifiers contradict each other"
#: The flags that are arguments of `mutate`, and no fields of `Options`.
_STUDY_FLAGS = ("count", "order", "operators", "assertions", "seeds", "output", "jobs")


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXIT_CODES
    parser.set_defaults(run=run)
    flag = parser.add_argument
    flag("task", metavar="TASK", help="an SCR specification or a C task")
    flag("--count", "-n", type=int, metavar="N", help="mutants to verify, besides those set aside (default: 50)")
    flag("--order", type=int, metavar="1|2", help="changes in each mutant (default: both in turn)")
    flag("--operators", metavar="NAME,...", help="of AOR, CRP, EVR, EVR-s, IOR, LCR, ROR, SND, SOR, UOD and VRP")
    flag("--assertions", action="store_true", help="change the assertions too")
    flag("--use", metavar="NAME,...", help="a column for each verifier, or auto (default: all that are installed)")
    flag("--seeds", type=int, metavar="N", help="see how reliably search finds each fault, over N seeds")
    flag("--output", "-o", metavar="FOLDER", help="keep the mutants and runs there, and go on from those")
    flag("--jobs", "-j", type=int, metavar="N", help="mutants at a time (default: one for each core)")
    flags.add_options(parser, "each run", memory="the jobs share 3/4 of the machine's", cores="1", time="5")
    flags.add_output(parser)
    flag = parser.add_argument_group("as in verify").add_argument
    language_flags.add_flags(flag, flags.languages_for(parser), Scope.FUNCTION, Scope.PROJECT)


def run(arguments: argparse.Namespace) -> int:
    def show(event: Event) -> None:
        if isinstance(event, Notice) or (isinstance(event, Progress) and not arguments.quiet):
            print(one_line(event.message), file=sys.stderr)

    given = {name: getattr(arguments, name) for name in _STUDY_FLAGS if getattr(arguments, name) is not None}
    study = mutate(arguments.task, observer=show, **given, **flags.given_options(arguments))
    print(json_line(study) if arguments.json else describe_study(study))
    has_contradiction = any(disagreement["contradiction"] for disagreement in study["disagreements"])
    return Verdict.CONFLICT.exit_code if has_contradiction else 0

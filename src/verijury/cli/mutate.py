"""`verijury mutate`."""

import argparse
import sys

from verijury.cli import flags, language_flags
from verijury.core.events import Event, Notice, Progress
from verijury.core.options import Scope
from verijury.report.escaping import json_line, one_line
from verijury.report.mutation import describe_study
from verijury.studies.mutation.study import mutate

_OWN = ("count", "order", "operators", "assertions", "seeds", "output", "jobs")


def add_flags(parser: argparse.ArgumentParser) -> None:
    codes = "exit codes: 0 done, 2 bad usage or input, 4 verifiers contradict each other"
    parser.epilog = codes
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
    flags.add_options(parser, "each run", "the jobs share 3/4 of the machine's", "1", "5")
    flags.add_output(parser)
    flag = parser.add_argument_group("as in verify").add_argument
    language_flags.add_flags(flag, flags.languages_for(parser), Scope.FUNCTION, Scope.PROJECT)


def run(arguments: argparse.Namespace) -> int:

    def show(event: Event) -> None:
        if isinstance(event, Notice) or (isinstance(event, Progress) and not arguments.quiet):
            print(one_line(event.message), file=sys.stderr)

    own = {name: value for name in _OWN if (value := getattr(arguments, name)) is not None}
    study = mutate(arguments.task, observer=show, **own, **flags.given_options(arguments))
    print(json_line(study) if arguments.json else describe_study(study))
    return 4 if any(one["contradiction"] for one in study["disagreements"]) else 0

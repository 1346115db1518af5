"""`verijury mutate`."""

import argparse
import sys
from collections.abc import Callable

from verijury.cli import flags

_OWN = ("count", "order", "operators", "assertions", "seeds", "output", "jobs")


def add_parser(add: Callable[..., argparse.ArgumentParser]) -> None:
    codes = "exit codes: 0 done, 2 bad usage or input, 4 verifiers contradict each other"
    parser = add("mutate", help="seed faults, and see which verifier catches which", epilog=codes, allow_abbrev=False)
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
    flag = parser.add_argument_group("for C, as in verify").add_argument
    flag("--function", metavar="NAME", help="verify this function for arbitrary arguments")
    flags.add_harness(flag)
    flags.add_project(flag)


def run(arguments: argparse.Namespace) -> int:
    from verijury.app.mutation.study import mutate
    from verijury.core.events import Event, Notice, Progress
    from verijury.report.escaping import json_line, one_line
    from verijury.report.mutation import describe_study

    def show(event: Event) -> None:
        if isinstance(event, Notice) or (isinstance(event, Progress) and not arguments.quiet):
            print(one_line(event.message), file=sys.stderr)

    own = {name: value for name in _OWN if (value := getattr(arguments, name)) is not None}
    study = mutate(arguments.task, observer=show, **own, **flags.given_options(arguments))
    print(json_line(study) if arguments.json else describe_study(study))
    return 4 if any(one["contradiction"] for one in study["disagreements"]) else 0

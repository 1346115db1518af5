"""`verijury bench`."""

import argparse

from verijury.cli import flags
from verijury.report.escaping import json_line
from verijury.report.results.progress import bench_display
from verijury.report.results.summary_text import describe_benchmark
from verijury.studies.benchmark.run import benchmark

_EXIT_CODES = "exit codes: 0 every run is stored, 2 bad usage or it had to stop, 3 some runs could not be made"
_COLUMNS = "a column for each: a verifier as for `verify`, auto, a jury A+B, or STRATEGY:A+B (default: auto)"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXIT_CODES
    parser.set_defaults(run=run)
    flag = parser.add_argument
    flag("tasks", nargs="+", metavar="TASKS", help="files, folders, globs, .set files or a BenchExec definition")
    flag("--use", metavar="NAME,...", help=_COLUMNS)
    flag("--strategy", metavar="NAME", help="for juries: auto (the default), sequence, race, select or ensemble")
    flag("--model", metavar="FILE", help=flags.MODEL)
    flag("--store", metavar="FILE", default="results.db", help="where runs are kept (default: results.db)")
    flag("--repeat", type=int, metavar="N", default=1, help="make each run N times")
    flag("--jobs", "-j", type=int, metavar="N", help="runs at a time (default: as many as cores and memory allow)")
    flag("--scheduler", metavar="ADDRESS", help="run on Dask: a scheduler's address or scheduler file")
    flag("--shard", metavar="I/N", help="run only the Ith of N parts of the tasks")
    flag("--label", metavar="TEXT", help="keep these runs apart from others with the same options")
    flag("--retry", metavar="REASON,...", help="make the runs again that are unknown for such a reason, as crash")
    flags.add_options(
        parser,
        "each run",
        memory="3/4 of the machine's, shared among the jobs",
        cores="1",
        time="twice the CPU limit, and at least 60",
    )
    flags.add_output(parser)


def run(arguments: argparse.Namespace) -> int:
    with bench_display(quiet=arguments.quiet) as display:
        done = benchmark(
            arguments.tasks,
            arguments.store,
            repeat=arguments.repeat,
            jobs=arguments.jobs,
            scheduler=arguments.scheduler,
            shard=arguments.shard,
            label=arguments.label,
            retry=arguments.retry,
            observer=display,
            **flags.given_options(arguments),
        )
    print(json_line(done.to_json()) if arguments.json else describe_benchmark(done))
    return 3 if done.skipped else 0

"""`verijury verify`."""

import argparse
import gc
import sys
from collections.abc import Callable

_EXIT_CODES = "exit codes: 0 true, 1 false, 2 bad usage or input, 3 unknown, 4 conflict, 70 internal fault"
_NOT_OPTIONS = ("run", "tasks", "json", "quiet", "reproducer")


def add_parser(add: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add("verify", help="decide whether a program can fail", epilog=_EXIT_CODES, allow_abbrev=False)
    parser.set_defaults(run=run)
    flag = parser.add_argument
    flag("tasks", nargs="+", metavar="TASK", help="a .c or .i file, or an SV-COMP task .yml")
    flag("--property", metavar="P", help="unreach-call (the default), or a .prp file")
    flag("--data-model", metavar="ILP32|LP64", type=str.upper, help="default: the task's own, or LP64")
    flag("--time", type=float, metavar="S", help="wall time for each task (default: 60)")
    flag("--cpu-time", type=float, metavar="S", help="CPU time for each task, over all processes")
    flag("--memory", metavar="SIZE", help="memory over all processes, such as 2GB (default: 3/4 of the machine's)")
    flag("--cores", type=int, metavar="N", help="cores to use (default: all)")
    flag("--use", metavar="NAME,...", help="of cbmc, esbmc, esbmc-kind, eva, search (default: all)")
    flag("--strategy", metavar="NAME", help="auto (the default), sequence, race or ensemble")
    flag("--seed", type=int, metavar="N", help="seed of the random search (default: 0)")
    flag("--assume-harmless", action="store_true", help="assume that functions without a body write nothing")
    flag("--allow-unsandboxed", action="store_true", help="run the program even where it cannot be confined")
    flag("--no-install", dest="install", action="store_false", help="never install a missing tool")
    flag("--reproducer", metavar="FILE", help="save a confirmed failure as a C file")
    flag("--logs", metavar="FOLDER", help="keep every command line and its output")
    flag("--json", action="store_true", help="print one JSON object for each task")
    flag("--quiet", "-q", action="store_true", help="show no progress")


def run(arguments: argparse.Namespace) -> int:
    from verijury.process.pool import warm_up

    warm_up()
    gc.disable()  # Imports make no garbage.

    from verijury.app.verify import verify
    from verijury.core.errors import InputError, UsageError
    from verijury.core.options import Options
    from verijury.core.verdict import Verdict
    from verijury.report.progress import progress_display
    from verijury.report.text import describe_result, printable

    gc.freeze()
    gc.enable()
    options = Options(**{k: v for k, v in vars(arguments).items() if k not in _NOT_OPTIONS and v is not None})
    if arguments.reproducer and len(arguments.tasks) > 1:
        raise UsageError("--reproducer names one file, so it takes one task")
    verdicts = []
    for task in arguments.tasks:
        try:
            with progress_display(arguments.quiet) as observer:
                result = verify(task, options, observer=observer)
        except InputError as error:
            print(printable(f"verijury: error: {error}"), file=sys.stderr)
            continue
        verdicts.append(result.verdict)
        if arguments.json:
            import json

            print(json.dumps(result.to_json()), flush=True)
        else:
            print(describe_result(result, everyone=options.strategy == "ensemble"), flush=True)
        remarks = sys.stderr if arguments.json else sys.stdout
        if arguments.reproducer and result.confirmed:
            command = result.save_reproducer(arguments.reproducer)
            print(printable(f"  To see the failure: {command}"), file=remarks)
        elif arguments.reproducer:
            print("  No reproducer was saved, as no failure was confirmed.", file=remarks)
        elif result.confirmed and not arguments.json and len(arguments.tasks) == 1:
            print("  --reproducer FILE.c saves this failure as a program.")
    return Verdict.of_all(verdicts).exit_code if len(verdicts) == len(arguments.tasks) else 2

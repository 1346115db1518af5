"""`verijury tools`."""

import argparse
import json
import shlex
import sys
from dataclasses import asdict

from verijury.app.conformance import checks
from verijury.app.tools import competitor_names, describe_competitor, install_tool, list_tools, tools_of
from verijury.cli.exit_codes import BAD_USAGE
from verijury.core.errors import InstallError
from verijury.process.sandbox import support
from verijury.registry.languages import Options
from verijury.registry.tools import known_tools
from verijury.report.escaping import printable
from verijury.report.progress import PlainProgress
from verijury.report.tools import describe_sandbox, describe_tools


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run_list)
    actions = parser.add_subparsers(metavar="ACTION")
    listing = actions.add_parser("list", help="show what is there, and how to get the rest (the default)")
    parser.add_argument("--json", action="store_true", help="print the list as JSON")
    listing.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print it as JSON")
    install = actions.add_parser("install", help="put tools in the user's cache", allow_abbrev=False)
    install.set_defaults(run=run_install)
    install.add_argument(
        "names",
        nargs="+",
        metavar="NAME",
        help=f"{', '.join(tool.name for tool in known_tools())}; a verifier, such as eva or silicon; "
        "or a competition tool as NAME[@VERSION]",
    )
    install.add_argument(
        "--allow-third-party", action="store_true", help="accept a pinned copy that its makers did not publish"
    )
    show = actions.add_parser("show", help="show a competition tool's archive and options, or the names of all")
    show.set_defaults(run=run_show)
    show.add_argument("name", nargs="?", metavar="NAME[@VERSION]")
    check = actions.add_parser("check", help="run the conformance suite on a verifier", allow_abbrev=False)
    check.set_defaults(run=run_check)
    check.add_argument("name", metavar="NAME", help="a verifier of C, as for `verify --use`")
    check.add_argument("--time", type=float, default=10, metavar="S", help="wall time for each program (default: 10)")
    check.add_argument("--logs", metavar="FOLDER", help="keep every command line and its output")
    for action in (show, check):
        action.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print it as JSON")


def run_list(arguments: argparse.Namespace) -> int:
    tools, machine = list_tools(), support()
    if arguments.json:
        sandbox = {"seccomp": machine.seccomp, "landlock": machine.landlock, "gaps": machine.gaps}
        print(json.dumps({"format": 1, "tools": [*map(asdict, tools)], "sandbox": sandbox}))
    else:
        print(describe_tools(tools), describe_sandbox(machine), sep="\n\n")
    return 0


def run_install(arguments: argparse.Namespace) -> int:
    code = 0
    for name in dict.fromkeys([tool for word in arguments.names for tool in tools_of(word)]):
        try:
            install_tool(name, allow_third_party=arguments.allow_third_party, observer=PlainProgress())
        except InstallError as error:
            print(printable(f"verijury: error: {error}"), file=sys.stderr)
            code = BAD_USAGE
    return code


def run_show(arguments: argparse.Namespace) -> int:
    facts = describe_competitor(arguments.name) if arguments.name else {"names": competitor_names()}
    if arguments.json:
        print(json.dumps({"format": 1, **facts}))
        return 0
    for key, value in facts.items():
        shown = shlex.join(value) if isinstance(value, list) else value
        print(printable(f"{key + ':':<12}{shown}"))
    return 0


def run_check(arguments: argparse.Namespace) -> int:
    done = []
    for check in checks(arguments.name, Options(time=arguments.time, logs=arguments.logs), PlainProgress(quiet=True)):
        done.append(check)
        if not arguments.json:
            line = f"{'FAIL' if check.problem else 'ok':<5}{check.name}: {check.problem or check.answer}"
            print(printable(line), flush=True)
    failed = sum(check.problem is not None for check in done)
    if arguments.json:
        print(json.dumps({"format": 1, "passed": not failed, "checks": [asdict(check) for check in done]}))
    else:
        print(f"{failed} of {len(done)} checks failed" if failed else f"All {len(done)} checks passed")
    return 1 if failed else 0

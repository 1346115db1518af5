"""`verijury tools`."""

import argparse
import sys
from collections.abc import Callable


def add_parser(add: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add("tools", help="list or install verifiers")
    parser.set_defaults(run=run_list)
    actions = parser.add_subparsers(metavar="ACTION")
    listing = actions.add_parser("list", help="show what is there, and how to get the rest (the default)")
    parser.add_argument("--json", action="store_true", help="print the list as JSON")
    listing.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print it as JSON")
    install = actions.add_parser("install", help="put tools in the user's cache", allow_abbrev=False)
    install.set_defaults(run=run_install)
    install.add_argument("names", nargs="+", metavar="NAME", help="cbmc, esbmc, frama-c (or eva), multilib")
    install.add_argument(
        "--allow-third-party", action="store_true", help="accept a pinned copy that its makers did not publish"
    )


def run_list(arguments: argparse.Namespace) -> int:
    import json
    from dataclasses import asdict

    from verijury.app.tools import list_tools
    from verijury.report.text import describe_tools

    tools = list_tools()
    print(json.dumps({"format": 1, "tools": [*map(asdict, tools)]}) if arguments.json else describe_tools(tools))
    return 0


def run_install(arguments: argparse.Namespace) -> int:
    from verijury.app.tools import install_tool, tool_name
    from verijury.core.errors import InstallError
    from verijury.report.progress import PlainProgress
    from verijury.report.text import printable

    code = 0
    for name in dict.fromkeys([*map(tool_name, arguments.names)]):
        try:
            install_tool(name, allow_third_party=arguments.allow_third_party, observer=PlainProgress())
        except InstallError as error:
            print(printable(f"verijury: error: {error}"), file=sys.stderr)
            code = 2
    return code

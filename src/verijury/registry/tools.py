"""The external programs of all languages, and installing what a first run lacks."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from verijury.core.errors import InstallError
from verijury.core.events import Notice, Observer
from verijury.core.options import BaseOptions
from verijury.jury.verifier import Verifier
from verijury.registry.languages import languages
from verijury.tools.find import status_of
from verijury.tools.status import ToolStatus
from verijury.tools.tool import Tool


def known_tools() -> Iterator[Tool]:
    """Each once, though several languages may use it."""
    seen = set()
    for language in languages():
        for tool in language.tools:
            if tool not in seen:
                seen.add(tool)
                yield tool


def tool_named(name: str) -> Tool | None:
    return next((tool for tool in known_tools() if tool.name == name), None)


def tool_status(tool: Tool, afresh: bool = False) -> ToolStatus:
    """The first language that has the tool says whether it works."""
    for language in languages():
        if tool in language.tools:
            return language.tool_status(tool, afresh)
    return status_of(tool, afresh)


def provide(
    needs: Iterable[Tool], verifiers: Sequence[Verifier[Any]], options: BaseOptions, observer: Observer
) -> None:
    """If an installation fails, the jury goes on without. Tools are probed here, so that no task's clock pays."""
    for verifier in verifiers:
        verifier.prepare(options, observer)
    for tool in sorted(set(needs), key=lambda tool: tool.name):
        status = tool_status(tool)
        if status.state != "ready" and options.install:
            cause = f"{status.path} is broken ({status.problem})" if status.problem else f"This task needs {tool.name}"
            _install(tool, cause, observer)
    present = [verifier for verifier in verifiers if not verifier.absence()]
    if options.install and not any(verifier.proves for verifier in present):
        first_provers = (verifier.tool for verifier in verifiers if verifier.tool and verifier.tool.is_first_prover)
        if prover := next(first_provers, None):
            _install(prover, "No prover was found", observer)


def _install(tool: Tool, cause: str, observer: Observer) -> None:
    from verijury.tools.install import install

    observer(Notice(f"{cause}, so {tool.name} will be installed (--no-install forbids this)."))
    try:
        install(tool, allow_third_party=False, observer=observer)
    except InstallError as error:
        observer(Notice(f"Going on without it: {error}"))

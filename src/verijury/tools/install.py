"""Installing a tool in the user's cache."""

import os
from pathlib import Path

from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.errors import InstallError
from verijury.core.events import Notice, Observer
from verijury.tools import conda, debian, wheel
from verijury.tools.cache import locked, staged, tool_folder
from verijury.tools.status import examine
from verijury.tools.tool import Conda, Debs, Tool, Wheel

#: The wall time that the programs of one installation may take.
_SECONDS = 1800


def install(tool: Tool, allow_third_party: bool, observer: Observer, anew: bool = False) -> None:
    """Put a copy in the cache, unless a copy that starts is there and is not to be installed `anew`.

    The copy is not visible until it has been tried.
    """
    try:
        _install(tool.whole, observer, allow_third_party=allow_third_party, anew=anew)
    except (InstallError, OSError) as error:
        raise InstallError(f"cannot install {tool.name}: {error}. Instead, {tool.elsewhere}.") from None


def _install(tool: Tool, observer: Observer, *, allow_third_party: bool, anew: bool) -> None:
    source = tool.source
    launch = tool.launch
    target = tool_folder(tool.name)
    if source is None or launch is None:
        raise InstallError("Verijury has no source for it")
    if os.uname().machine != "x86_64":
        raise InstallError("Verijury has builds for x86-64 only")
    with locked(target, lambda: observer(Notice(f"Waiting for another installation of {tool.name}"))):
        if target.is_dir() and not anew and not examine(tool, launch(target), afresh=True).problem:
            observer(Notice(f"{tool.name} is already installed"))
            return
        if source.third_party and not allow_third_party:
            raise InstallError(f"the only source is the {source.origin}; pass --allow-third-party to accept it")
        observer(Notice(f"Installing {tool.name} in {target}"))
        context = Context.of(Budget(wall=_SECONDS), observer)
        with staged(target) as (work, result):
            _fetch(source, work, result, context)
            if problem := examine(tool, launch(result), afresh=True).problem:
                raise InstallError(f"it does not run here: {problem}")
    status = examine(tool, launch(target), afresh=True)
    observer(Notice(f"Installed {tool.name} {status.version or ''}".rstrip()))


def _fetch(source: Debs | Wheel | Conda, work: Path, result: Path, context: Context) -> None:
    match source:
        case Debs():
            debian.fetch(source, work, result, context)
        case Conda():
            conda.fetch(source, work, result, context)
        case Wheel():
            wheel.fetch(source, work, result, context)
            if source.libraries:
                debian.fetch(source.libraries, work, result, context)

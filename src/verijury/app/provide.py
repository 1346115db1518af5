"""Installing what a first run lacks. If that fails, the jury goes on without."""

from collections.abc import Iterable, Sequence
from typing import Any

from verijury.c.toolchain import TOOLCHAINS, toolchain_status
from verijury.core.errors import InstallError
from verijury.core.events import Notice, Observer
from verijury.core.language import Verifier
from verijury.core.options import Options
from verijury.tools.catalogue import CATALOGUE
from verijury.tools.find import absence, status_of
from verijury.tools.status import ToolStatus

#: What is installed when a jury has no prover.
_FIRST_PROVER = "cbmc"


def tool_status(name: str, afresh: bool = False) -> ToolStatus:
    """That of an entry of the tool catalogue. A compiler is ready only once it has passed its probe."""
    return toolchain_status(name, afresh) if name in TOOLCHAINS else status_of(name, afresh)


def provide(needs: Iterable[str], verifiers: Sequence[Verifier[Any]], options: Options, observer: Observer) -> None:
    """`needs` are entries of the tool catalogue. Tools are probed here, so that no task's clock pays for that."""
    for verifier in verifiers:
        verifier.prepare(options, observer)
    for name in sorted(needs):
        if (status := tool_status(name)).state != "ready" and options.install:
            why = f"{status.path} is broken ({status.problem})" if status.problem else f"This task needs {name}"
            _install(name, why, observer)
    present = [verifier for verifier in verifiers if not absence(verifier)]
    wants_the_first = any(verifier.tool == _FIRST_PROVER for verifier in verifiers)
    if wants_the_first and not any(verifier.proves for verifier in present) and options.install:
        _install(_FIRST_PROVER, "No prover was found", observer)


def _install(name: str, why: str, observer: Observer) -> None:
    from verijury.tools.install import install

    observer(Notice(f"{why}, so {name} will be installed (--no-install forbids this)."))
    try:
        install(CATALOGUE[name], False, observer)
    except InstallError as error:
        observer(Notice(f"Going on without it: {error}"))

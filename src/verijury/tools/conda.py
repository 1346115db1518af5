"""Taking packages from conda-forge, with the user's own micromamba, mamba or conda and its settings."""

import shutil
from pathlib import Path

from verijury.core.actor import Context
from verijury.core.errors import InstallError
from verijury.core.events import Notice
from verijury.tools.steps import step
from verijury.tools.tool import Conda

_MANAGERS = ("micromamba", "mamba", "conda")
_FLAGS = (
    # Nobody is there to answer a question, or to watch a progress bar.
    "--yes",
    "--quiet",
    # A source names all the packages that it needs.
    "--no-deps",
    # The files are moved out of the environment, so they must not be links into the manager's cache.
    "--copy",
    # The user's own channels may have other builds under the same names.
    "--override-channels",
    "--channel",
    "conda-forge",
)


def fetch(source: Conda, work: Path, result: Path, context: Context) -> None:
    manager = _manager()
    prefix = work / "prefix"
    context.observer(Notice(f"  downloading {' '.join(source.packages)} with {manager}"))
    step([manager, "create", *_FLAGS, "--prefix", str(prefix), *source.packages], work, context)
    for folder in source.keep:
        (result / folder).parent.mkdir(parents=True, exist_ok=True)
        (prefix / folder).rename(result / folder)


def _manager() -> str:
    for manager in _MANAGERS:
        if shutil.which(manager):
            return manager
    raise InstallError("it needs micromamba, mamba or conda, which this machine does not have")

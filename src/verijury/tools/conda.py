"""Taking packages from conda-forge, with the user's own micromamba, mamba or conda and its settings."""

import shutil
from pathlib import Path

from verijury.core.actor import Context
from verijury.core.errors import InstallError
from verijury.core.events import Notice
from verijury.tools.steps import step
from verijury.tools.tool import Conda


def fetch(source: Conda, work: Path, result: Path, context: Context) -> None:
    manager = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if manager is None:
        raise InstallError("it needs micromamba, mamba or conda, which this machine does not have")
    context.observer(Notice(f"  downloading {' '.join(source.packages)} with {manager}"))
    flags = ["--yes", "--quiet", "--no-deps", "--copy", "--override-channels", "--channel", "conda-forge"]
    step([manager, "create", *flags, "--prefix", str(work / "prefix"), *source.packages], work, context)
    for folder in source.keep:
        (result / folder).parent.mkdir(parents=True, exist_ok=True)
        (work / "prefix" / folder).rename(result / folder)

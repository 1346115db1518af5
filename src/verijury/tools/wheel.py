"""Taking a program out of a pinned wheel. pip finds it, with the user's own settings."""

import hashlib
import importlib.util
import shutil
import sys
import zipfile
from pathlib import Path

from verijury.core.actor import Context
from verijury.core.errors import InstallError
from verijury.core.events import Notice
from verijury.tools.steps import step
from verijury.tools.tool import Wheel

_FLAGS = (
    # Only files of this one package are taken.
    "--no-deps",
    # To download a source package, pip would run its code, before any checksum is checked.
    "--only-binary=:all:",
    # None of the wheel's Python is run.
    "--ignore-requires-python",
)


def fetch(source: Wheel, work: Path, result: Path, context: Context) -> None:
    pip = [sys.executable, "-m", "pip"] if importlib.util.find_spec("pip") else ["pip3"]
    context.observer(Notice(f"  downloading {source.requirement}"))
    step([*pip, "download", *_FLAGS, "--dest", ".", source.requirement], work, context)
    wheel = next(work.glob("*.whl"))
    with wheel.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != source.sha256:
        raise InstallError(f"{wheel.name} has the SHA-256 {digest}, but {source.sha256} was expected")
    context.observer(Notice("  the checksum matches; unpacking"))
    with zipfile.ZipFile(wheel) as archive:
        for member in source.members:
            target = result / Path(member).name
            with archive.open(member) as packed, target.open("wb") as file:
                shutil.copyfileobj(packed, file)
            target.chmod(0o755)

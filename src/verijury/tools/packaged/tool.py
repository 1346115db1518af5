"""A packaged tool, and the receipt that an installed one leaves in the cache."""

import importlib.util
import json
import math
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

from verijury.core.verdict import Reason, Undecided
from verijury.tools.cache import tool_folder
from verijury.tools.packaged.archive import Archive

RECEIPT_FORMAT = 1
RECEIPT = "receipt.json"
GET_THE_EXTRA = "run `pip install 'verijury[competition]'`"


@cache
def has_benchexec() -> bool:
    return importlib.util.find_spec("benchexec") is not None


class Limits(NamedTuple):
    cpu: float = math.inf
    memory: float = math.inf
    cores: int | None = None


class PackagedTool(NamedTuple):
    """`module` is the tool-info module's name or path. `folder` is the tool's place in the cache."""

    name: str
    module: str
    options: tuple[str, ...]
    archive: Archive
    folder: Path
    version: str = ""
    limits: Limits = Limits()
    #: Whether it is fetched when first needed. Else the user installs it by name.
    on_demand: bool = False
    #: Whether it has entered SV-COMP's verification track for C with these options.
    verifies_c: bool = False
    #: The Ubuntu packages that its makers say it needs.
    requires: tuple[str, ...] = ()

    @property
    def root(self) -> Path:
        """The folder that holds its files."""
        path = self.archive.path
        return path if path and path.is_dir() else self.folder / "tool"

    def absence(self) -> Undecided | None:
        if not has_benchexec():
            return Undecided(Reason.MISSING, f"{self.name} needs BenchExec", GET_THE_EXTRA)
        if os.path.isdir(self.root):
            return None
        advice = f"let Verijury fetch {self.archive}" if self.on_demand else f"run `verijury tools install {self.name}`"
        return Undecided(Reason.MISSING, f"{self.name} is not installed", advice)

    def receipt(self, sha256: str) -> bytes:
        """`sha256` is the checksum of the archive that was installed."""
        receipt = {
            "format": RECEIPT_FORMAT,
            "name": self.name,
            "module": self.module,
            "options": self.options,
            "version": self.version,
            "verifies_c": self.verifies_c,
            "requires": self.requires,
            "location": self.archive.location,
            "doi": self.archive.doi,
            "sha256": sha256,
        }
        return json.dumps(receipt).encode()


def named_folder(name: str) -> Path:
    return tool_folder("competition") / name


def installed() -> dict[str, PackagedTool]:
    """The tools that were installed by name. A tool whose receipt is damaged, or of a later format, is left out."""
    try:
        # Names with a dot in front are locks and installations under way.
        names = sorted(name for name in os.listdir(named_folder("")) if not name.startswith("."))
    except OSError:
        return {}
    return {name: tool for name in names if (tool := _from_receipt(named_folder(name)))}


def _from_receipt(folder: Path) -> PackagedTool | None:
    try:
        receipt = json.loads((folder / RECEIPT).read_bytes())
        if receipt["format"] != RECEIPT_FORMAT:
            return None
        return PackagedTool(
            name=folder.name,
            module=str(receipt["module"]),
            options=tuple(map(str, receipt["options"])),
            archive=Archive(str(receipt["location"]), str(receipt["doi"]), str(receipt["sha256"])),
            folder=folder,
            version=str(receipt["version"]),
            verifies_c=receipt["verifies_c"],
            requires=tuple(receipt["requires"]),
        )
    except (OSError, ValueError, LookupError, TypeError):
        return None

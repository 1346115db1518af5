"""The Debian mirrors that the user has chosen. apt's lists of sources are read as sources.list(5) describes them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from verijury.core.errors import InputError
from verijury.files.read import read_text

APT_FOLDER = Path("/etc/apt")
#: A mirror has one pool for all suites. The suites of security updates lie in another archive.
_DEBIAN_SUITE = re.compile(r"bullseye|bookworm|trixie|forky|duke|sid|(?:old)*stable|testing|unstable")


def debian_mirrors() -> list[str]:
    """There are none on a system that is not Debian, unless the environment names one."""
    if chosen := os.environ.get("VERIJURY_DEBIAN_MIRROR"):
        return [chosen.rstrip("/")]
    mirrors = []
    for address, words in _sources():
        if "main" in words and any(map(_DEBIAN_SUITE.fullmatch, words)):
            mirrors += [mirror.rstrip("/") for mirror in _resolved(address)]
    # Vendors use Debian's names for their suites too, but seldom for their folder.
    return sorted(dict.fromkeys(mirrors), key=lambda mirror: not mirror.endswith("/debian"))


def _sources() -> Iterator[tuple[str, list[str]]]:
    """The address of each source of binary packages, with its suites and components."""
    for file in (APT_FOLDER / "sources.list", *sorted(APT_FOLDER.glob("sources.list.d/*.list"))):
        for address, rest in re.findall(r"(?m)^[ \t]*deb[ \t]+(?:\[.*?\][ \t]*)?(\S+)([^#\n]*)", _text(file)):
            yield address, rest.split()
    for file in sorted(APT_FOLDER.glob("sources.list.d/*.sources")):
        for stanza in re.split(r"\n\s*\n", re.sub(r"(?m)^#.*\n?", "", _text(file))):
            pairs = re.findall(r"(?m)^([\w-]+):(.*(?:\n[ \t].*)*)", stanza)
            fields = {name.lower(): value.split() for name, value in pairs}
            if "deb" in fields.get("types", []) and fields.get("enabled") != ["no"]:
                for address in fields.get("uris", []):
                    yield address, fields.get("suites", []) + fields.get("components", [])


def _resolved(address: str) -> list[str]:
    """Debian's cloud images name a file that lists the mirrors, as apt-transport-mirror(1) describes."""
    if not address.startswith("mirror+file:"):
        return [address]
    return re.findall(r"(?m)^[^#\s]\S*", _text(Path(address.removeprefix("mirror+file:"))))


def _text(file: Path) -> str:
    with suppress(InputError):
        return read_text(file)
    return ""

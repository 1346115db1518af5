"""The Debian mirrors that the user has chosen. apt's lists of sources are read as sources.list(5) describes them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from verijury.core.errors import InputError
from verijury.files.read import read_text

APT_FOLDER = Path("/etc/apt")
#: A mirror has one pool for all suites. The suites of security updates lie in another archive.
_DEBIAN_SUITE = re.compile(r"bullseye|bookworm|trixie|forky|duke|sid|(?:old)*stable|testing|unstable")
#: `deb [OPTIONS] ADDRESS SUITE COMPONENT...`, up to a comment.
_ONE_LINE_SOURCE = r"(?m)^[ \t]*deb[ \t]+(?:\[.*?\][ \t]*)?(\S+)([^#\n]*)"
#: `Name: value`, which goes on in lines that start with a blank.
_DEB822_FIELD = r"(?m)^([\w-]+):(.*(?:\n[ \t].*)*)"


class _Source(NamedTuple):
    """A source of binary packages."""

    address: str
    suites_and_components: list[str]

    @property
    def is_debian(self) -> bool:
        words = self.suites_and_components
        return "main" in words and any(_DEBIAN_SUITE.fullmatch(word) for word in words)


def debian_mirrors() -> list[str]:
    """There are none on a system that is not Debian, unless the environment names one."""
    if chosen := os.environ.get("VERIJURY_DEBIAN_MIRROR"):
        return [chosen.rstrip("/")]
    mirrors = []
    for source in (*_one_line_sources(), *_deb822_sources()):
        if source.is_debian:
            mirrors += [mirror.rstrip("/") for mirror in _resolved(source.address)]
    # Vendors use Debian's names for their suites too, but seldom for their folder.
    return sorted(dict.fromkeys(mirrors), key=lambda mirror: not mirror.endswith("/debian"))


def _one_line_sources() -> Iterator[_Source]:
    for file in (APT_FOLDER / "sources.list", *sorted(APT_FOLDER.glob("sources.list.d/*.list"))):
        for address, rest in re.findall(_ONE_LINE_SOURCE, _text(file)):
            yield _Source(address, rest.split())


def _deb822_sources() -> Iterator[_Source]:
    for file in sorted(APT_FOLDER.glob("sources.list.d/*.sources")):
        without_comments = re.sub(r"(?m)^#.*\n?", "", _text(file))
        for stanza in re.split(r"\n\s*\n", without_comments):
            fields = {name.lower(): value.split() for name, value in re.findall(_DEB822_FIELD, stanza)}
            if "deb" in fields.get("types", []) and fields.get("enabled") != ["no"]:
                for address in fields.get("uris", []):
                    yield _Source(address, fields.get("suites", []) + fields.get("components", []))


def _resolved(address: str) -> list[str]:
    """Debian's cloud images name a file that lists the mirrors, as apt-transport-mirror(1) describes."""
    if not address.startswith("mirror+file:"):
        return [address]
    return re.findall(r"(?m)^[^#\s]\S*", _text(Path(address.removeprefix("mirror+file:"))))


def _text(file: Path) -> str:
    try:
        return read_text(file)
    except InputError:
        return ""

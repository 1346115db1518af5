"""Downloading and unpacking Debian packages, on any distribution and without root.

`debian.json` pins each package by its SHA-256, so neither a mirror nor the way to it has to be trusted.
`scripts/pin_debian.py` writes that file from Debian's signed indexes.
"""

import hashlib
import json
import os
import re
import shutil
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from verijury.core.actor import Context
from verijury.core.errors import InputError, InstallError
from verijury.core.events import Notice
from verijury.files.read import read_raw
from verijury.tools.mirrors import debian_mirrors
from verijury.tools.tool import Debs
from verijury.tools.web import get, without_password

PINS, FORMAT = Path(__file__).with_name("debian.json"), 1
_SNAPSHOT = "https://snapshot.debian.org"


class Pin(NamedTuple):
    """`path` is the package's place in a mirror. `sha1` is only its name in the snapshot archive."""

    path: str
    size: int
    sha256: str
    sha1: str


def pins_of(source: Debs) -> list[Pin]:
    suite = json.loads(PINS.read_text())["suites"][source.suite]
    return [Pin(**suite[package]) for package in source.packages]


def fetch(source: Debs, work: Path, result: Path, context: Context) -> None:
    pins, unpacked, archive = pins_of(source), work / "unpacked", work / "package.deb"
    megabytes = sum(pin.size for pin in pins) / 1e6
    context.observer(Notice(f"  downloading {' '.join(source.packages)} ({megabytes:.0f} MB)"))
    for pin in pins:
        fetch_package(pin, archive)
        _unpack(archive, unpacked)
    for pattern in source.keep:
        for path in list(unpacked.glob(pattern)):
            target = result / path.relative_to(unpacked)
            if not os.path.lexists(target) and path.parent.resolve().is_relative_to(unpacked.resolve()):
                target.parent.mkdir(parents=True, exist_ok=True)
                path.rename(target)
    for name, text in source.scripts.items():
        (result / name).parent.mkdir(parents=True, exist_ok=True)
        (result / name).write_text(text)
        (result / name).chmod(0o755)
    _relocate_linker_scripts(result)


def fetch_package(pin: Pin, archive: Path) -> None:
    """A mirror drops a version when a newer one comes. The snapshot archive keeps them all, but is slower."""
    snapshot = os.environ.get("VERIJURY_DEBIAN_SNAPSHOT", "").rstrip("/") or _SNAPSHOT
    addresses = [f"{mirror}/{quote(pin.path)}" for mirror in debian_mirrors()]
    problems = []
    for address in [*addresses, f"{snapshot}/file/{pin.sha1}"]:
        try:
            return _copy(address, pin, archive)
        except (InstallError, InputError) as error:
            problems.append(str(error))
    raise InstallError(f"{'; '.join(problems)}; VERIJURY_DEBIAN_MIRROR can name a Debian mirror")


def _copy(address: str, pin: Pin, archive: Path) -> None:
    digest = hashlib.sha256()
    with archive.open("wb") as file:
        for block in _blocks(address, pin.size):
            digest.update(block)
            file.write(block)
    if (found := digest.hexdigest()) != pin.sha256:
        raise InstallError(f"{without_password(address)} has the SHA-256 {found}, but {pin.sha256} was expected")


def _blocks(address: str, limit: int) -> Iterator[bytes]:
    if address.startswith("file:"):
        yield read_raw(Path(unquote(urlsplit(address).path)), limit)
    else:
        yield from get(address, limit)


def _unpack(archive: Path, root: Path) -> None:
    """Its checksum has been checked, so its paths can be trusted. Absolute links are made to point inside `root`."""
    with archive.open("rb") as file:
        _seek_data(file)
        with tarfile.open(fileobj=file, mode="r:xz") as files:
            for member in files:
                path = root / member.name
                if member.isdir():
                    continue
                path.parent.mkdir(parents=True, exist_ok=True)
                if member.issym() and member.linkname.startswith("/"):
                    path.symlink_to(os.path.relpath(root / member.linkname.lstrip("/"), path.parent))
                elif member.issym():
                    path.symlink_to(member.linkname)
                elif member.islnk():
                    shutil.copy(root / member.linkname, path)
                elif content := files.extractfile(member):
                    with path.open("wb") as target:
                        shutil.copyfileobj(content, target, 1 << 20)
                    path.chmod(0o755 if member.mode & 0o111 else 0o644)


def _seek_data(file: BinaryIO) -> None:
    """A package is an ar archive, as in deb(5): after 8 bytes, each member has a header of 60 and an even length."""
    file.seek(8)
    while not (header := file.read(60)).startswith(b"data.tar.xz"):
        size = int(header[48:58])
        file.seek(size + size % 2, os.SEEK_CUR)


def _relocate_linker_scripts(root: Path) -> None:
    """libc.so and libm.so name libraries by absolute paths. By bare names, the linker finds those beside them."""
    for path in root.rglob("lib[cm].so"):
        if not path.is_symlink():
            path.write_text(re.sub(r"(?<= )/(?:[\w.-]+/)+", "", path.read_text()))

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

PINS = Path(__file__).with_name("debian.json")
FORMAT = 1
_SNAPSHOT = "https://snapshot.debian.org"
# A package is an ar archive, as in deb(5). After the signature, each member has a header and an even length.
_AR_SIGNATURE_BYTES = 8
_AR_HEADER_BYTES = 60
_AR_SIZE_FIELD = slice(48, 58)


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
    pins = pins_of(source)
    archive = work / "package.deb"
    unpacked = work / "unpacked"
    megabytes = sum(pin.size for pin in pins) / 1e6
    context.observer(Notice(f"  downloading {' '.join(source.packages)} ({megabytes:.0f} MB)"))
    for pin in pins:
        fetch_package(pin, archive)
        _unpack(archive, unpacked)
    for pattern in source.keep:
        _move_matches(pattern, unpacked, result)
    for name, text in source.scripts.items():
        script = result / name
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text(text)
        script.chmod(0o755)
    _relocate_linker_scripts(result)


def _move_matches(pattern: str, unpacked: Path, result: Path) -> None:
    for path in list(unpacked.glob(pattern)):
        target = result / path.relative_to(unpacked)
        # A pattern can match through a link to a folder, which may lead out of the package.
        is_inside = path.parent.resolve().is_relative_to(unpacked.resolve())
        if is_inside and not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)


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
    sha256 = digest.hexdigest()
    if sha256 != pin.sha256:
        raise InstallError(f"{without_password(address)} has the SHA-256 {sha256}, but {pin.sha256} was expected")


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
    """Go to the content of the member that has the package's files."""
    file.seek(_AR_SIGNATURE_BYTES)
    while True:
        header = file.read(_AR_HEADER_BYTES)
        if header.startswith(b"data.tar.xz"):
            return
        size = int(header[_AR_SIZE_FIELD])
        file.seek(size + size % 2, os.SEEK_CUR)


def _relocate_linker_scripts(root: Path) -> None:
    """libc.so and libm.so name libraries by absolute paths. By bare names, the linker finds those beside them."""
    for path in root.rglob("lib[cm].so"):
        if not path.is_symlink():
            path.write_text(re.sub(r"(?<= )/(?:[\w.-]+/)+", "", path.read_text()))

"""Getting an archive by its address or by its DOI on Zenodo, and checking it."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from verijury.core.errors import InstallError
from verijury.core.events import Notice, Observer
from verijury.tools import web
from verijury.tools.packaged.archive import Archive

SIZE_LIMIT = 10_000_000_000
_RECORD_LIMIT = 10_000_000
_ZENODO = "https://zenodo.org"


class _Checksum(NamedTuple):
    algorithm: str
    digest: str


def download(archive: Archive, target: Path, observer: Observer) -> str:
    """Returns the file's SHA-256."""
    address = archive.location
    checksums = []
    if archive.doi:
        address, checksum = _on_zenodo(archive.doi)
        checksums.append(checksum)
    if archive.sha256:
        checksums.append(_Checksum("sha256", archive.sha256))
    observer(Notice(f"  {'copying' if archive.path else 'downloading'} {web.without_password(address)}"))
    with target.open("wb") as file:
        file.writelines(_read(archive.path) if archive.path else web.get(address, SIZE_LIMIT))
    for algorithm, expected in checksums:
        actual = _digest(target, algorithm)
        if actual != expected.lower():
            raise InstallError(f"the archive has the {algorithm} checksum {actual}, but {expected} was expected")
    observer(Notice("  the checksum matches; unpacking" if checksums else "  no checksum is known for it; unpacking"))
    return _digest(target, "sha256")


def _digest(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        # A system in FIPS mode has MD5 only if it is not `usedforsecurity`.
        return hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()


def _on_zenodo(doi: str) -> tuple[str, _Checksum]:
    """The address and checksum of a record's one archive."""
    number = re.fullmatch(r"10\.5281/zenodo\.(\d+)", doi)
    if not number:
        raise InstallError(f"only a DOI of Zenodo can be resolved, not {doi!r}")
    server = os.environ.get("VERIJURY_ZENODO", "").rstrip("/") or _ZENODO
    record = f"{server}/api/records/{number[1]}"
    content = b"".join(web.get(record, _RECORD_LIMIT))
    try:
        address, checksum = _archive_in(json.loads(content), record)
        # A mirror's copy of a record still links to Zenodo.
        if address.startswith(f"{_ZENODO}/"):
            address = server + address.removeprefix(_ZENODO)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InstallError(f"{web.without_password(record)} does not describe one archive with a checksum") from None
    return address, checksum


def _archive_in(record: Any, record_address: str) -> tuple[str, _Checksum]:
    """The record is JSON from a server and may have any shape, so the caller catches what a wrong shape raises."""
    files = record["files"]
    if len(files) != 1:
        files = [file for file in files if re.search(r"\.(zip|tgz|tar(\.\w+)?)$", file["key"])]
    (file,) = files
    checksum = _Checksum(*file["checksum"].split(":"))
    if checksum.algorithm not in ("md5", "sha1", "sha256"):
        raise ValueError(checksum.algorithm)
    address = file.get("links", {}).get("self") or f"{record_address}/files/{quote(file['key'])}/content"
    return address, checksum


def _read(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            yield block

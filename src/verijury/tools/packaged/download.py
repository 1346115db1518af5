"""Getting an archive by its address or by its DOI on Zenodo, and checking it."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from verijury.core.errors import InstallError
from verijury.core.events import Notice, Observer
from verijury.tools import web
from verijury.tools.packaged.archive import Archive

SIZE_LIMIT = 10_000_000_000
_ZENODO = "https://zenodo.org"


def download(archive: Archive, target: Path, observer: Observer) -> str:
    """Returns the file's SHA-256."""
    address, checksum = _on_zenodo(archive.doi) if archive.doi else (archive.location, None)
    expected = [pair for pair in (checksum, archive.sha256 and ("sha256", archive.sha256)) if pair]
    observer(Notice(f"  {'copying' if archive.path else 'downloading'} {web.without_password(address)}"))
    with target.open("wb") as file:
        file.writelines(_read(archive.path) if archive.path else web.get(address, SIZE_LIMIT))
    for kind, digest in expected:
        if (found := _digest(target, kind)) != digest.lower():
            raise InstallError(f"the archive has the {kind} checksum {found}, but {digest} was expected")
    observer(Notice("  the checksum matches; unpacking" if expected else "  no checksum is known for it; unpacking"))
    return _digest(target, "sha256")


def _digest(path: Path, kind: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.new(kind, usedforsecurity=False)).hexdigest()


def _on_zenodo(doi: str) -> tuple[str, tuple[str, str]]:
    """The address and checksum of a record's one archive."""
    number = re.fullmatch(r"10\.5281/zenodo\.(\d+)", doi)
    if not number:
        raise InstallError(f"only a DOI of Zenodo can be resolved, not {doi!r}")
    base = os.environ.get("VERIJURY_ZENODO", "").rstrip("/") or _ZENODO
    record = f"{base}/api/records/{number[1]}"
    try:
        files = json.loads(b"".join(web.get(record, 10_000_000)))["files"]
        (file,) = files if len(files) == 1 else [f for f in files if re.search(r"\.(zip|tgz|tar(\.\w+)?)$", f["key"])]
        kind, digest = file["checksum"].split(":")
        address = file.get("links", {}).get("self") or f"{record}/files/{quote(file['key'])}/content"
        if kind in ("md5", "sha1", "sha256"):
            return re.sub(f"^{re.escape(_ZENODO)}(?=/)", lambda _: base, address), (kind, digest)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise InstallError(f"{web.without_password(record)} does not describe one archive with a checksum")


def _read(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            yield block

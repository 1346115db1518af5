"""Pins the Debian packages of the catalogue to the versions that a mirror has now.

    python scripts/pin_debian.py

It needs gpgv and debian-archive-keyring, and takes the mirror that an installation would take. Each checksum
comes from an index that Debian has signed.
"""

import hashlib
import json
import lzma
import re
import subprocess
from collections import defaultdict

from verijury.registry.tools import known_tools
from verijury.tools.debian import FORMAT, PINS, Pin
from verijury.tools.mirrors import debian_mirrors
from verijury.tools.tool import Debs, Wheel
from verijury.tools.web import get

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
INDEX = "main/binary-amd64/Packages.xz"


def wanted_packages() -> dict[str, set[str]]:
    wanted: dict[str, set[str]] = defaultdict(set)
    for tool in known_tools():
        source = tool.source.libraries if isinstance(tool.source, Wheel) else tool.source
        if isinstance(source, Debs):
            wanted[source.suite].update(source.packages)
    return wanted


def download(path: str, sha256: str | None = None) -> bytes:
    content = b"".join(get(f"{debian_mirrors()[0]}/{path}", 1 << 30))
    if sha256 and hashlib.sha256(content).hexdigest() != sha256:
        raise SystemExit(f"{path} does not have the checksum that Debian signed")
    return content


def signed_index(suite: str) -> dict[str, dict[str, str]]:
    """The fields of each package. Of two versions, the index lists the newer last."""
    gpgv = ["gpgv", "--keyring", KEYRING, "--output", "-"]
    release = subprocess.run(gpgv, input=download(f"dists/{suite}/InRelease"), capture_output=True, check=True)
    (sha256,) = re.findall(rf"(?m)^ ([0-9a-f]{{64}}) +\d+ {INDEX}$", release.stdout.decode())
    stanzas = lzma.decompress(download(f"dists/{suite}/{INDEX}", sha256)).decode().strip().split("\n\n")
    packages = (dict(re.findall(r"(?m)^([\w-]+): (.*)", stanza)) for stanza in stanzas)
    return {fields["Package"]: fields for fields in packages}


def pin(fields: dict[str, str]) -> Pin:
    content = download(fields["Filename"], fields["SHA256"])
    return Pin(fields["Filename"], len(content), fields["SHA256"], hashlib.sha1(content).hexdigest())


def main() -> None:
    suites = {}
    for suite, packages in sorted(wanted_packages().items()):
        index = signed_index(suite)
        suites[suite] = {name: pin(index[name])._asdict() for name in sorted(packages)}
    PINS.write_text(json.dumps({"format": FORMAT, "suites": suites}, indent=1) + "\n")


if __name__ == "__main__":
    main()

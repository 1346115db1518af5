"""Unpacking Debian packages without root.

apt runs with a private source list, state and cache. It checks the archive's signature against the system's
keyring, and each package against the signed checksums.
"""

import os
import re
from pathlib import Path

from verijury.core.actor import Context
from verijury.core.errors import InstallError
from verijury.core.events import Notice
from verijury.process.pool import scratch_folder
from verijury.tools.catalogue import Debs
from verijury.tools.steps import step

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_SUITES = ("bullseye", "bookworm", "trixie", "forky", "sid", "oldstable", "stable", "testing", "unstable")


def fetch(source: Debs, work: Path, result: Path, context: Context) -> None:
    unpacked = work / "unpacked"
    with scratch_folder() as folder:
        apt = ["apt-get", "-c", str(_configure(source, folder, context))]
        context.observer(Notice(f"  reading the package index ({source.origin})"))
        step([*apt, "update", "--error-on=any"], folder, context)
        packages = _package_names(source, folder, context)
        context.observer(Notice(f"  downloading {' '.join(packages)}"))
        step([*apt, "download", *packages], work, context)
    archives = sorted(work.glob("*.deb"))
    context.observer(Notice(f"  unpacking {sum(a.stat().st_size for a in archives) / 1e6:.0f} MB"))
    for archive in archives:
        step(["dpkg-deb", "-x", str(archive), str(unpacked)], work, context)
    for pattern in source.keep:
        for path in list(unpacked.glob(pattern)):
            target = result / path.relative_to(unpacked)
            if not os.path.lexists(target) and path.parent.resolve().is_relative_to(unpacked.resolve()):
                target.parent.mkdir(parents=True, exist_ok=True)
                path.rename(target)
    _relocate(result)


def _configure(source: Debs, folder: Path, context: Context) -> Path:
    for name in ("lists/partial", "cache/archives/partial", "none"):
        (folder / name).mkdir(parents=True)
    (folder / "status").touch()
    (folder / "sources.list").write_text(_source_line(source, folder, context))
    settings = {
        "Dir::Etc::SourceList": folder / "sources.list",
        "Dir::Etc::SourceParts": folder / "none",
        "Dir::Etc::Preferences": folder / "status",
        "Dir::Etc::PreferencesParts": folder / "none",
        "Dir::State::Lists": folder / "lists",
        "Dir::State::status": folder / "status",
        "Dir::Cache": folder / "cache",
        "Acquire::Languages": "none",
        "Acquire::Retries": "2",
        "Acquire::AllowInsecureRepositories": "false",
        "APT::Get::AllowUnauthenticated": "false",
        "APT::Default-Release": "",
    }
    cleared = ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success")
    lines = [f'{key} "{value}";' for key, value in settings.items()]
    lines += [f"#clear APT::Update::{hook};" for hook in cleared] + ["#clear APT::Architectures;"]
    (folder / "apt.conf").write_text("\n".join(lines) + "\n")
    return folder / "apt.conf"


def _source_line(source: Debs, folder: Path, context: Context) -> str:
    """The line for the suite, at the mirror that the system's apt uses."""
    fields = "$(REPO_URI) $(RELEASE) $(COMPONENT)"
    listing = step(["apt-get", "indextargets", "--no-release-info", "--format", fields], folder, context)
    entries = [line.split() for line in listing.splitlines()]
    known = [entry for entry in entries if len(entry) == 3 and entry[1] in _SUITES and entry[2] == "main"]
    known.sort(key=lambda entry: not entry[0].rstrip("/").endswith("debian"))
    mirror = os.environ.get("VERIJURY_DEBIAN_MIRROR") or (known[0][0] if known else None)
    suite = source.suite or (known[0][1] if known else None)
    if suite is None:
        raise InstallError("apt's sources name no Debian suite")
    if mirror is None or re.search(r"\s", mirror):
        raise InstallError("apt's sources name no Debian mirror; name one in VERIJURY_DEBIAN_MIRROR")
    if not KEYRING.exists():
        raise InstallError(f"it needs {KEYRING}, from the package debian-archive-keyring")
    return f"deb [arch=amd64 signed-by={KEYRING}] {mirror} {suite} main\n"


def _package_names(source: Debs, folder: Path, context: Context) -> list[str]:
    """The packages, with the versions of the system's GCC and its sanitizer filled in."""
    if not any("{" in name for name in source.packages):
        return list(source.packages)
    gcc = step(["gcc", "-dumpversion"], folder, context).strip().split(".")[0]
    library = Path(step(["gcc", "-print-file-name=libasan.so"], folder, context).strip()).resolve()
    asan = re.search(r"\.so\.(\d+)", library.name)
    if asan is None:
        raise InstallError("it needs GCC's libasan, which this machine does not have")
    return [name.format(gcc=gcc, asan=asan[1]) for name in source.packages]


def _relocate(root: Path) -> None:
    """Make absolute links, and the paths in the linker script libc.so, point inside `root`."""
    for path in list(root.rglob("*")):
        if path.is_symlink() and (link := os.readlink(path)).startswith("/"):
            path.unlink()
            path.symlink_to(os.path.relpath(root / link.lstrip("/"), path.parent))
        elif path.name == "libc.so":
            path.write_text(re.sub(r"(?<= )/(?:[\w.-]+/)+", "", path.read_text()))

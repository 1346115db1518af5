"""The user's Debian mirrors, and the pins of packages."""

import json

from verijury.registry.tools import known_tools
from verijury.tools import mirrors
from verijury.tools.debian import PINS
from verijury.tools.tool import Debs, Wheel


def test_apts_lists_are_read_in_both_formats(tmp_path, monkeypatch):
    monkeypatch.delenv("VERIJURY_DEBIAN_MIRROR", raising=False)
    monkeypatch.setattr(mirrors, "APT_FOLDER", tmp_path)
    (tmp_path / "sources.list.d").mkdir()
    (tmp_path / "sources.list").write_bytes(
        b"# deb http://commented.example/debian trixie main\r\n"
        b"deb [arch=amd64 signed-by=/k.gpg] http://vendor.example/repo bookworm main # theirs\r\n"
        b"deb-src http://sources.example/debian trixie main\r\n"
        b"deb http://ubuntu.example/ubuntu noble main\r\n"
        b"deb http://security.example/debian-security trixie-security main\r\n"
    )
    (tmp_path / "cloud.list").write_text("# nearest first\nhttps://cloud.example/debian\tpriority:1\n")
    (tmp_path / "sources.list.d" / "debian.sources").write_text(
        f"Types: deb deb-src\n# a comment\nURIs: http://first.example/debian/\n mirror+file:{tmp_path}/cloud.list\n"
        "Suites: trixie trixie-updates\nComponents: main\n\n"
        "Enabled: no\nTypes: deb\nURIs: http://off.example/debian\nSuites: trixie\nComponents: main\n"
    )
    assert mirrors.debian_mirrors() == [
        "http://first.example/debian",
        "https://cloud.example/debian",
        "http://vendor.example/repo",
    ]


def test_just_the_packages_of_the_catalogue_are_pinned():
    sources = [tool.source.libraries if isinstance(tool.source, Wheel) else tool.source for tool in known_tools()]
    wanted = {(source.suite, name) for source in sources if isinstance(source, Debs) for name in source.packages}
    assert {(suite, name) for suite, pins in json.loads(PINS.read_text())["suites"].items() for name in pins} == wanted

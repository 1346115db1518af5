"""Unpacking a tool's archive writes only inside its folder."""

import io
import tarfile

import pytest
from support.archives import LINK, zipped

from verijury import InstallError
from verijury.tools.packaged.unpack import unpack


def tarred(*members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, kind, target in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            archive.addfile(member)
    return packed.getvalue()


@pytest.mark.parametrize(
    "archive",
    [
        lambda out: zipped({"../escaped": "x"}, ""),
        lambda out: zipped({"..\\escaped": "x"}, ""),
        lambda out: zipped({f"{out}/escaped": "x"}, ""),
        lambda out: zipped({"link": (LINK, str(out)), "link/escaped": "x"}),
        lambda out: zipped({"a/b": (LINK, ".."), "c": (LINK, "a/b/..")}, ""),
        lambda out: zipped({"a/b": (LINK, ".."), "c": (LINK, "a/b/.."), "c/escaped": (LINK, ".")}, ""),
        lambda out: tarred(("link", tarfile.SYMTYPE, ".."), ("link/escaped", tarfile.REGTYPE, "")),
        lambda out: tarred(("hard", tarfile.LNKTYPE, "../archive")),
        lambda out: tarred(("device", tarfile.CHRTYPE, "")),
    ],
)
def test_no_path_leaves_the_folder(tmp_path, archive):
    (tmp_path / "archive").write_bytes(archive(tmp_path))
    (tmp_path / "into").mkdir()
    with pytest.raises(InstallError):
        unpack(tmp_path / "archive", tmp_path / "into")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["archive", "into"]


def test_links_within_an_archive_are_kept(tmp_path):
    (tmp_path / "archive").write_bytes(zipped({"lib/a.so": (LINK, "../real"), "real": (0o104755, "x")}))
    unpack(tmp_path / "archive", tmp_path)
    assert ((tmp_path / "tool/lib/a.so").read_text(), (tmp_path / "tool/real").stat().st_mode) == ("x", 0o100755)

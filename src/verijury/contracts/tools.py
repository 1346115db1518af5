"""The external programs that Viper's back ends need."""

import re

from verijury.tools.tool import Conda, Debs, Program, Tool, Wheel


def _archive_version(path: str) -> tuple[str | None, str | None]:
    """Viper's archive has no number, so the commit of its Silicon stands for one."""
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            archive.getinfo("viper/silicon/SiliconFrontend.class")
            commit = re.search(rb"[0-9a-f]{8}", archive.read("viper/silicon/BuildInfo$.class"))
    except (OSError, KeyError, zipfile.BadZipFile):
        return None, "this is no archive with Silicon in it"
    return commit[0].decode() if commit else None, None


VIPER = Tool(
    "viper",
    "the verifiers silicon and carbon",
    "name a viperserver.jar in VIPER_JAR",
    Wheel(
        "nagini==1.3.1",
        "56d85c9a55baa3a769d849138ff2e49c0a1627424e680aea96f76fce96c4206c",
        ("nagini_translation/resources/backends/viperserver.jar",),
        third_party=False,
    ),
    lambda root: Program((str(root / "viperserver.jar"),), root=root),
    variable="VIPER_JAR",
    read_version=_archive_version,
)

JAVA = Tool(
    "java",
    "the verifiers silicon and carbon",
    "put Java 11 or later on PATH",
    Debs("bookworm", ("openjdk-17-jre-headless",), ("usr/lib/jvm", "etc/java-17-openjdk", "usr/share/doc")),
    lambda root: Program((str(root / "usr/lib/jvm/java-17-openjdk-amd64/bin/java"),), root=root),
    oldest=(11,),
)

BOOGIE = Tool(
    "boogie",
    "the verifier carbon",
    "put Boogie 3 on PATH",
    Conda(("boogie=3.5.8", "dotnet-runtime=9.0.4"), ("lib/dotnet", "libexec/boogie")),
    lambda root: Program(
        (str(root / "lib/dotnet/dotnet"), "exec", str(root / "libexec/boogie/BoogieDriver.dll")),
        # Without it, .NET does not start on a machine that lacks the ICU libraries.
        {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"},
        root,
    ),
    version_flag="/version",
    oldest=(3,),
)

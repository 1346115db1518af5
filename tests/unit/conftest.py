"""The unit tier: quick tests that need no verifier, no compiler, no browser and no network.

They run on a machine that has none of these, whatever is installed, so a test that needs one fails at once.
Without its tools Verijury answers `unknown`. A test that would accept that answer belongs in the integration tier.
"""

import shutil

import pytest

#: All that is on PATH. The tests of processes and of the sandbox use these in shell scripts.
UTILITIES = ("cat", "cp", "mkdir", "mktemp", "mv", "rm", "setsid", "sh", "sleep", "yes")
#: Each names a tool that is not looked for on PATH.
TOOL_VARIABLES = ("JAVA_HOME", "VIPER_JAR", "Z3_EXE")
#: Each names a server from which a tool is downloaded.
SERVER_VARIABLES = ("VERIJURY_DEBIAN_MIRROR", "VERIJURY_DEBIAN_SNAPSHOT", "VERIJURY_ZENODO")


@pytest.fixture(scope="module", autouse=True)
def machine_without_tools(tmp_path_factory):
    """It lasts for one module, so that it covers the module's fixtures and ends before any integration test."""
    machine = tmp_path_factory.mktemp("machine")
    (machine / "bin").mkdir()
    for name in UTILITIES:
        (machine / "bin" / name).symlink_to(shutil.which(name))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(machine / "bin"))
        patch.setenv("VERIJURY_CACHE", str(machine / "cache"))
        for name in TOOL_VARIABLES:
            patch.delenv(name, raising=False)
        # Verijury installs a tool that a task lacks. It must find nothing to install.
        for name in SERVER_VARIABLES:
            patch.setenv(name, (machine / "no-server").as_uri())
        patch.setenv("PIP_NO_INDEX", "1")
        yield

"""The integration tier: tests that need a verifier, a compiler, a browser or the network, and slow tests.

A missing tool fails the tests that use it. It never skips them. It is checked before the test starts, because
without its tools Verijury answers `unknown`, which many tests accept.
"""

from pathlib import Path

import pytest

import verijury

#: Most folders verify C programs, whatever their subject is.
C_TOOLS = ("cbmc", "esbmc", "frama-c", "gcc", "multilib")
#: The other folders. A test that uses more than its folder's tools names them with `@pytest.mark.needs`.
TOOLS_OF_FOLDER = {"contracts": ("viper", "java", "boogie"), "learn": (), "scr": ("spin", "nusmv", "gcc")}


@pytest.fixture(scope="session")
def tool_statuses():
    """They are taken once, before any test changes PATH or the cache."""
    return {status.name: status for status in verijury.list_tools()}


@pytest.fixture(autouse=True)
def real_tools(request, tool_statuses):
    folder = request.path.relative_to(Path(__file__).parent).parts[0]
    names = list(TOOLS_OF_FOLDER.get(folder, C_TOOLS))
    for mark in request.node.iter_markers("needs"):
        names += mark.args
    lacking = [f"{name}: {tool_statuses[name].advice}" for name in names if tool_statuses[name].state != "ready"]
    assert not lacking, lacking

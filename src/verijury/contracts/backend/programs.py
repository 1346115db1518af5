"""Where the JVM, Z3 and Boogie are."""

import os
import shlex
import shutil
from importlib import metadata
from pathlib import Path

from verijury.contracts.tools import BOOGIE, JAVA
from verijury.core.verdict import Reason, Undecided
from verijury.tools.find import require


def jvm_library() -> str:
    """That of the `java` on PATH or in the cache. Raises `Undecided`."""
    java = require(JAVA).argv[0]
    if (library := Path(os.path.realpath(java)).parent.parent / "lib/server/libjvm.so").is_file():
        return str(library)
    if (library := Path(os.environ.get("JAVA_HOME", "/"), "lib/server/libjvm.so")).is_file():
        return str(library)
    raise Undecided(Reason.MISSING, f"there is no libjvm.so beside {java}", "set JAVA_HOME to Java 11 or later")


def solver() -> str:
    """The one that `Z3_EXE` names, as for Viper itself, or else that of the package z3-solver. Raises `Undecided`."""
    if not (path := os.environ.get("Z3_EXE")):
        files = (str(file.locate()) for file in metadata.files("z3-solver") or () if file.parts[-2:] == ("bin", "z3"))
        path = next(files, None) or "z3"
    if found := shutil.which(path):
        return os.path.abspath(found)
    raise Undecided(
        Reason.MISSING, f"the solver Z3 is missing: there is no program {path}", "unset Z3_EXE, or let it name Z3"
    )


def boogie_script(folder: Path) -> tuple[Path, Path]:
    """A script for Carbon to run, and the file in which it leaves what Boogie printed."""
    program, script, printed = require(BOOGIE), folder / "boogie", folder / "boogie.txt"
    words = ["env", *(f"{name}={value}" for name, value in program.environment.items()), *program.argv]
    script.write_bytes(os.fsencode(f'#!/bin/sh\n{shlex.join(words)} "$@" | tee {shlex.quote(str(printed))}\n'))
    script.chmod(0o700)
    return script, printed

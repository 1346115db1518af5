"""Saving a confirmed failure or a proof in the forms that people and other tools read."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from verijury.core.errors import UsageError
from verijury.core.evidence import Counterexample, Proof, Reproducer
from verijury.files.write import write_file
from verijury.jury.witnessing import Witnessing

_HEADING = "/* A failure found by Verijury."


class Saving:
    """For a result that has a `counterexample`. Only an earlier file of the same kind is replaced."""

    if TYPE_CHECKING:

        @property
        def counterexample(self) -> Counterexample | None: ...

    def failure_witnessing(self) -> Witnessing | None:
        """What writes the witness and the test of the counterexample, if that is of a whole program."""
        raise NotImplementedError

    def witnessed_proof(self) -> tuple[Witnessing, Proof] | None:
        """What a correctness witness would be about."""
        return None

    def save_reproducer(self, path: str | os.PathLike[str]) -> str:
        """Write the confirmed failure as a source file, and return the shell command that shows it."""
        failure = self._failure()
        if failure.steps:
            raise UsageError("a reproducer is for C; the counterexample has the steps")
        if failure.reproducer is None:
            raise UsageError("a data race has no reproducer, as nothing shows when it happens")
        target = Path(path)
        # To the shell the empty quotes are nothing, and they keep a name from ending the comment.
        local = _command(failure.reproducer, Path(target.name)).replace("*/", "*''/")
        header = os.fsencode(f"{_HEADING} To see it, run this beside the file:\n\n   {local}\n*/\n")
        content = header + failure.reproducer.source
        write_file(target, content, "a reproducer", lambda start: start.startswith(_HEADING.encode()))
        return _command(failure.reproducer, target)

    def save_witness(self, path: str | os.PathLike[str]) -> None:
        """Write the confirmed failure as a violation witness in format 2.0, or the proof as a correctness witness."""
        if proved := self.witnessed_proof():
            witnessing, proof = proved
            content = witnessing.correctness_witness(proof)
        else:
            witnessing, failure = self._witnessed_failure()
            content = witnessing.violation_witness(failure)
        write_file(Path(path), content, "a witness", lambda start: b"entry_type" in start)

    def save_test_suite(self, path: str | os.PathLike[str]) -> None:
        """Write the confirmed failure as a Test-Comp suite: a folder, or an archive if the name ends in `.zip`."""
        witnessing, failure = self._witnessed_failure()
        witnessing.test_suite(failure).save(path)

    def _witnessed_failure(self) -> tuple[Witnessing, Counterexample]:
        failure, witnessing = self._failure(), self.failure_witnessing()
        if witnessing is None or failure.fault:
            raise UsageError("witnesses and test suites are written for unreach-call in a whole program only")
        return witnessing, failure

    def _failure(self) -> Counterexample:
        if self.counterexample is None or not self.counterexample.confirmed:
            raise UsageError("there is no confirmed failure to save")
        return self.counterexample


def _command(reproducer: Reproducer, source: Path) -> str:
    # With a folder before it, a name that begins with a dash is no flag, and the binary is not looked for on PATH.
    name = os.path.join(".", source)
    if source.suffix == ".c":
        inputs, binary = [name], name.removesuffix(".c")
    else:
        inputs, binary = ["-x", "c", name], f"{name}.out"
    words = [*reproducer.compiler, *inputs, *reproducer.libraries, "-o", binary]
    return f"{shlex.join(words)} && {shlex.quote(binary)}"

"""Saving a confirmed failure or a proof in the forms that people and other tools read."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from verijury.c.definition import Subject
from verijury.core.errors import UsageError
from verijury.core.evidence import Counterexample, Proof, Reproducer
from verijury.files.write import write_file


class Evidence:
    """For a result that has a `counterexample` and a `subject`. Only an earlier file of the same kind is replaced."""

    if TYPE_CHECKING:

        @property
        def counterexample(self) -> Counterexample | None: ...
        @property
        def subject(self) -> Subject | None: ...

    def save_reproducer(self, path: str | os.PathLike[str]) -> str:
        """Write the confirmed failure as a source file, and return the shell command that shows it."""
        reproducer = self._failure().reproducer
        if self._failure().steps:
            raise UsageError("a reproducer is for C; the counterexample has the steps")
        if reproducer is None:
            raise UsageError("a data race has no reproducer, as nothing shows when it happens")
        target = Path(path)
        local = _command(reproducer, Path(target.name)).replace("*/", "*''/")
        header = os.fsencode(
            f"/* A failure found by Verijury. To see it, run this beside the file:\n\n   {local}\n*/\n"
        )
        write_file(target, header + reproducer.source, "a reproducer", lambda start: start.startswith(header[:30]))
        return _command(reproducer, target)

    def save_witness(self, path: str | os.PathLike[str]) -> None:
        """Write the confirmed failure as a violation witness in format 2.0, or the proof as a correctness witness."""
        from verijury.c.evidence.invariant_set import write_invariants
        from verijury.c.evidence.sequence import write_sequence

        proved = self.witnessed_proof()
        content = write_invariants(proved[0], proved[1].invariants) if proved else write_sequence(*self._call())
        write_file(Path(path), content, "a witness", lambda start: b"entry_type" in start)

    def witnessed_proof(self) -> tuple[Subject, Proof] | None:
        """What a correctness witness would be about."""
        return None

    def save_test_suite(self, path: str | os.PathLike[str]) -> None:
        """Write the confirmed failure as a Test-Comp suite: a folder, or an archive if the name ends in `.zip`."""
        from verijury.c.evidence.tests import write_suite

        subject, failure = self._call()
        write_suite(subject, [failure.inputs]).save(path)

    def _call(self) -> tuple[Subject, Counterexample]:
        failure = self._failure()
        if self.subject is None or failure.fault or getattr(self, "function", None):
            raise UsageError("witnesses and test suites are written for unreach-call in a whole program only")
        return self.subject, failure

    def _failure(self) -> Counterexample:
        if self.counterexample is None or not self.counterexample.confirmed:
            raise UsageError("there is no confirmed failure to save")
        return self.counterexample


def _command(reproducer: Reproducer, source: Path) -> str:
    name = os.path.join(".", source)
    binary = name.removesuffix(".c") if source.suffix == ".c" else f"{name}.out"
    language = () if source.suffix == ".c" else ("-x", "c")
    words = [*reproducer.compiler, *language, name, *reproducer.libraries, "-o", binary]
    return f"{shlex.join(words)} && {shlex.quote(binary)}"

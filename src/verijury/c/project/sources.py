"""The source files of a program, each preprocessed in its dialect and with its flags."""

import os
import re
from collections.abc import Hashable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from verijury.c.batch import Job, run_ahead
from verijury.c.definition import Definition
from verijury.c.dialects import BEFORE_C23, C23
from verijury.c.options import DIALECTS, COptions, defines_ndebug
from verijury.c.preprocess import Preprocessor, marker
from verijury.c.unchecked import HEADERS, Unchecked, Unit, find_unchecked
from verijury.core.errors import InputError, UsageError
from verijury.core.lazy import lazy
from verijury.core.options import listed
from verijury.core.sharing import Memo, Sharing
from verijury.core.verdict import Reason, Undecided
from verijury.files.repository import whole_path

if TYPE_CHECKING:
    from verijury.c.project.database import Database
    from verijury.c.project.entry import Entry

#: Beside a harness, the program's own `main` has this name.
OWN_MAIN = "original_main"
WITHOUT_THE_BUILD = "if that does not matter, pass --no-compile-commands and give the flags with -I and -D"
#: With it, Verijury's `assert.h` undoes a definition of NDEBUG.
_KEEP_ASSERTIONS = "-D__VERIJURY_KEEP_ASSERTIONS"
_MACRO_DEFINITION = re.compile(r"[A-Za-z_]\w*(?:[=(][^\n\r\0]*)?")
#: For ordinary C, as opposed to the competition's.
_ORDINARY_FLAGS = (
    # Verijury's `assert.h` comes before the system's.
    "-isystem",
    str(HEADERS),
    # With this, glibc's `isdigit` and the like stay calls, and do not become look-ups in its tables.
    "-D__NO_CTYPE",
    # Harnesses for CBMC use its built-in types.
    "-D__CPROVER_bool=_Bool",
    "-D__CPROVER_size_t=__SIZE_TYPE__",
)


class _Reading(NamedTuple):
    text: str
    #: What the file claims and the text does not have.
    lost_claims: list[Unchecked]


_CLAIMS = Memo[Hashable, list[Unchecked]]()
_READINGS = Memo[Hashable, _Reading]()


class Source:
    """`main` is the name that its function `main` gets. GCC is not asked until a text is needed."""

    def __init__(
        self,
        path: Path,
        raw: bytes,
        main: str,
        definition: Definition,
        options: COptions,
        database: "Database | None",
        preprocessor: Preprocessor,
    ) -> None:
        self.path = path
        self.raw = raw
        self.main = main
        self._definition = definition
        self._options = options
        self._database = database
        self._preprocessor = preprocessor
        # The fingerprint for the cache needs the same texts as the task, which is loaded after it.
        self._sharing = preprocessor.context.common or Sharing()

    @lazy
    def entry(self) -> "Entry | None":
        return self._database.entry(self.path, self.raw) if self._database else None

    @property
    def dialects(self) -> tuple[str, ...]:
        """The dialects that the file may be in. It is in the first in which GCC accepts it."""
        std = self._options.std
        if not std and self.entry:
            std = self.entry.std
        if std:
            if std not in DIALECTS:
                detail = f"{self.path} is built with -std={std}, which is not supported"
                raise Undecided(Reason.UNSUPPORTED, detail, "name another dialect with --std")
            return (std,)
        if self._preprocessor.compiler.defaults_to_c23 and not self._definition.is_sv_comp:
            return (C23, BEFORE_C23)
        return (BEFORE_C23,)

    @lazy
    def gcc(self) -> Preprocessor:
        """The preprocessor for the file's dialect. If GCC accepts it in none, the error is that of the first."""
        candidates = [self._preprocessor.in_dialect(std) for std in self.dialects]
        if len(candidates) > 1:
            for candidate in candidates:
                if self._is_accepted_by(candidate):
                    return candidate
        return candidates[0]

    def text(self, ending: bytes = b"") -> str:
        """`ending` is code that follows the file's own."""
        return self._read(self.gcc, ending).text

    @property
    def lost_claims(self) -> list[Unchecked]:
        """What the file claims and its text does not have."""
        return self._read(self.gcc).lost_claims

    def fingerprint(self, *, with_macros: bool) -> list[object]:
        """Which of its dialects the file is in follows from this, and takes longer to find out."""
        # -dD keeps the definitions of macros in the output.
        more_flags = ("-dD",) if with_macros else ()
        readings: list[object] = []
        for std in self.dialects:
            try:
                reading = self._read(self._preprocessor.in_dialect(std), more_flags=more_flags)
                readings.append((std, tuple(reading)))
            except InputError as error:
                readings.append((std, str(error)))
        return readings

    def first_job(self) -> Job | None:
        """None if the file cannot be preprocessed. That is reported when its text is needed."""
        try:
            return self._preprocessor.in_dialect(self.dialects[0]).job(self.path, self.raw, self._usual_flags)
        except (InputError, UsageError, Undecided):
            return None

    @property
    def _keeps_assertions(self) -> bool:
        return not any(map(defines_ndebug, listed(self._options.define)))

    @property
    def _usual_flags(self) -> list[str]:
        return [*self.flags, _KEEP_ASSERTIONS] if self._keeps_assertions else self.flags

    def _is_accepted_by(self, gcc: Preprocessor) -> bool:
        try:
            gcc.check(self._read(gcc).text)
        except InputError:
            return False
        return True

    def _read(self, gcc: Preprocessor, ending: bytes = b"", more_flags: tuple[str, ...] = ()) -> _Reading:
        key = (self.path, self.raw, *self.flags, gcc.std, self._definition)

        def read() -> _Reading:
            preprocessed = gcc.preprocess(self.path, self.raw, [*self._usual_flags, *more_flags], ending)
            unit = Unit(self.path, self.raw, self._usual_flags, preprocessed)
            find = partial(find_unchecked, unit, self._definition, gcc, keeps_assertions=self._keeps_assertions)
            claims = self._sharing.once(_CLAIMS, key, gcc.context.budget, find)
            if any(claim.kind == "NDEBUG" for claim in claims):
                # Code that the assertions need may be gone, so they could fail wrongly. The file is taken as it is.
                preprocessed = gcc.preprocess(self.path, self.raw, [*self.flags, *more_flags], ending)
            return _Reading(gcc.respelled(preprocessed.text), claims)

        return self._sharing.once(_READINGS, (key, ending, more_flags), gcc.context.budget, read)

    @lazy
    def flags(self) -> list[str]:
        """For the preprocessor."""
        flags = [word for folder in listed(self._options.include) for word in ("-I", whole_path(folder))]
        if self.entry:
            self._check_is_supported(self.entry)
            flags += [*self.entry.macro_flags, *self.entry.flags]
        flags += self._flags_for_its_name()
        for macro in listed(self._options.define):
            if not _MACRO_DEFINITION.fullmatch(macro):
                raise UsageError(f"-D takes NAME or NAME=VALUE, not {macro!r}")
            flags += ["-D", macro]
        if self.main != "main":
            flags += ["-D", f"main={self.main}"]
        if not self._definition.checks.competition:
            flags += _ORDINARY_FLAGS
        return flags

    def _check_is_supported(self, entry: "Entry") -> None:
        if entry.refused:
            detail = f"{self.path} is built with {entry.refused}, which is not supported"
            raise Undecided(Reason.UNSUPPORTED, detail, WITHOUT_THE_BUILD)
        if entry.target and self._options.data_model is None:
            advice = "--data-model ILP32 or LP64 verifies it as code for Linux on x86, where char is signed"
            raise UsageError(f"{self.path} is built for another machine ({entry.target}); {advice}")

    def _flags_for_its_name(self) -> list[str]:
        """Code may take `__FILE__` apart, so that has the build's spelling. Messages keep the user's."""
        name = str(self.path)
        if self.entry and os.path.realpath(self.entry.file) == os.path.realpath(self.path):
            name = self.entry.file_macro
        flags = []
        # GCC splits the map at its last `=`.
        if name != str(self.path) and "=" not in name:
            flags.append(f"-fmacro-prefix-map={self.path}={name}")
        # GCC reads the file from its standard input, and would give this macro that name.
        literal = os.fsdecode(marker(name)).removeprefix("# 1 ").removesuffix("\n")
        return [*flags, "-D", f"__BASE_FILE__={literal}"]


def preprocess_together(sources: Sequence[Source], gcc: Preprocessor) -> None:
    """Each source still gives its text or its error when it is asked, only sooner."""
    if len(sources) > 1:
        jobs = [job for source in sources if (job := source.first_job())]
        run_ahead(jobs, gcc.compiler.environment, gcc.context)

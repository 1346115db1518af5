"""The text of a whole program: its files with their flags, a harness, and the files of the build that it needs."""

import hashlib
import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from verijury.c.analysis.library import HARNESS
from verijury.c.analysis.program import Program
from verijury.c.compiled import compiled
from verijury.c.compiler import Compiler
from verijury.c.definition import SOURCE_LIMIT, Definition
from verijury.c.dialects import compiled_as
from verijury.c.harness.record import Harness
from verijury.c.harness.scenario import GENERAL, Scenario
from verijury.c.options import COptions
from verijury.c.preprocess import Preprocessor, marker
from verijury.c.project.sources import OWN_MAIN, WITHOUT_THE_BUILD, Source, preprocess_together
from verijury.c.unchecked import Unchecked
from verijury.c.unpreprocessed import defines
from verijury.core.errors import InputError, UsageError
from verijury.core.options import listed
from verijury.core.verdict import Reason, Undecided
from verijury.files.read import read_raw

FILE_LIMIT = 500
_EDIT_THE_HARNESS = "save the harness with --save-harness FILE.c, complete it, and verify that file"
_AFTER_THE_FILE = b"\n\n#undef main\n" + marker(HARNESS)


class Assembled(NamedTuple):
    """A text that GCC accepts, with its `warnings`."""

    text: str
    warnings: bytes
    harness: Harness | None
    #: Why no proof counts, as another build may link the files otherwise.
    doubt: Undecided | None = None


class Project:
    def __init__(
        self,
        definition: Definition,
        raw: bytes,
        options: COptions,
        preprocessor: Preprocessor,
        scenario: Scenario = GENERAL,
    ) -> None:
        self._scenario = scenario
        self._definition = definition
        self._options = options
        self._preprocessor = preprocessor
        #: The function that needs a harness.
        self._function = None if options.function == "main" else options.function
        files = {definition.source: raw}
        for path in _linked_files(definition.source, listed(options.link)):
            files[path] = read_raw(path, SOURCE_LIMIT)
        self._database = None
        if options.compile_commands is not None:
            from verijury.c.project.database import Database

            self._database = Database(Path(options.compile_commands), definition.source)
        if not options.function and (options.assume or options.length or options.max_length):
            raise UsageError("--assume, --length and --max-length are for the arguments of --function NAME")
        if not options.function and (options.stub or options.call_first):
            raise UsageError("--stub and --call-first are preconditions of --function NAME")
        self._numbers = itertools.count()
        self._sources = [self._source(path, content) for path, content in files.items()]

    def _source(self, path: Path, raw: bytes) -> Source:
        # Several files may have a `main`, and none of them may clash with the harness's or with another.
        main = f"{OWN_MAIN}_{next(self._numbers)}" if self._function else "main"
        return Source(path, raw, main, self._definition, self._options, self._database, self._preprocessor)

    @property
    def compiler(self) -> Compiler:
        """For the assembled text."""
        wraps = [source.entry is not None and source.entry.wraps for source in self._sources]
        if any(wraps) and not all(wraps):
            detail = "only some files of the program are built with -fwrapv"
            raise Undecided(Reason.UNSUPPORTED, detail, WITHOUT_THE_BUILD)
        entries = [source.entry for source in self._sources if source.entry]
        return self._linker().compiler._replace(
            wraps=all(wraps),
            has_loose_floats=any(entry.has_loose_floats for entry in entries),
            drops_assertions=any(entry.drops_assertions for entry in entries),
        )

    @property
    def has_a_strict_dialect(self) -> bool:
        return any(not source.gcc.std.startswith("gnu") for source in self._sources)

    def lost_claims(self) -> list[Unchecked]:
        """What the files claim and their text does not have."""
        return [claim for source in self._sources for claim in source.lost_claims]

    def assembled(self) -> Assembled:
        if self._function:
            first, harness = self.harness()
            alone = _with_harness(first, harness, has_expressions=self._has_expressions)
        else:
            first = self._sources[0]
            text = first.text()
            alone = Assembled(text, first.gcc.check(text).stderr, harness=None)
        return alone if self._is_one_file else self._linked(first, alone)

    @property
    def _has_expressions(self) -> bool:
        """Whether the harness has C of the user's."""
        return bool(self._options.assume or self._options.length or self._options.stub)

    @property
    def _is_one_file(self) -> bool:
        return len(self._sources) == 1 and not self._database

    def _linked(self, first: Source, alone: Assembled) -> Assembled:
        """`first` is the file with the entry, and `alone` is its text."""
        from verijury.c.project.build import Build
        from verijury.c.project.link import link
        from verijury.c.project.objects import ObjectReader
        from verijury.c.project.reach import Reach, add_to_program

        context = self._preprocessor.context
        reach = Reach()
        warnings = []
        reader = ObjectReader(self._definition.data_model, context)

        def add(source: Source, text: str) -> None:
            file = reader.read(source.path, text)
            if file.is_doubtful:
                # GCC checks the linked text in any case. There, another file may declare what this one lacks.
                warnings.append(source.gcc.check(text).stderr)
            add_to_program(reach, file)

        add(first, alone.text)
        others = [source for source in self._sources if source is not first]
        preprocess_together(others, self._preprocessor)
        for source in others:
            add(source, source.text())
        if self._database:
            build = Build(self._database, self._sources, self._source, reader, self._preprocessor)
            for source in build.needed(reach, FILE_LIMIT - len(self._sources), may_have_main=bool(self._function)):
                self._sources.append(source)
                compiled(context).linked.append(source.path)
                add(source, source.text())
            build.check_the_others(reach)
        if len(self._sources) == 1 or not reach.definitions("main"):
            return alone
        self._check_mixed_dialects()
        linked = link(reach, error_functions=(self._definition.error_function, "reach_error", "__VERIFIER_error"))
        checked = self._linker().check(linked.text)
        return Assembled(linked.text, b"".join([checked.stderr, *warnings]), alone.harness, linked.doubt)

    def unchecked_text(self) -> str:
        """The assembled text. GCC does not check it, unless that is needed to put it together."""
        if self._is_one_file and not self._function:
            return self._sources[0].text()
        return self.assembled().text

    def fingerprint(self) -> bytes:
        """All that `assembled` goes by, if there is no database."""
        options = self._options
        terms = (
            self._definition.terms,
            options.function,
            listed(options.assume),
            listed(options.length),
            listed(options.stub),
            listed(options.call_first),
            options.assume_harmless,
            options.max_length,
        )
        if not self._has_expressions:
            preprocess_together(self._sources[1:], self._preprocessor)
        digest = hashlib.sha256(ascii(terms).encode())
        for source in self._sources:
            # A harness follows its file and sees its macros. An assumption may use any, whichever file that is.
            with_macros = self._has_expressions or (bool(self._function) and source is self._sources[0])
            digest.update(ascii(source.fingerprint(with_macros=with_macros)).encode())
        return digest.digest()

    def harness(self) -> tuple[Source, Harness]:
        """The file that defines the function, and the harness for it."""
        from verijury.c.harness.target import listed_functions

        function = str(self._function)
        if not re.fullmatch(r"[A-Za-z_$][\w$]*", function):
            raise UsageError(f"the function must be given by its name, not as {function!r}")
        suggestions = ""
        likely_first = sorted(self._sources, key=lambda source: not defines(source.raw, function))
        for source in likely_first:
            program = Program(source.text(), entry=function)
            if function in program.functions:
                return source, self._harness_in(source, program, function)
            # If the file is not valid C, that may be why the function is not found.
            source.gcc.check(program.text)
            if not suggestions:
                suggestions = listed_functions(program, source.path, near=function)
        cause = f"no function {function} is defined"
        raise InputError(f"{cause}; there are {suggestions}" if suggestions else cause, str(self._definition.source))

    def _harness_in(self, source: Source, program: Program, function: str) -> Harness:
        from verijury.c.harness.target import write_harness

        context = self._preprocessor.context
        try:
            others = self._other_programs(source, function)
            return write_harness(
                program, source.path, others, self._options, self._scenario, self._definition.data_model, context
            )
        except (Undecided, UsageError):
            # If the file is not valid C, that is the cause.
            source.gcc.check(program.text)
            raise

    def _other_programs(self, first: Source, function: str) -> list[Program]:
        """A build's files are found by linking, so the function is first linked with a `main` that only names it."""
        if self._database:
            text = first.text(ending=_AFTER_THE_FILE + f"int main(void) {{ (void) {function}; return 0; }}\n".encode())
            self._linked(first, Assembled(text, b"", harness=None))
        others = [source for source in self._sources if source is not first]
        preprocess_together(others, self._preprocessor)
        return [Program(source.text()) for source in others]

    def _linker(self) -> Preprocessor:
        return self._preprocessor.in_dialect(compiled_as(source.gcc.std for source in self._sources))

    def _check_mixed_dialects(self) -> None:
        """The characters of a `u8` string are unsigned in C23 only, and such a string cannot be respelled."""
        std = self._linker().compiler.std
        for source in self._sources:
            if source.gcc.compiler.std != std and re.search(r'\bu8"', Program(source.text()).code):
                detail = f"{source.path} has a UTF-8 string of C23, and is linked with older C"
                raise Undecided(Reason.UNSUPPORTED, detail)


def _linked_files(source: Path, links: Sequence[str]) -> list[Path]:
    """Those other than the source. A file that is named twice has its first spelling and its last position."""
    by_real_path = {os.path.realpath(name): Path(name) for name in reversed([str(source), *links])}
    if len(by_real_path) > FILE_LIMIT:
        raise UsageError(f"a program may have {FILE_LIMIT} files, not {len(by_real_path):,}")
    return [path for path in reversed(by_real_path.values()) if path != source]


def _with_harness(source: Source, harness: Harness, *, has_expressions: bool) -> Assembled:
    if harness.gaps:
        raise Undecided(Reason.UNSUPPORTED, f"no harness can be written, as {harness.gaps[0]}", _EDIT_THE_HARNESS)
    text = source.text(ending=_AFTER_THE_FILE + os.fsencode(harness.text))
    try:
        return Assembled(text, source.gcc.check(text).stderr, harness)
    except InputError as error:
        if error.file != HARNESS:
            raise
        line = harness.text.split("\n")[(error.line or 1) - 1].strip()
        if not has_expressions:
            raise Undecided(
                Reason.UNSUPPORTED, f"its harness does not compile at `{line}`: {error.cause}", _EDIT_THE_HARNESS
            ) from None
        raise InputError(f"{error.cause}, in this line of the harness: {line}", str(source.path)) from None
